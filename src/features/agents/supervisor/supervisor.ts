import { type ChildProcess, spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { constants } from "node:os";
import { PassThrough, type Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { noteAgentProcess } from "../../../core/callers/agent-ancestry.ts";
import { failed } from "../../../core/errors.ts";
import { AGENT_TOKEN_VARIABLE, childEnvironment } from "../../../system/environment.ts";
import { identify, type ProcessIdentity, signalIdentified } from "../../../system/processes/identity.ts";
import { describeExit, type Exit } from "../../../system/processes/spawn.ts";
import { MARK_VARIABLE } from "../../../system/processes/tree.ts";
import { ErrorLine } from "../output/error-line.ts";
import { oneLine } from "../output/payload.ts";
import { AgentStream } from "../output/stream.ts";
import { Transcript } from "../output/transcript.ts";
import type { AgentUpdate } from "../output/vendor-streams.ts";
import { agentTree } from "../status/agent-tree.ts";
import type { StreamFormat } from "../types/builtin.ts";
import type { AcpSession } from "./acp/session.ts";
import { serveCommands } from "./control-socket.ts";
import {
  addSpending,
  agentFile,
  type Launch,
  mergeReports,
  readAgentFile,
  type SelfReport,
  type SupervisorStatus,
  writeAgentFile,
} from "./folder.ts";

const SAVE_INTERVAL_MS = 500;
const SESSION_START_MS = 5_000;
const SESSION_CLOSE_MS = 2_000;
const GEMINI_UNTRUSTED_FOLDER = 55;

/** Runs one agent and writes down what becomes of it. It needs no controller, so the agent outlives that. */
class Supervisor {
  private readonly transcript: Transcript;
  private readonly errorLine = new ErrorLine();
  private status: SupervisorStatus;
  private saving?: ReturnType<typeof setTimeout>;
  private lastText?: string;
  private stopped = false;
  private session?: AcpSession;
  /** Set when the session ended in good order. The process is then ours to end, so its exit says nothing. */
  private sessionEnding?: SelfReport;
  private readonly noteRemovers: (() => void)[] = [];

  constructor(
    private readonly folder: string,
    private readonly launch: Launch,
    self: ProcessIdentity,
  ) {
    this.transcript = new Transcript(folder);
    this.status = { supervisor: self, mode: launch.mode, at: Date.now(), state: "unknown", activity: "Started" };
  }

  async run(onStart: () => void): Promise<Exit> {
    const stopAsked = new Promise<void>((resolve) => {
      const stop = (): void => {
        this.stopped = true;
        resolve();
      };
      process.on("SIGTERM", stop).on("SIGHUP", stop);
      // In a terminal these keys are meant for the agent, which gets them too.
      for (const key of ["SIGINT", "SIGQUIT"]) process.on(key, this.hasTerminal ? () => {} : stop);
    });
    const alive = setInterval(() => {}, 2 ** 30);
    const closeSocket = await this.prepareSession();
    // The supervisor is recorded before its child starts, or the child could be mistaken for an agent that the user
    // started.
    this.save();
    await this.noteAsAgent(this.status.supervisor);
    onStart();
    const isPlaceholder = this.launch.mode === "placeholder";
    const exit = await (isPlaceholder ? stopAsked.then(() => ({ code: 0, signal: null })) : this.watch(stopAsked));
    clearInterval(alive);
    closeSocket?.();
    for (const removeNote of this.noteRemovers) removeNote();
    const ending = this.ending(exit);
    this.transcript.note(
      this.stopped ? "Stopped." : this.sessionEnding ? "The session is closed." : `The agent ${describeExit(exit)}.`,
    );
    this.status = { ...mergeReports(this.status, ending), request: undefined, exit, at: Date.now() };
    this.save();
    return exit;
  }

  private get hasTerminal(): boolean {
    return this.launch.mode === "tmux" || this.launch.mode === "terminal";
  }

  /** An editor has no token, since a person works in it. */
  private async noteAsAgent(identity: ProcessIdentity | undefined): Promise<void> {
    if (!identity || !this.launch.env[AGENT_TOKEN_VARIABLE]) return;
    // A full disk must not end the agent.
    this.noteRemovers.push(await noteAgentProcess(identity).catch(() => () => {}));
  }

  /** Returns a function that closes the control socket. */
  private async prepareSession(): Promise<(() => void) | undefined> {
    const { acp } = this.launch;
    if (!acp) return undefined;
    const { AcpSession } = await import("./acp/session.ts");
    const session = new AcpSession(this.folder, acp, (updates) => this.applyUpdate(updates));
    this.session = session;
    return serveCommands(this.folder, acp.controlKey, (command) => session.obey(command));
  }

  /** Resolves when the session is over and the agent has had a moment to save it and leave. */
  private async converse(session: AcpSession, { stdin, stdout }: ChildProcess, exited: Promise<Exit>): Promise<void> {
    // The session reads a copy, since the SDK drops the lines that are not JSON, such as a demand to log in.
    const copy = new PassThrough().on("error", () => {});
    stdout?.on("data", (chunk: Buffer) => copy.write(chunk)).on("close", () => copy.end());
    if (stdin) this.sessionEnding = await session.run(this.launch.cwd, stdin, copy);
    stdin?.end();
    await Promise.race([exited, delay(SESSION_CLOSE_MS)]);
  }

  private async watch(stopAsked: Promise<void>): Promise<Exit> {
    const { mode, format, mark, hooked } = this.launch;
    const child = this.start();
    const exited = new Promise<Exit>((resolve) => {
      child.on("exit", (code, signal) => resolve({ code, signal }));
      child.on("error", (error) => {
        this.applyUpdate([{ state: "failed", activity: oneLine(error.message), line: `! ${error.message}` }]);
        resolve({ code: 127, signal: null });
      });
    });
    const conversation = this.session && this.converse(this.session, child, exited);
    const read = Promise.all([
      conversation,
      this.read(child.stdout, this.session ? "text" : format, "stdout"),
      this.read(child.stderr, "text", "stderr"),
    ]);
    this.status.leader = child.pid === undefined ? undefined : await identify(child.pid);
    this.save();
    await this.noteAsAgent(this.status.leader);
    const silence = hooked && this.hasTerminal ? setTimeout(() => this.noteSilence(), SESSION_START_MS) : undefined;

    const tree = agentTree(mark, this.status.leader);
    await Promise.race([exited.then(() => tree.leaderExited()), stopAsked, conversation ?? stopAsked]);
    clearTimeout(silence);
    // An editor's application may hold the user's other windows, so only the command that waits for it is ended.
    if (mode !== "window") await tree.end();
    else if (child.pid && child.exitCode === null && child.signalCode === null) signalIdentified(-child.pid, "SIGTERM");
    const exit = await exited;
    // A process that escaped the tree could hold the pipes for ever.
    await Promise.race([read, delay(2_000, undefined, { ref: false })]);
    const isSound = this.sessionEnding !== undefined && !this.stopped;
    return isSound ? { code: this.sessionEnding?.state === "failed" ? 1 : 0, signal: null } : exit;
  }

  private start(): ChildProcess {
    const { mode, argv, cwd, env, input, mark } = this.launch;
    const [program = "", ...args] = argv;
    const { TMUX, TMUX_PANE, ...inherited } = childEnvironment();
    // An agent that runs elsewhere must take neither the caller's tmux nor ours for its own.
    const terminal = mode === "terminal" ? { TMUX, TMUX_PANE } : {};
    const child = spawn(program, args, {
      cwd,
      env: { ...inherited, ...terminal, ...env, PWD: cwd, [MARK_VARIABLE]: mark },
      detached: !this.hasTerminal,
      stdio: this.hasTerminal ? "inherit" : "pipe",
    });
    child.stdin?.on("error", () => {});
    if (!this.session) child.stdin?.end(input);
    return child;
  }

  private async read(output: Readable | null, format: StreamFormat, from: "stdout" | "stderr"): Promise<void> {
    if (!output) return;
    const stream = new AgentStream(format, this.launch.spentBefore);
    // Warnings on stderr say nothing of what the agent does, but one of them may say why it failed.
    const isAside = format !== this.launch.format || this.session !== undefined;
    const isProtocol = this.session !== undefined && from === "stdout";
    const take = (all: AgentUpdate[]): void => {
      const readings = isProtocol ? all.filter(({ entry }) => entry && !entry.text.startsWith("{")) : all;
      for (const { entry } of readings)
        if (entry?.kind === "output") this.errorLine.see(entry.text, isProtocol ? "stderr" : from);
      if (!isAside) this.lastText = readings.findLast(({ line }) => line)?.line ?? this.lastText;
      this.applyUpdate(
        isAside ? readings.filter(({ line }) => line).map(({ line, entry }) => ({ line, entry })) : readings,
      );
    };
    output.on("data", (chunk: Buffer) => take(stream.push(chunk)));
    await finished(output).catch(() => {});
    take(stream.end());
  }

  private applyUpdate(readings: AgentUpdate[]): void {
    const before = this.status;
    this.transcript.add(readings);
    for (const { line: _, entry, spending, ...signal } of readings) {
      const isWork = signal.state === "running" || entry?.kind === "tool" || entry?.kind === "message";
      if (isWork) this.errorLine.noteProgress();
      if (!spending && Object.values(signal).every((value) => value === undefined)) continue;
      const total = addSpending(this.status.spending, spending);
      this.status = mergeReports(this.status, { ...signal, spending: total, at: Date.now() });
    }
    const isUrgent = (["state", "sessionId", "request"] as const).some((key) => this.status[key] !== before[key]);
    if (isUrgent) this.save();
    else if (this.status !== before) this.saving ??= setTimeout(() => this.save(), SAVE_INTERVAL_MS);
  }

  /** The hook for a session's start runs only once the questions before it are answered. */
  private noteSilence(): void {
    if (readAgentFile(this.folder, "hook")) return;
    this.applyUpdate([
      { state: "waiting", activity: "Its session has not started: it may be asking about trust or login" },
    ]);
  }

  /** The exit status decides the state, unless the agent has reported that it failed or stopped at a question. */
  private ending(exit: Exit): SelfReport {
    const { state, message } = this.status;
    if (this.stopped) return { state: "offline", activity: "Stopped" };
    if (this.sessionEnding) return this.sessionEnding;
    if (this.launch.format === "gemini" && exit.code === GEMINI_UNTRUSTED_FOLDER) {
      return { state: "waiting", activity: "Needs you to trust this folder: run gemini there once" };
    }
    const signal = exit.signal ?? undefined;
    if (state === "failed") return { signal };
    if (exit.code !== 0) return { state: "failed", activity: this.errorLine.explain(exit), signal };
    if (this.session)
      return { state: "failed", activity: `It left before its turn ended. ${this.errorLine.explain(exit)}` };
    if (state === "waiting" && !this.hasTerminal) return {};
    const plainEnding = this.launch.format === "text" ? this.lastText : undefined;
    return { state: "finished", message: message ?? plainEnding, activity: this.hasTerminal ? "Ended" : undefined };
  }

  private save(): void {
    clearTimeout(this.saving);
    this.saving = undefined;
    try {
      writeAgentFile(this.folder, "status", this.status);
    } catch {
      // A full disk must not end the agent. The next change tries again.
    }
  }
}

/** Runs the agent that the controller has prepared in `folder`, and resolves to its exit code as a shell gives it. */
export async function supervise(folder: string, onStart: () => void = () => {}): Promise<number> {
  const launch = readAgentFile(folder, "launch");
  if (!launch) throw failed("nothing_to_supervise", `No agent is prepared in ${folder}.`, "Use `wts wt agent`.");
  // It holds the agent's token.
  rmSync(agentFile(folder, "launch"));
  const self = (await identify(process.pid)) as ProcessIdentity;
  const { code, signal } = await new Supervisor(folder, launch, self).run(onStart);
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}
