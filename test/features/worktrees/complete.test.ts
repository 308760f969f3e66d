import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { addRemote, collectGarbage, has, read, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
box.addPrograms("git-crypt");
const status = (cwd) => box.git(cwd, "status", "--porcelain", "--ignore-submodules=none");

function addSubmodule(main, library, path) {
  box.git(main, "submodule", "add", "-q", library, path);
  box.git(main, "submodule", "update", "-q", "--init", "--recursive");
  box.commit(main, {}, `Add ${path}`);
}

function addSecret(main) {
  execFileSync(join(box.bin, "git-crypt"), ["init"], { cwd: main, env: box.env, stdio: "ignore" });
  box.commit(main, { ".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n", "prod.secret": "plain\n" });
}

function goOffline(...remotes) {
  for (const remote of remotes) renameSync(remote, `${remote}.away`);
}

test("submodules come from the local copies, and follow a merge, a sync and an undo", async () => {
  const [main, library, inner] = [repository(), repository(), repository({ "inner.txt": "inner" })];
  addSubmodule(library, inner, "inner");
  addSubmodule(main, library, "libs/my lib");
  box.write(main, { "libs/my lib/.env": "LIB=1" });
  goOffline(library, inner);

  const { path: task, submoduleProblems } = await box.json(main, "wt", "start", "task");
  const lib = join(task, "libs/my lib");
  expect(submoduleProblems).toEqual([]);
  expect(read(lib, "inner/inner.txt")).toBe("inner");
  expect(read(lib, ".env")).toBe("LIB=1");
  expect(status(task)).toBe("");
  expect(box.git(lib, "remote", "get-url", "origin")).toBe(library);
  expect(box.git(lib, "rev-parse", "origin/main")).toBe(box.git(lib, "rev-parse", "HEAD"));

  const { path: other } = await box.json(main, "wt", "start", "other");
  box.commit(lib, { "b.txt": "newer\n" });
  box.commit(task, {});
  await box.json(main, "wt", "merge", "task", "--keep");
  expect(read(main, "libs/my lib/b.txt")).toBe("newer\n");
  expect(status(main)).toBe("");
  const { path: later } = await box.json(main, "wt", "start", "later");
  expect(read(later, "libs/my lib/b.txt")).toBe("newer\n");
  await box.json(main, "wt", "remove", "later");
  await box.json(other, "wt", "sync");
  expect(read(other, "libs/my lib/b.txt")).toBe("newer\n");
  await box.json(main, "wt", "unmerge", "task");
  expect(read(main, "libs/my lib/b.txt")).toBe("b\n");
  expect(status(main)).toBe("");
});

test("--carry leaves a submodule's own changes where they are, and says so", async () => {
  const main = repository();
  addSubmodule(main, repository(), "lib");
  box.write(main, { "new.txt": "outside", "lib/b.txt": "inside" });
  const { path, carried } = await box.json(main, "wt", "start", "task", "--carry");
  expect(carried).toMatchObject({ files: 1, left: ["lib"] });
  expect(read(main, "lib/b.txt")).toBe("inside");
  expect(status(path)).toBe("?? new.txt");
});

test("a submodule with no local copy is cloned, or is named and left for the set-up", async () => {
  const [origin, library] = [repository(), repository()];
  addSubmodule(origin, library, "lib");
  const main = `${origin}.clone`;
  box.git(box.home, "clone", "-q", origin, main);
  goOffline(library);
  const { stdout } = await box.wts(main, "wt", "start", "task");
  expect(stdout).toContain("The submodule lib is not up to date");
  renameSync(`${library}.away`, library);
  await box.json(main, "wt", "setup", "task");
  expect(has(`${main}-task`, "lib/a.txt")).toBe(true);

  // The only copy lacks the commit that the next task needs.
  box.commit(library, { "b.txt": "newer\n" });
  box.git(join(origin, "lib"), "pull", "-q");
  box.commit(origin, {});
  box.git(main, "pull", "-q");
  const { path } = await box.json(main, "wt", "start", "next");
  expect(read(path, "lib/b.txt")).toBe("newer\n");
  expect(status(path)).toBe("");

  box.git(join(path, "lib"), "branch", "mine");
  box.git(path, "submodule", "deinit", "-q", "lib");
  await box.json(path, "wt", "setup");
  expect(box.git(join(path, "lib"), "branch", "--list", "mine")).toBe("mine");
});

test("a repository that is unlocked with git-crypt gives readable, clean worktrees, and passes its gate", async () => {
  const gate =
    '[worktrees]\nmerge_requires = ["test"]\n[presets.test]\ncommand = ["grep", "-q", "rotated", "prod.secret"]\n';
  const main = repository({ ".worktree-switcher.toml": gate });
  addSecret(main);
  const { path } = await box.json(main, "wt", "start", "task");
  expect(read(path, "prod.secret")).toBe("plain\n");
  expect(status(path)).toBe("");

  box.commit(path, { "prod.secret": "rotated\n" });
  expect(box.git(path, "cat-file", "blob", "HEAD:prod.secret")).toContain("GITCRYPT");
  expect((await box.json(main, "wt", "clean", "task")).verified).toEqual(["test"]);
  expect(read(main, "prod.secret")).toBe("rotated\n");
  collectGarbage(box, main);
  await box.json(main, "wt", "restore", "task");
  expect(read(path, "prod.secret")).toBe("rotated\n");
  expect(status(path)).toBe("");
});

test("a pull request gets neither git-crypt's keys nor its secrets until it is trusted", async () => {
  const main = repository();
  addSecret(main);
  const { colleague } = addRemote(box, main);
  box.commit(colleague, { "copy.secret": readFileSync(join(colleague, "prod.secret")) });
  box.git(colleague, "push", "-q", "origin", "HEAD:refs/pull/7/head");
  box.write(main, { "new.secret": "mine\n" });
  expect((await box.failure(main, "wt", "start", "pr:7", "--carry")).message).toContain("git-crypt");

  const { path } = await box.json(main, "wt", "start", "pr:7");
  expect(read(path, "copy.secret")).toContain("GITCRYPT");
  expect(has(box.git(path, "rev-parse", "--absolute-git-dir"), "git-crypt")).toBe(false);
  box.commit(main, { "prod.secret": "rotated\n" });
  expect(box.git(main, "cat-file", "blob", "HEAD:prod.secret")).toContain("GITCRYPT");
  await box.json(main, "wt", "sync", "pr:7");
  await box.json(main, "wt", "remove", "pr:7", "--force");
  // Its Git folder comes back under another name.
  await box.json(main, "wt", "start", "taken", "--dir", join(box.root, basename(path)));
  await box.json(main, "wt", "restore", "pr:7");
  expect(read(path, "prod.secret")).toContain("GITCRYPT");
  expect(status(path)).toBe("");
  await box.json(main, "wt", "review", "pr:7");

  box.write(path, { "new.secret": "edited\n" });
  await box.json(main, "wt", "trust", "pr:7");
  expect(read(path, "prod.secret")).toBe("rotated\n");
  expect(read(path, "new.secret")).toBe("edited\n");
  expect(status(path)).toBe("M new.secret");
});

test("an included link leads to its content, wherever that was", async () => {
  const main = repository({ ".gitignore": ".env*\nprivate\ncerts\n", ".worktreeinclude": ".env*\ncerts\n" });
  box.write(main, { "private/real.env": "A=1", ".env.shared": "B=1" });
  box.write(box.home, { "vault/certs/sub/dev.pem": "#!pem" });
  symlinkSync("private/real.env", join(main, ".env"));
  symlinkSync(".env.shared", join(main, ".env.local"));
  symlinkSync(join(box.home, "vault/certs"), join(main, "certs"));
  const { path } = await box.json(main, "wt", "start", "task");
  expect(read(path, ".env")).toBe("A=1");
  expect(read(path, ".env.local")).toBe("B=1");
  expect(lstatSync(join(path, ".env.local")).isSymbolicLink()).toBe(true);
  expect(lstatSync(join(path, "certs")).isDirectory()).toBe(true);
  expect(statSync(join(path, "certs/sub/dev.pem")).mode & 0o777).toBe(0o755);
  expect(status(path)).toBe("");
});

test("a submodule's relative address is taken from the remote, also if that is not named origin", async () => {
  const [source, library] = [repository(), repository({ "lib.txt": "lib" })];
  addSubmodule(source, `../${basename(library)}`, "lib");
  const clone = join(box.home, "elsewhere/clone");
  box.git(box.home, "clone", "-q", "--origin", "hub", source, clone);
  const { path, submoduleProblems } = await box.json(clone, "wt", "start", "task");
  expect(submoduleProblems).toEqual([]);
  expect(read(path, "lib/lib.txt")).toBe("lib");
});
