import { expect, test } from "bun:test";
import { serveRemote } from "./served-remote.ts";
import { addRemote, listSubjects, read, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
const tip = (cwd, revision = "HEAD") => box.git(cwd, "rev-parse", revision);

async function cloneOfSilentRemote(kind) {
  const source = repository();
  const { bare } = addRemote(box, source);
  const clone = `${source}-clone`;
  box.git(box.home, "clone", "-q", kind, bare, clone);
  const main = kind === "--bare" ? `${clone}-main` : clone;
  if (main !== clone) box.git(clone, "worktree", "add", "-q", main, "main");
  const remote = await serveRemote(box, main, bare);
  return { main, remote, push: (...refspecs) => box.git(main, "push", "-q", bare, ...refspecs) };
}

test.each(["--bare", "--single-branch"])(
  "in a %s clone, local commands need no connection, and rewrite nothing that may have been pushed unrecorded",
  async (kind) => {
    const { main, remote, push } = await cloneOfSilentRemote(kind);
    box.git(main, "branch", "release");
    // Within one second, the squash of a single commit would be that very commit.
    const parent = box.worktree(main, "parent", { "parent.txt": "" });
    box.commit(parent, { "b.txt": "parent\n" });
    const child = `${main}-child`;
    box.git(main, "worktree", "add", "-q", "-b", "child", child, "parent");
    box.git(main, "config", "branch.child.wts-base", "refs/heads/parent");
    box.git(main, "config", "branch.child.wts-base-commit", tip(parent));
    box.commit(child, { "b.txt": "child\n" });
    const task = box.worktree(main, "task");
    push("child", "task");
    const published = { child: tip(child), task: tip(task) };

    const landed = await box.wts(parent, "wt", "merge", "--squash", "--keep");
    expect(landed.stdout).toContain("child moved onto main by a merge");
    expect(tip(child, "HEAD^1")).toBe(published.child);
    const { stdout } = await box.wts(task, "wt", "sync", "--rebase");
    expect(stdout).toContain("`wts wt sync task --rebase --fetch` asks origin first.");
    expect(tip(task, "HEAD^1")).toBe(published.task);
    expect(read(task, "b.txt")).toBe("parent\n");

    await box.json(main, "wt", "merge", "task", "--into", "release", "--keep");
    // The record of its pushes is lost.
    box.git(main, "remote", "set-branches", "origin", "main");
    push("release");
    const merged = tip(main, "release");
    expect((await box.wts(main, "wt", "unmerge", "task")).stdout).toContain("since it may have been pushed");
    expect(tip(main, "release^")).toBe(merged);
    expect(box.git(main, "show", "release:b.txt")).toBe("b");

    for (const command of [["list"], ["review", "child"], ["conflicts"], ["clean", "child"], ["prune", "--yes"]])
      await box.json(main, "wt", ...command);
    expect(read(main, "b.txt")).toBe("child\n");
    expect(remote.connections).toBe(0);
  },
);

test("with --fetch, --rebase asks the remote once for all tasks, and rebases what that does not have", async () => {
  const { main, remote, push } = await cloneOfSilentRemote("--bare");
  const [own, merged, pushed] = ["own", "merged", "pushed"].map((name) => box.worktree(main, name));
  push("pushed:other-name");
  const published = tip(pushed);
  box.commit(main, { "c.txt": "" }, "Newer");
  expect(await box.json(merged, "wt", "sync", "--rebase")).toMatchObject({ notRebased: "may_be_pushed" });

  remote.answers = true;
  await box.json(main, "wt", "sync", "--all", "--rebase", "--fetch");
  expect(remote.connections, "the fetch and the question").toBe(2);
  expect(listSubjects(box, own)).toEqual(["Newer", "Work on own"]);
  expect(listSubjects(box, merged)).toEqual(["Newer", "Work on merged"]);
  expect(tip(pushed, "HEAD^1")).toBe(published);
  const head = tip(pushed);
  expect(await box.json(pushed, "wt", "sync", "--rebase", "--fetch")).toMatchObject({ head, notRebased: "pushed" });
});

test("--rebase leaves a task that is up to date as it is, if its merge commit resolved a conflict", async () => {
  const main = repository();
  const task = box.worktree(main, "task", { "b.txt": "task\n" });
  box.commit(main, { "b.txt": "main\n" });
  box.git(task, "merge", "-q", "--no-commit", "--strategy=ours", "main");
  box.commit(task, { "b.txt": "both\n" });
  const head = tip(task);
  const notes = [expect.stringContaining("keeps its merge commits")];
  expect(await box.json(task, "wt", "sync", "--rebase")).toMatchObject({ head, commits: 0, notes });
  expect(tip(task)).toBe(head);
});
