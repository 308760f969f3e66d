import { join } from "node:path";
import { freePort } from "../support/net.ts";
import { Sandbox } from "../support/sandbox.ts";
import { settle, statusInEach } from "./large-worktrees.ts";
import { comparison, medians, milliseconds, wholeProcess } from "./measure.ts";
import { peer, startPm2, startPueue } from "./peers.ts";

/** What any compiled Bun program pays to start and exit. */
async function compileEmptyProgram(box) {
  box.write(box.root, { "empty.js": "" });
  const outfile = join(box.root, "empty");
  await Bun.build({
    entrypoints: [`${outfile}.js`],
    compile: { outfile, autoloadDotenv: false, autoloadBunfig: false },
  });
  return outfile;
}

export async function commands() {
  await using box = new Sandbox();
  const { main, feature } = await box.project();
  await box.json(main, "up");
  await box.json(feature, "context", "--save", "What this branch is for.");
  const pm2 = await startPm2(box, main, await freePort());
  const branchpoint = peer(box, "branchpoint");
  const pueue = await startPueue(box, main);
  const [serverStatus, empty, forPeople, pueueStatus, jlist, status, theirStatus, parsed] = await medians(
    31,
    wholeProcess(main, box.env, [...box.command, "server", "status", "--json"]),
    wholeProcess(main, box.env, [await compileEmptyProgram(box)]),
    wholeProcess(main, box.env, [...box.command, "server", "status"]),
    wholeProcess(main, box.env, [pueue.program, "status", "--json"]),
    wholeProcess(main, pm2.env, [pm2.program, "jlist"]),
    wholeProcess(feature, box.env, [...box.command, "status", "--json"]),
    wholeProcess(feature, branchpoint.env, [branchpoint.program, "status", "--json"]),
    wholeProcess(main, box.env, [...box.command, "server", "status", "main"]),
  );
  return [
    comparison("`server status --json`", "ms", serverStatus, ["an empty compiled binary", empty], { atMost: 4 }),
    comparison("`server status`, with its table", "ms", forPeople, ["an empty compiled binary", empty], { atMost: 4 }),
    comparison("`server status main`, which is parsed", "ms", parsed, ["an empty compiled binary", empty]),
    comparison("`server status --json`", "ms", serverStatus, ["`pueue status --json`", pueueStatus]),
    comparison("`server status --json`", "ms", serverStatus, ["`pm2 jlist`", jlist], { atMost: 1 / 8 }),
    comparison("`status --json`", "ms", status, ["`branchpoint status --json`", theirStatus], { atMost: 1 / 4 }),
  ];
}

export async function listing() {
  await using box = new Sandbox();
  const files = Array.from({ length: 3_000 }, (_, index) => [`src/${index % 100}/${index}.txt`, `${index}\n`]);
  const main = box.repository("large", Object.fromEntries(files));
  const worktrees = [main];
  const growTo = async (count) => {
    while (worktrees.length < count) {
      const name = `task-${worktrees.length}`;
      worktrees.push(box.worktree(main, name, { [`${name}.txt`]: name }));
      if (worktrees.length % 4 === 0) box.write(worktrees.at(-1), { [`${name}.txt`]: "not committed" });
    }
    await settle(box, worktrees);
  };
  const list = wholeProcess(main, box.env, [...box.command, "wt", "list"]);

  await growTo(20);
  const [few, plain] = await medians(15, list, () => milliseconds(() => statusInEach(box, worktrees)));
  await growTo(200);
  const [many] = await medians(5, list);
  return [
    comparison("`wt list`, 20 worktrees of 3,000 files", "ms", few, ["`git status`, two at a time", plain], {
      atMost: 1.3,
    }),
    comparison("`wt list`, 200 worktrees", "ms", many, ["20 worktrees", few], { atMost: 11 }),
  ];
}
