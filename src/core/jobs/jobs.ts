import type { App } from "../app.ts";
import { type Caller, hasRole, limitedAccount } from "../callers/caller.ts";
import { conflict, type ErrorBody, forbidden, notFound, toAppError } from "../errors.ts";
import { type Cancellation, isCancelled } from "./cancellation.ts";

export const JOB_STATES = ["running", "succeeded", "failed", "cancelled"] as const;

export interface Job {
  /** Unguessable: whoever has it may read the result. */
  id: string;
  operation: string;
  owner: Pick<Caller, "id" | "name" | "account">;
  cancellation: Cancellation;
  /** It is "cancelled" only if the work really ended for that reason. */
  state: (typeof JOB_STATES)[number];
  progress: string;
  warnings?: string[];
  early: Record<string, unknown>;
  result?: Record<string, unknown>;
  error?: ErrorBody;
}

const KEEP_FINISHED_MS = 15 * 60_000;

/** An account sees only its own jobs, and only while it has the role with which it began them. */
function maySee(caller: Caller, { owner }: Job): boolean {
  if (!limitedAccount(caller)) return true;
  const roles = [...(owner.account?.roles ?? [])];
  return owner.id === caller.id && roles.every(([repository, role]) => hasRole(caller, repository, role));
}

/**
 * Work under way, and work that outlasted its call. It is in memory only: a feature records what must survive a
 * restart.
 */
export class Jobs {
  /** Jobs that outlasted their call. */
  private readonly kept = new Map<string, Job>();
  /** Calls that have not been answered yet, by the id that their caller chose. */
  private readonly unanswered = new Map<string, Job>();

  constructor(private readonly app: App) {}

  assertUnused(id: string): void {
    if (!this.kept.has(id) && !this.unanswered.has(id)) return;
    throw conflict("job_id_taken", "Another call has this job id.", "Make up a new random id for each call.");
  }

  /** Lets a caller watch or cancel the job under `id` while it waits for `answer`. */
  async whileAnswering<T>(id: string, job: Job, answer: Promise<T>): Promise<T> {
    this.unanswered.set(id, job);
    return answer.finally(() => this.unanswered.delete(id));
  }

  /** Records how the work ends. */
  follow(job: Job, work: Promise<Record<string, unknown>>): void {
    void work
      .then(
        (result) => this.update(job, { state: "succeeded", result }),
        (error: unknown) =>
          this.update(job, { state: isCancelled(error) ? "cancelled" : "failed", error: toAppError(error).toJSON() }),
      )
      .then(() => {
        if (this.kept.has(job.id)) setTimeout(() => this.kept.delete(job.id), KEEP_FINISHED_MS).unref();
      });
  }

  /** Keeps a running job for after its call has been answered. */
  keep(job: Job): void {
    this.kept.set(job.id, job);
  }

  update(job: Job, change: Partial<Job>): void {
    Object.assign(job, change);
    this.announce(job);
  }

  announce(job: Job): void {
    const canBeWatched = this.kept.has(job.id) || [...this.unanswered.values()].includes(job);
    if (canBeWatched) this.app.events.publish({ topic: "jobs", subject: job.id });
  }

  /** A person may cancel any job, and an agent its own. Agents that share a token are told apart by knowing the id. */
  cancel(id: string, caller: Caller): Job {
    const job = this.get(id, caller);
    if (caller.role !== "person" && caller.id !== job.owner.id) {
      const message = `This job belongs to ${job.owner.name}, and an agent may cancel only its own.`;
      throw forbidden("forbidden", message, "Ask the user to cancel it.");
    }
    if (job.state === "running") job.cancellation.request();
    this.announce(job);
    return job;
  }

  get(id: string, caller: Caller): Job {
    const job = this.kept.get(id) ?? this.unanswered.get(id);
    if (job && maySee(caller, job)) return job;
    throw notFound(
      "job_not_found",
      "No such job: it ended over 15 minutes ago, or the controller has restarted.",
      "Read the current state, for example with `wts server status`.",
    );
  }
}
