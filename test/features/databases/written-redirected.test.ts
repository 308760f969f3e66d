import { expect, test } from "bun:test";
import { once } from "node:events";
import { chmodSync, lstatSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Sandbox, until } from "../../support/sandbox.ts";
import { addRemote } from "../worktrees/support.ts";
import { DATABASE, databaseHelpers, insert, querySqlite, read, SEED, sharedSandbox } from "./support.ts";

const { box, repository, start, byHand, describe } = sharedSandbox();
const TRACKED = { ".gitignore": ".env.local\n" };
const status = (worktree) => box.git(worktree, "status", "--porcelain");
let count = 0;

function newSource(home = box.home) {
  const file = join(home, `source${++count}.db`);
  querySqlite(file, SEED);
  return `DATABASE_URL=sqlite://${file}\n`;
}

/** Git runs the hook as soon as it has written the files. Gives what .env held then. */
function recordEnvIn(main, hook) {
  box.write(main, { [`.git/hooks/${hook}`]: `#!/bin/sh\ncat .env > '${main}/.git/seen'\n` });
  chmodSync(join(main, ".git/hooks", hook), 0o755);
  return () => read(main, ".git/seen");
}

test("no included .env names the source while the copy is made, or after the controller is killed then", async () => {
  await using own = new Sandbox();
  const silent = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
  own.defer(() => silent.close());
  await once(silent, "listening");
  const env = `DATABASE_URL=postgres://shop@127.0.0.1:${silent.address().port}/shop\n`;
  const files = { ".gitignore": ".env*\nlocal/\n", ".worktreeinclude": ".env*\nlocal/\n", "shared.conf": env };
  const main = databaseHelpers(own).repository(env, DATABASE, files);
  own.write(main, { "local/settings": env, "packages/db/.env": env });
  symlinkSync("local/settings", join(main, ".env.local"));
  symlinkSync("shared.conf", join(main, ".env.test"));
  await own.controller();

  const connected = once(silent, "connection");
  const starting = own.wts(main, "wt", "start", "task");
  await connected;
  await own.killController();
  const task = own.git(main, "worktree", "list", "--porcelain").match(/^worktree (.*task)$/m)[1];
  for (const file of [".env", ".env.local", ".env.test", "packages/db/.env"])
    expect(read(task, file), file).toMatch(/\/shop_wts_not_copied_\w+\n$/);
  expect(lstatSync(join(task, ".env.local")).isSymbolicLink()).toBe(true);
  expect(own.git(task, "status", "--porcelain")).toBe("");
  await starting;
});

test("a .env that a failing set-up wrote names the copy when the start answers", async () => {
  const env = newSource();
  const setup = '[worktrees]\nsetup = [["sh", "-c", "mkdir api; cp .env.example api/.env; exit 1"]]\n';
  const main = repository(env, setup + DATABASE, { ".env.example": env });
  const { details } = await box.failure(main, "wt", "start", "task");
  expect(read(details.path, "api/.env")).toContain("_wts_task_");
});

test("a worktree that was removed before the config had databases comes back without the source", async () => {
  const main = repository(newSource(), "");
  const task = await start(main, "task");
  await box.json(main, "wt", "remove", "task");
  box.commit(main, { ".worktree-switcher.toml": DATABASE });
  await box.json(main, "wt", "restore", "task");
  expect(read(task, ".env")).toContain("_wts_");
});

test("a tracked .env names the copy through edits, a stash, a sync and a restore, and no commit does", async () => {
  const env = `${newSource()}# Zażółć\r\n\n\nMODE=one`;
  const main = repository("", DATABASE, { ...TRACKED, ".env": env });
  const [checkedOut, merged] = [recordEnvIn(main, "post-checkout"), recordEnvIn(main, "post-merge")];
  const task = await start(main, "task");
  const own = env.replace(/\/\/.*/, `//${(await describe(task)).database}`);
  expect(checkedOut()).toContain("_wts_not_copied_");
  expect(read(task, ".env")).toBe(own);
  expect(status(task)).toBe("");
  expect(await byHand(task, insert("own"))).toBe("own,seed");

  box.write(task, { ".env": `FIRST=1\n${own}` });
  box.git(task, "stash", "-q");
  expect(read(task, ".env")).toBe(own);
  box.git(task, "stash", "pop", "-q");
  box.commit(task, {});
  expect(box.git(task, "show", "HEAD:.env")).toBe(`FIRST=1\n${env}`);

  box.commit(main, { ".env": env.replace("one", "two") });
  await box.json(main, "wt", "sync", "task");
  const synced = `FIRST=1\n${own.replace("MODE=one", "MODE=two")}`;
  expect(merged()).toBe(synced);
  await box.json(main, "wt", "remove", "task", "--force");
  await box.json(main, "wt", "restore", "task");
  expect(read(task, ".env")).toBe(synced);
  expect(status(task)).toBe("");
  await box.json(main, "wt", "merge", "task");
  expect(read(main, ".env")).toBe(`FIRST=1\n${env.replace("one", "two")}`);
  expect(await byHand(main)).toBe("seed");
});

test("plain Git writes a tracked .env that leads nowhere, even with no controller, and the worktree then gets its copy", async () => {
  await using own = new Sandbox();
  const { repository, byHand } = databaseHelpers(own);
  const env = newSource(own.home);
  const main = repository("", DATABASE, { ...TRACKED, ".env": env });
  own.write(own.home, { attributes: "*.js diff=mine\n" });
  own.git(main, "config", "--global", "core.attributesFile", "~/attributes");
  const older = own.worktree(main, "older");
  own.write(older, { ".env": `${env}EDIT=1\n` });
  await own.json(main, "wt", "list");
  expect(read(older, ".env")).toMatch(/_wts_.*\nEDIT=1\n$/);
  expect(own.git(older, "diff", "--numstat")).toBe("1\t0\t.env");
  expect(own.git(older, "check-attr", "diff", "db.js")).toEndWith("mine");

  await own.killController();
  const task = own.worktree(main, "task");
  await expect(byHand(task, insert("early"))).rejects.toThrow("unable to open");
  await own.controller();
  await until(() => read(task, ".env").includes("_wts_task_") && own.git(task, "status", "--porcelain") === "");
  expect(await byHand(task, insert("own"))).toBe("own,seed");
  expect(await byHand(main)).toBe("seed");

  await own.killController();
  const moved = `${main} [it's 100%]`;
  renameSync(main, moved);
  own.git(moved, "worktree", "repair");
  own.commit(older, {});
  expect(own.git(older, "show", "HEAD:.env"), "once the repository has moved").toBe(`${env}EDIT=1`);
  expect(read(own.worktree(moved, "after-the-move"), ".env")).toContain("_wts_not_copied_");

  await own.json(moved, "wt", "list");
  await own.killController();
  rmSync(own.dataDir, { recursive: true });
  own.commit(older, { ".env": `${read(older, ".env")}EDIT=2\n` });
  expect(own.git(older, "show", "HEAD:.env"), "once our data is gone").toBe(`${env}EDIT=1\nEDIT=2`);

  const byGit = own.worktree(moved, "by-git");
  renameSync(moved, main);
  own.git(main, "worktree", "repair");
  for (const root of [older, task, byGit]) {
    own.commit(root, { ".env": `${read(root, ".env")}EDIT=3\n` });
    expect(read(root, ".env")).toContain("_wts_");
    expect(own.git(root, "show", "HEAD:.env"), "after both").toMatch(/EDIT=3$/);
    expect(own.git(root, "show", "HEAD"), "after both").not.toMatch(/_wts_|\.wts-env/);
  }

  own.commit(main, { ".worktree-switcher.toml": "" });
  await own.json(main, "wt", "list");
  expect(read(own.worktree(main, "later"), ".env"), "once the config has no database").toBe(env);
});

test("another source in the main checkout changes no commit of a worktree, and a sync brings its copy", async () => {
  const [first, second] = [newSource(), newSource()];
  const main = repository("", DATABASE, { ...TRACKED, ".env": first });
  const task = await start(main, "task");
  box.commit(main, { ".env": second });
  await box.json(main, "db", "list");
  expect((await box.wts(task, "exec", "--", "true")).code).toBe(0);
  box.write(task, { ".env": read(task, ".env") });
  expect(status(task)).toBe("");

  await box.json(main, "wt", "sync", "task");
  expect(read(task, ".env")).toContain((await describe(task)).database);
  box.write(task, { ".env": read(task, ".env") });
  expect(status(task)).toBe("");
  expect(await byHand(task, insert("own"))).toBe("own,seed");
  expect(await byHand(main)).toBe("seed");
});

test("a filter that the user's own attributes give a .env file still encrypts it in a worktree", async () => {
  const main = repository("", DATABASE, { ...TRACKED, ".env": newSource() });
  box.write(box.home, { attributes: "\ufeff.env.test filter=secret" });
  box.git(main, "config", "core.attributesFile", "~/attributes");
  for (const way of ["clean", "smudge"]) box.git(main, "config", `filter.secret.${way}`, "tr a-z n-za-m");
  const task = await start(main, "task");
  box.commit(task, { ".env.test": "KEY=secret\n" });
  expect(box.git(task, "show", "HEAD:.env.test")).toBe("KEY=frperg");
  expect(read(task, ".env")).toContain("_wts_task_");
});

test("a .env that a pull request or a sync brings never names the source", async () => {
  for (const arrival of ["pull request", "sync"]) {
    const env = newSource();
    const main = repository("", DATABASE, TRACKED);
    box.write(main, { ".env.local": env });
    const { colleague } = addRemote(box, main);
    box.commit(colleague, { ".env": env });
    if (arrival === "sync") {
      const [task, merged] = [await start(main, "task"), recordEnvIn(main, "post-merge")];
      box.git(colleague, "push", "-q", "origin", "HEAD:main");
      await box.json(main, "wt", "sync", "task", "--fetch");
      expect(merged()).toContain((await describe(task)).database);
      continue;
    }
    box.git(colleague, "push", "-q", "origin", "HEAD:refs/pull/7/head");
    const theirs = await start(main, "pr:7");
    await expect(byHand(theirs)).rejects.toThrow("unable to open");
    await box.json(main, "wt", "trust", "pr:7");
    rmSync(join(theirs, ".env.local"));
    expect(await byHand(theirs, insert("own"))).toBe("own,seed");
    expect(status(theirs)).toBe("");
  }
});

test("a carried edit of a tracked .env arrives without the source, which the main checkout keeps", async () => {
  const env = newSource();
  const main = repository("", DATABASE, { ...TRACKED, ".env": "A=1\n" });
  box.write(main, { ".env": `A=1\n${env}` });
  const checkedOut = recordEnvIn(main, "post-checkout");
  const { path, carried } = await box.json(main, "wt", "start", "task", "--carry");
  expect(checkedOut()).toContain("_wts_not_copied_");
  expect(carried.left).toEqual([".env"]);
  expect(box.git(path, "diff")).toBe(box.git(main, "diff"));
  expect(await byHand(path, insert("own"))).toBe("own,seed");
  expect(await byHand(main)).toBe("seed");
});
