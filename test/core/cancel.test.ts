import { expect, test } from "bun:test";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Serial } from "../../src/core/jobs/serial.ts";
import { runGit } from "../../src/system/git/run.ts";
import { installAgents, listAgents, noted, script } from "../features/agents/support.ts";
import { mcpOverHttp, mcpOverStdio } from "../support/mcp.ts";
import { appFiles, fetchText, isRunning, QUICK_CONFIG, Sandbox, until } from "../support/sandbox.ts";
import { inTerminal } from "../support/terminal.ts";

const ENDLESS_SETUP = `${QUICK_CONFIG}[worktrees]\nsetup = [["sh", "-c", "echo $$ > $HOME/setup.pid; exec sleep 600"]]\n`;

function setupPid(box) {
  return until(() => Number(readFileSync(join(box.home, "setup.pid"), "utf8")));
}

async function findServer(box, projectId, worktree) {
  const { servers } = (await box.api("get_project_status", { projectId })).body;
  return servers.find((server) => server.worktree === worktree);
}

function untilStarting(box, projectId, worktree) {
  return until(async () => (await findServer(box, projectId, worktree)).pid);
}

async function waitForJob(box, jobId) {
  return until(async () => {
    const { status } = (await box.api("wait_for_status_change", { jobId, timeoutSeconds: 1 })).body;
    return status.state !== "running" && status;
  });
}

const IMPATIENT = { "x-switcher-patience": "1" };

test("work that waits for its turn leaves the queue at once, and the rest keep their order", async () => {
  const [serial, abort, first, ran] = [new Serial(), new AbortController(), Promise.withResolvers(), []];
  serial.run("key", () => first.promise.then(() => ran.push("first")));
  const second = serial.run("key", async () => ran.push("second"), abort.signal);
  const third = serial.run("key", async () => ran.push("third"));
  abort.abort(new Error("left"));
  expect(await second.catch(({ message }) => message)).toBe("left");
  expect(ran).toEqual([]);
  first.resolve();
  await third;
  expect(ran).toEqual(["first", "third"]);
});

test("a cancelled Git call rejects only once what Git started has tidied up", async () => {
  await using box = new Sandbox();
  const [started, tidied] = [join(box.home, "started"), join(box.home, "tidied")];
  const alias = `alias.slow=!trap 'sleep 0.2; touch ${tidied}; exit' TERM; touch ${started}; while :; do sleep 0.1; done`;
  const abort = new AbortController();
  const call = runGit(box.home, ["-c", alias, "slow"], { inAnyFolder: true, signal: abort.signal, env: box.env });
  await until(() => existsSync(started));
  abort.abort(new Error("enough"));
  expect(await call.catch(({ message }) => message)).toBe("enough");
  expect(existsSync(tidied)).toBe(true);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s ends a set-up, and the command says so", async (signal) => {
  await using box = new Sandbox();
  const { main } = await box.project(ENDLESS_SETUP);
  const { child, done } = box.spawn(main, [...box.command, "wt", "setup", "feature", "--json"]);
  const pid = await setupPid(box);
  child.kill(signal);
  const { code, stdout } = await done;
  expect(code).toBe(130);
  expect(JSON.parse(stdout).error.code).toBe("cancelled");
  expect(await isRunning(pid)).toBe(false);
});

test("closing the terminal cancels", async () => {
  await using box = new Sandbox();
  const { main } = await box.project(ENDLESS_SETUP);
  const terminal = inTerminal(box, main, ["wt", "setup", "feature"]);
  const pid = await setupPid(box);
  terminal.close();
  await until(async () => !(await isRunning(pid)));
});

test("Ctrl-C before the controller has answered still cancels", async () => {
  await using box = new Sandbox();
  const { main, id } = await box.project();
  box.write(main, { hold: "" });
  const { pid, url } = await box.controller();
  // A stopped controller takes the connection and answers nothing.
  process.kill(pid, "SIGSTOP");
  const { child, output, done } = box.spawn(main, [...box.command, "up", "--project", id], {
    env: { WORKTREE_SWITCHER_LOG: "debug" },
  });
  try {
    await until(() => output.stderr.includes(`${url}/api/up`));
    child.kill("SIGINT");
    await until(() => output.stderr.includes("Cancelling"));
  } finally {
    process.kill(pid, "SIGCONT");
  }
  expect(await done).toMatchObject({ code: 130, stderr: expect.stringContaining("error: Cancelled") });
  expect((await findServer(box, id, main))?.state ?? "stopped").toBe("stopped");
});

test("a cancelled first start stops the server and what it needs, and frees the port", async () => {
  await using box = new Sandbox();
  const project = (name) => `[projects.${name}]\ndir = "${name}"\ncommand = ["node", "server.js"]\n`;
  const config = `${project("api")}${project("web")}needs = ["api"]\n`;
  const files = { ...appFiles("api", "api/"), ...appFiles("web", "web/"), ".worktree-switcher.toml": config };
  const main = box.repository("shop", files);
  box.write(main, { "web/hold": "" });
  const { pid } = await box.controller();
  const { child, output, done } = box.spawn(main, [...box.command, "up"]);
  await until(() => /Starting \S*web/.test(output.stderr));
  child.kill("SIGINT");
  expect((await done).code).toBe(130);
  expect(await box.processes()).toEqual([pid]);
  for (const { port } of (await box.api("list_projects")).body.projects) {
    await expect(fetchText(`http://localhost:${port}`)).rejects.toThrow();
  }
});

test.each([
  ["warm", QUICK_CONFIG],
  ["one at a time", `${QUICK_CONFIG}warm = false\n`],
])("Ctrl-C in a switch keeps the old worktree on the stable port: %s", async (_, config) => {
  await using box = new Sandbox();
  const { main, feature, id, url } = await box.project(config);
  await box.json(main, "up");
  box.write(feature, { hold: "" });
  const terminal = inTerminal(box, main, ["server", "switch", "feature"]);
  const pid = await untilStarting(box, id, feature);
  terminal.press("C-c");
  expect(await terminal.shows("exit 130")).toContain("error: Cancelled.");
  expect(await isRunning(pid)).toBe(false);
  expect(await fetchText(url)).toBe("main");
});

test("a cancel leaves a start that someone else waits for", async () => {
  await using box = new Sandbox();
  const { feature, id } = await box.project();
  box.write(feature, { hold: "" });
  const preview = async (patience) => {
    const headers = { "x-switcher-patience": patience };
    return (await box.api("preview_worktree", { projectId: id, worktreePath: feature }, { headers })).body.jobId;
  };
  const first = await preview("1");
  const pid = await untilStarting(box, id, feature);
  const second = await preview("1000");
  await box.api("cancel_job", { jobId: first });
  expect((await waitForJob(box, first)).state).toBe("cancelled");
  rmSync(join(feature, "hold"));
  expect(await waitForJob(box, second)).toMatchObject({ state: "succeeded", result: { pid } });
});

test("past its point of no return a job finishes, and a second Ctrl-C stops only the waiting", async () => {
  await using box = new Sandbox();
  const { main, id, url } = await box.project();
  await box.json(main, "up");
  const interruptedRestart = async () => {
    box.write(main, { hold: "" });
    const restart = box.spawn(main, [...box.command, "server", "restart"]);
    await until(async () => (await findServer(box, id, main)).state === "starting");
    restart.child.kill("SIGINT");
    await until(() => restart.output.stderr.includes("Too late to cancel"));
    return restart;
  };
  const patient = await interruptedRestart();
  rmSync(join(main, "hold"));
  expect(await patient.done).toMatchObject({
    code: 130,
    stdout: expect.stringContaining(url),
    stderr: expect.stringContaining("It was not cancelled"),
  });

  const impatient = await interruptedRestart();
  await until(() => impatient.output.stderr.includes("Starting"));
  impatient.child.kill("SIGINT");
  const { code, stderr } = await impatient.done;
  expect(code).toBe(130);
  rmSync(join(main, "hold"));
  const jobId = stderr.match(/"jobId":"(.+?)"/)[1];
  expect((await waitForJob(box, jobId)).state).toBe("succeeded");
  expect((await box.api("cancel_job", { jobId })).body).toMatchObject({ accepted: false, state: "succeeded" });
});

test("an agent cancels only its own jobs, and a person anyone's", async () => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  for (const worktree of [main, feature]) box.write(worktree, { hold: "" });
  const { mcpToken: token } = await box.controller();
  const as = (client) => ({ token, headers: { ...IMPATIENT, "x-switcher-client": client } });
  const start = async (worktreePath, options) =>
    (await box.api("preview_worktree", { projectId: id, worktreePath }, options)).body.jobId;

  const persons = await start(main, { headers: IMPATIENT });
  const agents = await start(feature, as("one"));
  expect((await box.api("cancel_job", { jobId: persons }, as("one"))).status).toBe(403);
  expect((await box.api("cancel_job", { jobId: agents }, as("two"))).status).toBe(403);
  expect((await box.api("cancel_job", { jobId: agents }, as("one"))).body.accepted).toBe(true);
  expect((await waitForJob(box, agents)).state).toBe("cancelled");
  const again = await start(feature, as("one"));
  expect((await box.api("cancel_job", { jobId: again })).body.accepted).toBe(true);
  expect((await box.api("cancel_job", { jobId: "unknown" })).body.error.code).toBe("job_not_found");

  const pingAs = async (jobId) => (await box.api("ping", {}, { headers: { "x-switcher-job": jobId } })).body;
  expect((await pingAs("short")).error.code).toBe("invalid_header");
  expect((await pingAs(persons)).error.code).toBe("job_id_taken");
  expect((await pingAs(randomUUID())).ok).toBe(true);
});

test.each([
  ["stdio", mcpOverStdio],
  ["HTTP", (box) => mcpOverHttp(box)],
])("an MCP client that cancels a claim over %s leaves no server and no claim", async (_, connect) => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  const [leaving, staying] = [await connect(box, main), await connect(box, main)];
  for (const worktree of [main, feature]) box.write(worktree, { hold: "" });
  // Both calls have the same request id.
  const abort = new AbortController();
  const claim = { name: "claim_project", arguments: { projectId: id, worktreePath: feature } };
  leaving.client.callTool(claim, undefined, { signal: abort.signal }).catch(() => {});
  const preview = staying.call("preview_worktree", { projectId: id, worktreePath: main });
  const pid = await untilStarting(box, id, feature);
  await untilStarting(box, id, main);
  abort.abort();
  await until(async () => (await box.api("get_project_status", { projectId: id })).body.reservation === null);
  expect(await isRunning(pid)).toBe(false);
  rmSync(join(main, "hold"));
  expect((await preview).state).toBe("running");
});

test("cancelling a call that waits for a subagent or a test run ends that too", async () => {
  await using box = new Sandbox();
  installAgents(box, "claude");
  const { main, id } = await box.project(`${QUICK_CONFIG}[presets.slow]\ncommand = ["sleep", "600"]\n`);
  const prompt = script({ note: "begun" }, { until: "never" });
  const request = { projectId: id, branch_name: "child", prompt, agent_options: { detach: false } };
  const { jobId } = (await box.api("spawn_subagent", request, { headers: IMPATIENT })).body;
  await noted(box, "begun");
  await (await mcpOverStdio(box, main)).refusal("cancel_job", { jobId });
  await box.api("cancel_job", { jobId });
  expect((await waitForJob(box, jobId)).error.message).toContain("the agent was stopped");
  expect(await listAgents(box, { only_our_agents: true })).toMatchObject([{ live: false }]);

  const submission = { preset: "slow", worktreePath: main, waitSeconds: 15 };
  const run = (await box.api("run_test", submission, { headers: IMPATIENT })).body;
  const latest = async () => (await box.json(main, "test", "list"))[0];
  await until(async () => (await latest()).state === "running");
  await box.api("cancel_job", { jobId: run.jobId });
  expect((await waitForJob(box, run.jobId)).state).toBe("cancelled");
  expect((await latest()).outcome).toBe("cancelled");
});
