import type { Readable } from "node:stream";
import type { App } from "../../../core/app.ts";
import { Environments } from "../../../core/callers/environments.ts";
import { Children, type OwnedChild } from "../../../core/children/children.ts";
import { type AppError, conflict, failed, toAppError } from "../../../core/errors.ts";
import type { Remedy } from "../../../core/remedies.ts";
import { report } from "../../../system/diagnostics.ts";
import { findCause } from "../../../system/failing-lines.ts";
import type { WorktreeRef } from "../../../system/git/repository.ts";
import { Log } from "../../../system/log.ts";
import { describeExit, type Exit } from "../../../system/processes/spawn.ts";
import type { ProcessTree } from "../../../system/processes/tree.ts";
import { hideSecrets } from "../../../system/secrets.ts";
import { shellWord } from "../../../system/text.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import { setUpRemedy } from "../remedies.ts";
import { PreviewNames } from "../sites/preview-names.ts";
import { type Launch, readInode, type StartRequest } from "./launch.ts";

export const SERVER_STATES = ["stopped", "starting", "running", "sleeping", "failed"] as const;
export type ServerState = (typeof SERVER_STATES)[number];

/** What is told of anything that is supervised. */
export interface Host {
  /** Its processes are gone. */
  vacate(one: Supervised, keepSlot: boolean): void;
  crashed(one: Supervised): void;
}

/** Watches one start. */
export interface ReadinessCheck {
  /** What was last seen, for the error. */
  observation: string;
  wait(): Promise<unknown>;
}

export interface FailedStart {
  /** As in "The server of web in main exited with code 1." */
  summary: string;
  hasExited: boolean;
  /** All that this start printed. */
  log: string[];
}

const READY_TIMEOUT_MS = 120_000;
/** An error further back than this did not end it. */
const CRASH_LINES = 150;

/** The life that servers and processes share: a command in one worktree that starts, gets ready, sleeps and may crash. */
export abstract class Supervised<L extends Launch = Launch> {
  abstract readonly kind: "server" | "process";
  state: ServerState = "stopped";
  child?: OwnedChild;
  launch?: L;
  /** Tells the folder that it was started in from a new one at the same path. */
  inode?: number;
  needs: Supervised[] = [];
  failure?: AppError;
  exit?: Exit;
  startedAt?: number;
  /** When its last start began, before any of its files was read. */
  launchedAt = 0;
  /** Someone stopped it, so a mere request does not start it again. */
  stoppedOnPurpose = false;
  /** Open connections, switches and runs that rely on it. */
  users = 0;
  /** The runs among those. */
  borrowers = 0;
  lastUsedAt: number = performance.now();
  private starting?: Promise<void>;
  private ending: Promise<unknown> = Promise.resolve();
  private cancel = new AbortController();
  private openedLog?: Log;
  private previousTree?: ProcessTree;
  private container?: Launch["container"];

  constructor(
    protected readonly app: App,
    private readonly host: Host,
    readonly repository: string,
    readonly worktreeId: string,
    /** For a folder that is no worktree, such as a run's workspace. */
    private readonly fixedPath: string = "",
  ) {}

  abstract get name(): string;
  /** It serves the worktree that a stable port leads to. */
  abstract get isActive(): boolean;
  abstract get logFile(): string;
  /** Tells pages and waits that something about it has changed. */
  abstract announce(): void;
  /** Begins a sentence, as in "The server of web in main". */
  protected abstract get title(): string;
  protected abstract get logHint(): string;
  protected abstract get logRemedy(): Remedy;
  /** Starts what it needs, finds it a slot and a port, and says how to launch it. */
  protected abstract prepare(request: StartRequest, signal: AbortSignal): Promise<L>;
  protected abstract watchReadiness(child: OwnedChild, launch: L, signal: AbortSignal): ReadinessCheck;
  protected abstract explainFailedStart(failure: FailedStart, launch: L): Promise<AppError>;

  /** Where its worktree is now. */
  get worktree(): string {
    return this.app.use(KnownWorktrees).findPath(this.worktreeId) ?? this.fixedPath;
  }

  get worktreeRef(): WorktreeRef {
    return { id: this.worktreeId, path: this.worktree };
  }

  get branch(): string {
    return this.app.use(PreviewNames).lookUp(this.repository, this.worktreeRef).label;
  }

  get label(): string {
    return `${this.name} in ${this.branch}`;
  }

  get isLive(): boolean {
    return this.state === "starting" || this.state === "running";
  }

  get hasCrashed(): boolean {
    return this.failure?.code === `${this.kind}_crashed`;
  }

  get log(): Log {
    this.openedLog ??= new Log(this.logFile, () =>
      this.app.events.publish({ topic: "logs", subject: this.worktreeId }),
    );
    return this.openedLog;
  }

  /** Keeps it from being put to sleep, until the returned function is called. */
  use(): () => void {
    this.users++;
    return () => {
      this.users--;
      this.lastUsedAt = performance.now();
    };
  }

  /** Resolves when it is running. Calls that overlap share one start. */
  start(request: StartRequest = {}): Promise<void> {
    if (this.state === "running") return Promise.resolve();
    if (this.state === "starting" && this.starting) return this.starting;
    const before = this.state;
    this.cancel = new AbortController();
    this.stoppedOnPurpose = false;
    this.failure = this.exit = undefined;
    this.setState("starting");
    this.starting = this.app
      .use(Environments)
      .run(this.repository, request.caller, () => this.run(before, request, this.cancel.signal));
    return this.starting;
  }

  /** Resolves when its whole process tree is gone. A start that is under way is cancelled. */
  async stop(next: "stopped" | "sleeping" | "failed", failure?: AppError): Promise<void> {
    if (this.isLive) this.log.note(failure?.message ?? (next === "sleeping" ? "going to sleep" : "stopping"));
    this.cancel.abort();
    this.failure = failure;
    this.setState(next);
    // One that is already starting again keeps its slot, or a restart could be refused half-way.
    const ended = Promise.allSettled([this.ending, this.starting])
      .then(() => this.finishWork())
      .then(() => this.endProcesses(this.isLive));
    this.ending = ended.catch(() => {});
    await ended;
  }

  /** Does work on its files while it is stopped. A start that is asked for meanwhile waits for it. */
  async whileStopped(work: () => Promise<void>): Promise<void> {
    const done = this.ending.then(work);
    this.ending = done.catch(() => {});
    await done;
  }

  /** Resolves when the processes of a stop that is under way are gone. */
  async ended(): Promise<void> {
    await this.child?.end();
    await this.container?.stop();
    this.child = this.container = undefined;
  }

  /** Runs between the decision to stop and the first signal. */
  protected async finishWork(): Promise<void> {}

  protected capture(stream: Readable, { secrets }: L): void {
    this.log.capture(stream, secrets);
  }

  private async run(before: ServerState, request: StartRequest, cancelled: AbortSignal): Promise<void> {
    try {
      await this.ending;
      // Vite and Astro refuse to start while their predecessor's pid exists.
      await this.previousTree?.collected();
      cancelled.throwIfAborted();
      this.launchedAt = Date.now();
      const launch = await this.prepare(request, cancelled);
      const { argv, folder: cwd, env, overlay } = launch;
      this.launch = launch;
      this.container = launch.container;
      this.inode = readInode(cwd);
      cancelled.throwIfAborted();
      const command = hideSecrets(argv.map(shellWord).join(" "), launch.secrets);
      request.progress?.(`Starting ${this.label}: ${command}`);
      this.log.note(`${new Date().toISOString()} ${command}`);
      const logStart = this.log.cursor;
      const child = await this.app
        .use(Children)
        .spawn({ argv, cwd, env, overlay, holdInput: true, capture: (stream) => this.capture(stream, launch) });
      this.child = child;
      this.previousTree = child.tree;
      this.startedAt = Date.now();
      this.setState(this.state);
      await this.untilReady(child, launch, logStart, cancelled);
      cancelled.throwIfAborted();
      this.setState("running");
      void child.exited.then((exit) => (cancelled.aborted ? undefined : this.crash(exit, child, logStart)));
    } catch (error) {
      await this.endProcesses();
      if (cancelled.aborted) {
        throw conflict("start_cancelled", `${this.label} was stopped while it was starting.`, "Start it again.");
      }
      const failure = toAppError(error);
      const lacksInstall = failure.code === "dependencies_missing" && !this.fixedPath;
      const isOffered = failure.remedies.some(({ id }) => id === "set_up");
      this.failure = lacksInstall && !isOffered ? failure.offering(setUpRemedy(this.worktree)) : failure;
      // One that was refused a slot has not failed: the next request may find one.
      this.setState(this.failure.kind !== "limit" ? "failed" : before === "sleeping" ? before : "stopped");
      throw this.failure;
    }
  }

  private async untilReady(child: OwnedChild, launch: L, logStart: number, cancelled: AbortSignal): Promise<void> {
    const timeoutMs = launch.readyTimeoutMs ?? READY_TIMEOUT_MS;
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), timeoutMs);
    const signal = AbortSignal.any([cancelled, over.signal]);
    const readiness = this.watchReadiness(child, launch, signal);
    const ready = readiness.wait().then(
      () => "ready" as const,
      (error: unknown) => (signal.aborted ? undefined : Promise.reject(error)),
    );
    const outcome = await Promise.race([ready, child.exited]).finally(() => {
      clearTimeout(timer);
      over.abort();
    });
    cancelled.throwIfAborted();
    if (outcome === "ready") return;

    this.exit = outcome;
    await child.end();
    await child.drained();
    const what = outcome
      ? `${describeExit(outcome)} before it was ready`
      : `was not ready after ${timeoutMs / 1000} s: ${readiness.observation}`;
    const log = this.log.since(logStart);
    const failure = { summary: `${this.title} ${what}.`, hasExited: Boolean(outcome), log };
    throw (await this.explainFailedStart(failure, launch)).offering(this.logRemedy);
  }

  private async crash(exit: Exit, child: OwnedChild, logStart: number): Promise<void> {
    const message = `${this.title} ${describeExit(exit)}.`;
    const describe = (): AppError =>
      failed(`${this.kind}_crashed`, message, this.logHint, {
        log: findCause(this.log.read({ notBefore: logStart, maxLines: CRASH_LINES }).lines, "last"),
      }).offering(this.logRemedy);
    const failure = describe();
    this.exit = exit;
    await this.stop("failed", failure).catch((error: unknown) => report(`could not end ${this.label}`, error));
    await child.drained();
    if (this.failure !== failure) return;
    this.failure = describe();
    this.host.crashed(this);
  }

  private async endProcesses(keepSlot = false): Promise<void> {
    await this.ended();
    this.openedLog?.close();
    this.host.vacate(this, keepSlot);
    this.announce();
  }

  private setState(state: ServerState): void {
    this.state = state;
    this.lastUsedAt = performance.now();
    this.announce();
  }
}
