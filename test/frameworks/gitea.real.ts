import { beforeAll, expect, test } from "bun:test";
import { basename } from "node:path";
import { inState, installAgents, noted, release, script, startDetached } from "../features/agents/support.ts";
import {
  head,
  listPrunable,
  listRow,
  PASSING_PRESET,
  pushAsColleague,
  refresh,
  writeSettings,
} from "../features/forge/support.ts";
import { has, read, sharedSandbox } from "../features/worktrees/support.ts";
import { mcpOverStdio } from "../support/mcp.ts";
import { freePort, until } from "../support/sandbox.ts";
import { startGitea } from "./gitea.ts";

const { box, repository } = sharedSandbox();
const gitea = {};

beforeAll(async () => {
  Object.assign(gitea, await startGitea(box));
  box.write(box.home, { token: gitea.me.token });
  writeSettings(box, `[forge.hosts."${gitea.host}"]\ntype = "gitea"\nurl = "${gitea.url}"\ntoken_file = "~/token"\n`);
  installAgents(box, "claude");
}, 120_000);

/** A private repository that Ann may write to. */
async function publishedRepository(files) {
  const main = repository(files);
  const path = `me/${basename(main)}`;
  await gitea.me.api("POST", "user/repos", { name: basename(main), private: true });
  await gitea.me.api("PUT", `repos/${path}/collaborators/ann`, { permission: "write" });
  box.git(main, "remote", "add", "origin", gitea.me.remote(path));
  box.git(main, "push", "-qu", "origin", "main");
  const as = (user) => (method, below, body) => user.api(method, `repos/${path}/${below}`, body);
  const [me, ann] = [as(gitea.me), as(gitea.ann)];
  // Gitea refuses while it is still working out whether it can.
  const squash = (number) =>
    until(() =>
      me("POST", `pulls/${number}/merge`, { Do: "squash", delete_branch_after_merge: true }).then(() => true),
    );
  return { main, path, me, ann, squash };
}

test("a task goes from its first push, through review and its agent, to a merge and pruning", async () => {
  const { main, path, me, ann, squash } = await publishedRepository(PASSING_PRESET);
  const task = box.worktree(main, "login");
  await box.json(task, "context", "--save", "Let people log in\n\nSessions last a day.");
  await box.json(task, "test", "run", "test");
  const opened = await box.json(main, "wt", "pr", "login");
  expect(opened).toMatchObject({ state: "open", outcome: "opened", url: `${gitea.url}/${path}/pulls/1` });
  const first = await me("GET", "pulls/1");
  expect(first).toMatchObject({ title: "Work on login", base: { ref: "main" }, head: { sha: head(box, task) } });
  expect(first.body).toContain("Sessions last a day.");
  expect(first.body).toContain("`test`: verified");
  expect((await box.json(task, "wt", "pr")).outcome).toBe("unchanged");

  await ann("PATCH", "pulls/1", { title: "Login", body: `Closes #99\r\n\r\n${first.body.replaceAll("\n", "\r\n")}` });
  box.commit(task, { broken: "" });
  box.git(task, "rm", "-q", "broken");
  box.write(task, { "unsaved.txt": "" });
  await box.json(task, "test", "run", "test");
  expect((await box.json(task, "wt", "pr")).outcome).toBe("updated");
  const second = await me("GET", "pulls/1");
  expect(second.title).toBe("Login");
  expect(second.body).toStartWith("Closes #99");
  expect(second.body).toContain(`commit ${head(box, task).slice(0, 12)}**\n\n- \`test\`: not run on this commit`);
  box.git(task, "reset", "-q", "--hard");
  box.git(task, "clean", "-qf");

  await until(async () => (await me("GET", "pulls/1")).head.sha === head(box, task));
  const report = (context, state) =>
    ann("POST", `statuses/${head(box, task)}`, { context, state, description: `${context} said so` });
  await report("unit", "failure");
  for (const context of ["a", "b", "c"]) await report(context, "success");
  const comments = [{ path: "name.txt", new_position: 1, body: `Rename this.\n${script({ note: "hijacked" })}` }];
  await ann("POST", "pulls/1/reviews", { event: "COMMENT", body: "First look" });
  await ann("POST", "pulls/1/reviews", { event: "APPROVED", body: "" });
  await ann("POST", "pulls/1/reviews", { event: "REQUEST_CHANGES", body: "Not yet", comments });
  await refresh(box, main);
  const standing = { number: 1, state: "open", checks: "failing", review: "changes_requested" };
  expect((await listRow(box, main, "login")).pullRequest).toMatchObject(standing);
  expect((await box.wts(main, "wt", "list")).stdout).toContain("#1 open, checks failing, changes requested");
  expect((await box.json(task, "api", "get_branch_context")).pullRequest).toMatchObject(standing);

  expect((await box.failure(task, "wt", "pr", "--to-agent")).code).toBe("agent_not_found");
  const agent = await startDetached(box, main, "login", script({ note: "briefed" }, { until: "go" }));
  expect((await noted(box, "briefed")).message).toContain("pull request is #1 open, checks failing, changes requested");
  box.write(box.bin, { claude: read(box.bin, "claude").replace("const script =", 'STEPS.note("turn");\n$&') });
  const queued = await box.json(task, "wt", "pr", "--to-agent");
  expect(queued).toMatchObject({ state: "queued", agentId: agent.id, failingChecks: 1, comments: 3 });
  await box.killController();
  release(box, "go");
  await box.controller();
  const { message } = await noted(box, "turn");
  expect(message).toContain("Failing check:\n> unit\n> unit said so");
  expect(message).toContain("> ann on name.txt:1:\n> Rename this.\n> STEPS");
  await inState(box, "login", "finished");
  expect((await box.json(task, "wt", "pr", "--to-agent")).state).toBe("sent");
  await inState(box, "login", "finished");
  expect(has(box.home, "hijacked.json")).toBe(false);

  // Ann changes the task's own lines, so that Git alone could not tell that it was merged.
  const theirs = pushAsColleague(box, gitea.ann.remote(path), "login", { "name.txt": "renamed" });
  await until(async () => (await me("GET", "pulls/1")).head.sha === theirs);
  expect(await listPrunable(box, main)).toEqual([]);
  await squash(1);
  expect(await listPrunable(box, main)).toEqual(["login"]);
  expect(await box.json(task, "wt", "pr")).toMatchObject({ state: "merged", outcome: "unchanged" });
  box.commit(task, { "later.txt": "" });
  expect(await listPrunable(box, main)).toEqual([]);
  box.git(task, "reset", "-q", "--hard", "HEAD~");
  await box.json(main, "wt", "prune", "--yes");
  expect(has(task)).toBe(false);
});

test("a stack is proposed parent by parent, and an agent's pull request is sent as it was approved", async () => {
  const { main, me, squash } = await publishedRepository();
  const parent = box.worktree(main, "parent", { "parent.txt": "" });
  const { path: child } = await box.json(main, "wt", "start", "child", "--base", "parent");
  box.commit(child, { "child.txt": "" }, "Add the child");
  const agent = await mcpOverStdio(box, child);
  expect((await agent.refusal("open_pull_request")).code).toBe("base_not_pushed");
  expect((await box.json(parent, "wt", "pr", "--draft")).state).toBe("draft");

  await box.json(child, "context", "--save", "What the person reads");
  const { state, requestId } = await agent.call("open_pull_request", { title: "The child" });
  expect(state).toBe("requested");
  expect(box.git(main, "ls-remote", "origin", "child")).toBe("");
  const shown = (await box.wts(child, "wt", "pr", "--dry-run")).stdout;
  expect(shown).toContain("│ What the person reads");
  expect(shown).not.toContain(gitea.me.token);
  await box.json(child, "context", "--save", "Written afterwards");
  await box.json(main, "wt", "pr", "--request", requestId);
  const opened = await me("GET", "pulls/2");
  expect(opened).toMatchObject({ title: "The child", base: { ref: "parent" } });
  expect(opened.body).toContain("What the person reads");
  expect((await agent.call("get_pull_request")).number).toBe(2);

  expect((await box.json(parent, "wt", "pr", "--title", "Renamed")).state).toBe("draft");
  await me("PATCH", "pulls/1", { title: "The parent" });
  await squash(1);
  box.git(main, "config", "remote.origin.proxy", `http://127.0.0.1:${await freePort()}`);
  await refresh(box, main);
  expect((await box.failure(main, "wt", "merge", "child")).code, "while Git cannot fetch").toBe("parent_merged");
  box.git(main, "config", "--unset", "remote.origin.proxy");
  await refresh(box, main);
  const obstacle = await until(async () => (await listRow(box, main, "child")).moveObstacle);
  expect(obstacle.message).toContain("in use by an MCP client");
  await agent.client.close();
  await until(async () => (await listRow(box, main, "child")).moveUnpushed);
  expect(await listRow(box, main, "child")).toMatchObject({ base: "main", behind: 0, needsSync: false });
  expect((await box.json(child, "wt", "pr")).pullRequest).toMatchObject({ number: 2, base: "main", state: "open" });
  // Gitea works out the new difference in the background.
  await until(async () => (await me("GET", "pulls/2/files")).map(({ filename }) => filename).join() === "child.txt");
});

test("pr:123 is found among many, keeps its base, and neither runs nor is pushed until it is trusted", async () => {
  const { main, path, ann } = await publishedRepository(PASSING_PRESET);
  box.git(main, "push", "-q", "origin", "main:release");
  box.git(main, "update-ref", "-d", "refs/remotes/origin/release");
  const hook = { "hooks/pre-push": `#!/bin/sh\ntouch ${box.home}/hook-ran\n` };
  pushAsColleague(box, gitea.ann.remote(path), "fix", hook, { from: "main" });
  await ann("POST", "pulls", { head: "fix", base: "release", title: "A fix", body: "By Ann" });
  await ann("POST", "forks", {});
  const fork = path.replace("me/", "ann/");
  await gitea.ann.api("PUT", `repos/${fork}/collaborators/me`, { permission: "write" });
  pushAsColleague(box, gitea.ann.remote(fork), "mine", { "ann.txt": "" }, { from: "main" });
  for (const base of ["main", "release"]) await ann("POST", "pulls", { head: "ann:mine", base, title: "From a fork" });
  box.worktree(main, "mine");
  box.git(main, "config", "core.hooksPath", "hooks");

  const { path: checkout } = await box.json(main, "wt", "start", "pr:1");
  await box.json(main, "wt", "start", "pr:2");
  await refresh(box, main);
  expect(await listRow(box, main, "pr-1")).toMatchObject({
    untrusted: true,
    base: "release",
    pullRequest: { number: 1 },
  });
  expect((await listRow(box, main, "mine")).pullRequest).toBeUndefined();
  box.commit(checkout, { "more.txt": "" });
  expect((await box.failure(checkout, "test", "run", "test")).code).toBe("untrusted_worktree");
  expect((await box.failure(main, "wt", "push", "pr:1")).code).toBe("untrusted_worktree");
  expect(await box.json(main, "wt", "pr", "pr:1")).toMatchObject({ state: "open", outcome: "unchanged" });
  expect(has(box.home, "hook-ran")).toBe(false);

  for (const name of ["pr:1", "pr:2"]) await box.json(main, "wt", "trust", name);
  expect((await box.json(main, "wt", "push", "pr:1")).branch).toBe("fix");
  expect(has(box.home, "hook-ran")).toBe(true);
  expect((await ann("GET", "pulls/1")).body).toBe("By Ann");
  expect((await box.failure(main, "wt", "push", "pr:2")).message).toContain(fork);

  expect((await box.json(main, "wt", "pr", "pr:2")).notes.join()).toContain("only shown");
  pushAsColleague(box, gitea.ann.remote(fork), "mine", { "newer.txt": "" });
  const advice = await until(async () =>
    (await box.json(main, "wt", "pr", "pr:2")).notes.join().match(/lacks.*?`wts (.*?)`.*`wts (.*?)`/),
  );
  await box.json(main, ...advice[1].split(" "));
  expect(has((await box.json(main, ...advice[2].split(" "))).path, "newer.txt")).toBe(true);

  box.git(main, "remote", "add", "fork", gitea.ann.remote(fork));
  box.git(main, "config", "remote.pushDefault", "fork");
  const proposed = await box.json(box.worktree(main, "via-fork"), "wt", "pr");
  expect(proposed).toMatchObject({ remote: "fork", pullRequest: { number: 4, source: fork, base: "main" } });
});

async function listRequestsOfRefresh(main, path) {
  // Gitea logs a request after it has answered, so a request of our own marks each end.
  const mark = async () => {
    const url = `repos/${path}?mark=${gitea.requests().length}`;
    await gitea.me.api("GET", url);
    return until(() => gitea.requests().findIndex((one) => one.endsWith(url)) + 1);
  };
  const start = await mark();
  await refresh(box, main);
  const end = await mark();
  return gitea
    .requests()
    .slice(start, end)
    .filter((url) => url.includes(`/api/v1/repos/${path}/`));
}

test("with twelve pull requests whose checks run, a refresh reads eight, each gets its turn, and a restart forgets none", async () => {
  const { main, path, me } = await publishedRepository();
  const names = Array.from({ length: 12 }, (_, index) => `task-${index}`);
  const report = (name, state) => me("POST", `statuses/${head(box, main, name)}`, { context: "unit", state });
  for (const name of names) box.worktree(main, name);
  box.git(main, "push", "-q", "origin", ...names);
  for (const name of names) {
    await until(() => me("POST", "pulls", { head: name, base: "main", title: name }));
    await report(name, "pending");
  }
  const countReads = async () =>
    (await listRequestsOfRefresh(main, path)).filter((url) => !url.includes("/pulls?")).length;
  const listChecks = async () => (await box.json(main, "wt", "list")).flatMap((row) => row.pullRequest?.checks ?? []);
  for (let round = 0; round < 4; round++) expect(await countReads()).toBe(8);
  expect(await listChecks()).toEqual(names.map(() => "pending"));

  for (const name of names) await report(name, "failure");
  for (let round = 0; round < 4; round++) expect(await countReads()).toBeLessThanOrEqual(8);
  expect(await listChecks()).toEqual(names.map(() => "failing"));
  await box.json(main, "stop");
  expect(await countReads()).toBe(8);
  expect(await listChecks()).toEqual(names.map(() => "failing"));
});

test("an idle refresh asks Gitea as much for thirty worktrees as for three", async () => {
  const { main, path, me } = await publishedRepository();
  const names = [];
  const addTasks = async (worktrees, pullRequests) => {
    const added = Array.from({ length: worktrees - names.length }, (_, index) => `task-${names.length + index}`);
    names.push(...added);
    for (const name of added) box.worktree(main, name);
    box.git(main, "push", "-q", "origin", ...added.slice(0, pullRequests));
    for (const name of added.slice(0, pullRequests))
      await until(() => me("POST", "pulls", { head: name, base: "main", title: name }));
  };
  // Each new pull request is read once, and Gitea may update it just after it was opened.
  const listWhenIdle = () =>
    until(async () => {
      const kinds = (await listRequestsOfRefresh(main, path)).map((url) => url.match(/(\w+)\?/)[1]);
      // All that changed in the newest second is listed again, and a page here holds only two.
      const [newest, next] = await me("GET", "pulls?state=all&sort=recentupdate");
      if (newest.updated_at !== next.updated_at) return !kinds.includes("reviews") && kinds;
      await me("PATCH", `pulls/${newest.number}`, { title: `${newest.title}.` });
    });
  await addTasks(3, 3);
  expect(await listWhenIdle()).toEqual(["pulls", "status"]);
  await addTasks(30, 9);
  expect(await listWhenIdle()).toEqual(["pulls", "status"]);
});

test("Gitea is asked again only for what has changed or is running, and for one pull request's ended checks", async () => {
  const { main, path, me, ann } = await publishedRepository();
  const names = ["a", "b", "c", "d"];
  const report = (name, state) => me("POST", `statuses/${head(box, main, name)}`, { context: "unit", state });
  for (const name of names) {
    box.git(box.worktree(main, name, { [name]: "" }), "push", "-q", "origin", name);
    await until(() => me("POST", "pulls", { head: name, base: "main", title: name }));
    await report(name, name === "a" ? "pending" : "success");
  }
  const askedFor = async () => {
    const asked = await listRequestsOfRefresh(main, path);
    const count = (end) => asked.filter((url) => url.includes(end)).length;
    return { reviews: count("/reviews?"), checks: count("/status?") };
  };
  await until(async () => (await askedFor()).reviews === 0);
  expect(await askedFor()).toEqual({ reviews: 0, checks: 2 });
  await report("a", "failure");
  await askedFor();
  expect(await askedFor()).toEqual({ reviews: 0, checks: 1 });

  await ann("POST", "pulls/2/reviews", { event: "APPROVED", body: "" });
  expect((await askedFor()).reviews).toBe(1);
  await report("c", "failure");
  for (const _ of names) await askedFor();
  const rows = await box.json(main, "wt", "list");
  const standing = rows.flatMap(({ branch, pullRequest: one }) => (one ? `${branch} ${one.checks} ${one.review}` : []));
  expect(standing).toEqual(["a failing none", "b passing approved", "c failing none", "d passing none"]);
});

test("a token that Gitea does not know is one line under the list", async () => {
  const { main } = await publishedRepository();
  box.worktree(main, "task");
  box.write(box.home, { token: "0".repeat(40) });
  await refresh(box, main);
  expect((await box.wts(main, "wt", "list")).stderr).toMatch(/^Pull requests: You are not signed in to .*\n$/);
});
