import { expect, test } from "bun:test";
import { join } from "node:path";
import { isRunning, until } from "../../support/sandbox.ts";
import { addRemote, has, listSubjects, read, sharedSandbox } from "../worktrees/support.ts";
import { gatedRepository, verdicts } from "./support.ts";

const { box } = sharedSandbox();

/** Three tasks, of which only b changes shared.txt. */
function threeTasks() {
  const repository = gatedRepository(box);
  const { main, task } = repository;
  task("a");
  task("b", { "shared.txt": "b's" });
  task("c");
  const queue = (...more) => box.wts(main, "wt", "land", "a", "b", "c", "--squash", "--no-wait", ...more);
  return { ...repository, queue };
}

/** The hook runs once: it kills the controller and refuses what Git was doing. */
async function killInHook(main, name, before, queue) {
  const { pid } = await box.controller();
  box.write(main, { [`.git/hooks/${name}`]: `#!/bin/sh\n${before}\nrm "$0"\nkill -9 ${pid}\nexit 1\n` });
  await queue();
  await until(async () => !(await isRunning(pid)));
}

/** Returns the commit that main was about to move to. */
async function killBeforeTheMove({ main, control, queue }) {
  await killInHook(main, "reference-transaction", `grep " refs/heads/main" > "${control}/move" || exit 0`, queue);
  return read(control, "move").split(" ")[1];
}

async function expectOnlyBDropped({ main, settle }) {
  expect(verdicts(await settle())).toEqual({ a: "landed", b: "local_changes", c: "landed" });
  expect(listSubjects(box, main)).toEqual(["Work on a", "Work on c"]);
  expect(read(main, "shared.txt")).toBe("mine");
  const undoable = await box.json(main, "wt", "unmerge");
  expect(undoable.map(({ branch }) => branch).sort()).toEqual(["a", "c"]);
}

test("a file that is saved during the run drops only the task that changes it, and the rest are tested again", async () => {
  const repository = threeTasks();
  const { main, hold, release, untilRuns, runs, queue } = repository;
  hold();
  await queue();
  await untilRuns(1);
  box.write(main, { "shared.txt": "mine" });
  release();
  await expectOnlyBDropped(repository);
  expect(runs()).toBe(2);
});

test("so does a file that is saved after a kill has cut the landing short", async () => {
  const repository = threeTasks();
  await killBeforeTheMove(repository);
  box.write(repository.main, { "shared.txt": "mine" });
  await expectOnlyBDropped(repository);
});

test("no task is dropped while a Git that outlived the controller may still land it", async () => {
  const repository = threeTasks();
  const { main, control, settle } = repository;
  const commit = await killBeforeTheMove(repository);
  box.write(main, { "shared.txt": "mine" });
  const script = `{ printf 'start\\nupdate refs/heads/main ${commit}\\nprepare\\n'
    until [ -e "${control}/go" ]; do sleep 0.02; done; echo commit
  } | git -c core.filesRefLockTimeout=5000 -c reftable.lockTimeout=5000 update-ref --stdin > "${control}/said"`;
  const survivor = box.spawn(main, ["sh", "-c", script]);
  await until(() => has(control, "said") && read(control, "said").includes("prepare: ok"));
  box.git(main, "config", "--global", "trace2.normalTarget", join(control, "trace"));
  const settled = settle();
  await until(() => has(control, "trace") && /update-ref -m .* --stdin/.test(read(control, "trace")));
  box.write(control, { go: "" });
  await survivor.done;
  box.git(main, "config", "--global", "--unset", "trace2.normalTarget");

  expect(verdicts(await settled)).toEqual({ a: "landed", b: "landed", c: "landed" });
  expect(listSubjects(box, main)).toEqual(["Work on a", "Work on b", "Work on c"]);
});

test("a push that a kill cut short is carried through, although the local branch cannot follow", async () => {
  const { main, settle, queue } = threeTasks();
  const { bare } = addRemote(box, main);
  await killInHook(main, "pre-push", "", () => queue("--push"));
  box.write(main, { "shared.txt": "mine" });

  const entries = await settle();
  expect(verdicts(entries)).toEqual({ a: "landed", b: "landed", c: "landed" });
  expect(entries.b.notes.join()).toContain("your main has not followed");
  expect(listSubjects(box, bare, "main")).toEqual(["Work on a", "Work on b", "Work on c"]);
  expect(read(main, "shared.txt")).toBe("mine");
});
