import type { App } from "./app.ts";
import { type ErrorBody, notFound, toAppError } from "./errors.ts";

export interface Job {
  /** Unguessable: whoever has it may read the result. */
  id: string;
  operation: string;
  state: "running" | "succeeded" | "failed";
  progress: string;
  early: Record<string, unknown>;
  result?: Record<string, unknown>;
  error?: ErrorBody;
}

const KEEP_FINISHED_MS = 15 * 60_000;

/** Work that outlasted its call. Jobs live in memory: what must survive a restart is the feature's to record. */
export class Jobs {
  private readonly jobs = new Map<string, Job>();

  constructor(private readonly app: App) {}

  /** Makes a job visible to `wait_for_status_change`. */
  keep(job: Job, work: Promise<Record<string, unknown>>): void {
    if (this.jobs.has(job.id)) return;
    this.jobs.set(job.id, job);
    void work
      .then(
        (result) => this.update(job, { state: "succeeded", result }),
        (error: unknown) => this.update(job, { state: "failed", error: toAppError(error).toJSON() }),
      )
      .then(() => setTimeout(() => this.jobs.delete(job.id), KEEP_FINISHED_MS).unref());
  }

  update(job: Job, change: Partial<Job>): void {
    Object.assign(job, change);
    if (this.jobs.has(job.id)) this.app.events.publish({ topic: "jobs" });
  }

  get(id: string): Job {
    const job = this.jobs.get(id);
    if (job) return job;
    throw notFound(
      "job_not_found",
      "No such job: it ended over 15 minutes ago, or the controller has restarted.",
      "Read the current state, for example with `wts server status`.",
    );
  }
}
