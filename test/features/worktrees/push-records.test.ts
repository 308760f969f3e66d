// Bare and single-branch clones, in which Git records a task's pushes only because we ask it to.
import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import { serveRemote } from "./served-remote.ts";
import { addRemote, listSubjects, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
const tip = (cwd, revision = "HEAD") => box.git(cwd, "rev-parse", revision);
const readRemoteSettings = (cwd) => box.git(cwd, "config", "--get-regexp", "^remote\\.").split("\n");
const listRefs = (cwd, below) => box.git(cwd, "for-each-ref", "--format=%(refname:short)", below).split("\n");
const KINDS = ["--bare", "--single-branch"];

/** Its remote is `hub`, and its default branch `trunk`. */
function cloneNarrowly(kind) {
  const source = repository();
  box.git(source, "branch", "-m", "trunk");
  const remote = addRemote(box, source, "origin", "trunk");
  const clone = `${source}-clone`;
  box.git(box.home, "clone", "-q", kind, remote.bare, clone);
  box.git(clone, "remote", "rename", "origin", "hub");
  const main = kind === "--bare" ? `${clone}-trunk` : clone;
  if (main !== clone) box.git(clone, "worktree", "add", "-q", main, "trunk");
  return { ...remote, clone, main };
}

async function startTask(main, name, ...options) {
  const { path } = await box.json(main, "wt", "start", name, ...options);
  box.commit(path, { [`${name}.txt`]: "" }, `Work on ${name}`);
  return path;
}

test.each(KINDS)("offline, a %s clone rebases and moves back what is not pushed, and nothing else", async (kind) => {
  const { main, bare } = cloneNarrowly(kind);
  const remote = await serveRemote(box, main, bare, "hub");
  const pushByGit = async (name) => {
    remote.answers = true;
    expect((await box.spawn(main, ["git", "push", "hub", name]).done).code).toBe(0);
    Object.assign(remote, { answers: false, connections: 0 });
  };
  const [own, pushed] = [await startTask(main, "own"), await startTask(main, "pushed")];
  await pushByGit("pushed");
  const published = tip(pushed);
  box.commit(main, { "c.txt": "" }, "Newer");

  await box.json(main, "wt", "merge", "own");
  expect((await box.json(main, "wt", "unmerge", "own")).method).toBe("moved_back");
  expect((await box.json(own, "wt", "sync", "--rebase")).method).toBe("rebase");
  expect(listSubjects(box, own)).toEqual(["Newer", "Work on own"]);
  expect(await box.json(pushed, "wt", "sync", "--rebase")).toMatchObject({ method: "merge", notRebased: "pushed" });
  expect(tip(pushed, "HEAD^1")).toBe(published);
  expect(remote.connections).toBe(0);

  await box.json(main, "wt", "merge", "own");
  await pushByGit("trunk");
  const undone = await box.json(main, "wt", "unmerge", "own");
  expect(undone.method).toBe("reverted");
  expect(undone.mayBePushed).toBeUndefined();
});

test.each(KINDS)("in a %s clone, Git's own commands work as before, and a push sets the upstream", async (kind) => {
  const { main, colleague, publish } = cloneNarrowly(kind);
  const task = await startTask(main, "task");
  box.git(colleague, "push", "-q", "origin", "HEAD:refs/heads/task-2", "HEAD:refs/heads/other");
  const newer = publish({ "c.txt": "" });
  for (const command of [["fetch"], ["fetch", "--prune"], ["pull", "--ff-only"]]) box.git(main, ...command);
  expect(tip(main)).toBe(newer);
  expect(listRefs(main, "refs/remotes").filter((name) => !/^hub(\/HEAD)?$/.test(name))).toEqual(["hub/trunk"]);

  await box.json(task, "wt", "push");
  box.commit(task, { "more.txt": "" });
  expect(box.git(task, "status", "--short", "--branch")).toBe("## task...hub/task [ahead 1]");
  box.git(task, "push", "-q");
  expect(tip(task, "@{u}")).toBe(tip(task));

  box.git(colleague, "push", "-q", "origin", ":task");
  box.git(colleague, "push", "-q", "origin", "HEAD:refs/heads/task/x");
  box.git(main, "fetch", "--prune");
  expect(box.git(task, "status", "--short", "--branch")).toBe("## task...hub/task [gone]");
});

test("a clone that fetches into its own branches goes on doing so, and a push moves none of them", async () => {
  const { clone, main, colleague } = cloneNarrowly("--bare");
  box.git(main, "config", "remote.hub.fetch", "+refs/heads/*:refs/heads/*");
  const task = await startTask(main, "task");
  box.write(clone, { "hooks/pre-push": "#!/bin/sh\ngit commit -q --allow-empty -m Meanwhile\n" });
  chmodSync(`${clone}/hooks/pre-push`, 0o755);
  await box.json(task, "wt", "push");
  expect(box.git(task, "status", "--short", "--branch")).toBe("## task...hub/task [ahead 1]");

  // Git does not fetch into a branch that is checked out.
  for (const path of [main, task]) box.git(path, "switch", "-q", "--detach");
  box.git(colleague, "push", "-q", "origin", "HEAD:refs/heads/other");
  box.git(main, "fetch");
  expect(listRefs(main, "refs/heads")).toEqual(["other", "task", "trunk"]);
});

test("starts at the same time each get their refspec, and it goes with the branch, whoever deletes that", async () => {
  const { main } = cloneNarrowly("--single-branch");
  const before = readRemoteSettings(main);
  const names = ["task", "task-2", "subtask", "x/task", "żółw#1", "gone"];
  const started = await Promise.all(names.map((name) => box.json(main, "wt", "start", name)));
  box.git(main, "push", "-q", "hub", ...names);
  for (const name of names) expect(tip(main, `refs/remotes/hub/${name}`)).toBe(tip(main));

  box.git(main, "push", "-q", "hub", "--delete", ...names);
  box.git(main, "worktree", "remove", started.at(-1).path);
  box.git(main, "branch", "-D", names.pop());
  for (const name of names) await box.json(main, "wt", "remove", name);
  expect(readRemoteSettings(main)).toEqual(before);
});

test.each(KINDS)("in a %s clone, a fetch still prunes the remote branch of a removed task", async (kind) => {
  const { main, bare } = cloneNarrowly(kind);
  await box.json(await startTask(main, "task"), "wt", "push");
  await box.json(main, "wt", "remove", "task", "--force");
  box.git(bare, "branch", "-D", "task");
  box.git(main, "fetch", "--prune");
  expect(listRefs(main, "refs/remotes")).not.toContain("hub/task");

  await box.json(main, "wt", "start", "next");
  await box.json(main, "wt", "remove", "next");
  expect(readRemoteSettings(main).join()).not.toContain("task");
});

test("a start waits for another program that is writing Git's settings", async () => {
  const { main } = cloneNarrowly("--single-branch");
  // The lock is there for the first try at writing, and gone once that has failed.
  const lock = `${main}/.git/config.lock`;
  box.write(main, {
    ".git/config.lock": "",
    "../locking/git": `#!/bin/sh\n'${box.bin}/git' "$@" && exit\ncode=$?\n[ $code = 255 ] && rm -f '${lock}'\nexit $code\n`,
  });
  const env = { PATH: `${dirname(main)}/locking:${box.bin}` };
  expect(await box.wts(main, "wt", "start", "task", { env })).toMatchObject({ code: 0 });
  expect(readRemoteSettings(main).join()).toContain("hub/*task");
});

test("the settings of a usual clone, and of a mirror, stay as they are", async () => {
  const main = repository();
  const { bare } = addRemote(box, main);
  box.git(main, "remote", "add", "--mirror=push", "backup", bare);
  const before = readRemoteSettings(main);
  await box.json(await startTask(main, "task"), "wt", "push");
  expect(readRemoteSettings(main)).toEqual(before);
});

test("commits from before the record began are rebased offline once the remote has been asked", async () => {
  const { main, bare } = cloneNarrowly("--bare");
  const remote = await serveRemote(box, main, bare, "hub");
  box.git(main, "worktree", "remove", box.worktree(main, "old"));
  const { path } = await box.json(main, "wt", "start", "old");
  const syncWithNewer = (...options) => {
    box.commit(main, { [crypto.randomUUID()]: "" });
    return box.json(path, "wt", "sync", "--rebase", ...options);
  };
  expect((await syncWithNewer()).notRebased).toBe("may_be_pushed");
  remote.answers = true;
  expect((await syncWithNewer("--fetch")).method).toBe("rebase");
  remote.answers = false;
  expect((await syncWithNewer()).method).toBe("rebase");
});

test("a push to a remote's address leaves no record, but --fetch finds it, and later syncs remember", async () => {
  const main = repository();
  const { bare } = addRemote(box, main);
  const remote = await serveRemote(box, main, bare);
  const task = await startTask(main, "task");
  remote.answers = true;
  // A new Git knows a remote by its exact address.
  expect((await box.spawn(task, ["git", "push", `${remote.url}/`, "task"]).done).code).toBe(0);
  expect(listRefs(main, "refs/remotes")).not.toContain("origin/task");
  for (const options of [["--fetch"], []]) {
    box.commit(main, { [crypto.randomUUID()]: "" });
    expect((await box.json(task, "wt", "sync", "--rebase", ...options)).notRebased).toBe("pushed");
  }
  expect((await box.json(task, "wt", "push")).replacing).toBeUndefined();
});
