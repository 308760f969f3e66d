// Which entries, requests and decisions answer a question about the queue.
import { basename } from "node:path";
import type { App } from "../../core/app.ts";
import { notFound } from "../../core/errors.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { findWorktree, type Scope } from "../projects/index.ts";
import { type MergeRequestView, mergeApprovals } from "../worktrees/index.ts";
import { type Decision, Decisions } from "./decisions.ts";
import { QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";
import { listEntries } from "./view.ts";

export interface Listed {
  entries: Entry[];
  requests?: MergeRequestView[];
  decisions?: Decision[];
}

export function throwNotQueued(wanted: string): never {
  throw notFound("queue_entry_not_found", `${wanted} is not in the merge queue.`, "`wts wt queue` lists what is.");
}

/** The last one about a task, also if its worktree is gone. */
function findByName<T extends Entry | Decision>(scope: Scope, all: T[], wanted: string): T | undefined {
  const id = findWorktree(scope, wanted)?.id;
  return (
    all.findLast(({ worktreeId }) => worktreeId === id) ??
    all.findLast(({ branch, path }) => [branch, path, basename(path)].includes(wanted))
  );
}

export function findEntry(app: App, scope: Scope, wanted: string): Entry | undefined {
  const all = app.use(QueueStore).all(scope.repository);
  return all.find(({ id }) => id === wanted) ?? findByName(scope, all, wanted);
}

/** The requests that nobody has approved yet, by worktree id. */
async function listRequested(app: App, scope: Scope): Promise<Map<string, MergeRequestView>> {
  const requests = await mergeApprovals.list(app, scope);
  const waiting = new Map<string, MergeRequestView>();
  for (const task of scope.worktrees) {
    const request = requests.find(({ worktreeId, branch }) => worktreeId === task.id && branch === worktreeLabel(task));
    const last = app.use(QueueStore).latest(task.id);
    if (request && (!last || last.queuedAt < request.requestedAt) && last?.state !== "queued")
      waiting.set(task.id, mergeApprovals.describe(app, request));
  }
  return waiting;
}

export async function listNamed(app: App, scope: Scope, names: string[]): Promise<Listed> {
  const requested = await listRequested(app, scope);
  const decisions = app.use(Decisions).list(scope.repository);
  const listed: Required<Listed> = { entries: [], requests: [], decisions: [] };
  for (const wanted of names) {
    const task = findWorktree(scope, wanted);
    const entry = findEntry(app, scope, wanted);
    const decision = findByName(scope, decisions, wanted);
    const request = task && requested.get(task.id);
    // An earlier worktree may have had the same name.
    const isDecided = decision && (!entry || entry.id === decision.entryId || entry.queuedAt < decision.at);
    if (request) listed.requests.push(request);
    else if (isDecided) listed.decisions.push(decision);
    else if (!entry) throwNotQueued(wanted);
    if (entry) listed.entries.push(entry);
  }
  return listed;
}

/** A direct merge is left out unless the task has been in the queue. */
export async function listAll(app: App, scope: Scope): Promise<Listed> {
  const requested = await listRequested(app, scope);
  const isOfInterest = ({ verdict, entryId, worktreeId }: Decision): boolean =>
    !requested.has(worktreeId) &&
    (entryId !== undefined || (verdict !== "merged" && scope.worktrees.some(({ id }) => id === worktreeId)));
  return {
    entries: listEntries(app, scope.repository),
    requests: [...requested.values()],
    decisions: app.use(Decisions).list(scope.repository).filter(isOfInterest),
  };
}
