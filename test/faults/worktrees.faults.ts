import { expect, test } from "bun:test";
import { readdirSync, realpathSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { has, listBranches, read, readWorktreeState } from "../features/worktrees/support.ts";
import { findProgram } from "../support/programs.ts";
import { Sandbox, until } from "../support/sandbox.ts";

/**
 * Git, counting its calls while ~/countdown exists. The call that takes it to zero runs to its end, and the
 * controller that made it is killed before it hears of that.
 */
const COUNTING_GIT = `#!/bin/sh
[ -e "$HOME/countdown" ] || exec "$HOME/real-git" "$@"
"$HOME/real-git" "$@"
code=$?
case " $* " in *" rev-parse "* | *" worktree list "* | *" for-each-ref "* | *" merge-base "*) exit $code ;; esac
case " $* " in *" diff-tree "* | *" diff-index "* | *" --get-regexp "* | *" --unmerged "*) exit $code ;; esac
echo >> "$HOME/calls"
read -r wanted victim < "$HOME/countdown" &&
  [ "$(grep -c "" "$HOME/calls")" -ge "$wanted" ] && rm "$HOME/countdown" && kill -9 "$victim"
exit $code
`;

function sandboxWithCountingGit() {
  const box = new Sandbox();
  rmSync(join(box.bin, "git"));
  box.write(box.bin, { git: COUNTING_GIT });
  box.write(box.home, { "real-git": `#!/bin/sh\nexec '${realpathSync(findProgram("git"))}' "$@"\n` });
  return box;
}

function taskWithWork(box, step) {
  const main = box.repository(`app${step}`, { "a.txt": "a\n", ".gitignore": ".env\n" });
  const task = box.worktree(main, "task", { "task.txt": "task\n" });
  box.commit(main, { "main.txt": "main\n" });
  box.write(task, { ".env": "SECRET=1\n" });
  return { main, task };
}

/** Runs a command once for each of its steps, killed there, until it gets to its end. Returns how many there were. */
async function killAtEachStep(box, prepare) {
  for (let step = 1; ; step++) {
    const { cwd, args, check } = await prepare(step);
    const { pid } = await box.controller();
    box.write(box.home, { calls: "", countdown: `${step} ${pid}\n` });
    await box.wts(cwd, ...args);
    const wasKilled = !has(box.home, "countdown");
    rmSync(join(box.home, "countdown"), { force: true });
    await box.json(cwd, "wt", "list");
    await check();
    await until(() => !readdirSync(box.home).some((name) => name.startsWith(".wts-")));
    box.git(cwd, "fsck", "--no-dangling");
    if (!wasKilled) return step;
  }
}

test("killed at any step, a merge is whole or not there, and can be finished", async () => {
  await using box = sandboxWithCountingGit();
  const seen = new Set();
  const steps = await killAtEachStep(box, (step) => {
    const { main, task } = taskWithWork(box, step);
    const [before, work] = [box.git(main, "rev-parse", "HEAD"), readWorktreeState(box, task)];
    const check = async () => {
      const isMerged = box.git(main, "rev-parse", "HEAD") !== before;
      seen.add(`${isMerged ? "merged" : "untouched"}, ${has(task) ? "kept" : "removed"}`);
      expect(has(main, "task.txt")).toEqual(isMerged);
      expect(box.git(main, "status", "--porcelain")).toBe("");
      if (!has(task)) await box.json(main, "wt", "restore", "task");
      expect(readWorktreeState(box, task)).toEqual(work);
      await box.json(main, "wt", "clean", "task");
      expect(read(main, "task.txt")).toBe("task\n");
      expect(listBranches(box, main)).toEqual(["main"]);
    };
    return { cwd: main, args: ["wt", "clean", "task"], check };
  });
  expect(steps).toBeGreaterThan(10);
  expect([...seen].sort()).toEqual(["merged, kept", "merged, removed", "untouched, kept"]);
}, 300_000);

function dirtyTask(box, step) {
  const { main, task } = taskWithWork(box, step);
  box.write(task, { "a.txt": "staged\n" });
  box.git(task, "add", "a.txt");
  box.write(task, { "a.txt": "unstaged\n", "new.txt": "untracked\n" });
  const work = readWorktreeState(box, task);
  const check = async () => {
    if (!has(task)) await box.json(main, "wt", "restore", "task");
    expect(readWorktreeState(box, task)).toEqual(work);
    expect(await box.json(main, "wt", "restore")).toEqual([]);
  };
  return { cwd: main, check };
}

const DISCARD = ["wt", "clean", "task", "--discard", "--force"];

test("killed at any step, a removal leaves the work in its place or restorable", async () => {
  await using box = sandboxWithCountingGit();
  expect(await killAtEachStep(box, (step) => ({ ...dirtyTask(box, step), args: DISCARD }))).toBeGreaterThan(5);
}, 300_000);

test("killed at any step, a restore is finished or can be repeated", async () => {
  await using box = sandboxWithCountingGit();
  const steps = await killAtEachStep(box, async (step) => {
    const task = dirtyTask(box, step);
    await box.json(task.cwd, ...DISCARD);
    return { ...task, args: ["wt", "restore", "task"] };
  });
  expect(steps).toBeGreaterThan(2);
}, 300_000);

test("killed at any step, a start is whole when it is repeated", async () => {
  await using box = sandboxWithCountingGit();
  const setup = '[worktrees]\nsetup = [["cp", ".env", "installed"]]\n';
  const steps = await killAtEachStep(box, (step) => {
    const main = box.repository(`app${step}`, { ".gitignore": ".env\ninstalled\n", ".worktree-switcher.toml": setup });
    box.write(main, { ".env": "SECRET=1\n" });
    const check = async () => {
      const { path, setup } = await box.json(main, "wt", "start", "task");
      expect(setup).toBe("done");
      expect(read(path, "installed")).toBe("SECRET=1\n");
      expect(box.git(path, "status", "--porcelain", "--branch")).toBe("## task");
      expect(readdirSync(join(main, ".git/worktrees"))).toHaveLength(1);
    };
    return { cwd: main, args: ["wt", "start", "task"], check };
  });
  expect(steps).toBeGreaterThan(4);
}, 300_000);

test("killed while it copies an ignored file, a start copies all of it when it is repeated", async () => {
  await using box = new Sandbox();
  const main = box.repository("app", { ".gitignore": ".env\n" });
  const bytes = 512 * 1024 * 1024;
  box.write(main, { ".env": "" });
  truncateSync(join(main, ".env"), bytes);
  const [task, { pid }] = [`${main}-task`, await box.controller()];
  const first = box.wts(main, "wt", "start", "task");
  await until(() => has(task) && readdirSync(task).length > 2);
  process.kill(pid, "SIGKILL");
  await first;
  await box.json(main, "wt", "start", "task");
  expect(statSync(join(task, ".env")).size).toBe(bytes);
  expect(box.git(task, "status", "--porcelain")).toBe("");
}, 300_000);

test.each(["moved back", "reverted"])(
  "killed at any step, an unmerge can be repeated, and the target is %s once",
  async (method) => {
    await using box = sandboxWithCountingGit();
    const steps = await killAtEachStep(box, async (step) => {
      const { main, task } = taskWithWork(box, step);
      const before = box.git(main, "rev-parse", "HEAD");
      await box.json(main, "wt", "clean", "task");
      if (method === "reverted") box.commit(main, { "later.txt": "" });
      const later = box.git(main, "rev-parse", "HEAD");
      const check = async () => {
        expect(box.git(main, "status", "--porcelain")).toBe("");
        if ((await box.json(main, "wt", "unmerge")).length > 0) await box.json(main, "wt", "unmerge", "task");
        if (method === "reverted") expect(box.git(main, "rev-parse", "HEAD^")).toBe(later);
        else expect(box.git(main, "rev-parse", "HEAD")).toBe(before);
        expect(has(main, "task.txt")).toBe(false);
        expect(read(task, ".env")).toBe("SECRET=1\n");
        await box.json(main, "wt", "clean", "task");
        expect(read(main, "task.txt")).toBe("task\n");
        expect(listBranches(box, main)).toEqual(["main"]);
      };
      return { cwd: main, args: ["wt", "unmerge", "task"], check };
    });
    expect(steps).toBeGreaterThan(8);
  },
  300_000,
);
