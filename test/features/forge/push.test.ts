import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { listen } from "../../../src/system/ports.ts";
import { freePort, until } from "../../support/sandbox.ts";
import { inTerminal } from "../../support/terminal.ts";
import { has, sharedSandbox, startRebase } from "../worktrees/support.ts";
import { AS_AGENT, addOrigin, head, listRow, pushAsColleague, writeSettings } from "./support.ts";

const { box, repository } = sharedSandbox();

function taskWithOrigin() {
  const main = repository();
  const origin = addOrigin(box, main);
  const task = box.worktree(main, "task");
  const published = () => box.git(origin, "for-each-ref", "--format=%(refname:short)").split("\n");
  return { main, origin, task, published };
}

async function pushedTask() {
  const made = taskWithOrigin();
  await box.json(made.task, "wt", "push");
  return made;
}

function rebaseOntoNewMain({ main, task }) {
  box.commit(main, { [crypto.randomUUID()]: "" });
  box.git(task, "rebase", "-q", "main");
}

test("a push sets the upstream, sends one branch and no tag, and says what it leaves out", async () => {
  const { main, origin, task, published } = taskWithOrigin();
  box.git(main, "config", "push.followTags", "true");
  box.commit(main, { "local.txt": "" });
  box.git(task, "rebase", "-q", "main");
  box.git(task, "tag", "-am", "Private", "v0");
  box.write(task, { "unsaved.txt": "" });
  const pushed = await box.json(main, "wt", "push", "task");
  expect(pushed).toMatchObject({ remote: "origin", branch: "task", state: "pushed" });
  expect(pushed.notes).toEqual([
    "It includes 1 commit of your main that origin/main lacks.",
    "Uncommitted work is left out: 1 file.",
  ]);
  expect(published()).toEqual(["main", "task"]);
  expect(head(box, origin, "task")).toBe(head(box, task));
  expect(box.git(task, "rev-parse", "--abbrev-ref", "@{upstream}")).toBe("origin/task");
  expect((await box.wts(task, "wt", "push")).stdout).toContain("origin/task is up to date.");
});

test("a task that tracks its base is pushed under its own name, and a base is not pushed at all", async () => {
  const { main, origin, task } = taskWithOrigin();
  const before = head(box, origin, "main");
  box.git(task, "branch", "--set-upstream-to", "origin/main");
  box.git(main, "config", "push.default", "upstream");
  box.git(main, "config", "remote.origin.push", "refs/heads/task:refs/heads/main");
  expect((await box.json(task, "wt", "push")).branch).toBe("task");
  box.git(main, "push", "-q", "origin", "main:refs/heads/release");
  box.git(task, "branch", "--set-upstream-to", "origin/release");
  expect((await box.json(task, "wt", "push")).branch).toBe("task");
  box.commit(main, { "local.txt": "" });
  expect((await box.failure(main, "wt", "push")).code).toBe("push_to_base");
  expect(head(box, origin, "main")).toBe(before);
});

test("the push remote is Git's choice, and odd names stay names", async () => {
  const { main, published } = taskWithOrigin();
  const fork = `${main}-fork.git`;
  box.git(main, "init", "-q", "--bare", fork);
  box.git(main, "remote", "add", "my.fork", fork);
  box.git(main, "config", "remote.pushDefault", "my.fork");
  const name = "żółw/#1'$(x)";
  const odd = box.worktree(main, name, undefined, `${main}-odd`);
  expect(await box.json(odd, "wt", "push")).toMatchObject({ remote: "my.fork", branch: name });
  expect(head(box, fork, `refs/heads/${name}`)).toBe(head(box, odd));
  expect(published()).toEqual(["main"]);
});

test("after a rebase, an amendment or a squash of one's own commits, the push replaces them", async () => {
  const made = await pushedTask();
  const { origin, task } = made;
  const first = head(box, task);
  rebaseOntoNewMain(made);
  expect((await box.json(task, "wt", "push")).replacing).toBe(first);
  box.write(task, { "name.txt": "changed" });
  box.git(task, "commit", "-qam", "Reworded", "--amend");
  await box.json(task, "wt", "push");
  expect(head(box, origin, "task")).toBe(head(box, task));
});

test.each(["ann@example.com", "test@example.com"])(
  "a commit by %s from elsewhere is never overwritten, fetched or not",
  async (email) => {
    const made = await pushedTask();
    const { origin, task } = made;
    const theirs = pushAsColleague(box, origin, "task", { "ann.txt": "ann" }, { email });
    rebaseOntoNewMain(made);
    expect((await box.failure(task, "wt", "push")).message).toContain("not fetched yet");
    box.git(task, "fetch", "-q");
    const refusal = await box.failure(task, "wt", "push");
    expect(refusal.code).toBe("push_rejected");
    expect(refusal.message).toContain(`${theirs.slice(0, 7)} by Ann`);
    expect(head(box, origin, "task")).toBe(theirs);

    box.git(task, "pull", "-q", "--rebase", "origin", "task");
    rebaseOntoNewMain(made);
    await box.json(task, "wt", "push");
    expect(box.git(origin, "show", "task:ann.txt")).toBe("ann");
  },
);

test.each([
  ["rebased", []],
  ["reworded, and the task was rebased after that", ["-m", "Work on task", "-m", "Signed-off-by: Ann"]],
])("a branch is not put back that somebody else has %s", async (_, message) => {
  const made = await pushedTask();
  const { origin, task } = made;
  const clone = `${task}-ann`;
  pushAsColleague(box, origin, "main", { "ann.txt": "" });
  box.git(task, "clone", "-q", "-b", "task", origin, clone);
  box.git(clone, "rebase", "-q", "origin/main");
  if (message.length > 0) box.git(clone, "commit", "-q", "--amend", ...message);
  box.git(clone, "push", "-qf");
  if (message.length > 0) rebaseOntoNewMain(made);
  box.git(task, "fetch", "-q");
  expect((await box.wts(task, "wt", "push", "--dry-run")).stdout).toContain(`replaces ${head(box, clone).slice(0, 7)}`);
  expect((await box.failure(task, "wt", "push")).code).toBe("push_rejected");
  expect(head(box, origin, "task")).toBe(head(box, clone));
});

test("a colleague's commit that was copied may be replaced", async () => {
  const made = await pushedTask();
  const theirs = pushAsColleague(box, made.origin, "task", { "ann.txt": "" });
  rebaseOntoNewMain(made);
  box.git(made.task, "fetch", "-q");
  box.git(made.task, "cherry-pick", theirs);
  expect((await box.json(made.task, "wt", "push")).replacing).toBe(theirs);
});

test("the way out of a refused push copies none of the commits that a sync has brought", async () => {
  const { origin, task } = await pushedTask();
  pushAsColleague(box, origin, "task", { "ann.txt": "" });
  box.commit(task, { "mine.txt": "" });
  expect((await box.failure(task, "wt", "push")).hint).toContain("git pull --rebase");
  pushAsColleague(box, origin, "main", { "main.txt": "" });
  await box.json(task, "wt", "sync", "--fetch");
  const { hint } = await box.failure(task, "wt", "push");
  await box.spawn(task, ["sh", "-c", `${hint.match(/`(.*)`/)[1]} --no-edit`]).done;
  await box.json(task, "wt", "push");
  expect(box.git(origin, "diff", "--name-only", "main...task")).toBe("ann.txt\nmine.txt\nname.txt");
});

test("commits that were pushed to the remote's address, and so left no record, are not replaced", async () => {
  const { main, origin, task } = taskWithOrigin();
  // A new Git knows a remote by its exact address.
  box.git(task, "push", "-q", `${origin}/`, "task");
  const published = head(box, task);
  box.commit(main, { "c.txt": "" });
  expect((await box.json(task, "wt", "sync", "--rebase")).method).toBe("rebase");
  const { code, hint } = await box.failure(task, "wt", "push");
  expect(code).toBe("push_rejected");
  expect(head(box, origin, "task")).toBe(published);
  await box.spawn(task, ["sh", "-c", hint.match(/`(.*)`/)[1]]).done;
  expect(head(box, origin, "task")).toBe(head(box, task));
});

test("a colleague's commit counts even if it changes no file", async () => {
  const made = await pushedTask();
  pushAsColleague(box, made.origin, "task", {});
  rebaseOntoNewMain(made);
  box.git(made.task, "fetch", "-q");
  expect((await box.failure(made.task, "wt", "push")).code).toBe("push_rejected");
});

test("a colleague's commit that was pulled may be squashed, but not dropped", async () => {
  const { origin, task } = await pushedTask();
  const theirs = pushAsColleague(box, origin, "task", { "ann.txt": "ann" });
  box.git(task, "pull", "-q");
  box.git(task, "reset", "-q", "--hard", "HEAD~");
  expect((await box.failure(task, "wt", "push")).code).toBe("push_rejected");
  box.git(task, "reset", "-q", "--hard", theirs);
  box.git(task, "reset", "-q", "--soft", "main");
  box.git(task, "commit", "-qm", "All in one");
  expect((await box.json(task, "wt", "push")).replacing).toBe(theirs);
});

test("a commit that arrives while the push is under way is not overwritten either", async () => {
  const made = await pushedTask();
  const { main, origin, task } = made;
  rebaseOntoNewMain(made);
  const flag = `${main}.flag`;
  box.write(main, {
    ".git/hooks/pre-push": `#!/bin/sh\ntouch ${flag}.started; until [ -e ${flag} ]; do sleep 0.02; done\n`,
  });
  const pushing = box.failure(task, "wt", "push");
  await until(() => has(`${flag}.started`));
  const theirs = pushAsColleague(box, origin, "task", { "ann.txt": "" });
  box.git(task, "fetch", "-q");
  box.write("/", { [flag]: "" });
  expect((await pushing).code).toBe("push_rejected");
  expect(head(box, origin, "task")).toBe(theirs);
});

test("what cannot be pushed is named: no remote, no forge, a failing hook, an unfinished rebase", async () => {
  const alone = box.worktree(repository(), "task");
  expect((await box.failure(alone, "wt", "push")).code).toBe("no_remote");
  const { main, task, published } = taskWithOrigin();
  expect((await box.failure(task, "wt", "pr")).hint).toContain("[forge.hosts.");
  box.write(main, { ".git/hooks/pre-push": "#!/bin/sh\necho Lint failed; exit 1\n" });
  expect((await box.failure(task, "wt", "push")).message).toContain("Lint failed");
  startRebase(box, main, task);
  expect((await box.failure(task, "wt", "push")).code).toBe("operation_in_progress");
  expect(published()).toEqual(["main"]);
});

test("an agent's push waits for a person, and only the commit and place that it named are approved", async () => {
  const { main, origin, task, published } = taskWithOrigin();
  box.commit(task, { ".worktree-switcher.toml": "" });
  const first = await box.json(task, "wt", "push", AS_AGENT);
  expect(first.state).toBe("requested");
  expect((await listRow(box, main, "task")).pushRequested).toBe("push");
  expect((await box.failure(task, "wt", "push", "--request", first.requestId, AS_AGENT)).code).toBe("forbidden");

  box.commit(task, { "secret.txt": "" });
  expect((await box.failure(main, "wt", "push", "task")).code).toBe("request_outdated");
  const second = await box.json(task, "wt", "push", AS_AGENT);
  expect((await box.failure(main, "wt", "push", "--request", first.requestId)).code).toBe("push_request_not_found");

  box.git(main, "init", "-q", "--bare", join(box.root, "elsewhere.git"));
  box.git(main, "config", "remote.origin.pushurl", join(box.root, "elsewhere.git"));
  expect((await box.failure(main, "wt", "push", "--request", second.requestId)).message).toContain("elsewhere.git");
  box.git(main, "config", "--unset", "remote.origin.pushurl");
  expect(published()).toEqual(["main"]);

  const terminal = inTerminal(box, main, ["wt", "push", "task"], { columns: 200 });
  expect(await terminal.shows("Approve it?")).toContain(`push ${head(box, task).slice(0, 12)} to task at ${origin}`);
  terminal.press("y", "Enter");
  await terminal.shows("exit 0");
  expect(head(box, origin, "task")).toBe(head(box, task));
  expect((await listRow(box, main, "task")).pushRequested).toBeUndefined();
});

test("a request can be turned down, and the user's own settings can spare agents the wait", async () => {
  const { main, task, published } = taskWithOrigin();
  await box.json(task, "wt", "push", AS_AGENT);
  await box.json(main, "wt", "push", "task", "--reject");
  const { requestId } = await box.json(task, "wt", "push", AS_AGENT);
  await box.json(main, "wt", "push", "--request", requestId, "--reject");
  expect((await listRow(box, main, "task")).pushRequested).toBeUndefined();
  expect(published()).toEqual(["main"]);

  writeSettings(box, "\uFEFF[forge]\r\n\r\nagents_may_push = true\r\n");
  expect((await box.json(task, "wt", "push", AS_AGENT)).state).toBe("pushed");
  writeSettings(box, '[forge]\nagents_may_push = "yes"\n');
  expect((await box.failure(task, "wt", "push", AS_AGENT)).message).toContain("forge.agents_may_push");
  writeSettings(box, "");
});

test("no askpass program of the checkout is started for a remote that wants a password", async () => {
  const { main, task } = taskWithOrigin();
  const server = createServer((_, response) => response.writeHead(401, { "www-authenticate": "Basic" }).end());
  const port = await freePort();
  await listen(server, port, "127.0.0.1");
  box.defer(() => server.close());
  box.commit(task, { askpass: "#!/bin/sh\ntouch ~/asked\necho secret\n" });
  box.git(main, "remote", "set-url", "origin", `http://127.0.0.1:${port}/app.git`);
  for (const program of ["./askpass", join(task, "askpass")]) {
    box.git(main, "config", "core.askPass", program);
    await box.spawn(task, ["git", "push", "origin", "task"]).done;
    expect(has(box.home, "asked"), "Git by itself starts it").toBe(true);
    rmSync(join(box.home, "asked"));
    for (const env of [{}, { GIT_ASKPASS: program, SSH_ASKPASS: program }]) {
      expect((await box.failure(task, "wt", "push", { env })).code).toMatch(/^(push|fetch)_failed$/);
      expect((await box.failure(task, "wt", "sync", "--fetch", { env })).code).toBe("fetch_failed");
    }
    expect(has(box.home, "asked"), program).toBe(false);
  }
});
