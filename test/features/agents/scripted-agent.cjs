#!/usr/bin/env node
// Stands in for each vendor's CLI, by the name that it is installed under. It takes its MCP server and hooks from where
// that vendor would, prints that vendor's events, and carries out the last `STEPS [...]` line of its prompt for real.
const { execFileSync, spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { setTimeout: delay } = require("node:timers/promises");
const VENDOR_EVENTS = require(process.env.SCRIPTED_VENDOR_EVENTS);

const vendor = path.basename(process.argv[1]);
const args = process.argv.slice(2);
const { HOME, PATH } = process.env;
const option = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const readJson = (file) => (file && fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {});
// A look at `process.stdin` would make it non-blocking, and reading the prompt could then fail.
const inTerminal = require("node:tty").isatty(0);
const session = option("--resume") ?? option("resume") ?? option("--session") ?? `session-${process.pid}`;
const turnsFile = path.join(HOME, `.turns-of-${session}`);
fs.appendFileSync(turnsFile, ".");
process.env.SCRIPTED_TURN = fs.statSync(turnsFile).size;
const vendorEvents = VENDOR_EVENTS[inTerminal ? "plain" : vendor] ?? VENDOR_EVENTS.plain;
const print = (events) => {
  for (const event of events) fs.writeSync(1, `${typeof event === "string" ? event : JSON.stringify(event)}\n`);
};

function serverEntry() {
  const name = "worktree-switcher";
  if (vendor === "codex") {
    const entry = JSON.parse(
      option("--config")
        .replace(/^[^=]+=/, "")
        .replace(/([{,])(\w+)=/g, '$1"$2":'),
    );
    return { ...entry, env: Object.fromEntries(entry.env_vars.map((variable) => [variable, process.env[variable]])) };
  }
  if (vendor === "opencode") {
    const [command, ...rest] = JSON.parse(process.env.OPENCODE_CONFIG_CONTENT).mcp[name].command;
    return { command, args: rest, env: process.env };
  }
  const files = { gemini: ".gemini/settings.json", "cursor-agent": ".cursor/mcp.json", claude: option("--mcp-config") };
  const entry = readJson(files[vendor] ?? process.env.WORKTREE_SWITCHER_MCP_CONFIG).mcpServers[name];
  const expand = (value) => value.replace(/^\$(?:\{env:)?(\w+)\}?$/, (_, variable) => process.env[variable]);
  return { ...entry, env: Object.fromEntries(Object.entries(entry.env).map(([key, value]) => [key, expand(value)])) };
}

let request;
async function connect() {
  const { command, args, env } = serverEntry();
  const server = spawn(command, args, { env: { HOME, PATH, ...env }, stdio: ["pipe", "pipe", "inherit"] });
  const answers = readline.createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  let id = 0;
  request = async (method, params) => {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    return JSON.parse((await answers.next()).value).result;
  };
  const clientInfo = { name: vendor, version: "1" };
  await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
}

async function callTool(name, input) {
  if (!request) await connect();
  const call = async (name, input) => (await request("tools/call", { name, arguments: input })).structuredContent;
  let result = await call(name, input);
  const { jobId } = result;
  while (jobId && result.state === "running") {
    const { status } = await call("wait_for_status_change", { jobId });
    result = status.result ?? status;
  }
  return result;
}

function runHooks(event, payload = {}) {
  const own = { claude: ".claude/settings.json", codex: ".codex/hooks.json", gemini: ".gemini/settings.json" };
  const files = [option("--settings"), path.join(HOME, own[vendor] ?? ".cursor/hooks.json")];
  const input = JSON.stringify({ hook_event_name: event, session_id: session, ...payload });
  for (const entry of files.flatMap((file) => readJson(file).hooks?.[event] ?? [])) {
    for (const { command } of entry.hooks ?? [entry]) {
      const { status, stdout } = spawnSync("sh", ["-c", command], { input, encoding: "utf8" });
      if (status !== 0 || stdout) throw new Error(`The hook disturbed the agent: ${status} ${stdout}`);
    }
  }
}

const notes = { vendor, args, env: process.env, cwd: process.cwd(), pid: process.pid, results: [] };
let lastMessage = "";

const STEPS = {
  say(text) {
    lastMessage = text;
    print(vendorEvents.say(text));
  },
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      print(vendorEvents.tool("Write", { file_path: name }));
      fs.mkdirSync(path.dirname(name), { recursive: true });
      fs.writeFileSync(name, content);
    }
  },
  commit(subject) {
    print(vendorEvents.tool("Bash", { command: "git commit" }));
    execFileSync("git", ["add", "-A"]);
    execFileSync("git", ["commit", "-qm", subject]);
  },
  async call([name, input = {}]) {
    print(vendorEvents.tool(`mcp__worktree-switcher__${name}`, input));
    notes.results.push(await callTool(name, input));
  },
  /** Waits for what an earlier call, by its index, has started. */
  async settle([field, index, ...states]) {
    const id = notes.results.at(index)[field];
    for (let version = "none"; ; ) {
      const waited = await callTool("wait_for_status_change", { [field]: id, version });
      const { state, live } = waited.status;
      if (!live && states.includes(state)) return notes.results.push(waited.status);
      version = waited.version;
    }
  },
  async fetchPreview() {
    notes.results.push(await (await fetch(notes.results.at(-1).directUrl)).text());
  },
  run: (argv) => notes.results.push(spawnSync(argv[0], argv.slice(1), { encoding: "utf8" }).stdout),
  leaveBehind() {
    notes.orphan = spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid;
  },
  hook: ([event, payload]) => runHooks(event, payload),
  note(name) {
    fs.writeFileSync(path.join(HOME, `${name}.draft`), JSON.stringify(notes));
    fs.renameSync(path.join(HOME, `${name}.draft`), path.join(HOME, `${name}.json`));
  },
  async until(name) {
    while (!fs.existsSync(path.join(HOME, name))) await delay(40);
  },
  /** As a real agent waits for its model. */
  pause: (ms) => delay(ms),
  /** Waits for SIGUSR2. Unlike `until` it costs no CPU, which counts when there are dozens of agents. */
  async untilSignal(name) {
    const alive = setInterval(() => {}, 2 ** 30);
    const signalled = new Promise((resolve) => process.once("SIGUSR2", resolve));
    STEPS.note(name);
    await signalled;
    clearInterval(alive);
  },
  async readLine() {
    const lines = readline.createInterface({ input: process.stdin, terminal: false });
    notes.results.push((await lines[Symbol.asyncIterator]().next()).value);
    lines.close();
  },
  ask(command) {
    print(vendorEvents.refused(command));
    process.exit(0);
  },
  fail(problem) {
    print(vendorEvents.fail(problem));
    process.exit(1);
  },
  crash(code) {
    console.error("Something broke");
    process.exit(code);
  },
};

async function main() {
  const file = option("--message-file");
  notes.message = file ? fs.readFileSync(file, "utf8") : (inTerminal ? "" : fs.readFileSync(0, "utf8")) || args.at(-1);
  const script = [...(notes.message ?? "").matchAll(/^\s*STEPS (.*)$/gm)].at(-1)?.[1] ?? "[]";
  print(vendorEvents.start(session));
  for (const step of JSON.parse(script)) {
    const [[name, value]] = Object.entries(step);
    await STEPS[name](value);
  }
  print(vendorEvents.finish(lastMessage));
  process.exit(0);
}

main();
