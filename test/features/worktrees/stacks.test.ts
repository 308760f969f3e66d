import { expect, test } from "bun:test";
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { Sandbox, until } from "../../support/sandbox.ts";
import { installAgents, noted, script, startDetached } from "../agents/support.ts";
import { AS_AGENT, addRemote, has, listSubjects, read, readRow, readWorktreeState, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
const start = async (cwd, name, base) => (await box.json(cwd, "wt", "start", name, "--base", base)).path;
const changedFiles = async (cwd) => (await box.json(cwd, "wt", "review", "--stat")).files.map(({ path }) => path);

/** The child changes the parent's line again, which conflicts with a squash of the parent unless that is known. */
async function stack(files) {
  const main = repository(files);
  const parent = box.worktree(main, "parent", { "b.txt": "first\n", "parent.txt": "1" });
  box.commit(parent, { "b.txt": "parent\n" }, "More of parent");
  const child = await start(main, "child", "parent");
  box.commit(child, { "b.txt": "child\n" }, "Work on child");
  return { main, parent, child };
}

test("a child is drawn under its parent, reviewed against it, synced with it and merged into it", async () => {
  const { main, parent, child } = await stack();
  await start(main, "a-grandchild", "child");
  await start(main, "second", "parent");
  box.commit(parent, { "parent.txt": "2" });
  const { stdout } = await box.wts(main, "wt", "list");
  expect(stdout).toMatch(/\n {3}parent .*\n {3}├ child .*↑1 ↓1.*\n {3}│ └ a-grandchild .*\n {3}└ second /);
  expect(await changedFiles(child)).toEqual(["b.txt"]);
  expect(await box.json(child, "wt", "sync")).toMatchObject({ from: "parent", commits: 1 });

  const merged = await box.json(main, "wt", "clean", "child");
  expect(merged.into).toBe("parent");
  expect(merged.children).toEqual([{ branch: "a-grandchild", base: "parent" }]);
  expect(read(parent, "b.txt")).toBe("child\n");
  expect(read(main, "b.txt")).toBe("b\n");
  expect((await readRow(box, main, "a-grandchild")).merged).toBe(false);
});

test.each([
  [[], ["Work on parent", "More of parent", "Last of parent"]],
  [["--squash"], ["Squash branch 'parent'"]],
])("when the parent lands with %j, the stack follows with its uncommitted work", async (strategy, landed) => {
  const { main, parent, child } = await stack();
  const grandchild = await start(main, "grandchild", "child");
  box.commit(grandchild, { "b.txt": "grandchild\n" }, "Work on grandchild");
  box.commit(parent, { "parent.txt": "2" }, "Last of parent");
  box.write(child, { "a.txt": "unsaved", "new.txt": "new" });
  box.git(child, "add", "new.txt");

  const { children } = await box.json(main, "wt", "clean", "parent", ...strategy);
  expect(children[0]).toEqual({ branch: "child", base: "main" });
  expect(read(child, "parent.txt")).toBe("2");
  expect(box.git(child, "status", "--porcelain")).toBe("M a.txt\nA  new.txt");
  expect(await changedFiles(child)).toEqual(["a.txt", "b.txt", "new.txt"]);
  expect(await readRow(box, main, "grandchild")).toMatchObject({ base: "child", ahead: 1, needsSync: false });
  await box.json(main, "wt", "merge", "grandchild", "--into", "main", "--rebase");
  expect(listSubjects(box, main)).toEqual([...landed, "Work on child", "Work on grandchild"]);
});

test("a child that conflicts with the new base is named, and left as it is", async () => {
  const { main, child } = await stack();
  box.commit(child, { "a.txt": "child\n" });
  box.commit(main, { "a.txt": "main\n" });
  const before = readWorktreeState(box, child);
  const { children } = await box.json(main, "wt", "clean", "parent", "--squash");
  expect(children[0].obstacle).toMatchObject({ code: "merge_conflict", files: ["a.txt"] });
  expect(children[0].obstacle.hint).toContain("git rebase --onto main");
  expect(readWorktreeState(box, child)).toEqual(before);
  const row = await readRow(box, main, "child");
  expect(row).toMatchObject({
    base: "main",
    needsSync: true,
    ahead: 2,
    conflicts: [{ with: "main", files: ["a.txt"] }],
  });
});

test("a child whose agent is at work is not touched, and later lands without the parent's old commits", async () => {
  const { main, child } = await stack();
  box.write(box.home, { "tools/claude": "#!/bin/sh\nwhile :; do echo line >> log.txt; sleep 0.02; done\n" });
  const agent = box.spawn(child, [`${box.home}/tools/claude`]);
  await until(() => has(child, "log.txt"));
  const head = box.git(child, "rev-parse", "HEAD");
  const { children } = await box.json(main, "wt", "clean", "parent", "--squash");
  expect(children[0].obstacle.code).toBe("worktree_busy");
  expect(box.git(child, "rev-parse", "HEAD")).toBe(head);
  expect(await changedFiles(child)).toEqual(["b.txt", "log.txt"]);

  agent.child.kill();
  await agent.done;
  await box.json(main, "wt", "merge", "child", "--commit", "The log");
  expect(listSubjects(box, main)).toEqual(["Squash branch 'parent'", "Work on child", "The log"]);
});

test("a child with no worktree is not said to have moved, and one that is merged is not named", async () => {
  const { main, child } = await stack();
  box.commit(await start(main, "merged", "parent"), { "merged.txt": "" });
  await box.json(main, "wt", "merge", "merged");
  box.git(main, "worktree", "remove", child);
  const { children } = await box.json(main, "wt", "clean", "parent", "--squash");
  expect(children).toMatchObject([{ branch: "child", base: "main", obstacle: { code: "worktree_missing" } }]);
  await box.json(main, "wt", "start", "child");
  await box.json(child, "wt", "sync");
  expect(listSubjects(box, child)).toEqual(["Squash branch 'parent'", "Work on child"]);
});

test("a commit that is made while a child moves is kept or refused, and never dropped", async () => {
  const { main, parent, child } = await stack({ ".gitattributes": "parent.txt filter=slow\n" });
  box.commit(parent, { "parent.txt": "2" });
  const wait = `case $PWD in *-child) touch ~/moving; until [ -e ~/moved ]; do sleep 0.02; done;; esac; cat`;
  box.git(main, "config", "filter.slow.smudge", wait);
  const landing = box.json(main, "wt", "clean", "parent", "--squash");
  await until(() => has(box.home, "moving"));
  box.write(child, { "late.txt": "late" });
  expect(() => box.git(child, "commit", "--allow-empty", "-m", "Late")).toThrow(/lock/);
  box.write(box.home, { moved: "" });
  await landing;
  expect(box.git(child, "status", "--porcelain")).toBe("?? late.txt");

  // This time the commit comes between the plan and the move.
  box.commit(main, { "c.txt": "" });
  box.write(box.home, {
    signer: `#!/bin/sh\ngit -C '${child}' -c commit.gpgSign=false commit -q --allow-empty -m Meanwhile\ncat > /dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho signature\n`,
  });
  box.git(main, "config", "gpg.program", `${box.home}/signer`);
  box.git(main, "config", "commit.gpgSign", "true");
  expect((await box.failure(child, "wt", "sync", "--rebase")).code).toBe("worktree_changed");
  expect(listSubjects(box, child).at(-1)).toBe("Meanwhile");
  expect(has(child, "c.txt")).toBe(false);
});

test("a fetch of a squashed parent moves its stack with no command, and no pushed commit is rewritten", async () => {
  const { main, parent, child } = await stack();
  const { squash } = addRemote(box, main);
  const pushed = await start(main, "pushed", "parent");
  const fresh = await start(main, "fresh", "parent");
  const grandchild = await start(main, "grandchild", "child");
  box.commit(grandchild, { "b.txt": "grandchild\n" }, "Work on grandchild");
  box.commit(pushed, { "pushed.txt": "" });
  box.commit(parent, { "parent.txt": "2" });
  box.write(child, { "a.txt": "unsaved" });
  box.git(main, "push", "-q", "origin", "parent", "pushed");
  const published = box.git(pushed, "rev-parse", "HEAD");
  squash("parent");
  await box.json(main, "wt", "list");
  box.git(main, "fetch", "-q");
  await until(() => [grandchild, pushed, fresh].every((path) => listSubjects(box, path).includes("Squashed parent")));

  expect(listSubjects(box, grandchild)).toEqual(["Squashed parent", "Work on child", "Work on grandchild"]);
  expect([read(child, "parent.txt"), read(child, "a.txt")]).toEqual(["2", "unsaved"]);
  expect(box.git(pushed, "rev-parse", "HEAD^1", "origin/pushed")).toBe(`${published}\n${published}`);
  expect(box.git(pushed, "diff", "--name-only", "origin/main...")).toBe("pushed.txt");
  await until(async () => (await box.wts(main, "wt", "list")).stderr.includes("`wts wt push pushed` publishes that"));
  expect(await readRow(box, main, "child")).toMatchObject({ base: "main", needsSync: false, ahead: 1, behind: 0 });
  await box.json(pushed, "wt", "push");
  expect((await readRow(box, main, "pushed")).moveUnpushed).toBeUndefined();
  const { removed } = await box.json(main, "wt", "prune", "--yes");
  expect(removed.map(({ branch }) => branch)).toEqual(["parent"]);
});

test("a child that cannot follow a landing on the remote says why, and moves once it can", async () => {
  const { main, parent, child } = await stack();
  const { squash, publish } = addRemote(box, main);
  const [busy, unsaved, asking, byHand] = await Promise.all(
    ["busy", "unsaved", "asking", "by-hand"].map((name) => start(main, name, "parent")),
  );
  box.commit(child, { "a.txt": "child\n" });
  box.write(unsaved, { "a.txt": "unsaved" });
  box.commit(asking, { "asking.txt": "" });
  await box.json(asking, "wt", "push", AS_AGENT);
  box.write(box.home, { "writer/claude": "#!/bin/sh\nwhile :; do echo line >> log.txt; sleep 0.02; done\n" });
  const agent = box.spawn(busy, [`${box.home}/writer/claude`]);
  await until(() => has(busy, "log.txt"));
  box.git(parent, "push", "-q", "origin", "parent");
  const landed = squash("parent");
  publish({ "a.txt": "main\n" }, "Later");
  box.git(byHand, "fetch", "-q", "--refmap=", "origin", "main");
  box.git(byHand, "reset", "-q", "--hard", landed);
  const heads = () => [child, busy, unsaved, asking, byHand].map((path) => box.git(path, "rev-parse", "HEAD"));
  const before = heads();
  box.git(main, "fetch", "-q");

  const findObstacle = (name) => until(async () => (await readRow(box, main, name)).moveObstacle);
  expect(await findObstacle("child")).toMatchObject({ code: "merge_conflict", files: ["a.txt"] });
  expect(await findObstacle("unsaved")).toMatchObject({ code: "local_changes", files: ["a.txt"] });
  expect((await findObstacle("busy")).message).toContain("in use by claude");
  expect((await findObstacle("asking")).message).toContain("a request to push it");
  expect((await box.wts(main, "wt", "list")).stderr).toMatch(/child has not moved onto main yet.*git rebase --onto/);
  const context = await box.api("get_branch_context", { worktreePath: child });
  expect(context.body.moveObstacle.code).toBe("merge_conflict");
  installAgents(box, "claude");
  await startDetached(box, main, "child", script({ note: "briefed" }));
  expect((await noted(box, "briefed")).message).toContain("its new base, because it conflicts with that base");
  expect(heads()).toEqual(before);

  await box.json(main, "wt", "remove", "parent");
  agent.child.kill();
  await agent.done;
  const log = read(busy, "log.txt");
  box.git(unsaved, "restore", "a.txt");
  await until(
    async () => !(await box.json(main, "wt", "list")).some((row) => /busy|unsaved/.test(row.branch) && row.behind),
  );
  expect([read(busy, "a.txt"), read(busy, "log.txt"), read(unsaved, "a.txt")]).toEqual(["main\n", log, "main\n"]);
});

test.each([
  ["wts wt sync", "--squash"],
  ["wts wt sync", "--rebase"],
  ["git merge", "--squash"],
])(
  "after %s, a pushed child of a squashed parent has only its own commits, and %s lands those",
  async (how, strategy) => {
    const { main, child } = await stack();
    const { squash, publish } = addRemote(box, main);
    box.git(main, "push", "-q", "origin", "parent", "child");
    squash("parent");
    // The fetch that would move it comes after the user's own merge.
    if (how === "git merge") box.git(child, "pull", "-q", "--no-rebase", "-Xours", "--refmap=", "origin", "main");
    else await box.json(child, "wt", "sync", "--fetch");
    expect(box.git(child, "rev-parse", "HEAD^1")).toBe(box.git(main, "rev-parse", "origin/child"));
    publish({ "parent.txt": "changed since" }, "Later");
    box.git(main, "fetch", "-q");

    const { commits, files } = await box.json(child, "wt", "review");
    expect(commits.map(({ subject }) => subject)).toEqual([expect.stringMatching(/^Merge/), "Work on child"]);
    expect(files.map(({ path }) => path)).toEqual(["b.txt"]);
    const row = await readRow(box, main, "child");
    expect(row).toMatchObject({ base: "main", ahead: 2, behind: 1, needsSync: false, conflicts: [] });
    await box.json(main, "wt", "merge", "child", strategy);
    expect(listSubjects(box, main)).toEqual(["Squashed parent", "Later", "Work on child"]);
    expect(read(main, "parent.txt")).toBe("changed since");
  },
);

test("a child follows a parent that is amended or renamed, and keeps the work of one that is discarded", async () => {
  const { main, parent, child } = await stack();
  box.write(parent, { "parent.txt": "amended" });
  box.git(parent, "commit", "-qam", "Amended", "--amend");
  box.git(parent, "branch", "-m", "renamed");
  expect(await changedFiles(child)).toEqual(["b.txt"]);
  await box.json(main, "wt", "sync", "--all");
  expect(listSubjects(box, child)).toEqual(["Work on parent", "Amended", "Work on child"]);

  await box.json(main, "wt", "remove", "renamed", "--force");
  box.commit(main, { "c.txt": "" });
  expect(await changedFiles(child)).toEqual(["b.txt", "parent.txt"]);
  await box.json(child, "wt", "sync", "--rebase");
  expect(read(child, "parent.txt")).toBe("amended");
});

test("a commit that the parent drops is the child's own from then on", async () => {
  const main = repository();
  const parent = box.worktree(main, "parent", { "moved.txt": "" });
  const child = await start(main, "child", "parent");
  box.git(parent, "reset", "-q", "--hard", "HEAD~");
  box.commit(parent, { "parent.txt": "" });
  expect(await changedFiles(child)).toEqual(["moved.txt"]);
  await box.json(main, "wt", "clean", "parent", "--squash");
  expect(await changedFiles(child)).toEqual(["moved.txt"]);
});

test("a child keeps the unpushed commits of a parent that is discarded", async () => {
  const { main, child } = await stack();
  addRemote(box, main);
  box.git(main, "push", "-q", "origin", "parent~:refs/heads/parent");
  await box.json(main, "wt", "remove", "parent", "--force");
  expect((await box.json(child, "wt", "review")).commits.map(({ subject }) => subject)).toEqual([
    "Work on child",
    "More of parent",
  ]);
});

test("a parent that is merged on the remote has landed, and a release branch that main contains has not", async () => {
  const { main, child } = await stack();
  addRemote(box, main);
  box.git(main, "push", "-q", "origin", "main:release", "parent:main");
  await box.json(main, "wt", "start", "origin/release");
  await start(main, "hotfix", "release");
  expect((await readRow(box, main, "hotfix")).base).toBe("release");
  expect((await box.json(child, "wt", "sync")).from).toBe("origin/main");
});

test("a move waits for a push under way, for Git's lock and for an ignored file, and then goes on", async () => {
  const { main, parent, child } = await stack();
  const { squash, publish } = addRemote(box, main);
  const [locked, ignoring] = [await start(main, "locked", "parent"), await start(main, "ignoring", "parent")];
  box.git(parent, "push", "-q", "origin", "parent");
  squash("parent");
  publish({ "local.txt": "main" }, "Later");
  const hook = `#!/bin/sh\ntouch ../pushing\nwhile [ -e ../pushing ]; do sleep 0.05; done\n`;
  box.write(main, { ".git/slow/pre-push": hook.replaceAll("..", box.home), ".git/info/exclude": "local.txt\n" });
  chmodSync(`${main}/.git/slow/pre-push`, 0o755);
  box.write(ignoring, { "local.txt": "mine" });
  const lock = box.git(locked, "rev-parse", "--path-format=absolute", "--git-path", "index.lock");
  writeFileSync(lock, "");
  const push = box.spawn(child, ["git", "-c", `core.hooksPath=${main}/.git/slow`, "push", "-q", "origin", "child"]);
  await until(() => has(box.home, "pushing"));
  box.git(main, "fetch", "-q");

  const findObstacle = (name) => until(async () => (await readRow(box, main, name)).moveObstacle);
  const obstacles = await Promise.all(["child", "locked", "ignoring"].map(findObstacle)).finally(() => {
    for (const file of [`${box.home}/pushing`, lock, `${ignoring}/local.txt`]) rmSync(file);
  });
  expect(obstacles.map(({ code }) => code)).toEqual(["worktree_busy", "worktree_busy", "local_changes"]);
  expect((await push.done).code).toBe(0);
  await until(async () => (await box.json(main, "wt", "list")).every((row) => row.isMain || row.merged || !row.behind));
  expect(box.git(child, "rev-parse", "HEAD^1")).toBe(box.git(child, "rev-parse", "origin/child"));
  expect([locked, ignoring].map((path) => read(path, "local.txt"))).toEqual(["main", "main"]);
});

test("a child that Git has pushed from a clone of one branch is not rebased", async () => {
  const { main, parent, child } = await stack();
  const { squash } = addRemote(box, main);
  box.git(main, "remote", "set-branches", "origin", "main");
  box.git(main, "push", "-q", "origin", "parent", "child");
  const published = box.git(child, "rev-parse", "HEAD");
  squash("parent");
  box.git(parent, "fetch", "-q", "origin");
  await until(async () => (await readRow(box, main, "child")).behind === 0);
  expect(box.git(child, "rev-parse", "HEAD^1")).toBe(published);
});

test("a clone of one branch asks a remote on this disk what is published, and rewrites nothing if it cannot tell", async () => {
  const main = repository();
  const { bare } = addRemote(box, main);
  box.git(main, "remote", "set-branches", "origin", "main");
  const names = ["unpushed", "renamed", "extended", "offline"];
  for (const name of names) box.worktree(main, name);
  box.git(main, "push", "-q", "origin", "renamed:other-name", "extended");
  box.git(
    bare,
    "branch",
    "-f",
    "extended",
    box.git(bare, "commit-tree", "-p", "extended", "-m", "More", "extended^{tree}"),
  );
  box.commit(main, { "c.txt": "" });
  const sync = (name) => box.json(main, "wt", "sync", name, "--rebase");
  expect((await sync("unpushed")).method).toBe("rebase");
  expect((await sync("renamed")).method).toBe("merge");
  expect((await sync("extended")).method).toBe("merge");

  box.git(main, "branch", "release");
  const mergeAndUndo = async (between) => {
    await box.json(main, "wt", "merge", "unpushed", "--into", "release", "--keep");
    between();
    return (await box.json(main, "wt", "unmerge", "unpushed")).method;
  };
  expect(await mergeAndUndo(() => {})).toBe("moved_back");
  expect(await mergeAndUndo(() => box.git(main, "push", "-q", "origin", "release"))).toBe("reverted");

  rmSync(bare, { recursive: true });
  expect(await sync("offline")).toMatchObject({ method: "merge", notRebased: "may_be_pushed" });
});

test("a child follows a parent that the remote merged while no controller ran", async () => {
  const { main, parent, child } = await stack();
  addRemote(box, main);
  box.commit(parent, { "parent.txt": "2" });
  await box.killController();
  box.git(main, "push", "-q", "origin", "parent:main");
  await until(async () => (await readRow(box, main, "child")).behind === 0);
  expect(read(child, "parent.txt")).toBe("2");
});

test("a rebase that is killed has moved no branch, and can be repeated", async () => {
  await using box = new Sandbox();
  const main = box.repository("app", { ".gitattributes": "slow.txt filter=slow\n" });
  const task = box.worktree(main, "task");
  box.commit(main, { "slow.txt": "slow" }, "Slow");
  box.git(main, "config", "filter.slow.smudge", "touch ~/waiting; until [ -e ~/go ]; do sleep 0.02; done; cat");
  box.write(task, { "mine.txt": "mine" });
  const syncing = box.wts(task, "wt", "sync", "--rebase");
  await until(() => has(box.home, "waiting"));
  await box.killController();
  await syncing;
  box.write(box.home, { go: "" });
  await until(async () => (await box.processes()).length === 0);
  expect(listSubjects(box, task)).toEqual(["Work on task"]);
  await box.json(task, "wt", "sync", "--rebase");
  expect(listSubjects(box, task)).toEqual(["Slow", "Work on task"]);
  expect(box.git(task, "status", "--porcelain")).toBe("?? mine.txt");
});

test("undoing the parent's merge stacks its child on it again", async () => {
  const { main, child } = await stack();
  await box.json(main, "wt", "clean", "parent", "--squash");
  await box.json(main, "wt", "unmerge", "parent");
  expect((await box.json(child, "wt", "sync")).from).toBe("parent");
  expect(await changedFiles(child)).toEqual(["b.txt"]);
  expect(has(child, "parent.txt")).toBe(true);
});

test("a long-lived branch stays its tasks' base when it is merged", async () => {
  const main = repository();
  box.git(main, "switch", "-qc", "staging");
  box.commit(main, { "staged.txt": "" });
  await start(main, "task", "staging");
  box.git(main, "switch", "-q", "main");
  box.git(main, "merge", "-q", "staging");
  expect((await box.wts(main, "wt", "list")).stdout).toContain("task on staging");
});
