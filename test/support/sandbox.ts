import { spawn, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { signalIdentified } from "../../src/system/processes/identity.ts";
import { processTable } from "../../src/system/processes/table.ts";
import { appFiles, QUICK_CONFIG } from "./app.ts";
import { fetchText, freePort, request } from "./net.ts";
import { BINARY, findProgram, REF_FORMAT } from "./programs.ts";
import { until } from "./wait.ts";

export { appFiles, fetchText, freePort, QUICK_CONFIG, request, until };

/** The whole `PATH` of a test. No coding agent of this machine can be found on it. */
const PROGRAMS = `git node npm sh bash env cat sleep du true false echo printf touch mkdir rm ls cp mv sed grep
  dirname basename readlink uname tr head chmod setsid`.split(/\s+/);

export async function isRunning(pid) {
  const info = await (await processTable()).get(pid);
  return info !== undefined && !info.zombie;
}

/** A temporary home with its own PATH, ports and controller. Declare it with `await using`. */
export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), "wts-")));
  home = join(this.root, "home");
  bin = join(this.root, "bin");
  dataDir = join(this.home, ".local/share/worktree-switcher");
  stateDir = join(this.home, ".local/state/worktree-switcher");
  configFile = join(this.home, ".config/worktree-switcher/config.toml");
  /** What `wts` runs. */
  command = [BINARY];
  env = {
    HOME: this.home,
    PATH: this.bin,
    LANG: "C.UTF-8",
    WORKTREE_SWITCHER_PORT: "0",
    WORKTREE_SWITCHER_MCP_PORT: "0",
    NPM_CONFIG_UPDATE_NOTIFIER: "false",
  };
  #cleanups = [];

  constructor() {
    mkdirSync(this.bin);
    this.addPrograms(...PROGRAMS.filter(findProgram));
    this.write(this.home, {
      ".gitconfig": `[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\ndefaultRefFormat = ${REF_FORMAT}\n[protocol "file"]\nallow = always\n`,
    });
  }

  addPrograms(...names) {
    for (const name of names) symlinkSync(realpathSync(findProgram(name)), join(this.bin, name));
  }

  /** Runs when the test ends, the last one added first. */
  defer(cleanup) {
    this.#cleanups.unshift(cleanup);
  }

  /** Writes `{ "relative/path": content }` under a folder. A content that starts with `#!` is made executable. */
  write(folder, files) {
    for (const [name, content] of Object.entries(files)) {
      const path = resolve(folder, name);
      mkdirSync(dirname(path), { recursive: true });
      // A link there leads to the machine's own program.
      if (dirname(path) === this.bin) rmSync(path, { force: true });
      writeFileSync(path, content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
    }
  }

  git(cwd, ...args) {
    const { status, stdout, stderr } = spawnSync(join(this.bin, "git"), args, { cwd, env: this.env, encoding: "utf8" });
    if (status !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
    return stdout.trim();
  }

  commit(worktree, files, message = "Change files") {
    this.write(worktree, files);
    this.git(worktree, "add", "-A");
    this.git(worktree, "commit", "--allow-empty", "-qm", message);
  }

  /** A repository in the home folder, with one commit. */
  repository(name = "app", files = appFiles()) {
    const path = join(this.home, name);
    mkdirSync(path, { recursive: true });
    this.git(path, "init", "-q");
    this.commit(path, files, "First commit");
    return path;
  }

  /** A worktree on a new branch, whose app answers with the branch's name. */
  worktree(repository, branch, files = { "name.txt": branch }, path = `${repository}-${branch.replaceAll("/", "-")}`) {
    this.git(repository, "worktree", "add", "-q", "-b", branch, path);
    this.commit(path, files, `Work on ${branch}`);
    return path;
  }

  /** The usual start: a registered app with the worktrees `main` and `feature`, not yet running. */
  async project(config = QUICK_CONFIG) {
    const main = this.repository("app", { ...appFiles(), ".worktree-switcher.toml": config });
    const feature = this.worktree(main, "feature");
    const port = await freePort();
    const { id } = await this.json(main, "project", "add", ".", "--port", String(port));
    return { main, feature, port, id, url: `http://localhost:${port}` };
  }

  /** Starts any program. `output` grows as it prints, and `done` resolves when it has ended. */
  spawn(cwd, [program, ...args], { env, input } = {}) {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env } });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.stdin.on("error", () => {});
    if (input !== null) child.stdin.end(input);
    const done = new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }));
    });
    this.defer(() => child.kill("SIGTERM") && done);
    return { child, output, done };
  }

  /** Runs the CLI. A last argument that is an object holds `env` and `input`. */
  wts(cwd, ...args) {
    const options = typeof args.at(-1) === "object" ? args.pop() : {};
    return this.spawn(cwd, [...this.command, ...args], options).done;
  }

  /** Runs a command that must work, with `--json`. */
  async json(cwd, ...args) {
    return this.#document(cwd, args, false);
  }

  /** Runs a command that must fail, with `--json`, and returns its error. */
  async failure(cwd, ...args) {
    return (await this.#document(cwd, args, true)).error;
  }

  async #document(cwd, args, mustFail) {
    const options = typeof args.at(-1) === "object" ? [args.pop()] : [];
    const { code, stdout, stderr } = await this.wts(cwd, ...args, "--json", ...options);
    if ((code !== 0) !== mustFail) throw new Error(`wts ${args.join(" ")} exited ${code}: ${stdout}${stderr}`);
    return JSON.parse(stdout);
  }

  /** The running controller's record, starting it if need be. */
  async controller() {
    const file = join(this.stateDir, "controller.json");
    const read = () => JSON.parse(readFileSync(file, "utf8"));
    if (!existsSync(file) || !(await isRunning(read().pid))) await this.json(this.home, "url");
    return { ...read(), mcpToken: readFileSync(join(read().dataDir, "mcp-token"), "utf8").trim() };
  }

  /** Calls the HTTP API, by default as the person. Resolves to `{ status, body }`. */
  async api(operation, input = {}, { token, headers } = {}) {
    const { url, pairingToken } = await this.controller();
    const { status, text } = await request(`${url}/api/${operation}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token ?? pairingToken}`, ...headers },
      body: JSON.stringify(input),
    });
    return { status, body: JSON.parse(text) };
  }

  async killController() {
    const { pid } = await this.controller();
    process.kill(pid, "SIGKILL");
    await until(async () => !(await isRunning(pid)));
  }

  /** Every live process that has this home, or this PATH: a run in a workspace has a home of its own. */
  async processes() {
    const table = await processTable();
    const pids = (await table.list()).filter(({ zombie }) => !zombie).map(({ pid }) => pid);
    const [homes, paths] = await Promise.all(["HOME", "PATH"].map((name) => table.readVariable(pids, name)));
    return pids.filter((pid) => homes.get(pid).includes(this.home) || paths.get(pid).join().includes(this.bin));
  }

  /** Stops the controller, and fails the test if any process is left. */
  async [Symbol.asyncDispose]() {
    for (const cleanup of this.#cleanups) await cleanup();
    await this.wts(this.root, "stop");
    await until(async () => (await this.processes()).length === 0, 5_000).catch(() => {});
    const table = await processTable();
    const left = [];
    for (const pid of await this.processes()) {
      left.push((await table.commandLine(pid)).join(" "));
      signalIdentified(pid, "SIGKILL");
    }
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
    if (left.length > 0) throw new Error(`Processes were left behind:\n${left.join("\n")}`);
  }
}
