import { basename } from "node:path";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { hasRole } from "../../core/callers/caller.ts";
import { conflict, forbidden, notFound } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Awaitable, type Call, defineOperation } from "../../core/operations/operation.ts";
import { MAX_WAIT_MS } from "../../core/operations/protocol.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { digest } from "../../system/secrets.ts";
import { findWorktree, projectField, resolveScope, type Scope } from "../projects/index.ts";
import { findMergeRequest } from "../worktrees/index.ts";
import { MergeQueues } from "./queues.ts";
import { landCommand } from "./reasons.ts";
import { QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";
import { describeEntries, describeTrials, entryView, listEntries, trialView } from "./view.ts";

const ENTRIES_FOR_MCP = 30;
const REASONS_FOR_MCP = 3;

const name = line(4096).describe("A task, or an entry's id.");

const version = line(100).optional().describe("Waits up to 20 s for a change from this one.");

const queueView = z.object({
  entries: z.array(entryView),
  trials: z.array(trialView),
  /** Those of the named tasks whose request waits for a person. An entry of theirs is from an earlier attempt. */
  requested: z.array(z.string()).optional(),
  version: z.string(),
});

export type QueueView = z.output<typeof queueView>;

interface Listed {
  entries: Entry[];
  requested?: string[];
}

function throwNotQueued(wanted: string): never {
  throw notFound("queue_entry_not_found", `${wanted} is not in the merge queue.`, "`wts wt queue` lists what is.");
}

function findEntry(app: App, scope: Scope, wanted: string): Entry {
  const store = app.use(QueueStore);
  const all = store.all(scope.repository);
  const entry =
    all.find(({ id }) => id === wanted) ??
    store.latest(findWorktree(scope, wanted)?.id ?? null) ??
    all.findLast(({ branch, path }) => [branch, path, basename(path)].includes(wanted));
  return entry ?? throwNotQueued(wanted);
}

function findWaiting(app: App, scope: Scope, wanted: string): Entry {
  const entry = findEntry(app, scope, wanted);
  if (entry.state === "queued") return entry;
  const hint =
    entry.state === "landed" ? "`wts wt unmerge` undoes that." : `\`${landCommand(entry)}\` queues it again.`;
  throw conflict("queue_entry_ended", `${worktreeLabel(entry)} no longer waits: its state is ${entry.state}.`, hint);
}

/** The last entry of each named task, and the tasks that an agent has asked to land and nobody has approved yet. */
async function findNamed(app: App, scope: Scope, names: string[]): Promise<Listed> {
  const listed: Required<Listed> = { entries: [], requested: [] };
  for (const wanted of names) {
    const task = findWorktree(scope, wanted);
    const request = task && (await findMergeRequest(app, task));
    const last = app.use(QueueStore).latest(task?.id ?? null);
    const isRequested = task && request && (!last || last.queuedAt < request.requestedAt) && last?.state !== "queued";
    if (isRequested) listed.requested.push(worktreeLabel(task));
    if (last || !isRequested) listed.entries.push(findEntry(app, scope, wanted));
  }
  return listed;
}

/** With a version, it waits a while for the answer to differ from that one. The requests of `taskPaths` are part of it. */
function readQueue(
  { app, signal }: Call,
  repository: string,
  list: () => Awaitable<Listed>,
  known: string | undefined,
  taskPaths: string[] = [],
): Promise<QueueView> {
  const read = async (): Promise<QueueView> => {
    const listed = await list();
    const requested = listed.requested?.length ? listed.requested : undefined;
    const view = { entries: describeEntries(app, listed.entries), trials: describeTrials(app, repository), requested };
    return { ...view, version: digest(view) };
  };
  if (!known) return read();
  const ofTasks = taskPaths.map((subject) => ({ topic: "worktrees" as const, subject }));
  const on = [{ topic: "merge-queue" as const, subject: repository }, ...ofTasks];
  return app.events.waitFor({ on, read, until: ({ version }) => version !== known, ms: MAX_WAIT_MS, signal });
}

export const getMergeQueue = defineOperation({
  name: "get_merge_queue",
  summary: "The merge queue: what waits, is being tested, has landed, or was dropped and why.",
  input: z.strictObject({
    ...projectField,
    worktrees: z.array(line(4096)).max(200).optional(),
    version,
  }),
  output: queueView,
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    const { app } = call;
    const scope = await resolveScope(app, input, call.caller);
    const list = (): Awaitable<Listed> =>
      input.worktrees ? findNamed(app, scope, input.worktrees) : { entries: listEntries(app, scope.repository) };
    const taskPaths = input.worktrees?.flatMap((wanted) => findWorktree(scope, wanted)?.path ?? []);
    return readQueue(call, scope.repository, list, input.version, taskPaths);
  },
  shorten: ({ entries, trials, requested, version }) => ({
    entries: entries.slice(0, ENTRIES_FOR_MCP).map((entry) => {
      const { branch, state, into, position, expectedAt, flaky, notes } = entry;
      const isWhole = entries.length <= REASONS_FOR_MCP;
      const reason = entry.reason && (isWhole ? entry.reason : { code: entry.reason.code, other: entry.reason.other });
      return { branch, state, into, position, expectedAt, flaky, notes, reason };
    }),
    ...{ trials, requested, version, total: entries.length },
    hint: entries.length > REASONS_FOR_MCP ? "Name a task in worktrees for its files or failing lines." : undefined,
  }),
});

export const followQueueEntries = defineOperation({
  name: "follow_queue_entries",
  summary: "As get_merge_queue, for entries by their ids. The caller's folder may be removed meanwhile.",
  input: z.strictObject({ entryIds: z.array(line(100)).min(1).max(1_000), version }),
  output: queueView,
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  handler(input, call) {
    const all = call.app
      .use(QueueStore)
      .all()
      .filter(({ repository }) => hasRole(call.caller, repository, "viewer"));
    const entries = input.entryIds.map((wanted) => all.find(({ id }) => id === wanted) ?? throwNotQueued(wanted));
    return readQueue(call, entries[0]?.repository ?? "", () => ({ entries }), input.version);
  },
});

export const cancelQueueEntries = defineOperation({
  name: "cancel_queue_entries",
  summary: "Take tasks out of the merge queue. Their worktrees stay as they are.",
  input: z.strictObject({ ...projectField, worktrees: z.array(name).min(1).max(200) }),
  output: z.object({ entries: z.array(entryView) }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "admin",
  async handler(input, { app, caller, about }) {
    const scope = await resolveScope(app, input, caller);
    const entries = [...new Set(input.worktrees.map((wanted) => findWaiting(app, scope, wanted)))];
    about(entries.map(worktreeLabel).join(", "));
    const isOwn = ({ onBehalfOf, worktreeId }: Entry): boolean =>
      onBehalfOf === caller.id && (!caller.shared || worktreeId === scope.here?.id);
    if (caller.role !== "person" && !entries.every(isOwn))
      throw forbidden("forbidden", "An agent may cancel only what it asked to land.", "Ask the user to cancel it.");
    const reason = {
      code: "cancelled",
      message: `Cancelled by ${caller.name}.`,
      hint: "`wts wt land` queues it again.",
    };
    await app.use(MergeQueues).cancel(entries, reason);
    return { entries: describeEntries(app, entries) };
  },
});

export const moveQueueEntry = defineOperation({
  name: "move_queue_entry",
  summary: "Move a task to another place in its merge queue. A parent stays before its children.",
  input: z.strictObject({ ...projectField, worktreePath: name, position: z.int().min(1).describe("1 is the front.") }),
  output: z.object({ entries: z.array(entryView) }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  async handler(input, { app, caller, about }) {
    const entry = findWaiting(app, await resolveScope(app, input, caller), input.worktreePath);
    about(`${worktreeLabel(entry)} to ${input.position}`);
    await app.use(MergeQueues).move(entry, input.position);
    return { entries: describeEntries(app, app.use(QueueStore).waiting(entry)) };
  },
});

export const resumeMergeQueue = defineOperation({
  name: "resume_merge_queue",
  summary: "Go on with the paused tasks of the merge queue, using the caller's variables to push.",
  input: z.strictObject(projectField),
  output: z.object({ entries: z.array(entryView) }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  async handler(input, { app, caller, about }) {
    const { repository } = await resolveScope(app, input, caller);
    const store = app.use(QueueStore);
    const waiting = store.all(repository).filter(({ state }) => state === "queued");
    // One that is still being tried may be about to pause.
    const entries = waiting.filter((entry) => store.findPause(entry) || (entry.push && store.isRestored(entry)));
    about(entries.map(worktreeLabel).join(", "));
    store.resume(entries, caller);
    return { entries: describeEntries(app, entries) };
  },
});
