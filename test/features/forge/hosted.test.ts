import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { gitCallsDuring } from "../../support/git-calls.ts";
import { Sandbox, until } from "../../support/sandbox.ts";
import { inTerminal } from "../../support/terminal.ts";
import { hostedForge } from "./hosted-server.ts";
import { AS_AGENT, addOrigin, head, listPrunable, listRow, pushAsColleague, refresh } from "./support.ts";

describe.each(["github", "gitlab"])("the real CLI against a server that answers as %s", (type) => {
  const box = new Sandbox();
  const forge = hostedForge(box, type);
  const main = box.repository();
  const task = box.worktree(main, "task");
  box.env.WORKTREE_SWITCHER_LOG = "debug";

  beforeAll(async () => {
    await forge.start();
    forge.adopt(main, addOrigin(box, main));
  });
  afterAll(() => box[Symbol.asyncDispose](), 60_000);

  const list = (...options) => box.wts(main, "wt", "list", ...options, { env: { WORKTREE_SWITCHER_LOG: "" } });
  const requestsDuring = async (work) => {
    const before = forge.requests.length;
    await work();
    return forge.requests.length - before;
  };

  test("a missing or signed-out CLI is one line under a list that works", async () => {
    const missing = await list();
    expect(missing.stdout).toContain("task");
    expect(missing.stderr).toBe(
      `Pull requests: ${forge.program} is not on the PATH. Install it to reach ${forge.host}.\n`,
    );
    expect((await list("--json")).stderr).toBe("");

    forge.install();
    for (const token of ["", "expired"]) {
      forge.signIn(token);
      await refresh(box, main);
      const { code, stderr } = await list();
      expect(code).toBe(0);
      expect(stderr).toBe(
        `Pull requests: You are not signed in to ${forge.host}. Run \`${forge.program} auth login --hostname ${forge.host}\`.\n`,
      );
    }
    expect((await box.failure(task, "wt", "pr")).code).toBe("forge_signed_out");
    expect(box.git(main, "ls-remote", "origin", "task")).toBe("");
    forge.signIn();
  });

  test("a pull request is opened and updated, and its feedback is read from every page", async () => {
    const title = '@file "quoted" :branch {owner} żółw';
    expect(await box.json(task, "wt", "pr", "--draft", "--title", title)).toMatchObject({
      state: "draft",
      remote: "origin",
    });
    expect((await list()).stderr).toBe("");
    const [pull] = forge.pulls;
    expect(pull).toMatchObject({ branch: "task", base: "main", title: expect.stringContaining(title) });

    pull.body += "\r\n\r\nThanks!";
    box.commit(task, { "more.txt": "" }, "More work");
    expect((await box.json(task, "wt", "pr")).outcome).toBe("updated");
    expect(pull.body).toContain("- More work");
    expect(pull.body).toEndWith("Thanks!");

    const resolved = Array(60).fill({ body: "Dealt with", isResolved: true });
    Object.assign(pull, { isFailing: true, wantsChanges: true, comments: [...resolved, { body: "Why three?" }] });
    const status = await box.json(task, "wt", "pr", "--status");
    expect(status).toMatchObject({ checks: "failing", review: "changes_requested", failingChecks: 1, comments: 1 });
    expect(status.feedback).toContain("> 1 test failed");
    expect(status.feedback).toContain("> a.txt:3: Expected 2");
    expect(status.feedback).toContain("> ann on a.txt:3:\n> Why three?");
  });

  test("a plain push says that the tests in the description are an earlier commit's", async () => {
    box.commit(task, { "pushed.txt": "" });
    expect((await box.json(task, "wt", "push")).notes).toEqual([expect.stringContaining("`wts wt pr task`")]);
  });

  test("an agent's text is shown in a terminal before it is sent, also under a title of one's own", async () => {
    const [pull] = forge.pulls;
    await box.json(task, "wt", "pr", "--body", "By the agent", AS_AGENT);
    const terminal = inTerminal(box, task, ["wt", "pr", "--title", "Mine"], { env: { WORKTREE_SWITCHER_LOG: "" } });
    expect(await terminal.shows("Approve it?")).toContain("By the agent");
    terminal.press("y", "Enter");
    expect(await terminal.shows("exit 0")).toContain("This approved request");
    expect(pull).toMatchObject({
      title: expect.stringContaining("Mine"),
      body: expect.stringContaining("By the agent"),
    });
  });

  test("the inbox's command sends what the agent asked for, and a new title leaves a draft a draft", async () => {
    const [pull] = forge.pulls;
    await box.json(task, "wt", "pr", "--title", "Asked for", "--body", "As requested", AS_AGENT);
    const [, command] = (await box.wts(main, "inbox")).stdout.match(/Next: wts (.*)/);
    expect(await box.json(main, ...command.split(" "))).toMatchObject({ state: "draft", outcome: "updated" });
    expect(pull.title).toEndWith("Asked for");
    expect(pull.body).toContain("As requested");
    expect((await box.json(task, "wt", "pr", "--title", "Asked for")).outcome).toBe("unchanged");
  });

  test("a pull request follows its task's base, unless somebody has pointed it elsewhere", async () => {
    const [pull] = forge.pulls;
    box.git(main, "push", "-q", "origin", "main:release");
    box.git(main, "config", "branch.task.wts-base", "refs/remotes/origin/release");
    await box.json(task, "wt", "pr");
    expect(pull.base).toBe("release");
    pull.base = "next";
    expect((await box.json(task, "wt", "pr")).notes).toEqual(["It was pointed at next on the forge, and stays so."]);
    expect(pull.base).toBe("next");
  });

  test("one request serves every worktree, and a repeated list asks neither the forge nor Git", async () => {
    for (const name of ["a", "b", "c", "d", "e", "f"])
      forge.add({ branch: name, head: head(box, box.worktree(main, name)) });
    expect(await requestsDuring(() => refresh(box, main))).toBe(1);
    expect((await box.json(main, "wt", "list")).filter(({ pullRequest }) => pullRequest)).toHaveLength(7);
    await until(async () => (await gitCallsDuring(box, list)).length === 0);
    expect(await requestsDuring(list)).toBe(0);

    forge.configure('refresh = "1ms"');
    await refresh(box, main);
    const asked = forge.requests.length;
    const listAndHearBack = () => until(async () => (await list()) && forge.requests.length > asked);
    expect(await gitCallsDuring(box, listAndHearBack)).toEqual([]);
  });

  test("a list does not wait for a forge that hangs, and knows the last state after a restart", async () => {
    const { promise: answered, resolve } = Promise.withResolvers();
    await box.wts(main, "stop");
    forge.override = () => answered;
    const asked = forge.requests.length;
    expect((await listRow(box, main, "task")).pullRequest.checks).toBe("failing");
    await until(() => forge.requests.length > asked);
    expect(await requestsDuring(list)).toBe(0);
    forge.configure();
    forge.override = undefined;
    resolve();
  });

  test("forks' branches of the same name, and an earlier task's, are not taken for the task's", async () => {
    for (let count = 0; count < 55; count++) forge.add({ branch: "a", isFork: true, head: "f".repeat(40) });
    forge.add({ branch: "reused", state: "merged", head: "e".repeat(40), endedAt: "2020-01-01T00:00:00Z" });
    box.worktree(main, "reused");
    box.git(main, "worktree", "add", "-q", "-b", "pr-999", `${main}-unknown`);
    expect(await refresh(box, main)).toEqual({ answered: true });
    expect((await listRow(box, main, "a")).pullRequest.number).toBe(2);
    expect((await listRow(box, main, "reused")).pullRequest).toBeUndefined();
  });

  test("merged makes a task prunable only if the pull request had its commit", async () => {
    const end = (branch, fields) =>
      Object.assign(
        forge.pulls.find((pull) => pull.branch === branch),
        { state: "merged", endedAt: new Date().toISOString(), ...fields },
      );
    end("b");
    end("c", { head: "3".repeat(40), commits: ["1".repeat(40), "2".repeat(40), head(box, main, "c"), "3".repeat(40)] });
    end("d", { commits: [head(box, main, "d")] });
    box.commit(`${main}-d`, { "later.txt": "" });
    end("e", { state: "closed" });
    await refresh(box, main);
    expect(await listPrunable(box, main)).toEqual(["b", "c"]);
  });

  test.each(["kept", "pruned"])(
    "a child leaves a %s parent that was changed on the forge and squashed",
    async (name) => {
      const parent = box.worktree(main, name, { [name]: "draft\n" });
      const { path: child } = await box.json(main, "wt", "start", `on-${name}`, "--base", name);
      box.commit(child, { "child.txt": "" });
      await box.json(parent, "wt", "push");
      const mergeCommit = pushAsColleague(box, `${main}.git`, "main", { [name]: "as suggested\n" });
      const ending = { state: "merged", endedAt: new Date().toISOString(), mergeCommit };
      forge.add({ branch: name, head: "4".repeat(40), commits: [head(box, parent), "4".repeat(40)], ...ending });
      // The forge answers, but Git cannot fetch.
      box.git(main, "config", "remote.origin.uploadpack", "false");
      await refresh(box, main);
      if (name === "pruned") await box.json(main, "wt", "remove", name);
      else expect((await box.failure(child, "wt", "merge")).code).toBe("parent_merged");
      expect((await box.json(child, "wt", "sync")).from).toEndWith(name);
      box.git(main, "config", "--unset", "remote.origin.uploadpack");
      expect((await listRow(box, main, `on-${name}`)).base).toBe(name);
      if (name === "kept") await refresh(box, main);
      else box.git(main, "fetch", "-q");
      await until(() => head(box, child, "HEAD~") === mergeCommit);
      expect(box.git(child, "diff", "--name-only", mergeCommit)).toBe("child.txt");
    },
  );

  /** Squashes a pushed task on the forge, after a reviewer has changed its file there. */
  const squashAsSuggested = (branch, content = "as suggested\n") => {
    const mergeCommit = pushAsColleague(box, `${main}.git`, "main", { [branch]: content });
    const commits = [head(box, main, branch), "5".repeat(40)];
    forge.add({ branch, head: commits[1], commits, state: "merged", endedAt: new Date().toISOString(), mergeCommit });
    return mergeCommit;
  };
  const startPushed = async (name, ...options) => {
    const { path } = await box.json(main, "wt", "start", name, ...options);
    box.commit(path, { [name]: "draft\n" }, `Add ${name}`);
    await box.json(path, "wt", "push");
    return path;
  };

  test("a stack lands from the bottom up, although the moves between were never pushed", async () => {
    await startPushed("api");
    const ui = await startPushed("ui", "--base", "api");
    const docs = await startPushed("docs", "--base", "ui");
    const pushed = head(box, ui);
    squashAsSuggested("api");
    await refresh(box, main);
    await until(async () => (await listRow(box, main, "ui")).moveUnpushed);
    squashAsSuggested("ui");
    forge.pulls.at(-1).commits[0] = pushed;
    await refresh(box, main);
    expect(await listPrunable(box, main)).toEqual(expect.arrayContaining(["api", "ui"]));
    expect((await listRow(box, main, "ui")).moveUnpushed).toBeUndefined();
    expect(await box.json(ui, "wt", "pr")).toMatchObject({ state: "merged", outcome: "unchanged" });
    await until(() => box.git(docs, "diff", "--name-only", "origin/main") === "docs");
  });

  test("a child that landed with its parent is pruned with it", async () => {
    await startPushed("lower");
    const upper = await startPushed("upper", "--base", "lower");
    const merged = head(box, upper);
    squashAsSuggested("upper", "draft\n");
    squashAsSuggested("lower");
    await refresh(box, main);
    await box.json(main, "wt", "remove", "lower");
    expect(head(box, upper)).toBe(merged);
    expect(await listPrunable(box, main)).toContain("upper");
  });

  test("a task that goes on after its merge proposes, and syncs, only its new commits", async () => {
    const path = await startPushed("first");
    const mergeCommit = squashAsSuggested("first");
    box.commit(path, { "second.txt": "" }, "Add the second");
    expect(await box.json(path, "wt", "pr")).toMatchObject({ outcome: "opened" });
    expect(forge.pulls.at(-1)).toMatchObject({
      title: "Add the second",
      body: expect.not.stringContaining("Add first"),
    });
    await box.json(path, "wt", "sync");
    expect(box.git(path, "diff", "--name-only", mergeCommit)).toBe("second.txt");
    expect((await listRow(box, main, "first")).ahead).toBe(2);
  });

  test("nothing is sent while a rate limit lasts, and asking goes on after it", async () => {
    const limitFor = async (seconds) => {
      forge.override = () => forge.limited(Math.ceil(Date.now() / 1000) + seconds);
      const { notice } = await refresh(box, main);
      forge.override = undefined;
      return notice;
    };
    await limitFor(1);
    await until(async () => (await refresh(box, main)).answered);
    expect(await limitFor(600)).toContain(`The rate limit of ${forge.host} is reached.`);
    const tryAgain = async () => {
      await refresh(box, main);
      expect((await box.failure(task, "wt", "pr")).code).toBe("forge_rate_limited");
    };
    expect(await requestsDuring(tryAgain)).toBe(0);
  });

  test("the CLI tried to reach nothing else", () => expect(forge.strays).toEqual([]));
});
