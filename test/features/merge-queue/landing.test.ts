import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/wait.ts";
import { collectGarbage, read, sharedSandbox } from "../worktrees/support.ts";
import { gatedRepository, verdicts } from "./support.ts";

const { box } = sharedSandbox();

test("a batch takes one run and one move of the target, and each task can be undone by itself", async () => {
  const { main, task, land, runs, has } = gatedRepository(box, {
    "gate.sh": `echo run >> "$1/runs"; grep -q KEY .env\n`,
  });
  const paths = ["a", "b", "c"].map((name) => task(name));
  box.write(paths[0], { ".env": "KEY=1\n" });
  box.write(main, {
    "shared.txt": "a person's edit\n",
    ".git/hooks/post-merge": "#!/bin/sh\necho ran >> .git/merged\n",
  });

  const entries = await land("a", "b", "c");
  expect(verdicts(entries)).toEqual({ a: "landed", b: "landed", c: "landed" });
  expect(entries.b).toMatchObject({ verified: ["unit"], removed: true, settingsFromTask: [".env"] });
  expect(runs()).toBe(1);
  expect(paths.filter(existsSync)).toEqual([]);
  expect(box.git(main, "reflog", "-1", "--format=%gs", "main")).toStartWith("merge a, b, c");
  expect(read(main, ".git/merged")).toBe("ran\n");
  expect(read(main, "shared.txt")).toBe("a person's edit\n");
  expect(box.git(main, "for-each-ref", "refs/worktree-switcher/queue")).toBe("");

  await box.json(main, "wt", "unmerge", "b");
  expect(["a.txt", "b.txt", "c.txt"].filter(has)).toEqual(["a.txt", "c.txt"]);
  expect(read(paths[1], "b.txt")).toBe("b");
  const noted = (await box.json(main, "wt", "queue")).filter(({ notes }) => notes);
  expect(noted).toMatchObject([{ branch: "b", notes: ["It has been unmerged since."] }]);
});

test("each task that cannot land is dropped with its own reason, and the rest land", async () => {
  const { main, task, config, has } = gatedRepository(box);
  task("good");
  task("left", { left: "" });
  task("bad", { "bad-1": "", "clash.txt": "bad's" });
  task("rival", { "clash.txt": "rival's" });
  task("right", { right: "" });
  task("stale", { "shared.txt": "stale's" });
  task("cheat", { ".worktree-switcher.toml": config.replace('"sh"', '"true"') });
  task("intruder", { "notes.txt": "intruder's" });
  for (const name of ["users", "orders"])
    task(name, { [`alembic/versions/${name}.py`]: `revision = "${name}"\ndown_revision = None\n` });
  box.commit(main, { "shared.txt": "main's" });
  box.write(main, { "notes.txt": "a person's" });

  const names = ["good", "left", "bad", "rival", "right", "stale", "users", "orders", "intruder", "cheat"];
  const { code, stdout } = await box.wts(main, "wt", "land", ...names);
  expect(code).toBe(1);
  expect(stdout).toContain("bad fails alone on main.");
  expect(stdout).toContain("│ FAIL bad-1 is broken");
  expect(stdout).toContain("right fails only with left.");
  const listed = await box.json(main, "wt", "queue");
  expect(verdicts(listed)).toEqual({
    ...{ good: "landed", left: "landed", rival: "landed", bad: "fails_alone", right: "fails_with" },
    ...{ stale: "merge_conflict", cheat: "gate_changed", intruder: "local_changes" },
    ...{ users: "landed", orders: "migration_collision" },
  });
  const stale = listed.find(({ branch }) => branch === "stale");
  expect(stale).toMatchObject({ state: "conflict", reason: { files: ["shared.txt"] } });
  expect(["bad-1", "right"].filter(has)).toEqual([]);
  expect(read(main, "notes.txt")).toBe("a person's");
});

test("every file of a conflict is listed, also those that its message has no room for", async () => {
  const { main, task } = gatedRepository(box);
  const files = Array.from({ length: 25 }, (_, index) => `file${index}.txt`);
  for (const name of ["a", "b"]) task(name, Object.fromEntries(files.map((file) => [file, name])));
  const { stdout } = await box.wts(main, "wt", "land", "a", "b");
  expect(files.filter((file) => !stdout.includes(file))).toEqual([]);
});

test("a flaky run and a failing target blame no branch, and a repair of the target lands", async () => {
  const { main, control, task, land } = gatedRepository(box);
  task("a");
  box.write(control, { flaky: "" });
  expect((await land("a")).a).toMatchObject({ state: "landed", flaky: { preset: "unit" } });

  box.commit(main, { "bad-main": "" });
  task("b");
  expect(verdicts(await land("b"))).toEqual({ b: "target_failing" });
  const repair = task("repair");
  box.git(repair, "rm", "-q", "bad-main");
  box.commit(repair, {});
  expect(verdicts(await land("b", "repair"))).toEqual({ b: "landed", repair: "landed" });
});

test("a target that has passed before, and fails now, blames no branch", async () => {
  const { control, task, land } = gatedRepository(box);
  task("earlier");
  await land("earlier");
  task("a");
  box.write(control, { outage: "" });
  expect(verdicts(await land("a"))).toEqual({ a: "target_failing" });
});

test("a task that clashes with one that landed while it waited names that one", async () => {
  const { task, land, settle, hold, release, untilRuns } = gatedRepository(box);
  for (const name of ["a", "b"]) task(name);
  for (const name of ["left", "right", "bad-1"]) task(name, { [name]: "" });
  hold();
  await land("a", "left", "b", "--no-wait");
  await untilRuns(1);
  await land("right", "bad-1", "--no-wait");
  release();
  const entries = await settle();
  expect(entries.right.reason).toMatchObject({ code: "fails_with", other: "left" });
  expect(entries["bad-1"].reason.code).toBe("fails_alone");
});

const UNVERIFIED = "echo scribble >> shared.txt\n";

// Runs 2 to 5 show that `right` fails on main. From run 6 on, it is tested on what main was before.
test.each([
  ["fail by chance", { "run-6": "exit 1\n", "run-8": "exit 1\n" }, { code: "fails_with", other: "left" }],
  ["are unverified at times", { "run-6": UNVERIFIED, "run-7": UNVERIFIED }, { code: "fails_with", other: "left" }],
  [
    "are never verified",
    Object.fromEntries([6, 7, 8, 9].map((run) => [`run-${run}`, UNVERIFIED])),
    { code: "fails_unexplained" },
  ],
])("no wrong partner is named if the runs on an older target %s", async (_, scripts, reason) => {
  const { control, task, land, settle, hold, release, untilRuns, runs } = gatedRepository(box);
  for (const name of ["a", "left", "right"]) task(name, { [name]: "" });
  box.write(control, scripts);
  hold();
  await land("a", "left", "--no-wait");
  await untilRuns(1);
  await land("right", "--no-wait");
  release();
  expect((await settle()).right.reason).toMatchObject(reason);
  expect(runs()).toBeGreaterThanOrEqual(9);
});

test("an unverified run is not flaky, and blames a task only if the gate works without it", async () => {
  const { main, control, task, land } = gatedRepository(box);
  task("a");
  box.write(control, { "run-1": UNVERIFIED });
  const { a } = await land("a");
  expect([a.state, a.flaky]).toEqual(["landed", undefined]);

  task("scribbler", { scribbler: "" });
  task("b");
  expect(verdicts(await land("scribbler", "b"))).toEqual({ scribbler: "fails_alone", b: "landed" });

  box.commit(main, { scribbler: "" });
  task("c");
  const { reason } = (await land("c")).c;
  expect(reason.code).toBe("no_result");
  expect(reason.message).toContain("the source changed during the run: shared.txt");
});

test.each(["left parent stricter", "left stricter parent"])(
  "a child names the task that it clashes with: %s",
  async (order) => {
    const { main, config, task, land } = gatedRepository(box);
    task("left", { left: "" });
    task("parent");
    // A change to the gate is tested by itself, which splits the batch.
    const more = `${config.replace('["unit"]', '["unit", "lint"]')}[presets.lint]\ncommand = ["true"]\n`;
    task("stricter", { ".worktree-switcher.toml": more });
    box.commit((await box.json(main, "wt", "start", "right", "--base", "parent")).path, { right: "" });
    const { right } = await land(...order.split(" "), "right", "--squash");
    expect(right.reason).toMatchObject({ code: "fails_with", other: "left" });
  },
);

test("if Git cannot move the target after it has changed the files, they are put back", async () => {
  const { main, task, land } = gatedRepository(box);
  task("a", { "a.txt": "", "shared.txt": "a's" });
  box.write(main, { "staged.txt": "a person's" });
  box.git(main, "add", "staged.txt");
  box.write(main, { ".git/refs/heads/main.lock": "" });
  expect((await box.failure(main, "wt", "merge", "a")).code).toBe("merge_refused");
  expect(box.git(main, "status", "--porcelain")).toBe("A  staged.txt");
  expect(verdicts(await land("a"))).toEqual({ a: "merge_refused" });
  expect(box.git(main, "status", "--porcelain")).toBe("A  staged.txt");
});

test("a merge warns of colliding migrations while its gate runs, so that it can still be stopped", async () => {
  const { main, task, hold, release } = gatedRepository(box);
  const revision = (name) => ({ [`alembic/versions/${name}.py`]: `revision = "${name}"\ndown_revision = None\n` });
  task("orders", revision("orders"));
  box.commit(main, revision("users"));
  hold();
  const { output, done } = box.spawn(main, [...box.command, "wt", "merge", "orders"]);
  await until(() => output.stderr.includes("Running unit"));
  expect(output.stderr).toContain("Alembic migrations collide");
  release();
  expect((await done).code).toBe(0);
});

test("what was approved lands, through a rewritten branch, git gc and a commit on the target", async () => {
  const { main, task, land, settle, hold, release, untilRuns, has } = gatedRepository(box);
  task("first");
  const second = task("second");
  box.write(second, { "draft.txt": "approved" });
  hold();
  await land("first", "--no-wait");
  await untilRuns(1);
  expect((await land("second", "--no-wait", "--commit", "Finish")).second).toMatchObject({
    state: "queued",
    position: 2,
  });
  box.git(second, "reset", "-q", "--hard", "main");
  box.commit(second, { "later.txt": "committed later" });
  box.write(second, { "unsaved.txt": "written later" });
  box.commit(main, { "person.txt": "" });
  collectGarbage(box, main);
  release();

  const entries = await settle();
  expect(verdicts(entries)).toEqual({ first: "landed", second: "landed" });
  const files = ["first.txt", "second.txt", "draft.txt", "person.txt"];
  expect([...files, "later.txt", "unsaved.txt"].filter(has)).toEqual(files);
  expect(read(second, "unsaved.txt")).toBe("written later");
  expect(entries.second.notes[0]).toContain("Its worktree stays");
});

test("a queued task needs nothing of its folder, and what is written there later does not decide its merge", async () => {
  const { main, task, land, settle, hold, release, untilRuns, has } = gatedRepository(box);
  task("first", { "shared.txt": "first\n" });
  const emptied = task("emptied");
  const deleted = task("deleted", { "shared.txt": "deleted\n" });
  const edited = task("edited", { "shared.txt": "edited\n" });
  hold();
  await land("first", "--no-wait");
  await untilRuns(1);
  await land("emptied", "deleted", "edited", "--no-wait");
  for (const folder of [emptied, deleted]) rmSync(folder, { recursive: true });
  box.write(emptied, { "server.log": "made again" });
  box.write(edited, { ".gitattributes": "shared.txt merge=union\n" });
  release();

  const entries = await settle();
  expect(verdicts(entries)).toEqual({
    first: "landed",
    emptied: "landed",
    deleted: "merge_conflict",
    edited: "merge_conflict",
  });
  expect(has("emptied.txt")).toBe(true);
  expect(read(main, "shared.txt")).toBe("first\n");
  expect(read(emptied, "server.log")).toBe("made again");
  expect(entries.emptied.notes[0]).toContain("Its worktree stays");
});

test("run inside one of the tasks, all go to their base, and what it already has needs no run", async () => {
  const { main, task, land, runs } = gatedRepository(box);
  const here = task("a");
  task("b");
  expect(await box.json(here, "wt", "land", "a", "b", "--keep")).toMatchObject([{ into: "main" }, { into: "main" }]);
  const { a } = await land("a");
  expect(a).toMatchObject({ state: "landed", commit: box.git(main, "rev-parse", "main"), removed: true });
  expect(a.mergeId).toBeUndefined();
  expect(runs()).toBe(1);
});

test("a refusal of one task queues none", async () => {
  const { main, task } = gatedRepository(box);
  task("a");
  box.write(task("b"), { "draft.txt": "" });
  expect((await box.failure(main, "wt", "land", "a", "b")).code).toBe("uncommitted_work");
  expect((await box.failure(main, "wt", "land", "a", "nope")).code).toBe("worktree_not_found");
  expect((await box.failure(main, "wt", "land", "a", "--push")).code).toBe("no_upstream");
  expect((await box.failure(main, "wt", "queue", "a", "--cancel")).code).toBe("queue_entry_not_found");
  expect(await box.json(main, "wt", "queue")).toEqual([]);
});

test("entries are cancelled and moved during a run, and a merge waits for its turn", async () => {
  const { main, task, land, settle, hold, release, untilRuns } = gatedRepository(box);
  for (const name of ["a", "b", "c", "d", "direct"]) task(name);
  hold();
  await land("a", "b", "c", "d", "--no-wait", "--squash");
  await untilRuns(1);
  expect(verdicts(await box.json(main, "wt", "queue"))).toEqual({
    a: "testing",
    b: "testing",
    c: "testing",
    d: "testing",
  });
  await box.json(main, "wt", "queue", "b", "--cancel");
  await untilRuns(2);
  await box.json(main, "wt", "remove", "d", "--force");
  await untilRuns(3);
  const moved = await box.json(main, "wt", "queue", "c", "--move-to", "1");
  expect(moved.map(({ branch }) => branch)).toEqual(["c", "a"]);
  await untilRuns(4);
  const merging = box.json(main, "wt", "merge", "direct", "--squash");
  release();

  await merging;
  expect(verdicts(await settle())).toEqual({ a: "landed", b: "cancelled", c: "landed", d: "worktree_removed" });
  expect(box.git(main, "log", "--format=%s", "-3").split("\n")).toEqual(["Work on direct", "Work on a", "Work on c"]);
});

test("a task that changes the gate lands by itself, and those after it must pass the new gate", async () => {
  const { main, task, land, config } = gatedRepository(box);
  const stricter = `${config.replace('["unit"]', '["unit", "lint"]')}[presets.lint]\ncommand = ["sh", "-c", "! ls untidy"]\n`;
  task("stricter", { ".worktree-switcher.toml": stricter });
  task("untidy", { untidy: "" });
  expect(verdicts(await land("stricter", "untidy"))).toEqual({ stricter: "landed", untidy: "fails_alone" });

  task("looser", { ".worktree-switcher.toml": config });
  const { looser } = await land("looser", "--accept-gate-change");
  expect(looser).toMatchObject({ state: "landed", verified: [] });
  expect(read(main, ".worktree-switcher.toml")).toBe(config);
});

test("commits are signed if the settings say so, and a commit hook can refuse --commit", async () => {
  const { main, task, land } = gatedRepository(box);
  const draft = task("a");
  task("b");
  const signer = `#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\nprintf -- '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n'\n`;
  box.write(main, { ".git/signer": signer, ".git/hooks/pre-commit": "#!/bin/sh\n! ls forbidden\n" });
  box.git(main, "config", "gpg.program", join(main, ".git/signer"));
  box.git(main, "config", "commit.gpgSign", "true");
  box.write(draft, { forbidden: "" });
  expect((await box.failure(main, "wt", "land", "a", "--commit", "Finish")).code).toBe("commit_failed");
  await land("b", "--squash");
  expect(box.git(main, "cat-file", "commit", "main")).toContain("gpgsig");
});
