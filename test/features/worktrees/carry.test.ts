import { expect, test } from "bun:test";
import { chmodSync, closeSync, mkdtempSync, openSync, rmSync, symlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { Sandbox, until } from "../../support/sandbox.ts";
import { findOtherDisk, has, listBranches, read, readRow, readWorktreeState, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
const status = (cwd) => box.git(cwd, "status", "--porcelain", "--untracked-files=all");
const FILES = { "gone.txt": "g", "old.txt": "o", "run.sh": "r", "folder/x": "x", file: "f", "kept.txt": "k" };

function makeEveryChange(box, main) {
  box.write(main, { "a.txt": "staged\n", "added.bin": "\0\x01", "announced.txt": "n" });
  box.git(main, "add", "a.txt", "added.bin");
  box.git(main, "add", "-N", "announced.txt");
  box.git(main, "mv", "--", "old.txt", "-né w.txt");
  box.git(main, "rm", "-q", "--cached", "kept.txt");
  for (const path of ["gone.txt", "folder", "file"]) rmSync(join(main, path), { recursive: true });
  box.write(main, { "a.txt": "edited\r\n", folder: "now a file", "file/inner": "", "new/deep/*.txt": "u" });
  chmodSync(join(main, "run.sh"), 0o755);
  symlinkSync("nowhere", join(main, "link"));
}

/** A checkout of a new worktree stops in Git's hook until `go` is called. */
function pauseInHook(box, main) {
  box.write(main, {
    ".git/hooks/post-checkout": `#!/bin/sh\ntouch '${main}.waiting'\nuntil [ -e '${main}.go' ]; do sleep 0.02; done\n`,
  });
  return { paused: () => until(() => has(`${main}.waiting`)), go: () => box.write(box.home, { [`${main}.go`]: "" }) };
}

test("every kind of change is carried with its staged state, and the stash is not used", async () => {
  const main = repository(FILES);
  const clean = readWorktreeState(box, main);
  makeEveryChange(box, main);
  const { files, index, staged } = readWorktreeState(box, main);
  const before = status(main);
  const { path, carried } = await box.json(main, "wt", "start", "task", "--carry");
  expect(carried.left).toEqual([]);
  expect(readWorktreeState(box, path)).toMatchObject({ files, index, staged });
  expect(status(path)).toBe(before);
  expect(readWorktreeState(box, main)).toEqual(clean);
  expect(box.git(main, "reflog", "--all", "--format=%gs")).not.toMatch(/carry|WIP/);
});

test("work that is carried out of a task is stacked on that task", async () => {
  const main = repository();
  const parent = box.worktree(main, "parent", { "b.txt": "parent\n" });
  box.write(parent, { "b.txt": "more\n" });
  await box.json(parent, "wt", "start", "child", "--carry");
  expect(await readRow(box, main, "child")).toMatchObject({ base: "parent", changes: 1 });
});

test("a carry that fails leaves the work where it was", async () => {
  const main = repository(FILES);
  box.worktree(main, "other", { "a.txt": "other\n" });
  makeEveryChange(box, main);
  const before = readWorktreeState(box, main);
  const refusal = (...args) => box.failure(main, "wt", "start", ...args, "--carry");
  expect(await refusal("task", "--base", "other")).toMatchObject({
    code: "carry_conflict",
    details: { files: ["a.txt"] },
  });
  expect((await refusal("other")).code).toBe("worktree_exists");
  box.write(main, { ".git/hooks/post-checkout": "#!/bin/sh\nexit 1\n" });
  expect((await refusal("task")).code).toBe("create_failed");
  expect(readWorktreeState(box, main)).toEqual(before);
  expect(listBranches(box, main)).toEqual(["main", "other"]);
});

test("a carry that is killed leaves the work in both worktrees", async () => {
  await using box = new Sandbox();
  const main = box.repository("app", { ...FILES, "a.txt": "a" });
  makeEveryChange(box, main);
  const before = readWorktreeState(box, main);
  const { paused } = pauseInHook(box, main);
  const starting = box.wts(main, "wt", "start", "task", "--carry");
  await paused();
  await box.killController();
  await starting;
  await box.controller();
  expect(readWorktreeState(box, main)).toEqual(before);
  expect(readWorktreeState(box, `${main}-task`)).toMatchObject({ files: before.files, index: before.index });
});

/** Writes by name and through an open file while the carry runs, and through that file again afterwards. */
async function carryPastWriters(...options) {
  const main = repository();
  box.write(main, { "a.txt": "one\n", "quiet.txt": "quiet" });
  const open = openSync(join(main, "open.log"), "a");
  const { paused, go } = pauseInHook(box, main);
  const starting = box.json(main, "wt", "start", "task", "--carry", ...options);
  await paused();
  box.write(main, { "a.txt": "two\n", "b.txt": "late\n" });
  go();
  const { path, carried } = await starting;
  writeSync(open, "afterwards");
  closeSync(open);
  expect(read(path, "quiet.txt")).toBe("quiet");
  expect(read(main, "b.txt")).toBe("late\n");
  return { main, path, carried };
}

test("what another program writes during a carry goes along, or stays and is named", async () => {
  const { path, carried } = await carryPastWriters();
  expect(read(path, "a.txt")).toBe("two\n");
  expect(read(path, "open.log")).toBe("afterwards");
  expect(carried.left).toEqual(["b.txt"]);
});

const otherDisk = findOtherDisk(box);

test.skipIf(!otherDisk)("on the way to another file system, a file that is being written stays", async () => {
  const folder = mkdtempSync(join(otherDisk, "wts-"));
  box.defer(() => rmSync(folder, { recursive: true }));
  const { main, carried } = await carryPastWriters("--dir", join(folder, "task"));
  expect(read(main, "a.txt")).toBe("two\n");
  expect(read(main, "open.log")).toBe("afterwards");
  expect(carried.left).toEqual(["a.txt", "b.txt", "open.log"]);
});

test("work that is committed during a carry stays committed", async () => {
  const main = repository();
  box.write(main, { "a.txt": "mine\n" });
  const { paused, go } = pauseInHook(box, main);
  const starting = box.json(main, "wt", "start", "task", "--carry");
  await paused();
  box.commit(main, {});
  go();
  expect(read((await starting).path, "a.txt")).toBe("mine\n");
  expect(read(main, "a.txt")).toBe("mine\n");
  expect(status(main)).toBe("");
});
