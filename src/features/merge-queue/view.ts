import { z } from "zod";
import type { App } from "../../core/app.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { isoTime } from "../../system/time.ts";
import { listDroppedStack } from "./approvals.ts";
import { landStackAgainCommand } from "./commands.ts";
import { type Decision, Decisions, VERDICTS } from "./decisions.ts";
import { ENDED_STATES, outcome, REPAIR_STATES, reason } from "./model.ts";
import { MergeQueues } from "./queues.ts";
import type { Round } from "./rounds/round.ts";
import { PURPOSES } from "./rounds/search.ts";
import { type QueueName, QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";

const MAX_ENDED_LISTED = 100;

export const entryView = outcome.extend({
  entryId: z.string(),
  /** Or its folder's name, if it is on no branch. */
  branch: z.string(),
  state: z.enum(["queued", "testing", ...ENDED_STATES]),
  into: z.string(),
  path: z.string(),
  /** The commit that was approved. */
  head: z.string(),
  /** From 1, among those that wait for the same target. */
  position: z.int().optional(),
  expectedAt: z.string().optional(),
  /** The queued task that it is stacked on. */
  parent: z.string().optional(),
  push: z.boolean(),
  attempt: z.int(),
  /** It keeps its place, and waits for a person: `reason` says why. */
  paused: z.boolean().optional(),
  reason: reason.optional(),
  /** For one that did not land: the command that queues it again as it was approved. */
  landCommand: z.string().optional(),
  /** What came of sending it back to its agent. */
  repair: z.enum(REPAIR_STATES).optional(),
  /** What has become of its task since it ended, outside the queue. */
  since: z.enum(VERDICTS).optional(),
  /** It has ended, and its worktree's removal or the message to its agent is done. */
  closed: z.boolean(),
  approvedBy: z.string(),
  queuedAt: z.string(),
  endedAt: z.string().optional(),
});

/** The gate run that is under way for one target. */
export const trialView = z.object({
  into: z.string(),
  purpose: z.enum(PURPOSES),
  /** Those that are tested together and have not landed. */
  branches: z.array(z.string()),
  runId: z.string().optional(),
  startedAt: z.string(),
  expectedAt: z.string().optional(),
});

/** A request that was refused, or closed by the landing of the parent that `by` names. Or a direct merge. */
export const decisionView = z.object({
  branch: z.string(),
  state: z.enum(VERDICTS),
  into: z.string(),
  by: z.string(),
  at: z.string(),
});

export type DecisionView = z.output<typeof decisionView>;
export type EntryView = z.output<typeof entryView>;
export type TrialView = z.output<typeof trialView>;

/** Counts on the trial under way, a run for each halving that may be left, and one for the rest. */
function estimateLanding({ trial, batch }: Round, entry: Entry): string | undefined {
  if (!trial || trial.expectedMs === null) return undefined;
  const left = batch.filter(({ state }) => state === "queued").length;
  const halvings = trial.purpose === "batch" ? 0 : Math.ceil(Math.log2(Math.max(left, 1)));
  const runs = trial.entries.includes(entry) ? 1 : 2 + halvings;
  return isoTime(trial.startedAt + runs * trial.expectedMs);
}

export function describeEntries(app: App, entries: Entry[]): EntryView[] {
  const store = app.use(QueueStore);
  const queues = new Map<string, Entry[]>();
  return entries.map((entry) => {
    const { id: entryId, into, path, head, push, attempt, closed, state, endedAt } = entry;
    const { flaky, notes, rewrittenByHook } = entry.outcome;
    if (!queues.has(into)) queues.set(into, store.waiting(entry));
    const round = state === "queued" ? app.use(MergeQueues).findRound(entry) : undefined;
    const parent = store.latest(entry.parentId);
    const pause = store.findPause(entry);
    return {
      // The rest is noted before the target moves, and is true only once it has.
      ...(state === "landed" ? entry.outcome : { flaky, notes, rewrittenByHook }),
      ...{ entryId, branch: worktreeLabel(entry), into, path, head, push, attempt, closed },
      state: round?.trial?.entries.includes(entry) ? "testing" : state,
      position: (queues.get(into)?.indexOf(entry) ?? -1) + 1 || undefined,
      expectedAt: round && !pause ? estimateLanding(round, entry) : undefined,
      parent: parent && worktreeLabel(parent),
      paused: pause && true,
      reason: entry.reason ?? pause,
      landCommand: endedAt && state !== "landed" ? landStackAgainCommand(listDroppedStack(app, entry)) : undefined,
      repair: entry.repair ?? undefined,
      since: app.use(Decisions).findAfter(entry)?.verdict,
      approvedBy: entry.approver.name,
      queuedAt: isoTime(entry.queuedAt),
      endedAt: endedAt ? isoTime(endedAt) : undefined,
    };
  });
}

export function describeDecision({ branch, verdict, into, by, at }: Decision): DecisionView {
  return { branch, state: verdict, into, by, at: isoTime(at) };
}

function listQueues(app: App, repository: string): QueueName[] {
  const entries = app.use(QueueStore).all(repository);
  return [...new Set(entries.map(({ into }) => into))].map((into) => ({ repository, into }));
}

/** Those that wait, in order. Then each other task's last entry, the latest first. */
export function listEntries(app: App, repository: string): Entry[] {
  const store = app.use(QueueStore);
  const latest = new Map(store.all(repository).map((entry) => [worktreeLabel(entry), entry]));
  const ended = [...latest.values()]
    .filter(({ endedAt }) => endedAt)
    .sort((a, b) => Number(b.endedAt) - Number(a.endedAt));
  return [...listQueues(app, repository).flatMap((name) => store.waiting(name)), ...ended.slice(0, MAX_ENDED_LISTED)];
}

export function describeTrials(app: App, repository: string): TrialView[] {
  return listQueues(app, repository).flatMap((name) => {
    const trial = app.use(MergeQueues).findRound(name)?.trial;
    if (!trial) return [];
    const { purpose, runId, startedAt, expectedMs } = trial;
    const branches = trial.entries.filter(({ state }) => state === "queued").map(worktreeLabel);
    const expectedAt = expectedMs === null ? undefined : isoTime(startedAt + expectedMs);
    return { into: name.into, purpose, branches, runId, startedAt: isoTime(startedAt), expectedAt };
  });
}

/** The task is paused. Or it was dropped, no agent is mending it, and it has not changed since. */
export function isLeftToPerson(
  { state, closed, repair, head, paused }: EntryView,
  task: { head: string | null; merged: boolean } | undefined,
): boolean {
  if (paused) return true;
  const isDropped = closed && (state === "failed" || state === "conflict");
  return isDropped && repair !== "sent" && repair !== "requested" && task?.head === head && !task.merged;
}
