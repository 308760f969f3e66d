import { afterEach, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { mcpOverStdio } from "../../support/mcp.ts";
import { AS_AGENT, read, sharedSandbox } from "../worktrees/support.ts";
import { repairingAgents } from "./repairing-agents.ts";
import { gatedRepository, verdicts } from "./support.ts";

const { box } = sharedSandbox();
const { withAgent, untilEntry } = repairingAgents(box);

const MAY_MERGE = "[worktrees]\nagents_may_merge = true\n";
const REQUEUE = "[merge_queue]\nrequeue_repairs = true\n";

const configure = (settings) => box.write(box.home, { [box.configFile]: settings });
afterEach(() => configure(""));

/** A task of two commits that was queued for `release`, and has failed. */
async function dropForRelease(...flags) {
  const repository = gatedRepository(box);
  const { main, task, land } = repository;
  box.git(main, "branch", "release");
  box.git(main, "clone", "-q", "--bare", main, `${main}.git`);
  box.git(main, "remote", "add", "origin", `${main}.git`);
  box.git(main, "push", "-qu", "origin", "release");
  const path = task("fix", { "bad-fix": "" });
  box.commit(path, { "fix.txt": "" });
  const { fix: entry } = await land("fix", "--into", "release", "--squash", "--keep", ...flags);
  const repair = () => {
    box.git(path, "rm", "-q", "bad-fix");
    box.commit(path, {});
  };
  const gained = (branch) => Number(box.git(main, "rev-list", "--count", branch)) - 1;
  const outcome = () => ({ main: gained("main"), release: gained("release"), kept: existsSync(path) });
  return { ...repository, path, entry, repair, gained, outcome };
}

const AS_APPROVED = { main: 0, release: 1, kept: true };

test.each([
  ["land_worktrees", ""],
  ["land_worktrees", MAY_MERGE],
  ["merge_worktree", MAY_MERGE],
])("a repair through %s keeps the target and the options, with the settings %j", async (tool, settings) => {
  configure(settings);
  const { path, repair, land, settle, outcome } = await dropForRelease();
  repair();
  await (await mcpOverStdio(box, path)).call(tool);
  await (settings ? settle() : land("fix"));
  expect(outcome()).toEqual(AS_APPROVED);
});

test("a person's plain command keeps the target, the options and a squash's message, but does not push", async () => {
  const { main, path, entry, repair, land, gained, outcome } = await dropForRelease("--push", "--commit", "As one");
  expect(entry.reason.hint).toContain("`wts wt land fix --into release --squash --keep --push`");
  box.write(path, { "draft.txt": "" });
  expect((await box.failure(main, "wt", "land", "fix")).message).toContain("draft.txt");
  repair();
  await land("fix");
  expect(outcome()).toEqual(AS_APPROVED);
  expect(box.git(main, "log", "-1", "--format=%s", "release")).toBe("As one");
  expect(gained("origin/release")).toBe(0);
});

test("a person who names the target starts afresh, and an agent that names another needs an approval", async () => {
  configure(REQUEUE);
  const { path, repair, land, outcome } = await dropForRelease();
  repair();
  const [request] = await box.json(path, "wt", "land", "--into", "main", AS_AGENT);
  expect(request).toMatchObject({ state: "requested", into: "main" });
  await box.api("reject_merge", { requestId: request.requestId });
  await land("fix", "--into", "release");
  expect(outcome()).toEqual({ main: 0, release: 3, kept: false });
});

test("a repair that has taken in its base reaches the earlier target only if a person names that", async () => {
  configure(MAY_MERGE);
  const { main, path, repair, land, gained } = await dropForRelease();
  box.commit(main, { "unreleased.txt": "" });
  repair();
  await box.json(path, "wt", "sync");
  const { code, hint } = await box.failure(main, "wt", "land", "fix");
  expect(code).toBe("approval_outgrown");
  expect(await (await mcpOverStdio(box, path)).call("merge_worktree")).toMatchObject({ state: "requested" });
  expect(gained("release")).toBe(0);
  const { fix } = await land(...hint.match(/`wts wt land (.*?)`/)[1].split(" "));
  expect(fix).toMatchObject({ state: "landed", into: "main" });
});

test("newer content takes a waiting task's place on the same terms", async () => {
  const { main, task, land, settle, hold, release } = gatedRepository(box);
  box.git(main, "branch", "release");
  const path = task("fix");
  hold();
  await land("fix", "--into", "release", "--no-wait");
  box.commit(path, { "more.txt": "" });
  await land("fix", "--no-wait");
  release();
  expect((await settle()).fix).toMatchObject({ state: "landed", into: "release" });
});

test("a drop whose own hint names no command is shown with the one that repeats the approval", async () => {
  const { main, task, land } = gatedRepository(box);
  task("a", { "shared.txt": "a's" });
  box.write(main, { "shared.txt": "mine" });
  expect(verdicts(await land("a", "--rebase"))).toEqual({ a: "local_changes" });
  expect((await box.wts(main, "wt", "queue", "a")).stdout).toContain("again: wts wt land a --into main --rebase");
});

test("advice names what brings in the target, and a repair that brings in its base instead needs a person", async () => {
  configure(REQUEUE);
  const script = "git merge -q --no-edit main; git rm -q bad-fix; git commit -qm Repair\n";
  const { main, task, land } = gatedRepository(box, { "repair.sh": script });
  box.git(main, "branch", "release");
  const path = task("fix", { "bad-fix": "" });
  task("left", { left: "" });
  task("right", { right: "" });
  await withAgent(main, "fix");
  box.commit(main, { "unreleased.txt": "" });
  const { right } = await land("left", "right", "fix", "--into", "release");
  expect(right.reason.hint).toContain("bring it in with `git merge release`");

  await untilEntry(main, "fix", ({ repair }) => repair === "requested");
  expect(read(`${path}.prompts`)).toContain("with `git merge release`");
  expect(await box.json(path, "wt", "land", AS_AGENT)).toMatchObject([{ state: "requested", into: "release" }]);
  expect(box.git(main, "ls-tree", "--name-only", "release")).not.toContain("unreleased.txt");
});

test("drops that are not the task's fault use up none of its attempts", async () => {
  const { main, task, land } = gatedRepository(box, { "repair.sh": "git rm -q bad-a; git commit -qm Repair\n" });
  task("a", { "bad-a": "", "shared.txt": "a's" });
  await withAgent(main, "a");
  box.write(main, { "shared.txt": "mine" });
  for (let round = 0; round < 3; round++) expect(verdicts(await land("a"))).toEqual({ a: "local_changes" });
  box.git(main, "checkout", "shared.txt");
  expect((await land("a")).a).toMatchObject({ attempt: 1, reason: { code: "fails_alone" } });
  await untilEntry(main, "a", ({ repair }) => repair === "requested");
});

test("a rebase that conflicts names the command that lands the task without it", async () => {
  const { main, task, land } = gatedRepository(box);
  const path = task("a", { "shared.txt": "a's" });
  box.commit(main, { "shared.txt": "main's" });
  box.git(path, "merge", "-q", "--no-edit", "-X", "ours", "main");
  box.commit(main, { "moved.txt": "" });
  const { hint } = (await land("a", "--rebase")).a.reason;
  const words = hint.match(/`wts wt land ([^`]*)` without the rebase/)[1].split(" ");
  expect(verdicts(await land(...words))).toEqual({ a: "landed" });
});
