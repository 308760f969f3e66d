import { expect, test } from "bun:test";
import { join } from "node:path";
import { mcpOverStdio } from "../../support/mcp.ts";
import { until } from "../../support/sandbox.ts";
import { AS_AGENT, has, read, sharedSandbox } from "../worktrees/support.ts";
import { repairingAgents } from "./repairing-agents.ts";
import { gatedRepository, verdicts } from "./support.ts";

const { box } = sharedSandbox();

const { withAgent, untilEntry } = repairingAgents(box);

test("an agent's request waits for a person, who approves several at once, and only as they were asked", async () => {
  const { main, task, land } = gatedRepository(box);
  const [a, b, c] = ["a", "b", "c"].map((name) => task(name));
  box.write(b, { "draft.txt": "" });
  const agent = await mcpOverStdio(box, main);
  expect(await box.json(a, "wt", "land", AS_AGENT)).toMatchObject([{ branch: "a", state: "requested" }]);
  await agent.call("land_worktrees", { worktrees: ["b", "c"], commitMessage: "Finish" });
  expect((await box.failure(a, "wt", "land", "--push", AS_AGENT)).code).toBe("forbidden");
  expect((await agent.call("get_merge_queue")).entries).toEqual([]);

  box.commit(c, { "unseen.txt": "" });
  const { code, hint } = await box.failure(main, "wt", "land", "a", "b", "c");
  expect(code).toBe("request_outdated");
  expect(verdicts(await land("a", "b"))).toEqual({ a: "landed", b: "landed" });
  expect(has(main, "draft.txt")).toBe(true);
  expect((await agent.call("get_merge_queue", { worktrees: ["b"] })).entries).toMatchObject([{ state: "landed" }]);
  expect(verdicts(await land(...hint.match(/`wts wt land (.*?)`/)[1].split(" ")))).toEqual({ c: "landed" });
});

test("a request's target and options are shown wherever it is named", async () => {
  const { main, task } = gatedRepository(box);
  box.git(main, "branch", "production");
  box.commit(main, { "unreleased.txt": "" });
  const terms = "into production, squash, keep the worktree";
  const asked = await box.wts(task("a"), "wt", "land", "--into", "production", "--squash", "--keep", AS_AGENT);
  expect(asked.stdout).toContain(terms);
  for (const command of ["wt queue", "wt queue a", "wt list", "wt review a", "inbox"])
    expect((await box.wts(main, ...command.split(" "))).stdout, command).toContain(terms);
  const review = await box.wts(main, "wt", "review", "a");
  expect(review.stdout).toContain("Not shown: 1 commit that it has of main, and that production lacks.");
});

test("a conflict goes back to the agent with its files, and the repair comes back to a person", async () => {
  const repair = "git merge -q main; echo both > shared.txt; git commit -qam Resolve\n";
  const { main, task, land } = gatedRepository(box, { "repair.sh": repair });
  task("first", { "shared.txt": "first's" });
  const second = task("second", { "shared.txt": "second's" });
  await withAgent(main, "second");
  expect(verdicts(await land("first", "second"))).toEqual({ first: "landed", second: "merge_conflict" });

  await untilEntry(main, "second", ({ repair }) => repair === "requested");
  expect(read(`${second}.prompts`)).toContain("> shared.txt");
  expect(read(main, "shared.txt")).toBe("first's");
  expect((await land("second")).second).toMatchObject({ state: "landed", attempt: 2 });
  expect(read(main, "shared.txt")).toBe("both\n");
});

const askHook = async (cwd, client, hook_event_name) => {
  const { stdout } = await box.wts(box.home, "hook", client, { input: JSON.stringify({ hook_event_name, cwd }) });
  return stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
};

test("an agent that the user started hears of its drop once through a hook, and in the context until it commits", async () => {
  const { main, task, land } = gatedRepository(box);
  task("first", { "shared.txt": "first's" });
  const clashing = task("clashing", { "shared.txt": "other", "src/code": "" });
  const [failing, mended] = ["failing", "mended"].map((name) => task(name, { [`bad-${name}`]: "" }));
  await land("first", "clashing", "failing", "mended");

  expect(await askHook(main, "claude", "PostToolUse"), "in another worktree").toBe("");
  expect(await askHook(clashing, "claude", "PreToolUse"), "where the client would not hear it").toBe("");
  expect(await askHook(join(clashing, "src"), "claude", "UserPromptSubmit")).toContain("\n> shared.txt\n");
  expect(await askHook(failing, "gemini", "AfterTool")).toContain("\n> FAIL bad-failing is broken\n");
  box.git(mended, "rm", "-q", "bad-mended");
  box.commit(mended, { "good.txt": "" });
  await land("mended", "--keep");
  expect(await askHook(mended, "claude", "PostToolUse"), "once it has landed").toBe("");
  expect(await askHook(failing, "gemini", "AfterTool"), "a second time").toBe("");

  const agent = await mcpOverStdio(box, failing);
  expect((await agent.call("get_branch_context")).droppedFromQueue).toContain("> FAIL bad-failing is broken");
  box.commit(failing, { "more.txt": "" });
  expect((await agent.call("get_branch_context")).droppedFromQueue).toBeUndefined();
});

test("a notice says so if its task has changed, and goes once that is merged", async () => {
  const { main, task, land } = gatedRepository(box);
  const names = ["same", "edited", "committed", "merged", "by-git", "squashed"];
  const [same, edited, committed, merged, byGit, squashed] = names.map((name) => task(name, { [`bad-${name}`]: "" }));
  await land(...names);
  box.write(edited, { "new.txt": "" });
  box.commit(committed, { "new.txt": "" });
  box.git(merged, "mv", "bad-merged", "good");
  box.commit(merged, {});
  await box.json(main, "wt", "merge", "merged", "--keep", "--squash");
  expect(await askHook(merged, "claude", "PostToolUse"), "after our merge").toBe("");

  const agent = await mcpOverStdio(box, main);
  box.git(main, "merge", "-q", "--squash", "squashed");
  box.commit(main, {});
  expect((await agent.call("get_branch_context", { worktreePath: "squashed" })).droppedFromQueue).toBeUndefined();
  expect(await askHook(squashed, "claude", "PostToolUse"), "after a squash by hand").toBe("");
  box.git(main, "merge", "-q", "--no-edit", "by-git");
  expect(await askHook(byGit, "claude", "PostToolUse"), "after a merge by hand").toBe("");

  expect(await askHook(same, "claude", "PostToolUse")).toStartWith("The merge queue could not land");
  for (const changed of [edited, committed])
    expect(await askHook(changed, "claude", "PostToolUse")).toMatch(/^What follows is about older content.*> FAIL/s);
});

test("an agent sees that its request was refused or merged directly, and not an earlier entry in its place", async () => {
  const { main, task, land } = gatedRepository(box);
  const [again] = [task("again"), task("fresh")];
  await land("again", "--keep");
  box.commit(again, { "more.txt": "" });
  const worktrees = ["again", "fresh"];
  const agent = await mcpOverStdio(box, main);
  const { requests } = await agent.call("land_worktrees", { worktrees });
  for (const { requestId } of requests) await box.api("reject_merge", { requestId });
  await box.json(main, "stop");

  const later = await mcpOverStdio(box, main);
  for (const input of [{ worktrees }, {}])
    expect(await later.call("get_merge_queue", input)).toMatchObject({
      entries: [],
      decided: worktrees.map((branch) => ({ branch, state: "refused" })),
      earlierAttempts: [{ branch: "again", state: "landed" }],
    });
  expect((await box.failure(main, "wt", "queue", "fresh", "--wait")).message).toContain("refused its request");

  await land("again");
  await box.json(main, "wt", "merge", "fresh");
  expect(await later.call("get_merge_queue", { worktrees })).toMatchObject({
    entries: [{ branch: "again", state: "landed" }],
    decided: [{ branch: "fresh", state: "merged" }],
  });
  await box.json(main, "wt", "unmerge", "fresh");
  expect((await later.call("get_merge_queue")).decided).toBeUndefined();
  expect((await box.failure(main, "wt", "queue", "fresh")).code).toBe("queue_entry_not_found");
});

test("the client that asked gets the failing lines with the answer that it waits on, and no other client does", async () => {
  const { main, task } = gatedRepository(box);
  task("asked", { "bad-asked": "" });
  const [agent, other] = [await mcpOverStdio(box, main), await mcpOverStdio(box, main)];
  await agent.call("merge_worktree", { worktreePath: "asked" });
  const worktrees = ["asked"];
  let { version, ...before } = await agent.call("get_merge_queue", { worktrees });
  expect(before).toMatchObject({ entries: [], requested: worktrees });
  await box.json(main, "wt", "land", "asked", "--no-wait");
  const notices = await until(async () => {
    expect((await other.client.callTool({ name: "ping", arguments: {} })).content).toHaveLength(1);
    const { content, structuredContent } = await agent.client.callTool({
      name: "get_merge_queue",
      arguments: { worktrees, version },
    });
    ({ version } = structuredContent);
    return content.length > 1 && content.slice(1);
  });
  expect(notices).toMatchObject([{ text: expect.stringContaining("\n> FAIL bad-asked is broken\n") }]);
});

test("an agent's command waits through the approval, and ends with the failing lines", async () => {
  const { task, land } = gatedRepository(box);
  const own = task("waiting", { "bad-waiting": "" });
  await box.json(own, "wt", "land", AS_AGENT);
  expect((await box.wts(own, "wt", "queue", "waiting", AS_AGENT)).stdout).toContain("waits for a person");
  const waited = box.wts(own, "wt", "queue", "waiting", "--wait", AS_AGENT);
  await land("waiting");
  expect(await waited).toMatchObject({ code: 1, stdout: expect.stringContaining("│ FAIL bad-waiting is broken") });
});

test("a wait on a request that is turned down does not report an earlier landing", async () => {
  const { task, land } = gatedRepository(box);
  const own = task("twice");
  await land("twice", "--keep");
  box.commit(own, { "more.txt": "" });
  const [{ requestId }] = await box.json(own, "wt", "land", AS_AGENT);
  const waiting = box.spawn(own, [...box.command, "wt", "queue", "twice", "--wait"], AS_AGENT);
  await until(() => waiting.output.stderr.includes("waits for a person"));
  await box.api("reject_merge", { requestId });
  expect(await waiting.done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("did not enter the merge queue"),
  });
});

test("where the user allows it, a repair that such an agent asks to land needs no second approval", async () => {
  box.write(box.home, { [box.configFile]: "[merge_queue]\nrequeue_repairs = true\n" });
  using _restore = { [Symbol.dispose]: () => box.write(box.home, { [box.configFile]: "" }) };
  const { task, land } = gatedRepository(box);
  const [own, fresh] = [task("own", { "bad-own": "" }), task("fresh")];
  await land("own", "--keep");
  expect(await box.json(fresh, "wt", "land", AS_AGENT), "never approved").toMatchObject([{ state: "requested" }]);
  expect(await box.json(own, "wt", "land", AS_AGENT), "unchanged").toMatchObject([{ state: "requested" }]);
  box.git(own, "mv", "bad-own", "good-own");
  box.commit(own, {});
  expect(await box.json(own, "wt", "land", AS_AGENT)).toMatchObject([{ state: "landed", attempt: 2 }]);
  expect(has(own, "good-own"), "kept, as was approved").toBe(true);
});

test("where the user allows it, a repair goes straight to the queue, for a bounded number of attempts", async () => {
  box.write(box.home, { [box.configFile]: "[merge_queue]\nrequeue_repairs = true\nmax_attempts = 2\n" });
  const { main, task, land } = gatedRepository(box, { "repair.sh": "rm -f bad-easy; echo try >> tries.txt\n" });
  const easy = task("easy", { "bad-easy": "" });
  const hard = task("hard", { "bad-hard": "", "repair.sh": "echo try >> hard.txt\n" });
  await withAgent(main, "easy");
  await withAgent(main, "hard");
  await land("easy", "hard");

  await untilEntry(main, "easy", ({ state, closed }) => state === "landed" && closed);
  expect(read(`${easy}.prompts`)).toContain("> FAIL bad-easy is broken");
  const last = await untilEntry(main, "hard", ({ repair }) => repair === "no_attempts_left");
  expect(last).toMatchObject({ state: "failed", attempt: 2 });
  expect(read(hard, "hard.txt")).toBe("try\n");
});
