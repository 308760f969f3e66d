import { setTimeout as delay } from "node:timers/promises";
import type { App } from "../../core/app.ts";
import { Environments } from "../../core/callers/environments.ts";
import { toAppError } from "../../core/errors.ts";
import { debug } from "../../system/diagnostics.ts";
import { outsideAnyCall } from "../../system/environment.ts";

/**
 * `soon` is for what a page visibly lacks, and `later` for what has probably not changed. `aside` is for small jobs
 * that must wait behind neither.
 */
export type Urgency = "soon" | "aside" | "later";

/** The share of the time that each kind may take in the long run. */
const SHARES: Record<Urgency, number> = { soon: 0.25, aside: 0.05, later: 0.025 };
/** How much work can be done at full speed after a quiet spell. */
const BURST_MS = 2_000;
/** An editor's save or a Git command is several events. */
const GATHER_MS = 50;
const MAX_REST_MS = 120_000;

/** One job at a time, each key once however often it is asked for. */
class Lane {
  private readonly jobs = new Map<string, () => Promise<void>>();
  private isRunning = false;
  private creditMs = BURST_MS;
  private creditedAt = performance.now();

  constructor(private readonly share: number) {}

  add(key: string, job: () => Promise<void>): void {
    this.jobs.set(key, job);
    if (!this.isRunning) void outsideAnyCall(() => this.run());
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    await delay(GATHER_MS, undefined, { ref: false });
    for (const [key, job] of this.jobs) {
      this.jobs.delete(key);
      const startedAt = performance.now();
      await job();
      const now = performance.now();
      const credit = Math.min(this.creditMs + (now - this.creditedAt) * this.share, BURST_MS) - (now - startedAt);
      this.creditMs = Math.max(credit, -MAX_REST_MS * this.share);
      this.creditedAt = now;
      if (credit < 0) await delay(-this.creditMs / this.share, undefined, { ref: false });
    }
    this.isRunning = false;
  }
}

/** Keeps the state up to date for pages, at a cost that does not grow with the number of edits. */
export class Background {
  private readonly lanes = new Map<string, Lane>();
  private isStopped = false;

  constructor(private readonly app: App) {}

  /** Each repository has lanes of its own, so that one whose Git hangs holds up no other. */
  schedule(repository: string, urgency: Urgency, key: string, work: () => Promise<unknown>): void {
    const name = `${urgency} ${repository}`;
    const lane = this.lanes.get(name) ?? new Lane(SHARES[urgency]);
    this.lanes.set(name, lane);
    lane.add(key, async () => {
      try {
        if (!this.isStopped) await this.app.use(Environments).run(repository, undefined, work);
      } catch (error) {
        // A worktree may go at any moment. Whoever asks for the same gets the error.
        debug(`${key} was not brought up to date: ${toAppError(error).message}`);
      }
    });
  }

  stop(): void {
    this.isStopped = true;
  }
}
