import { expect, test } from "bun:test";
import { addRemote, listSubjects, read, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();

/** The hint of each way to land a task that conflicts. */
const HINTS = {
  merge: async (main, ...args) => (await box.failure(main, "wt", "merge", ...args)).hint,
  land: async (main, ...args) =>
    JSON.parse((await box.wts(main, "wt", "land", ...args, "--json")).stdout)[0].reason.hint,
};

function conflicting() {
  const main = repository();
  addRemote(box, main);
  const task = box.worktree(main, "task", { "b.txt": "the task's\n" });
  box.commit(main, { "b.txt": "main's\n" }, "Main's change");
  return { main, task };
}

/** Runs the first command that a hint names, and resolves the conflict as it says. */
async function follow(task, hint) {
  const [, command] = hint.match(/`(git [^`]+)`/);
  const finish = hint.includes("`git rebase --continue`") ? "git rebase --continue" : "git commit --no-edit";
  const script = `! ${command} && echo both > b.txt && git add b.txt && GIT_EDITOR=true ${finish}`;
  const { code, stderr } = await box.spawn(task, ["sh", "-c", script]).done;
  expect(code, stderr).toBe(0);
}

test.each(["merge", "land"])("wt %s --rebase works once its hint is followed, though main moves on", async (verb) => {
  const { main, task } = conflicting();
  await follow(task, await HINTS[verb](main, "task", "--rebase"));
  box.commit(main, { "later.txt": "" }, "Later");
  await box.json(main, "wt", verb, "task", "--rebase");
  expect(listSubjects(box, main)).toEqual(["Main's change", "Later", "Work on task"]);
  expect(read(main, "b.txt")).toBe("both\n");
});

test("a task that has resolved the conflict in a merge is told to rebase, and what that leaves out", async () => {
  const { main, task } = conflicting();
  await follow(task, await HINTS.merge(main, "task"));
  const hint = await HINTS.land(main, "task", "--rebase");
  expect(hint).toContain("leaves out its merge commits");
  await follow(task, hint);
  await box.json(main, "wt", "land", "task", "--rebase");
  expect(listSubjects(box, main)).toEqual(["Main's change", "Work on task"]);
});

test("a pushed task is told to merge once, and to land in another way", async () => {
  const { main, task } = conflicting();
  box.git(task, "push", "-q", "origin", "task");
  const first = await HINTS.land(main, "task", "--rebase");
  expect(first).toMatch(/`git merge main`.*--squash/);
  await follow(task, first);
  box.commit(main, { "later.txt": "" });

  const second = await HINTS.merge(main, "task", "--rebase");
  expect(second).toContain("--squash");
  expect(second).not.toContain("`git ");
  await box.json(main, "wt", "merge", "task", "--squash");
  expect(read(main, "b.txt")).toBe("both\n");
});

test.each([[[]], [["--squash"]]])("a pushed child of a squashed parent is not told to rebase: %j", async (how) => {
  const main = repository();
  addRemote(box, main);
  box.worktree(main, "parent", { "parent.txt": "" });
  const { path: child } = await box.json(main, "wt", "start", "child", "--base", "parent");
  box.commit(child, { "b.txt": "the child's\n" });
  box.git(child, "push", "-q", "origin", "child");
  box.commit(main, { "b.txt": "main's\n" });
  await box.json(main, "wt", "merge", "parent", "--squash");

  const hint = await HINTS.merge(main, "child", ...how);
  expect(hint).toContain("`git merge main`");
  await follow(child, hint);
  await box.json(main, "wt", "merge", "child", ...how);
  expect(read(main, "b.txt")).toBe("both\n");
});
