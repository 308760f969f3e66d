import { expect, test } from "bun:test";
import { mkdirSync, statSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { has, listBranches, read, sharedSandbox, startRebase } from "./support.ts";

const { box, repository } = sharedSandbox();
const findRow = async (cwd, path) => (await box.json(cwd, "wt", "list")).find((row) => row.path === path);

/** Starts a task, works in it, reviews it, merges it and brings it back. `target` has the default branch. */
async function lifeOfATask(cwd, target, name, ...options) {
  const { path, branch } = await box.json(cwd, "wt", "start", name, ...options);
  expect(branch).toBe(name);
  box.write(path, { "-new é #'\".txt": "new\n", ".env": "A=1\n" });
  expect(await findRow(cwd, path)).toMatchObject({ branch, dirty: true });
  expect((await box.json(cwd, "wt", "review", name)).files).toMatchObject([{ path: "-new é #'\".txt" }]);
  expect(await box.json(cwd, "wt", "conflicts")).toEqual([]);
  await box.json(path, "wt", "clean", name, "--commit", "--Add a file");
  expect(read(target, "-new é #'\".txt")).toBe("new\n");
  expect(has(path)).toBe(false);
  await box.json(cwd, "wt", "restore", name);
  expect(read(path, ".env")).toBe("A=1\n");
  expect(box.git(path, "branch", "--show-current")).toEqual(name);
}

test("a bare clone in .bare, with its worktrees beside it", async () => {
  const folder = join(box.home, "bare layout");
  mkdirSync(folder);
  box.git(folder, "clone", "--quiet", "--bare", repository(), ".bare");
  box.write(folder, { ".git": "gitdir: ./.bare\n" });
  box.git(folder, "worktree", "add", "--quiet", "main");
  await lifeOfATask(folder, join(folder, "main"), "task");
  const refusal = await box.failure(folder, "wt", "clean", "main", "--discard", "--force");
  expect(refusal.code).toBe("main_worktree");
  expect(has(folder, "main")).toBe(true);
});

test("in a bare clone, a task with no work yet is not taken for merged when its base moves on", async () => {
  const bare = join(box.home, "fresh.git");
  box.git(box.home, "clone", "--quiet", "--bare", repository(), bare);
  for (const name of ["fresh", "restored"]) await box.json(bare, "wt", "start", name);
  await box.json(bare, "wt", "remove", "restored");
  await box.json(bare, "wt", "restore", "restored");
  box.commit((await box.json(bare, "wt", "start", "done")).path, { "done.txt": "" });
  await box.json(bare, "wt", "merge", "done", "--keep");
  const { candidates } = await box.json(bare, "wt", "prune", "--dry-run");
  expect(candidates.map(({ branch }) => branch)).toEqual(["done"]);
});

test("spaces, accents, quotes and a leading dash, through a link", async () => {
  const main = box.repository("-żółć #1 'a' \"b\"", { ".gitignore": ".env\n" });
  symlinkSync(main, join(box.home, "link"));
  await lifeOfATask(join(box.home, "link"), main, "fix/żółć#1'\"$(x)", "--dir=-odd folder");
});

test.each(["master", "trunk"])("a default branch named %s, and no remote", async (name) => {
  const main = repository();
  box.git(main, "branch", "--move", name);
  await lifeOfATask(main, main, "task");
});

test("a default branch of an unusual name is the one that the main checkout is on", async () => {
  const main = repository();
  box.git(main, "branch", "--move", "stable");
  await lifeOfATask(main, main, "task");
});

test.each(["store.git", "store/.git"])("a Git folder that is kept apart, as %s", async (name) => {
  const main = repository();
  const gitDir = join(box.root, `${basename(main)}-${name}`);
  mkdirSync(dirname(gitDir), { recursive: true });
  box.git(main, "init", "--quiet", "--separate-git-dir", gitDir);
  await lifeOfATask(main, main, "task");
  expect(box.git(main, "status", "--porcelain")).toBe("");
  expect(await findRow(`${main}-task`, main)).toMatchObject({ isMain: true, missing: false });
});

test("a branch is not moved under a checkout that cannot be found", async () => {
  const main = repository();
  box.git(main, "init", "--quiet", "--separate-git-dir", `${main}.git`);
  const task = box.worktree(main, "task");
  expect((await box.failure(task, "wt", "merge")).code).toBe("checkout_unreachable");
  await box.json(main, "wt", "list");
  await box.json(task, "wt", "merge");
  expect(read(main, "name.txt")).toBe("task");
  expect(box.git(main, "status", "--porcelain")).toBe("");
});

test.each([
  ["revert", ["revert", "HEAD~1"]],
  ["cherry-pick", ["cherry-pick", "HEAD~1"]],
  [null, ["stash", "pop"]],
])("conflict markers are never committed (%s in progress)", async (inProgress, command) => {
  const main = repository();
  const task = box.worktree(main, "task", { "b.txt": "one\n" });
  box.write(task, { "b.txt": "stashed\n" });
  box.git(task, "stash");
  box.commit(task, { "b.txt": "two\n" });
  expect(await findRow(main, task)).toMatchObject({ inProgress: null });
  expect(() => box.git(task, ...command)).toThrow();
  expect(await findRow(main, task)).toMatchObject({ inProgress });
  expect((await box.failure(main, "wt", "merge", "task", "--commit", "All")).code).toBe("operation_in_progress");
  expect(read(main, "b.txt")).toBe("b\n");
});

test("no commits, a detached HEAD and an unfinished rebase are stated plainly", async () => {
  const empty = join(box.home, "empty");
  box.git(box.home, "init", "--quiet", empty);
  expect(await box.json(empty, "wt", "list")).toMatchObject([{ branch: "main", head: null }]);
  expect(await box.json(empty, "wt", "conflicts")).toEqual([]);
  expect(await box.failure(empty, "wt", "start", "task")).toMatchObject({ code: "no_default_branch" });

  const main = repository();
  const [detached, rebasing] = ["detached", "rebasing"].map((name) => box.worktree(main, name, { [name]: "" }));
  box.git(detached, "switch", "--quiet", "--detach");
  startRebase(box, main, rebasing);
  expect(await findRow(main, detached)).toMatchObject({ branch: null, ahead: 1 });
  expect(await findRow(main, rebasing)).toMatchObject({ inProgress: "rebase" });
  expect((await box.wts(main, "wt", "list")).stdout).toMatch(/detached[\s\S]*rebase/);
  expect(await box.failure(main, "wt", "merge", rebasing)).toMatchObject({ code: "operation_in_progress" });
  await box.json(main, "wt", "merge", detached);
  expect(has(main, "detached")).toBe(true);
});

test("looking never takes the index's lock, nor rewrites the index", async () => {
  const main = repository({ ".worktree-switcher.toml": '[presets.test]\ncommand = ["true"]\n' });
  const task = box.worktree(main, "task", { "b.txt": "task\n" });
  box.commit(main, { "b.txt": "main\n" });
  box.write(task, { "a.txt": read(task, "a.txt"), "new.txt": "" });
  const index = box.git(task, "rev-parse", "--path-format=absolute", "--git-path", "index");
  const stamp = () => statSync(index, { bigint: true }).ctimeNs;
  const before = stamp();
  for (const isLocked of [false, true]) {
    if (isLocked) box.write(task, { [`${index}.lock`]: "an agent's" });
    for (const command of ["wt list", "wt review", "wt conflicts", "test run test", "test status", "status"])
      await box.json(task, ...command.split(" "));
  }
  expect(stamp()).toEqual(before);
  expect(read(`${index}.lock`)).toBe("an agent's");
});

test("a worktree with a submodule is removed, unless that holds work, which then comes back", async () => {
  const main = repository();
  box.git(main, "submodule", "--quiet", "add", repository(), "lib");
  box.commit(main, {});
  const start = async (name) => {
    const { path } = await box.json(main, "wt", "start", name);
    box.git(path, "submodule", "--quiet", "update", "--init");
    return join(path, "lib");
  };
  const discard = (name) => [main, "wt", "clean", name, "--discard"];
  await start("clean");
  await box.json(...discard("clean"));

  const lib = await start("busy");
  box.git(lib, "switch", "--quiet", "-c", "side");
  box.commit(lib, { "kept.txt": "only here\n" });
  box.git(lib, "switch", "--quiet", "--detach", "HEAD^");
  expect(await box.failure(...discard("busy"))).toMatchObject({ code: "unpushed_submodule" });
  box.write(lib, { "b.txt": "edited\n" });
  expect(await box.failure(...discard("busy"))).toMatchObject({ code: "uncommitted_work" });
  await box.json(...discard("busy"), "--force");
  expect(has(lib)).toBe(false);
  expect(listBranches(box, main)).toEqual(["main"]);
  await box.json(main, "wt", "restore", "busy");
  expect(read(lib, "b.txt")).toBe("edited\n");
  expect(box.git(lib, "show", "side:kept.txt")).toBe("only here");
});
