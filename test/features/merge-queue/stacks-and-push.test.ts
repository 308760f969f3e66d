import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { AS_AGENT, read, sharedSandbox } from "../worktrees/support.ts";
import { gatedRepository, verdicts } from "./support.ts";

const { box } = sharedSandbox();

async function stack(main, name, base, files) {
  const { path } = await box.json(main, "wt", "start", name, "--base", base);
  box.commit(path, files, `Work on ${name}`);
  return path;
}

test("a child lands after its parent whatever the order given, also when both are squashed", async () => {
  const { main, task, land } = gatedRepository(box);
  task("parent", { "shared.txt": "parent's\n" });
  box.commit(main, { "moved.txt": "" }, "Move on");
  const child = await stack(main, "child", "parent", { "shared.txt": "child's\n" });
  await stack(main, "later", "parent", { "later.txt": "" });
  expect((await box.failure(main, "wt", "land", "child")).code).toBe("parent_not_queued");

  const entries = await land("child", "parent", "--squash");
  expect(verdicts(entries)).toEqual({ child: "landed", parent: "landed" });
  expect(box.git(main, "log", "--format=%s").split("\n")).toEqual([
    "Work on child",
    "Work on parent",
    "Move on",
    "First commit",
  ]);
  expect(read(main, "shared.txt")).toBe("child's\n");
  expect(existsSync(child)).toBe(false);
  expect(box.git(main, "log", "--format=%s", "main..later")).toBe("Work on later");
});

test("each request keeps its own strategy, in a stack too, on a target that is checked out nowhere", async () => {
  const { main, task, land } = gatedRepository(box);
  const parent = task("parent", { "shared.txt": "parent's\n" });
  box.commit(parent, { "more.txt": "" }, "More");
  const child = await stack(main, "child", "parent", { "shared.txt": "child's\n" });
  const other = task("other");
  box.commit(other, { "two.txt": "" }, "Second of other");
  await box.json(parent, "wt", "land", "--squash", "--commit", "Parent as one", AS_AGENT);
  await box.json(child, "wt", "land", AS_AGENT);
  await box.json(other, "wt", "land", "--rebase", AS_AGENT);
  box.git(main, "switch", "-qc", "elsewhere");

  expect(verdicts(await land("other", "child", "parent"))).toEqual({
    other: "landed",
    child: "landed",
    parent: "landed",
  });
  const subjects = box.git(main, "log", "--format=%s", "--reverse", "elsewhere..main").split("\n");
  expect(subjects).toEqual(["Work on other", "Second of other", "Parent as one", "Work on child"]);
  await box.json(main, "wt", "unmerge", "other");
  expect(box.git(main, "diff", "--name-only", "elsewhere", "main")).toBe("more.txt\nshared.txt");
});

test.each(["--squash", "--rebase"])("%s leaves a squashed parent's commits out of a pushed child", async (strategy) => {
  const { main, task, land } = gatedRepository(box);
  box.git(main, "clone", "-q", "--bare", main, `${main}.git`);
  box.git(main, "remote", "add", "origin", `${main}.git`);
  box.commit(task("parent", { "shared.txt": "draft\n" }), { "shared.txt": "parent's\n" }, "More");
  const child = await stack(main, "child", "parent", { "shared.txt": "child's\n" });
  box.git(child, "push", "-q", "origin", "child");
  await land("parent", "--squash");
  expect(box.git(child, "log", "--format=%s", "-1")).toBe("Merge branch 'main' into child");

  expect(verdicts(await land("child", strategy))).toEqual({ child: "landed" });
  expect(box.git(main, "log", "--format=%s").split("\n")).toEqual([
    "Work on child",
    "Squash branch 'parent'",
    "First commit",
  ]);
});

test("a child that has landed counts as merged, although its parent was repaired after it forked", async () => {
  const { main, task, land } = gatedRepository(box);
  const parent = task("parent", { "shared.txt": "draft\n" });
  const child = await stack(main, "child", "parent", { "child.txt": "" });
  box.commit(main, { "moved.txt": "" }, "Move on");
  box.git(child, "merge", "-q", "--no-edit", "main");
  await stack(main, "open", "parent", { "open.txt": "" });
  box.git(main, "worktree", "remove", `${main}-open`);
  box.commit(parent, { "shared.txt": "repaired\n" }, "Repair");

  const entries = await land("parent", "child", "--squash");
  expect(entries.parent.notes).toEqual(["open is not synced yet. open has no worktree."]);
  await box.json(main, "wt", "prune", "--yes");
  expect(box.git(main, "branch", "--list", "child", "open")).toBe("open");
});

test("a child that only deletes a file of its squashed parent does not count as merged", async () => {
  const { main, task, land } = gatedRepository(box);
  task("parent", { "kept.txt": "", "old.txt": "old\n" });
  const { path } = await box.json(main, "wt", "start", "child", "--base", "parent");
  box.git(path, "rm", "-q", "old.txt");
  box.git(path, "commit", "-qm", "Delete it");
  box.git(main, "worktree", "remove", path);

  await land("parent", "--squash");
  await box.json(main, "wt", "prune", "--yes");
  expect(box.git(main, "branch", "--list", "child", "parent")).toBe("child");

  await box.json(main, "wt", "start", "child");
  await land("child", "--squash");
  await box.json(main, "wt", "prune", "--yes");
  expect([existsSync(`${main}/old.txt`), box.git(main, "branch", "--list", "child")]).toEqual([false, ""]);
});

test("a child never lands without its parent, also in a stack made with Git alone", async () => {
  const { main, task, land, has } = gatedRepository(box);
  task("parent", { "bad-1": "" });
  box.git(main, "worktree", "add", "-q", "-b", "child", `${main}-child`, "parent");
  box.commit(`${main}-child`, { "child.txt": "" });
  task("other");
  const entries = await land("child", "parent", "other");
  expect(verdicts(entries)).toEqual({ parent: "fails_alone", child: "parent_dropped", other: "landed" });
  expect(has("child.txt")).toBe(false);
});

test("what a fetch brings during a run is not passed over, and lands only with tasks that passed on it", async () => {
  const { main, task, land, settle, hold, release, untilRuns, has } = gatedRepository(box);
  const theirs = `${main}.theirs`;
  box.git(main, "clone", "-q", main, theirs);
  box.git(main, "remote", "add", "origin", theirs);
  box.git(main, "fetch", "-q", "origin");
  box.git(main, "branch", "-q", "--set-upstream-to", "origin/main");
  task("a");
  task("right", { right: "" });
  hold();
  await land("a", "right", "--no-wait");
  await untilRuns(1);
  box.commit(theirs, { left: "" });
  box.git(main, "fetch", "-q", "origin");
  release();

  expect(verdicts(await settle())).toEqual({ a: "landed", right: "fails_alone" });
  expect(["a.txt", "left", "right"].filter(has)).toEqual(["a.txt", "left"]);
});

test("a rejected push is fetched, merged and tested again, and a refused one changes nothing", async () => {
  const { main, task, land, settle, hold, release, untilRuns, runs, tip, has } = gatedRepository(box);
  const [remote, theirs] = [`${main}.git`, `${main}.theirs`];
  box.git(main, "clone", "-q", "--bare", main, remote);
  box.git(main, "clone", "-q", remote, theirs);
  box.git(main, "remote", "add", "origin", remote);
  box.git(main, "push", "-q", "--set-upstream", "origin", "main");
  task("a");
  task("right", { right: "" });
  task("b");
  box.commit(main, { "unpushed.txt": "" });
  hold();
  await land("a", "right", "--push", "--no-wait");
  await untilRuns(1);
  box.commit(theirs, { left: "" });
  box.git(theirs, "push", "-q");
  release();

  expect(verdicts(await settle())).toEqual({ a: "landed", right: "fails_alone" });
  expect(runs()).toBeGreaterThan(1);
  expect(box.git(remote, "rev-parse", "main")).toBe(tip());
  expect(["a.txt", "left", "unpushed.txt", "right"].filter(has)).toEqual(["a.txt", "left", "unpushed.txt"]);

  const before = tip();
  box.write(remote, { "hooks/pre-receive": "#!/bin/sh\necho protected >&2\nexit 1\n" });
  expect((await land("b", "--push")).b.reason).toMatchObject({
    code: "push_failed",
    message: "Could not push to origin/main: pre-receive hook declined\nremote: protected",
    hint: expect.stringContaining("pull request"),
  });
  expect(tip()).toBe(before);
  expect((await box.json(main, "wt", "unmerge")).map(({ branch }) => branch)).toEqual(["a"]);
});

test("what is pushed while main cannot follow counts as landed, and is unmerged only after a pull", async () => {
  const { main, task, land, settle, hold, release, untilRuns, has } = gatedRepository(box);
  box.git(main, "clone", "-q", "--bare", main, `${main}.git`);
  box.git(main, "remote", "add", "origin", `${main}.git`);
  box.git(main, "push", "-q", "--set-upstream", "origin", "main");
  task("parent", { "shared.txt": "parent's\n" });
  await stack(main, "child", "parent", { "child.txt": "" });
  hold();
  await land("parent", "child", "--squash", "--push", "--no-wait");
  await untilRuns(1);
  box.write(main, { "shared.txt": "mine\n" });
  release();
  expect((await settle()).parent.notes).toEqual([expect.stringContaining("your main has not followed")]);

  box.git(main, "restore", "shared.txt");
  expect((await box.failure(main, "wt", "unmerge", "child")).code).toBe("target_behind");
  box.git(main, "pull", "-q");
  expect((await box.json(main, "wt", "unmerge", "child")).method).toBe("reverted");
  expect(has("child.txt")).toBe(false);
});

test("a bare clone that has never fetched pushes to the remote's default branch, with what is new there", async () => {
  const { main: source } = gatedRepository(box);
  const [remote, clone] = [`${source}.git`, `${source}.clone.git`];
  box.git(source, "clone", "-q", "--bare", source, remote);
  box.git(source, "clone", "-q", "--bare", remote, clone);
  const { path } = await box.json(clone, "wt", "start", "task");
  box.commit(path, { "task.txt": "" });
  box.commit(source, { "theirs.txt": "" });
  box.git(source, "push", "-q", remote, "main");

  expect(await box.json(clone, "wt", "land", "task", "--push")).toMatchObject([{ state: "landed" }]);
  expect(box.git(remote, "ls-tree", "--name-only", "main")).toContain("task.txt\ntheirs.txt");
  expect(box.git(clone, "rev-parse", "main")).toBe(box.git(remote, "rev-parse", "main"));
});
