import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import { AppError, conflict } from "../../../core/errors.ts";
import { fetchBranch } from "../../../system/git/fetch.ts";
import { listWorktrees, worktreeLabel } from "../../../system/git/repository.ts";
import { shortList } from "../../../system/text.ts";
import { expectedVerificationMs } from "../../runs/index.ts";
import { refreshWorktrees } from "../../worktree-state/index.ts";
import { readTreeId, runGate } from "../../worktrees/index.ts";
import { chooseCatchUpCommand } from "../catch-up.ts";
import type { FailedRun, Outcome } from "../model.ts";
import { listAncestors } from "../order.ts";
import { pinTrial, unpinTrials } from "../pins.ts";
import { type GateFailure, reasonFromBlame, reasonFromError } from "../reasons.ts";
import { type QueueName, QueueStore } from "../store.ts";
import type { Entry } from "../tables.ts";
import { chooseStart, readTarget, requireUpstream, type Target } from "../target.ts";
import { chooseBatch } from "./batch.ts";
import { BatchContent } from "./content.ts";
import { blameAcrossRounds } from "./earlier-partner.ts";
import { landSteps, recognizeLanded, type Step } from "./landing.ts";
import { type Blame, type Purpose, settleBatch } from "./search.ts";

/** One run of the gate. */
export interface Trial {
  entries: Entry[];
  purpose: Purpose;
  startedAt: number;
  /** From earlier passes of the gate's presets. */
  expectedMs: number | null;
  runId?: string;
}

/** One batch, from choosing it until each of its entries has ended. It is made while the target's turn is held. */
export class Round {
  readonly abort: AbortController = new AbortController();
  /** Those that it may land: all that wait, until it has chosen. */
  batch: Entry[] = [];
  trial?: Trial;
  /** The target is moving for these, so it is too late to cancel them. */
  landing: Entry[] = [];
  /** It is known by now which of the earlier landings have happened. */
  hasRecovered = false;
  private readonly store: QueueStore;
  /** Of the last trial that passed. */
  private checks: Outcome = {};

  constructor(
    private readonly app: App,
    private readonly name: QueueName,
    private readonly caller: Caller,
    /** By the tree that they failed on. It outlasts the round, as content may be tested again in the next. */
    private readonly failedRuns: Map<string, FailedRun>,
  ) {
    this.store = app.use(QueueStore);
  }

  async run(): Promise<void> {
    const { app, name, store } = this;
    const { repository, into } = name;
    const scope = { repository, worktrees: await refreshWorktrees(app, repository) };
    this.batch = store.ready(name);
    const pushes = this.batch[0]?.push ?? false;
    if (pushes) await fetchBranch(repository, requireUpstream(await readTarget(name)), this.abort.signal);
    await recognizeLanded(app, name);
    this.hasRecovered = true;
    // The first that waits decides whether this round pushes.
    if (this.batch[0]?.state !== "queued") return;

    let seen = await readTarget(name);
    const content = new BatchContent(app, scope, await chooseStart(repository, seen, pushes));
    const waiting = this.batch.filter(({ state }) => state === "queued");
    this.batch = await chooseBatch(app, content, waiting);
    const unlessMoved = async <T>(step: () => Promise<T>): Promise<T> => {
      const { local, upstream } = await readTarget(name);
      this.abort.signal.throwIfAborted();
      if (local === seen.local && upstream?.head === seen.upstream?.head) return step();
      throw conflict("target_moved", `${into} keeps moving, so nothing has landed.`, "Queue the tasks again.");
    };
    try {
      await settleBatch<Entry, GateFailure>(this.batch, {
        test: (entries, purpose) => unlessMoved(() => this.test(content, entries, purpose)),
        land: async (entries) => {
          seen = await unlessMoved(() => this.land(content, seen, entries));
        },
        drop: async (entry, blame) => {
          const settled = await this.withEarlierPartner(content, entry, blame);
          const reason = reasonFromBlame(entry, settled, await chooseCatchUpCommand(app, entry));
          await unlessMoved(() => store.end([entry], "failed", reason));
        },
        isStackedOn: (entry, other) => listAncestors(entry, this.batch).includes(other),
      });
    } finally {
      await unpinTrials(repository, into);
    }
  }

  /** The search knows only its own batch, so "alone" there includes what earlier rounds have landed. */
  private async withEarlierPartner(
    content: BatchContent,
    entry: Entry,
    blame: Blame<Entry, GateFailure>,
  ): Promise<Blame<Entry, GateFailure>> {
    if (blame.kind !== "fails_alone") return blame;
    return blameAcrossRounds(this.app, content, entry, blame.failure, (older, entries) =>
      this.test(older, entries, "partner", blame.failure.reason.preset),
    );
  }

  private async test(
    content: BatchContent,
    entries: Entry[],
    purpose: Purpose,
    onlyPreset?: string,
  ): Promise<GateFailure | undefined> {
    const { app, caller, store } = this;
    const { repository, into } = this.name;
    const waiting = entries.filter(({ state }) => state === "queued");
    // The run is listed under a task whose worktree is still there.
    const task = waiting.at(-1) ?? (this.batch.find(({ state }) => state === "queued") as Entry);
    // Without a dropped task, a later one may conflict. The next round finds out whose fault that is.
    const commit = await content.build(entries);
    await pinTrial(repository, into, commit);
    const whole = await content.readAcceptedGate(entries, task).catch((error: unknown) => {
      if (error instanceof AppError) return error;
      throw error;
    });
    if (whole instanceof AppError) return { reason: reasonFromError(whole), hasResult: false, lines: [whole.message] };
    const gate = onlyPreset ? { ...whole, toRun: [onlyPreset] } : whole;

    const expectedMs = await expectedVerificationMs(app, repository, gate.toRun);
    const trial: Trial = { entries, purpose, startedAt: Date.now(), expectedMs };
    const show = (runId?: string): void => {
      this.trial = { ...trial, runId };
      store.announce([this.name]);
    };
    show();
    const call = { app, caller, signal: this.abort.signal, progress: () => {} };
    const scope = { repository, worktrees: await listWorktrees(repository) };
    const batch = {
      label: shortList(waiting.map(worktreeLabel), 5),
      tasks: entries.flatMap(({ worktreeId }) => scope.worktrees.find(({ id }) => id === worktreeId)?.path ?? []),
      onRun: show,
      // These passes must show that the gate works now, which an old receipt does not.
      ignoresReceipts: purpose === "target" || purpose === "half",
    };
    const { failed, fromTask } = await runGate(
      call,
      scope,
      content.findTask(task),
      { name: into, commit },
      gate,
      batch,
    );
    const tree = await readTreeId(repository, commit);
    if (failed) {
      const { preset, id: runId, summary, failure: log, outcome, reason } = failed;
      const logs = `See \`wts test logs ${runId.slice(0, 8)}\`.`;
      if (outcome === "cancelled") throw conflict("run_cancelled", `The run of ${preset} was cancelled.`, logs);
      const hasResult = outcome === "failed" || outcome === "timed_out";
      if (hasResult) this.failedRuns.set(tree, { preset, runId });
      const hint = reason ? `${logs} ${reason.hint}` : logs;
      const message = `${preset}: ${summary}`;
      const lines = [preset, ...(log?.length ? log : [summary])];
      return { reason: { code: "merge_not_verified", message, hint, preset, runId, log }, hasResult, lines };
    }
    const flaky = this.failedRuns.get(tree);
    if (flaky && gate.toRun.includes(flaky.preset))
      await store.addToOutcome(waiting.length > 0 ? waiting : [task], () => ({ flaky }));
    const verified = gate.changes.length > 0 ? [] : gate.presets;
    this.checks = { verified, gateChanges: gate.changes, settingsFromTask: fromTask };
    return undefined;
  }

  /** Returns the target as this has left it. */
  private async land(content: BatchContent, target: Target, entries: Entry[]): Promise<Target> {
    this.landing = entries.filter(({ state }) => state === "queued");
    const steps: Step[] = [];
    for (const entry of this.landing) {
      const earlier = entries.slice(0, entries.indexOf(entry));
      steps.push({ entry, before: await content.build(earlier), after: await content.build([...earlier, entry]) });
    }
    await landSteps(this.app, target, steps, this.checks);
    const commit = await content.build(entries);
    const { upstream } = target;
    return {
      ...target,
      local: commit,
      upstream: upstream && entries[0]?.push ? { ...upstream, head: commit } : upstream,
    };
  }
}
