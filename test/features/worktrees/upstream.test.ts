import { expect, test } from "bun:test";
import { once } from "node:events";
import { createServer } from "node:http";
import { gitCallsDuring } from "../../support/git-calls.ts";
import { mcpOverStdio } from "../../support/mcp.ts";
import { Sandbox, until } from "../../support/sandbox.ts";
import { addRemote, has, LINES, listBranches, listSubjects, read, readRow, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
const tip = (cwd, revision = "HEAD") => box.git(cwd, "rev-parse", revision);

test.each([
  ["origin", "main", "--squash"],
  ["company/eu", "live", "--rebase"],
])("with main behind %s/%s, every command goes by the newest commit and says so", async (remote, branch, strategy) => {
  const main = repository();
  const { publish } = addRemote(box, main, remote, branch);
  const upstream = `${remote}/${branch}`;
  const old = box.worktree(main, "old", { "old.txt": "" });
  box.worktree(main, "clash", { "b.txt": "mine\n" });
  const published = publish({ "b.txt": "theirs\n" }, "Published");
  box.git(main, "fetch", "-q", remote);

  const started = await box.json(main, "wt", "start", "new");
  expect(started.from).toBe(upstream);
  expect(started.baseNote).toContain(`Going by ${upstream}`);
  expect(tip(started.path)).toBe(published);
  expect(await readRow(box, main, "new")).toMatchObject({ base: "main", ahead: 0, behind: 0, merged: false });
  expect(await readRow(box, main, "old")).toMatchObject({ ahead: 1, behind: 1 });
  expect(await box.json(main, "wt", "conflicts")).toEqual([{ a: "clash", b: "main", files: ["b.txt"] }]);
  expect(await box.json(old, "wt", "sync")).toMatchObject({ from: upstream, commits: 1 });
  const review = await box.json(old, "wt", "review");
  expect(review.files.map(({ path }) => path)).toEqual(["old.txt"]);
  expect(review.baseNote).toContain(upstream);

  expect((await box.json(old, "wt", "merge", strategy, "--keep")).baseNote).toContain(upstream);
  expect(listSubjects(box, main)).toEqual(["Published", "Work on old"]);
  expect(tip(main, "HEAD~")).toBe(published);
  expect(box.git(main, "status", "--porcelain")).toBe("");
  expect((await box.json(main, "wt", "unmerge", "old")).head).toBe(published);
});

test("a main that has diverged counts with both sides, and no published commit is repeated", async () => {
  const main = repository();
  const { publish } = addRemote(box, main);
  const task = box.worktree(main, "task");
  publish({ "theirs.txt": "" }, "Published");
  box.commit(main, { "ours.txt": "" }, "Local");
  expect((await box.failure(task, "wt", "sync", "--fetch", "--rebase")).code).toBe("base_diverged");
  expect(await readRow(box, main, "task")).toMatchObject({ ahead: 1, behind: 2 });
  expect((await box.json(task, "wt", "sync")).notes[0]).toContain("each have commits that the other lacks");
  expect((await box.json(task, "wt", "sync")).commits).toBe(0);
  expect((await box.failure(task, "wt", "merge", "--squash")).code).toBe("base_diverged");
  expect((await box.json(main, "wt", "sync", "--rebase")).from).toBe("origin/main");
  await box.json(main, "wt", "merge", "task", "--squash");
  expect(listSubjects(box, main)).toEqual(["Published", "Local", "Squash branch 'task'"]);
});

test("a branch that was squashed on the remote is pruned, although main was not pulled", async () => {
  const main = repository();
  const { publish, squash } = addRemote(box, main);
  box.git(box.worktree(main, "task", { "b.txt": "task\n" }), "push", "-q", "origin", "task");
  squash("task");
  publish({ "b.txt": "later\n" });
  box.git(main, "fetch", "-q");
  expect((await readRow(box, main, "task")).merged).toBe(true);
  await box.json(main, "wt", "prune", "--yes");
  expect(listBranches(box, main)).toEqual(["main"]);
});

test("sync --all --rebase keeps uncommitted work, rewrites nothing that is pushed, and names conflicts", async () => {
  const main = repository();
  const { publish } = addRemote(box, main);
  const own = box.worktree(main, "own", { "own.txt": "" });
  const pushed = box.worktree(main, "pushed", { "pushed.txt": "" });
  const clash = box.worktree(main, "clash", { "b.txt": "mine\n" });
  box.git(pushed, "push", "-q", "origin", "pushed");
  box.write(own, { "a.txt": `${LINES}staged\n` });
  box.git(own, "add", "a.txt");
  box.write(own, { "a.txt": `${LINES}edited\n` });
  publish({ "b.txt": "theirs\n" }, "Published");
  const before = tip(clash);

  const { code, stdout } = await box.wts(main, "wt", "sync", "--all", "--rebase", "--fetch");
  expect(code).toBe(1);
  expect(stdout).toContain("Rebased own onto origin/main");
  expect(stdout).toContain("pushed has commits that are already pushed");
  expect(stdout).toMatch(/clash is not synced: .* in b\.txt/);
  expect(listSubjects(box, own)).toEqual(["Published", "Work on own"]);
  expect(box.git(own, "status", "--porcelain")).toBe("MM a.txt");
  expect(tip(pushed, "HEAD^1")).toBe(tip(main, "origin/pushed"));
  expect(tip(clash)).toBe(before);
});

test("an agent fetches and syncs its own worktree with a tool, also in a bare clone", async () => {
  const { bare, publish } = addRemote(box, repository());
  const clone = `${bare}.clone.git`;
  box.git(box.home, "clone", "-q", "--bare", bare, clone);
  const { path } = await box.json(clone, "wt", "start", "task");
  const published = publish({ "new.txt": "" });
  const agent = await mcpOverStdio(box, path);
  expect(await agent.call("sync_worktree", { fetch: true })).toMatchObject({ from: "origin/main", head: published });
});

test("a remote's branch that is not fetched yet is theirs, or is refused", async () => {
  const main = repository();
  expect((await box.failure(main, "wt", "start", "origin/search")).code).toBe("no_remote");
  const { colleague, publish } = addRemote(box, main);
  for (const name of ["search", "taken", "release"]) {
    box.git(colleague, "switch", "-qc", name, "main");
    publish({ [`${name}.txt`]: "" });
  }
  box.git(main, "branch", "taken");
  const { path, branch } = await box.json(main, "wt", "start", "origin/search");
  expect(branch).toBe("search");
  expect(has(path, "search.txt")).toBe(true);
  expect(box.git(path, "rev-parse", "--abbrev-ref", "@{upstream}")).toBe("origin/search");
  expect((await box.failure(main, "wt", "start", "origin/serach")).code).toBe("branch_not_found");
  expect((await box.failure(main, "wt", "start", "origin/taken")).code).toBe("branch_exists");
  expect(listBranches(box, main)).toEqual(["main", "search", "taken"]);
  await box.json(main, "wt", "start", "fix", "--base", "origin/release");
  expect(await readRow(box, main, "fix")).toMatchObject({ base: "release", ahead: 0 });
});

test.each(["--bare", "--no-bare"])("a %s clone's older copy of a remote's branch moves forward to it", async (kind) => {
  const source = repository();
  const { bare, colleague } = addRemote(box, source);
  const pushSearch = (files) => {
    box.commit(colleague, files);
    box.git(colleague, "push", "-q", "origin", "HEAD:refs/heads/search");
  };
  pushSearch({ "older.txt": "" });
  const clone = `${source}-clone`;
  box.git(box.home, "clone", "-q", kind, bare, clone);
  if (kind !== "--bare") box.git(clone, "branch", "search", "origin/search");
  pushSearch({ "newer.txt": "" });
  box.git(clone, "fetch", "-q");
  const { path, baseNote } = await box.json(clone, "wt", "start", "origin/search");
  expect(has(path, "newer.txt")).toBe(true);
  expect(baseNote).toBe("Moved your search forward to origin/search.");
  expect(box.git(path, "status", "--short", "--branch")).toBe("## search...origin/search");
});

test("a base that only the remote has stays the base when that remote is renamed", async () => {
  const main = repository();
  const { colleague } = addRemote(box, main);
  box.commit(colleague, { "release.txt": "" });
  box.git(colleague, "push", "-q", "origin", "HEAD:refs/heads/release/2");
  box.commit((await box.json(main, "wt", "start", "fix", "--base", "origin/release/2")).path, { "fix.txt": "" });
  box.git(main, "remote", "rename", "origin", "hub");
  expect((await box.json(main, "wt", "merge", "fix")).into).toBe("release/2");
  expect(has(main, "release.txt")).toBe(false);
});

test("a fetch says so if the remote has renamed its default branch, and the advice works", async () => {
  const main = repository();
  const { bare, publish } = addRemote(box, main);
  const { path } = await box.json(main, "wt", "start", "task");
  publish({ "newer.txt": "" });
  box.git(bare, "branch", "-m", "main", "trunk");
  const { stdout } = await box.wts(path, "wt", "sync", "--fetch");
  expect((await box.json(path, "wt", "sync", "--fetch")).missingUpstream).toBe("origin/main");
  const [, advice] = stdout.match(/origin has no branch main.*`(.+)`/);
  expect((await box.spawn(main, ["sh", "-c", advice]).done).code).toBe(0);
  expect(await box.json(path, "wt", "sync", "--fetch")).toMatchObject({ from: "origin/trunk", notes: [] });
  expect(has(path, "newer.txt")).toBe(true);
});

test("a sync does not rewrite the commits of a pull request, which no remote branch has", async () => {
  const main = repository();
  const { colleague } = addRemote(box, main);
  box.commit(colleague, { "theirs.txt": "" });
  box.git(colleague, "push", "-q", "origin", "HEAD:refs/pull/7/head");
  await box.json(main, "wt", "start", "pr:7");
  box.commit(main, { "later.txt": "" });
  expect((await box.json(main, "wt", "sync", "pr:7", "--rebase")).method).toBe("merge");
});

test("a base that only the remote has is merged into, and is left once it is merged and deleted there", async () => {
  const main = repository();
  const { colleague, publish } = addRemote(box, main);
  const theirs = (name) => {
    box.commit(colleague, { [name]: "" });
    box.git(colleague, "push", "-q", "origin", `HEAD:refs/heads/${name}`);
    return box.json(main, "wt", "start", `on-${name}`, "--base", `origin/${name}`);
  };
  const { path: child } = await theirs("search");
  const { path: fix } = await theirs("release");
  publish({ "later.txt": "" });
  box.git(colleague, "push", "-q", "origin", ":search");
  await box.json(child, "wt", "sync", "--fetch");
  expect(has(child, "later.txt")).toBe(true);

  box.commit(fix, { "fix.txt": "fixed" });
  expect((await box.json(main, "wt", "merge", "on-release")).into).toBe("release");
  expect(box.git(main, "show", "release:fix.txt")).toBe("fixed");
});

test("a remote that wants a password is asked only by a fetch, which opens no prompt", async () => {
  const main = repository();
  addRemote(box, main);
  let requests = 0;
  const server = createServer((_, response) => {
    requests++;
    response.writeHead(401, { "www-authenticate": "Basic" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  box.defer(() => server.close());
  box.git(main, "remote", "set-url", "origin", `http://127.0.0.1:${server.address().port}/app.git`);
  box.write(box.home, { askpass: "#!/bin/sh\ntouch ~/asked\n" });
  box.git(main, "config", "core.askPass", `${box.home}/askpass`);
  const withWindow = { env: { GIT_ASKPASS: `${box.home}/askpass`, SSH_ASKPASS: `${box.home}/askpass` } };

  const { path } = await box.json(main, "wt", "start", "task");
  expect((await box.failure(path, "wt", "sync", "--fetch", withWindow)).code).toBe("fetch_failed");
  expect((await box.failure(path, "wt", "start", "origin/search", withWindow)).code).toBe("fetch_failed");
  expect(has(box.home, "asked")).toBe(false);
  requests = 0;
  box.commit(path, { "b.txt": "task\n" });
  for (const command of ["sync", "list", "review", "conflicts", "merge"]) await box.json(path, "wt", command);
  expect(read(main, "b.txt")).toBe("task\n");
  expect(requests).toBe(0);
});

test("with an upstream and a stack, a repeated list still starts no Git process", async () => {
  await using box = new Sandbox();
  box.env.WORKTREE_SWITCHER_LOG = "debug";
  const main = box.repository();
  const { squash } = addRemote(box, main);
  box.git(box.worktree(main, "parent"), "push", "-q", "origin", "parent");
  box.commit((await box.json(main, "wt", "start", "child", "--base", "parent")).path, { "name.txt": "child" });
  squash("parent");
  box.git(main, "fetch", "-q");
  await until(async () => (await gitCallsDuring(box, () => box.json(main, "wt", "list"))).length === 0);
  expect(await gitCallsDuring(box, () => box.json(main, "wt", "list"))).toEqual([]);
});
