import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { git, tryGit } from "../../src/system/git/run.ts";
import { takeSnapshot } from "../../src/system/snapshot/take.ts";
import { Sandbox } from "../support/sandbox.ts";

test("Git that fails because its folder was moved away meanwhile says so", async () => {
  await using box = new Sandbox();
  const main = box.repository();
  const alias = `alias.vanish=!mv '${main}' '${main}-moved'; exit 1`;
  await expect(git(main, ["-c", alias, "vanish"])).rejects.toMatchObject({ code: "folder_missing" });
});

test("a snapshot of a worktree that is removed meanwhile says so", async () => {
  await using box = new Sandbox();
  const main = box.repository();
  const task = box.worktree(main, "task");
  box.write(task, { ".gitattributes": "new.txt filter=vanish\n", "new.txt": "new\n" });
  box.git(main, "config", "filter.vanish.clean", `mv '${task}' '${task}-moved'; exit 1`);
  box.git(main, "config", "filter.vanish.required", "true");
  await expect(takeSnapshot(task)).rejects.toMatchObject({ code: "worktree_missing" });
});

test("Git does not act on the repository around a removed worktree whose folder was made again", async () => {
  await using box = new Sandbox();
  const main = box.repository();
  const task = box.worktree(main, "task", undefined, join(main, "nested"));
  box.git(main, "worktree", "remove", task);
  mkdirSync(task);
  await expect(git(task, ["branch", "stray"])).rejects.toMatchObject({ code: "folder_missing" });
  await expect(tryGit(task, ["config", "commit.gpgSign"])).rejects.toMatchObject({ code: "folder_missing" });
  expect(box.git(main, "branch", "--list", "stray")).toBe("");
  expect(await git(task, ["branch", "--show-current"], { inAnyFolder: true })).toBe("main");
});

test("nor does it if that happens once Git has been started", async () => {
  await using box = new Sandbox();
  const main = box.repository();
  const task = box.worktree(main, "task", undefined, join(main, "nested"));
  const slow = join(box.root, "slow");
  box.write(slow, { git: `#!/bin/sh\nPATH=${box.bin}; rm .git; exec git "$@"\n` });
  await expect(git(task, ["branch", "stray"], { env: { PATH: slow } })).rejects.toMatchObject({
    code: "folder_missing",
  });
  expect(box.git(main, "branch", "--list", "stray")).toBe("");
});
