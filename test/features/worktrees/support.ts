import { afterAll, beforeAll } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../../support/sandbox.ts";

export const AS_AGENT = { env: { CLAUDECODE: "1" } };
export const LINES = Array.from({ length: 30 }, (_, index) => `line ${index}\n`).join("");

export const read = (...path) => readFileSync(join(...path), "utf8");
export const has = (...path) => existsSync(join(...path));

/** One home and controller for a whole file. Each test makes a repository of its own in it. */
export function sharedSandbox() {
  const box = new Sandbox();
  let count = 0;
  beforeAll(() => box.controller());
  afterAll(() => box[Symbol.asyncDispose](), 60_000);
  const repository = (files = {}) =>
    box.repository(`app${count++}`, {
      "a.txt": LINES,
      "b.txt": "b\n",
      ".gitignore": ".env*\nnode_modules\n*.db\n",
      ...files,
    });
  return { box, repository };
}

/** A folder on another file system than the sandbox, if this machine has one. */
export function findOtherDisk(box) {
  return ["/dev/shm", "/var/tmp"].find((folder) => has(folder) && statSync(folder).dev !== statSync(box.root).dev);
}

/** Every path under a folder with its mode and bytes. Names are read as bytes. */
export function readAllFiles(root, prefix = "", found = {}) {
  const at = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);
  for (const raw of readdirSync(at(prefix), "buffer")) {
    const path = prefix + Buffer.from(raw).toString("latin1");
    if (path === ".git") continue;
    const stats = lstatSync(at(path));
    const content = stats.isFile()
      ? readFileSync(at(path), "latin1")
      : stats.isSymbolicLink() && readlinkSync(at(path));
    found[path] = `${stats.mode.toString(8)} ${content}`;
    if (stats.isDirectory()) readAllFiles(root, `${path}/`, found);
  }
  return found;
}

/** Everything about a worktree that a user would notice if it changed. */
export function readWorktreeState(box, worktree) {
  return {
    files: readAllFiles(worktree),
    head: box.git(worktree, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD"),
    index: box.git(worktree, "ls-files", "--stage", "-v"),
    staged: box.git(worktree, "diff", "--cached", "--binary"),
  };
}

/** Prunes every object that no ref holds. */
export function collectGarbage(box, repository) {
  box.git(repository, "reflog", "expire", "--expire=now", "--all");
  box.git(repository, "gc", "--quiet", "--prune=now");
}

export function listBranches(box, repository) {
  return box.git(repository, "for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n");
}

/** Starts a rebase that stops at a conflict in b.txt. */
export function startRebase(box, main, worktree) {
  box.commit(worktree, { "b.txt": "ours\n" });
  box.commit(main, { "b.txt": "theirs\n" });
  try {
    box.git(worktree, "rebase", "main");
  } catch {
    return;
  }
  throw new Error("The rebase did not stop.");
}

/** Gives a repository a remote that its branch tracks, and returns a colleague's clone of that remote. */
export function addRemote(box, main, remote = "origin", branch = "main") {
  const [bare, colleague] = [`${main}.remote`, `${main}.colleague`];
  box.git(box.home, "init", "-q", "--bare", "-b", branch, bare);
  box.git(main, "remote", "add", remote, bare);
  box.git(main, "push", "-qu", remote, `HEAD:${branch}`);
  box.git(box.home, "clone", "-q", bare, colleague);
  const publish = (files, message) => {
    box.commit(colleague, files, message);
    box.git(colleague, "push", "-q", "origin", "HEAD");
    return box.git(colleague, "rev-parse", "HEAD");
  };
  /** As a forge squashes a pull request. */
  const squash = (name) => {
    box.git(colleague, "fetch", "-q");
    box.git(colleague, "merge", "-q", "--squash", `origin/${name}`);
    return publish({}, `Squashed ${name}`);
  };
  return { bare, colleague, publish, squash };
}

/** The subjects of a branch's commits, the oldest first and without the repository's first. */
export function listSubjects(box, cwd, revision = "HEAD") {
  return box.git(cwd, "log", "--reverse", "--topo-order", "--format=%s", revision, "--").split("\n").slice(1);
}

export async function readRow(box, cwd, branch) {
  return (await box.json(cwd, "wt", "list")).find((row) => row.branch === branch);
}
