import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { mcpOverStdio } from "../../support/mcp.ts";
import { appFiles, fetchText, isRunning, Sandbox, until } from "../../support/sandbox.ts";
import { inTerminal } from "../../support/terminal.ts";
import { installAgents, noted, script, startDetached } from "../agents/support.ts";
import { REQUIRES_TEST, sharedSandbox } from "../runs/support.ts";

const { box, repository, run, receipt } = sharedSandbox();
const CONFIG = ".worktree-switcher.toml";

/** Writes its arguments and variables to a file in the home folder, and then runs on if it is told to. */
const RECORD = `
const [name, ...words] = process.argv.slice(2);
require("node:fs").writeFileSync(process.env.HOME + "/" + name + ".json", JSON.stringify({ words, env: process.env }));
if (name === "process") setInterval(() => {}, 1e6);`;

test("set-up, teardown, servers, processes, presets, agents and exec get the same variables and placeholders", async () => {
  await using box = new Sandbox();
  installAgents(box, "claude");
  box.write(box.home, {
    [box.configFile]: '[agents.types.claude]\nenv = { OWN = "{worktree_sql} {port.jobs}{port.none}" }',
  });
  const record = (name) =>
    JSON.stringify(["node", "record.js", name, "{worktree}", "{worktree_sql}", "{root}", "{port.jobs}"]);
  const main = box.repository("shop", {
    ...appFiles(),
    "record.js": RECORD,
    [CONFIG]: `
      [env]
      QUEUE = "jobs_{worktree_sql}"
      ADDRESSES = "{url.web} {port.web} {preview.web} {stable.web} {url.jobs}"
      OWN_PORT = "{port}"
      [worktrees]
      setup = [${record("setup")}]
      teardown = [${record("teardown")}]
      [projects.web]
      command = ["node", "server.js"]
      needs = ["jobs"]
      [processes.jobs]
      command = ${record("process")}
      [presets.test]
      command = ${record("preset")}`,
  });
  const { path } = await box.json(main, "wt", "start", "Add/Login");
  const variables = await box.json(main, "env", "--worktree", "Add/Login");
  const server = await box.json(path, "up");
  const [{ port: jobsPort }] = server.processes;
  expect(variables).toEqual({
    WTS_WORKTREE: "add-login",
    WTS_WORKTREE_SQL: expect.stringMatching(/^add_login_[0-9a-f]{8}$/),
    QUEUE: `jobs_${variables.WTS_WORKTREE_SQL}`,
    ADDRESSES: [
      server.directUrl,
      new URL(server.directUrl).port,
      server.previewUrl,
      server.url,
      `http://127.0.0.1:${jobsPort}`,
    ].join(" "),
  });

  const served = JSON.parse(await fetchText(`${server.url}/env`));
  expect(served).toMatchObject({ ...variables, OWN_PORT: served.PORT });
  await box.json(path, "test", "run", "test");
  await box.wts(path, "exec", "--", ...JSON.parse(record("exec")));
  await startDetached(box, main, "Add/Login", script({ note: "agent" }), "--type", "claude");
  expect((await noted(box, "agent")).env).toMatchObject({
    ...variables,
    OWN: `${variables.WTS_WORKTREE_SQL} ${jobsPort}`,
  });
  for (const name of ["setup", "process", "preset", "exec", "teardown"]) {
    // Last, since the stable port then falls back to main, whose process writes a note of its own.
    if (name === "teardown") await box.json(main, "wt", "remove", "Add/Login", "--force");
    const { words, env } = await noted(box, name);
    expect(env, name).toMatchObject(variables);
    expect(words, name).toEqual(["add-login", variables.WTS_WORKTREE_SQL, path, String(jobsPort)]);
  }
});

test("the SQL name outlasts a new branch name, a restart and a restore, and a successor gets another", async () => {
  await using box = new Sandbox();
  const main = box.repository();
  const sqlName = async (worktree) => (await box.json(main, "env", "-w", worktree)).WTS_WORKTREE_SQL;
  const path = box.worktree(main, "fix");
  const first = await sqlName(path);
  box.git(path, "branch", "-m", "renamed");
  await box.killController();
  expect(await sqlName(path)).toBe(first);
  await box.json(main, "wt", "remove", "renamed", "--force");
  expect(await sqlName(box.worktree(main, "fix", {}, `${path}-again`))).not.toBe(first);
  await box.json(main, "wt", "restore", "renamed");
  expect(await sqlName("renamed")).toBe(first);
  expect(await sqlName(main)).toBe("main");
});

test("braces that are no placeholder reach a command as they are", async () => {
  const words = [
    '{"a":{"b":1}}',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: these are a shell's
    "${root} ${port} ${HOME}",
    "{}",
    "{port}",
    "{url.path}",
    "{{.Name}}",
    "{a,b}",
    "{constructor}",
  ];
  const main = repository(
    {},
    { "record.js": RECORD },
    `[presets.test]\ncommand = ${JSON.stringify(["node", "record.js", "braces", ...words])}`,
  );
  await run(main, "test");
  expect((await noted(box, "braces")).words).toEqual(words);
});

test("a placeholder in [env] that names nothing is refused with its key", async () => {
  const main = repository({}, {}, '[env]\nREDIS_URL = "redis://127.0.0.1:{port.rdis}"');
  expect((await box.failure(main, "env")).message).toContain("env.REDIS_URL uses {port.rdis}");
});

test("a receipt holds in another worktree although the values differ, and not once [env] is written otherwise", async () => {
  const config = (queue) =>
    `[env]\nQUEUE = "${queue}_{worktree_sql}"\nDATA = "{root}/data"\n[presets.test]\ncommand = ["true", "{worktree}"]`;
  // The config is no part of the content here, so only its own record can tell of the change.
  const main = box.repository("untracked-config", { ".gitignore": CONFIG });
  box.write(main, { [CONFIG]: config("jobs") });
  const [one, two] = ["one", "two"].map((name) => box.worktree(main, name, {}));
  await run(one, "test");
  expect(await receipt(two, "test")).toMatchObject({ state: "passed", portable: true });
  box.write(main, { [CONFIG]: config("other") });
  expect((await receipt(two, "test")).state).toBe("none");
  expect(await receipt(one, "test")).toMatchObject({ state: "stale", staleBecause: ["environment"] });
});

test("a task that changes [env] or a needed process changes the gate, and no secret is quoted", async () => {
  const config = (skip, program) => `${REQUIRES_TEST}[env]\nSKIP = "${skip}"\nAPI_TOKEN = "hunter2-${skip}"
    [presets.test]\ncommand = ["true"]\nneeds = ["jobs"]\n[processes.jobs]\ncommand = ["${program}", "1000"]`;
  const main = box.repository("gate", { [CONFIG]: config("none", "sleep") });
  box.worktree(main, "weaken", { [CONFIG]: config("all", "yes") });
  const refusal = JSON.stringify(await box.failure(main, "wt", "merge", "weaken"));
  expect(refusal).toContain("The variable SKIP of [env] changes from `none` to `all`");
  expect(refusal).toContain("The command of process jobs changes");
  expect(refusal).not.toContain("hunter2");
});

test("a task that changes a compose file, a mount or a migration changes the gate, but not with a comment", async () => {
  const files = (word) => ({
    [CONFIG]: `${REQUIRES_TEST}[presets.test]\ncommand = ["true"]\nneeds = ["web"]\n[compose]\nservices = ["cache"]
      [projects.web]\ncommand = ["true"]\nneeds = ["cache"]\nmount = { "/${word}" = "api" }\n[projects.api]\ncommand = ["true"]
      [databases.app]\nfile = "app.db"\nmigrate = ["echo", "${word}"]`,
    "compose.yaml": `services:\n  cache:\n    image: ${word}\n    environment:\n      - PASSWORD=hunter2\n`,
  });
  const main = box.repository("gate-services", files("real"));
  box.worktree(main, "weaken", files("fake"));
  const refusal = JSON.stringify(await box.failure(main, "wt", "merge", "weaken"));
  expect(refusal).toMatch(/compose.yaml changes from .*image: real.* to .*image: fake/);
  expect(refusal).toContain("What server web mounts changes from `/real to api` to `/fake to api`");
  expect(refusal).toContain("The migration of database app changes from `echo real` to `echo fake`");
  expect(refusal).not.toContain("hunter2");
  box.worktree(main, "comment", { "compose.yaml": `# Why.\n${files("real")["compose.yaml"]}` });
  expect(JSON.stringify(await box.failure(main, "wt", "merge", "comment"))).not.toContain("changes from");
});

test("a workspace has a name of its own, and its teardown removes what its set-up made", async () => {
  const made = join(box.home, "made");
  const main = repository(
    { test: `test -d "${made}/$WTS_WORKTREE_SQL" && test "$WTS_WORKTREE_SQL" != main` },
    {},
    `[worktrees]\nsetup = [["mkdir", "-p", "${made}/{worktree_sql}"]]\nteardown = [["rm", "-r", "${made}/{worktree_sql}"]]`,
  );
  expect((await run(main, "test", { commit: "main" })).verified).toBe(true);
  expect(readdirSync(made)).toEqual([]);
});

test("secrets reach the command and wts env, but no log, receipt or MCP answer", async () => {
  const main = repository(
    { test: 'echo "$API_TOKEN $QUEUE_URL"; test "$API_TOKEN" = "$(cat token)" && exit 3' },
    { token: "s3cret-value" },
    '[env]\nAPI_TOKEN = "s3cret-value"\nQUEUE_URL = "amqp://app:s3cret@localhost/{worktree}"',
  );
  const { id, ...result } = await run(main, "test");
  expect(result.exitCode).toBe(3);
  expect(JSON.stringify(result)).not.toContain("s3cret");
  expect((await box.wts(main, "test", "logs", id)).stdout).toContain("*** amqp://app:***@localhost/main");
  const mcp = await mcpOverStdio(box, main, { args: ["mcp", "--toolset", "admin"] });
  const answer = await mcp.call("get_environment");
  expect(answer.variables.QUEUE_URL).toBe("amqp://app:***@localhost/main");
  expect(JSON.stringify(answer)).not.toContain("s3cret");
  expect((await box.json(main, "env")).API_TOKEN).toBe("s3cret-value");
});

test("a shell reads wts env back exactly", async () => {
  const value = "it's $(touch pwned) `x`\n\ttwo lines \u001b[31m";
  const main = repository({}, {}, `[env]\nODD = ${JSON.stringify(value)}`);
  const { stdout } = await box.spawn(main, [
    "sh",
    "-c",
    'eval "$("$0" env --export)"; node -p "JSON.stringify(process.env.ODD)"',
    ...box.command,
  ]).done;
  expect(JSON.parse(stdout)).toBe(value);
});

test("exec runs in the caller's folder with its input, and passes on the exit status and a signal", async () => {
  const main = repository({}, { "sub/file": "" });
  const result = await box.wts(join(main, "sub"), "exec", "sh", "-c", 'cat; pwd; echo "$0"; exit 7', "--json", {
    input: "piped\n",
  });
  expect(result).toMatchObject({ code: 7, stdout: `piped\n${main}/sub\n--json\n` });
  expect((await box.wts(main, "exec", "--", "no-such-program")).stderr).toContain(
    "no-such-program is not an executable",
  );

  const { child, output, done } = box.spawn(main, [
    ...box.command,
    "exec",
    "--",
    "sh",
    "-c",
    "echo $$; exec sleep 100",
  ]);
  const pid = Number(await until(() => output.stdout));
  child.kill("SIGTERM");
  expect((await done).code).toBe(143);
  expect(await isRunning(pid)).toBe(false);

  const signalsAtOnce = await box.wts(main, "exec", "--", "sh", "-c", "kill $PPID; exec sleep 20");
  expect(signalsAtOnce.code).toBe(143);
});

test("exec gives the command the terminal, and Ctrl-C is the command's to handle", async () => {
  const main = repository();
  const terminal = inTerminal(box, main, [
    "exec",
    "--",
    "sh",
    "-c",
    'trap "echo caught" INT; test -t 0 && echo "is a tty"; read a; read a; echo "got $a"',
  ]);
  await terminal.shows("is a tty");
  terminal.press("C-c");
  await terminal.shows("caught");
  terminal.press("x", "Enter");
  await terminal.shows("got x");
  await terminal.shows("exit 0");
});

test("exec --all goes on after a failure, and runs nothing in an untrusted worktree", async () => {
  const origin = repository({}, {}, '[processes.jobs]\ncommand = ["touch", "ran"]');
  const main = `${origin}-clone`;
  box.git(box.home, "clone", "-q", origin, main);
  box.git(origin, "checkout", "-q", "--detach");
  box.commit(origin, { "code.txt": "theirs" });
  box.git(origin, "update-ref", "refs/pull/7/head", "HEAD");
  const untrusted = (await box.json(main, "wt", "start", "pr:7")).path;
  const last = box.worktree(main, "zebra");

  const { code, stderr } = await box.wts(
    main,
    "exec",
    "--all",
    "--",
    "sh",
    "-c",
    "echo {worktree} > ran; test {worktree} != main || exit 5",
  );
  expect(code).toBe(5);
  expect(readFileSync(join(last, "ran"), "utf8")).toBe("zebra\n");
  expect(stderr).toContain("until a person trusts it");
  for (const words of [["env"], ["process", "start", "jobs"]])
    expect((await box.failure(untrusted, ...words)).code, words[0]).toBe("untrusted_worktree");
  expect(existsSync(join(untrusted, "ran"))).toBe(false);
});
