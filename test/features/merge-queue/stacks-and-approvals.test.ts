import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { mcpOverStdio } from "../../support/mcp.ts";
import { AS_AGENT, sharedSandbox } from "../worktrees/support.ts";
import { repairingAgents } from "./repairing-agents.ts";
import { gatedRepository, verdicts } from "./support.ts";

const { box } = sharedSandbox();
const { withAgent, untilEntry } = repairingAgents(box);

/** `child` is stacked on `parent`, and main has moved since. */
async function stackOfTwo(childFiles = { "child.txt": "" }, repository = gatedRepository(box)) {
  const parent = repository.task("parent");
  const { path: child } = await box.json(repository.main, "wt", "start", "child", "--base", "parent");
  box.commit(child, childFiles);
  box.commit(repository.main, { "moved.txt": "" });
  return { ...repository, parent, child };
}

const commandIn = (hint) => hint.match(/`wts (.*?)`/)[1].split(" ");

test("a child is refused while it has commits that its parent made after it was queued", async () => {
  const { main, parent, land, settle, hold, release, has } = await stackOfTwo();
  hold();
  await land("parent", "--squash", "--no-wait");
  box.commit(parent, { "later.txt": "" });
  await box.json(main, "wt", "sync", "child");
  expect((await box.failure(main, "wt", "land", "child", "--into", "main", "--no-wait")).code).toBe(
    "parent_not_queued",
  );
  const { message, hint } = await box.failure(main, "wt", "land", "child", "--no-wait");
  expect(message).toContain("commits of parent that are not approved for main");

  await box.json(main, ...commandIn(hint), "--no-wait");
  release();
  expect(verdicts(await settle())).toEqual({ parent: "landed", child: "landed" });
  expect(has("later.txt")).toBe(true);
});

test("the command that queues a cancelled child again has its parent, its target and its options", async () => {
  const { main, land, hold, release } = await stackOfTwo();
  box.git(main, "branch", "release");
  hold();
  await land("parent", "child", "--into", "release", "--squash", "--no-wait");
  const [, { landCommand }] = await box.json(main, "wt", "queue", "parent", "child", "--cancel");
  release();
  expect(landCommand).toBe("wts wt land parent child --into release --squash");
});

test("a dropped grandchild's command names those of its stack that have not landed since", async () => {
  const { main, parent, land } = await stackOfTwo();
  const { path } = await box.json(main, "wt", "start", "grandchild", "--base", "child");
  box.commit(path, { "grandchild.txt": "" });
  box.commit(parent, { "bad-parent": "" });
  const { grandchild } = await land("parent", "child", "grandchild", "--squash");
  expect(grandchild.landCommand).toBe("wts wt land parent child grandchild --into main --squash");
  box.git(parent, "rm", "-q", "bad-parent");
  box.commit(parent, {});
  await box.json(main, "wt", "merge", "parent");
  const [, command] = (await box.wts(main, "wt", "queue", "grandchild")).stdout.match(/again: wts wt land (.*)/);
  expect(verdicts(await land(...command.split(" ")))).toEqual({ child: "landed", grandchild: "landed" });
});

test.each([
  ["release", []],
  ["team-a", [AS_AGENT]],
])("a task lands on its base %s, which has a worktree and is going nowhere", async (base, asAgent) => {
  const { main, task, land } = gatedRepository(box);
  task(base);
  const { path } = await box.json(main, "wt", "start", "fix", "--base", base);
  box.commit(path, { "fix.txt": "" });
  for (const agent of asAgent) await box.json(path, "wt", "land", agent);
  expect((await land("fix")).fix).toMatchObject({ state: "landed", into: base });
});

test("a request past a base that is no task is refused with advice that works", async () => {
  const { main, task, has } = gatedRepository(box);
  box.git(main, "worktree", "remove", task("release"));
  const { path } = await box.json(main, "wt", "start", "fix", "--base", "release");
  box.commit(path, { "fix.txt": "" });
  await box.json(path, "wt", "merge", "--into", "main", AS_AGENT);
  expect((await box.failure(main, "wt", "merge", "fix")).hint).toContain("with --into main");
  await box.json(main, "wt", "merge", "fix", "--into", "main");
  expect(has("fix.txt")).toBe(true);
});

test("a child's request names the stack's target, and is refused before its parent in every way", async () => {
  const { main, parent, child, land } = await stackOfTwo();
  await box.json(parent, "wt", "land", AS_AGENT);
  const [{ into, requestId }] = await box.json(child, "wt", "land", AS_AGENT);
  expect(into).toBe("main");
  for (const verb of ["land", "merge"])
    expect((await box.failure(main, "wt", verb, "child")).code, verb).toBe("parent_not_queued");
  const { body } = await box.api("check_merge", { worktreePath: child });
  expect(body.obstacle.code).toBe("parent_not_queued");
  expect((await box.api("approve_merge", { requestId })).body.error.code).toBe("parent_not_queued");
  expect(verdicts(await land("child", "parent"))).toEqual({ parent: "landed", child: "landed" });
});

test.each([[[]], [["--squash"]]])("a child's request outlasts its parent's landing with %j", async (flags) => {
  const { main, land, has } = await stackOfTwo();
  const agent = await mcpOverStdio(box, main);
  await agent.call("land_worktrees", { worktrees: ["parent", "child"] });
  await land("parent", ...flags);
  expect((await agent.call("get_merge_queue", { worktrees: ["child"] })).requested).toEqual(["child"]);
  expect((await land("child")).child).toMatchObject({ state: "landed", into: "main", removed: true });
  expect(has("child.txt")).toBe(true);
});

test("a request into the parent that is approved with the parent goes where that goes", async () => {
  const { child, land } = await stackOfTwo();
  await (await mcpOverStdio(box, child)).call("merge_worktree");
  expect((await land("child", "parent")).child).toMatchObject({ state: "landed", into: "main" });
});

test("by itself, a request into the parent lands nowhere else, and its agent learns that it was closed", async () => {
  const { main, child, land, settle, hold, release } = await stackOfTwo();
  const agent = await mcpOverStdio(box, child);
  expect((await agent.call("merge_worktree")).into).toBe("parent");
  hold();
  await land("parent", "--no-wait");
  expect((await box.failure(main, "wt", "land", "child")).code).toBe("parent_goes_elsewhere");
  release();
  await settle();
  const { decided } = await agent.call("get_merge_queue", { worktrees: ["child"] });
  expect(decided).toMatchObject([{ branch: "child", state: "closed", by: "parent" }]);
  expect((await box.failure(main, "wt", "queue", "child", "--wait")).message).toContain("closed when parent landed");
});

test.each(["elsewhere", "without a later commit"])(
  "a child's request is closed if its parent lands %s",
  async (how) => {
    const { main, parent, child, land, settle, hold, release } = await stackOfTwo();
    box.git(main, "branch", "release");
    hold();
    await land("parent", "--into", how === "elsewhere" ? "release" : "main", "--no-wait");
    if (how !== "elsewhere") {
      box.commit(parent, { "later.txt": "" });
      await box.json(main, "wt", "sync", "child");
    }
    await box.json(child, "wt", "land", "--into", "main", AS_AGENT);
    release();
    await settle();
    expect((await box.wts(main, "wt", "queue", "child")).stdout).toContain("was closed when parent landed");
  },
);

test.each([false, true])("a parent's landing leaves its child's repair as it is (requeue_repairs = %p)", async (on) => {
  box.write(box.home, { [box.configFile]: `[merge_queue]\nrequeue_repairs = ${on}\n` });
  const repository = gatedRepository(box);
  const { main, control, config, land, release } = repository;
  // The parent's clean-up waits until the repair is put forward, and the repair's own run until that has ended.
  box.commit(main, {
    ".worktree-switcher.toml": `${config}teardown = [["sh", "-c", "until [ -e ${control}/go ]; do sleep 0.02; done"]]\n`,
    "repair.sh": `git rm -q bad-child; git commit -qm Repair; touch ${control}/hold\n`,
  });
  const { child } = await stackOfTwo({ "bad-child": "", "child.txt": "" }, repository);
  await withAgent(main, "child");
  await land("parent", "child", "--squash", "--no-wait");
  await untilEntry(main, "child", ({ repair, attempt }) => repair === "requested" || attempt === 2);
  box.write(control, { go: "" });
  await untilEntry(main, "parent", ({ closed }) => closed);
  release();
  if (!on) await land("child");
  await untilEntry(main, "child", ({ state, closed }) => state === "landed" && closed);
  expect(existsSync(child)).toBe(false);
});
