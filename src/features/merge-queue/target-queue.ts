import { setTimeout as delay } from "node:timers/promises";
import type { App } from "../../core/app.ts";
import { Environments } from "../../core/callers/environments.ts";
import { errorCode } from "../../core/errors.ts";
import { cancelled } from "../../core/jobs/cancellation.ts";
import { report } from "../../system/diagnostics.ts";
import { RepositoryLocks } from "../worktrees/index.ts";
import type { FailedRun } from "./model.ts";
import { pushPaused, reasonFromError } from "./reasons.ts";
import { recognizeLanded } from "./rounds/landing.ts";
import { Round } from "./rounds/round.ts";
import { type QueueName, QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";

const OVERTAKEN = ["target_moved", "push_rejected"];
const REMOTE_REFUSED = ["fetch_failed", "push_failed"];
/** How many rounds in a row may end nothing, before their batch fails: when the target moves, and for any other cause. */
const MAX_ROUNDS = { overtaken: 10, other: 3 };
const RETRY_MS = 500;
const DATABASE_RETRY_MS = 5_000;

/** Works through the entries for one target, round by round. */
export class TargetQueue {
  round?: Round;
  private isStopping = false;
  private readonly setbacks = { overtaken: 0, other: 0 };
  private readonly failedRuns = new Map<string, FailedRun>();
  private readonly store: QueueStore;

  constructor(
    private readonly app: App,
    private readonly name: QueueName,
  ) {
    this.store = app.use(QueueStore);
  }

  hasWork(): boolean {
    return !this.isStopping && this.store.ready(this.name).length > 0;
  }

  async work(): Promise<void> {
    const { app, name, store } = this;
    const ready = store.ready(name);
    // Only the terminal that asked for a push may have its token.
    const waiting = ready.filter(({ push }) => push === ready[0]?.push);
    // An agent's variables must not decide the tests of what a person approved.
    const caller = store.callerFor(
      (waiting.findLast(({ approver }) => approver.role === "person") ?? waiting[0]) as Entry,
    );
    const round = new Round(app, name, caller, this.failedRuns);
    const play = (): Promise<void> => app.use(Environments).run(name.repository, caller, () => this.play(round));
    this.round = round;
    try {
      await app.use(RepositoryLocks).forTarget(name.repository, name.into, play, round.abort.signal);
    } catch (error) {
      if (round.abort.signal.aborted) return;
      report(`the merge queue of ${name.into} in ${name.repository} cannot go on yet`, error);
      await delay(DATABASE_RETRY_MS, undefined, { signal: round.abort.signal }).catch(() => {});
    } finally {
      this.round = undefined;
      store.announce([name]);
    }
  }

  /** Gives up the round that is under way. The entries that still wait get a new one. */
  interrupt(): void {
    this.round?.abort.abort(cancelled());
  }

  stop(): void {
    this.isStopping = true;
    this.interrupt();
  }

  private async play(round: Round): Promise<void> {
    const before = this.store.ready(this.name);
    const error = await round.run().catch((thrown: unknown) => thrown);
    round.trial = undefined;
    // A hook that hangs, or a lost connection, fails a landing that has happened.
    if (error) await recognizeLanded(this.app, this.name).catch(() => {});
    round.landing = [];
    if (before.some(({ state }) => state !== "queued")) Object.assign(this.setbacks, { overtaken: 0, other: 0 });
    if (!error || round.abort.signal.aborted) return;

    const cause = OVERTAKEN.includes(errorCode(error) ?? "") ? "overtaken" : "other";
    if (++this.setbacks[cause] < MAX_ROUNDS[cause]) return cause === "other" ? delay(RETRY_MS) : undefined;
    this.setbacks[cause] = 0;
    await this.giveUp(round.batch.length > 0 ? round.batch : before, error);
  }

  private async giveUp(batch: Entry[], error: unknown): Promise<void> {
    const { store } = this;
    const isRemote = REMOTE_REFUSED.includes(errorCode(error) ?? "");
    const stopped = isRemote ? batch.filter(({ push }) => push) : batch;
    const restored = isRemote ? stopped.filter((entry) => store.isRestored(entry)) : [];
    if (restored.length > 0) store.pause(restored, pushPaused(error));
    else await store.end(stopped, "failed", reasonFromError(error));
  }
}
