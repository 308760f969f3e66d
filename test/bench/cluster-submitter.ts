// A controller that fills its own queue. Through the API, Git would be asked about the same commit for every run.
import { once } from "node:events";
import { join } from "node:path";
import { onStopSignal, stopFeatures } from "../../src/controller/lifecycle.ts";
import { openApp } from "../../src/controller/open.ts";
import { CONTROLLER } from "../../src/core/callers/caller.ts";
import { Cluster } from "../../src/features/cluster/controller/cluster.ts";
import { Queue } from "../../src/features/runs/index.ts";
import { draftRun, observeCommit } from "../../src/features/runs/queue/submit.ts";
import { isVerified } from "../../src/features/runs/view.ts";
import { git } from "../../src/system/git/run.ts";
import { resolvePaths } from "../../src/system/paths.ts";
import { randomId } from "../../src/system/secrets.ts";

const IN_FLIGHT = 400;

const app = await openApp(resolvePaths());
for (const feature of app.features) await feature.start?.(app);
onStopSignal(() => stopFeatures(app).then(() => process.exit(0)));
const cluster = app.use(Cluster);
await cluster.untilConnected(30_000);

const worktree = process.cwd();
const [repository, commit, preset] = [join(worktree, ".git"), await git(worktree, ["rev-parse", "HEAD"]), "empty"];
const prepared = await cluster.prepareRun({
  repository,
  commit,
  preset,
  pool: "default",
  retries: 0,
  isOptional: false,
});
const submitted = await observeCommit(repository, commit);
const subject = {
  repository,
  worktree,
  preset,
  submitted,
  worktreeId: "main",
  isolation: { kind: "commit", commit, label: "HEAD" },
};
console.log(
  JSON.stringify({ repository: prepared.order.repository, tree: submitted.snapshot, serverPid: cluster.server.pid }),
);

await once(process.stdin, "data");
const start = performance.now();
let [left, verified] = [Number(process.argv[2]), 0];
await Promise.all(
  Array.from({ length: IN_FLIGHT }, async () => {
    while (left-- > 0) {
      const draft = draftRun({ ...subject, remote: { ...prepared, attempt: randomId(12) } }, CONTROLLER, "");
      const entry = await app.use(Queue).submit(draft, CONTROLLER);
      if (isVerified(await entry.ended.promise)) verified++;
    }
  }),
);
console.log(JSON.stringify({ verified, seconds: (performance.now() - start) / 1000 }));
