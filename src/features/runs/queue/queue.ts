import { freemem } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { App } from "../../../core/app.ts";
import { type Caller, CONTROLLER } from "../../../core/callers/caller.ts";
import { Environments } from "../../../core/callers/environments.ts";
import { type ErrorBody, failed, overLimit, toAppError } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { Settings } from "../../../core/settings.ts";
import { report } from "../../../system/diagnostics.ts";
import type { Log } from "../../../system/log.ts";
import { digest } from "../../../system/secrets.ts";
import { executeRun } from "../execution/execute.ts";
import type { CommandResult, Execution } from "../execution/execution.ts";
import { RunHistory } from "../history.ts";
import { createRunHost } from "../host.ts";
import { openLog, readTail } from "../output/log.ts";
import { RunWitness } from "../receipts/witness.ts";
import { findRemoteRunner, type HandedBack, type RemoteExecution } from "../remote/runner.ts";
import { type Run, type RunEnding, runs } from "../tables.ts";
import { MAX_IN_POOLS, MAX_QUEUED, queueLimits } from "./limits.ts";
import { estimateStartTimes, type Lane, schedule, type Ticket, type WaitReason } from "./schedule.ts";

const MEMORY_RECHECK_MS = 2_000;
const PRUNE_PAUSE_MS = 5_000;
const SAVE_RETRY_MS = 2_000;
/** Lets the calls that were waiting for a run get its outcome before the controller exits. */
const SHUTDOWN_WAIT_MS = 200;
/** A worker that is out of reach may take days to confirm a cancellation. */
const REMOTE_CANCEL_WAIT_MS = 8_000;

export type RunDraft = Omit<typeof runs.$inferInsert, "number" | "state" | "submittedAt" | "expectedMs">;

export function workloadKey(run: Pick<RunDraft, "repository" | "preset" | "files" | "isolation" | "remote">): string {
  return digest([run.repository, run.preset, run.files ?? null, run.remote?.pool ?? Boolean(run.isolation)]);
}

/** A run that has not ended. */
export class QueueEntry implements Ticket {
  lane?: Lane;
  wait?: WaitReason;
  /** What it is busy with before its command starts. */
  step?: string;
  log?: Log;
  /** Its place in the queue when waiters were last told. */
  announcedPlace?: string;
  /** Set if it came back from a pool. */
  handedBack?: HandedBack;
  /** Resolves if its worker falls silent. It may still end later. */
  readonly lost: PromiseWithResolvers<undefined> = Promise.withResolvers();
  readonly abort: AbortController = new AbortController();
  readonly ended: PromiseWithResolvers<Run> = Promise.withResolvers();
  /** Later than `ended` if the disk was full. */
  readonly stored: PromiseWithResolvers<void> = Promise.withResolvers();

  constructor(
    readonly run: Run,
    readonly caller: Caller,
    readonly config?: string,
  ) {}

  get place(): string {
    return this.run.isolation ? this.run.id : this.run.worktreeId;
  }

  get expectedMs(): number | null {
    return this.run.expectedMs;
  }

  get startedAt(): number | null {
    return this.run.startedAt;
  }

  /** Its end, once it is cancelled and nothing of it runs on this machine. */
  describeCancel(): RunEnding {
    const error: ErrorBody = this.abort.signal.reason;
    return this.handedBack?.describeCancel(error.message) ?? { outcome: "cancelled", error };
  }
}

/**
 * The one queue of the controller. A run is stored before it is acknowledged, and again before it starts. One that is
 * sent to a pool is listed here too, but takes no lane and outlasts the controller.
 */
export class Queue {
  /** Carries a run out. */
  execute: (execution: Execution) => Promise<CommandResult> = executeRun;
  /** In the order of submission. */
  readonly entries: Map<string, QueueEntry> = new Map();
  /** Runs that have ended but are not saved to the database yet. */
  private readonly unsaved = new Map<string, Run>();
  private readonly submissions = new Serial();
  private memoryTimer?: ReturnType<typeof setTimeout>;
  private starts?: Map<QueueEntry, number>;
  private stopping = false;
  private prunedAt = 0;

  constructor(private readonly app: App) {}

  submit(draft: RunDraft, caller: Caller, config?: Execution["config"]): Promise<QueueEntry> {
    return this.submissions.run("all", async () => {
      if (this.stopping) throw failed("controller_unavailable", "The controller is stopping.", "Try again.");
      const local = this.listLocal().length;
      const [count, most] = draft.remote ? [this.entries.size - local, MAX_IN_POOLS] : [local, MAX_QUEUED];
      if (count >= most) {
        const hint = "Wait for some to end, or cancel them: see `wts test list --all`.";
        throw overLimit("queue_full", `${most} runs are already in ${draft.remote ? "pools" : "the queue"}.`, hint);
      }
      const expectedMs = await this.app.use(RunHistory).expectedMs(draft.workload);
      const row = { ...draft, state: "queued" as const, expectedMs, submittedAt: Date.now() };
      const [run] = await this.app.db.insert(runs).values(row).returning();
      const entry = new QueueEntry(run as Run, caller, config);
      this.entries.set(draft.id, entry);
      if (draft.remote) this.followRemote(entry);
      else this.advance();
      return entry;
    });
  }

  /** Takes up the runs that an earlier controller had sent to pools. */
  async resumeRemote(): Promise<void> {
    for (const run of await this.app.use(RunHistory).listOpenInPools()) {
      const entry = new QueueEntry(run, CONTROLLER);
      this.entries.set(run.id, entry);
      this.followRemote(entry);
    }
  }

  /** Those that run on this machine, or wait for it. */
  listLocal(): QueueEntry[] {
    return [...this.entries.values()].filter(({ run }) => !run.remote);
  }

  /** The run as it is now, which the database may not know yet. */
  current(run: Run): Run {
    return this.entries.get(run.id)?.run ?? this.unsaved.get(run.id) ?? run;
  }

  async find(id: string): Promise<Run> {
    const stored = this.entries.get(id)?.run ?? (await this.app.use(RunHistory).find(id));
    const run = this.current(stored);
    // It may have ended while the database was being read.
    return run.state === "finished" || this.entries.has(run.id)
      ? run
      : this.current(await this.app.use(RunHistory).find(id));
  }

  /** From 1, among those that wait. */
  position(entry: QueueEntry): number {
    return (
      this.listLocal()
        .filter(({ lane }) => !lane)
        .indexOf(entry) + 1
    );
  }

  expectedStart(entry: QueueEntry): number | undefined {
    if (!this.starts) {
      this.starts = estimateStartTimes(this.listLocal(), this.app.use(Settings).get(queueLimits), Date.now());
      // The estimate is made once for a whole listing.
      setImmediate(() => (this.starts = undefined));
    }
    return this.starts.get(entry);
  }

  /** Resolves once the run has ended and none of its processes is left. For one in a pool, it waits only so long. */
  cancel(entry: QueueEntry, reason: string): Promise<Run> {
    const error: ErrorBody = { code: "cancelled", message: reason, hint: "Submit it again if you still want it." };
    const wasWaiting = !entry.lane && !entry.abort.signal.aborted;
    entry.abort.abort(error);
    if (entry.run.remote)
      return Promise.race([entry.ended.promise, delay(REMOTE_CANCEL_WAIT_MS, entry.run, { ref: false })]);
    if (wasWaiting) void this.finish(entry, entry.describeCancel());
    return entry.ended.promise;
  }

  async cancelAll(reason: string, which: (entry: QueueEntry) => boolean = () => true): Promise<void> {
    await Promise.all([...this.entries.values()].filter(which).map((entry) => this.cancel(entry, reason)));
  }

  async stop(): Promise<void> {
    this.stopping = true;
    await this.submissions.run("all", async () => {});
    if (this.listLocal().length === 0) return;
    await this.cancelAll("The controller was stopped.", ({ run }) => !run.remote);
    await delay(SHUTDOWN_WAIT_MS);
  }

  /** Starts whatever may start now. */
  advance(): void {
    clearTimeout(this.memoryTimer);
    const limits = this.app.use(Settings).get(queueLimits);
    const memoryIsShort = freemem() < limits.minFreeMegabytes * 1024 * 1024;
    const entries = this.listLocal().filter(({ lane, abort }) => lane || !abort.signal.aborted);
    for (const [entry, { lane, wait }] of schedule(this.stopping ? [] : entries, limits, memoryIsShort)) {
      Object.assign(entry, { lane, wait });
      if (lane) void this.start(entry).then((ending) => this.finish(entry, ending));
    }
    if (entries.some(({ wait }) => wait === "memory")) {
      this.memoryTimer = setTimeout(() => this.advance(), MEMORY_RECHECK_MS);
    }
    this.starts = undefined;
    this.announcePlaces();
  }

  /** Publishes an event for each run that is new, has moved in the queue, or waits for another reason. */
  private announcePlaces(): void {
    let waiting = 0;
    for (const entry of this.listLocal()) {
      const place = entry.lane ?? `${++waiting} ${entry.wait}`;
      if (entry.announcedPlace === place) continue;
      entry.announcedPlace = place;
      this.app.events.publish({ topic: "runs", subject: entry.run.id });
    }
  }

  private async record({ run }: QueueEntry, change: Partial<Run>): Promise<void> {
    await this.app.use(RunHistory).save(Object.assign(run, change));
    this.app.events.publish({ topic: "runs", subject: run.id });
  }

  private setStep(entry: QueueEntry, text?: string): void {
    entry.step = text;
    if (text) entry.log?.note(text);
    this.app.events.publish({ topic: "runs", subject: entry.run.id });
  }

  private followRemote(entry: QueueEntry): void {
    const { app } = this;
    const execution: RemoteExecution = {
      record: (change) => this.record(entry, change),
      run: entry.run as RemoteExecution["run"],
      signal: entry.abort.signal,
      openLog: () => (entry.log ??= openLog(app, entry.run.id)),
      reportLost: () => entry.lost.resolve(undefined),
      stored: entry.stored.promise,
    };
    void findRemoteRunner(app)
      .follow(app, execution)
      .then((ending) => ("outcome" in ending ? this.finish(entry, ending) : this.takeBack(entry, ending)));
  }

  /** It is stored as a local run when it starts. Until then, a restarted controller would offer it to its pool again. */
  private takeBack(entry: QueueEntry, handedBack: HandedBack): void {
    const { run, abort } = entry;
    entry.handedBack = handedBack;
    Object.assign(run, { remote: null, workload: workloadKey({ ...run, remote: null }) });
    if (abort.signal.aborted) void this.finish(entry, entry.describeCancel());
    else this.advance();
  }

  private async start(entry: QueueEntry): Promise<RunEnding> {
    const { app } = this;
    const { run, caller, config, abort } = entry;
    try {
      await this.record(entry, { state: "running", startedAt: Date.now() });
      entry.log ??= openLog(app, run.id);
      const witness = new RunWitness(app, run, (change) => this.record(entry, change));
      const execution: Execution = {
        ...{ run, config, witness, log: entry.log, signal: abort.signal },
        host: createRunHost(app, run, caller),
        step: (text) => this.setStep(entry, text),
      };
      // The run may start during someone else's call, and must not inherit that call's variables.
      const result = await app.use(Environments).run(run.repository, caller, () => this.execute(execution));
      return { ...result, ...witness.findings };
    } catch (error) {
      if (abort.signal.aborted) return entry.describeCancel();
      const { code, message, hint, details } = toAppError(error);
      // What a server printed before it failed to start, or the set-up before it failed.
      const failure = Array.isArray(details?.log) ? details.log.map(String) : null;
      return { outcome: "error", error: { code, message, hint }, failure };
    }
  }

  private async finish(entry: QueueEntry, ending: RunEnding): Promise<void> {
    const history = this.app.use(RunHistory);
    const { log } = entry;
    log?.close();
    const run: Run = { ...entry.run, finishedAt: Date.now(), ...ending, state: "finished", logBytes: log?.cursor ?? 0 };
    const save = (): Promise<boolean> =>
      history.save(run, log ? readTail(log) : []).then(
        () => true,
        (error: unknown) => {
          if (!this.unsaved.has(run.id)) report(`could not record the end of run ${run.id}`, error);
          this.unsaved.set(run.id, run);
          return false;
        },
      );
    const isSaved = await save();
    if (isSaved) await this.recordDuration(run).catch((error: unknown) => report("could not tidy the runs", error));
    Object.assign(entry.run, run);
    this.entries.delete(run.id);
    entry.ended.resolve(run);
    this.app.events.publish({ topic: "runs", subject: run.id, repository: run.repository });
    this.advance();

    // A full disk must neither hold up the queue nor lose the result.
    while (this.unsaved.has(run.id)) {
      await delay(SAVE_RETRY_MS, undefined, { ref: false });
      if (await save()) this.unsaved.delete(run.id);
    }
    entry.stored.resolve();
  }

  private async recordDuration({ workload, remote }: Run): Promise<void> {
    const history = this.app.use(RunHistory);
    const alike = this.listLocal().filter(({ run, lane }) => !lane && run.workload === workload);
    const expectedMs = alike.length > 0 ? await history.expectedMs(workload) : null;
    for (const { run } of alike) run.expectedMs = expectedMs;
    // Pruning reads every run that is kept, and pools can end hundreds of runs in a second.
    if (remote && Date.now() - this.prunedAt < PRUNE_PAUSE_MS) return;
    this.prunedAt = Date.now();
    await history.prune();
  }
}

/** For an agent that has ended: nobody is left to read the results of its runs. */
export function cancelOwnedRuns(app: App, { id, name }: Pick<Caller, "id" | "name">): Promise<void> {
  return app.use(Queue).cancelAll(`It was cancelled, because ${name} has ended.`, ({ run }) => run.ownerId === id);
}
