import { z } from "zod";
import type { App } from "../../core/app.ts";
import { hasRole } from "../../core/callers/caller.ts";
import { conflict, forbidden } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Awaitable, type Call, defineOperation } from "../../core/operations/operation.ts";
import { MAX_WAIT_MS } from "../../core/operations/protocol.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { digest } from "../../system/secrets.ts";
import { findWorktree, projectField, resolveScope, type Scope } from "../projects/index.ts";
import { mergeRequestView } from "../worktrees/index.ts";
import { listDroppedStack } from "./approvals.ts";
import { landStackAgainCommand } from "./commands.ts";
import { findEntry, type Listed, listAll, listNamed, throwNotQueued } from "./listing.ts";
import { MergeQueues } from "./queues.ts";
import { QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";
import {
  decisionView,
  describeDecision,
  describeEntries,
  describeTrials,
  type EntryView,
  entryView,
  trialView,
} from "./view.ts";

const ENTRIES_FOR_MCP = 30;
const REASONS_FOR_MCP = 3;

const name = line(4096).describe("A task, or an entry's id.");

const version = line(100).optional().describe("Waits up to 20 s for a change from this one.");

const queueView = z.object({
  entries: z.array(entryView),
  trials: z.array(trialView),
  /** The tasks whose request waits for a person. An entry of theirs is from an earlier attempt. */
  requested: z.array(z.string()).optional(),
  /** What each of those has asked for. */
  requests: z.array(mergeRequestView).optional(),
  /** The tasks whose last request was refused or closed, or that were merged without the queue. */
  decided: z.array(decisionView).optional(),
  version: z.string(),
});

export type QueueView = z.output<typeof queueView>;

function findWaiting(app: App, scope: Scope, wanted: string): Entry {
  const entry = findEntry(app, scope, wanted) ?? throwNotQueued(wanted);
  if (entry.state === "queued") return entry;
  const again = landStackAgainCommand(listDroppedStack(app, entry));
  const hint = entry.state === "landed" ? "`wts wt unmerge` undoes that." : `\`${again}\` queues it again.`;
  throw conflict("queue_entry_ended", `${worktreeLabel(entry)} no longer waits: its state is ${entry.state}.`, hint);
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
    const requests = listed.requests?.length ? listed.requests : undefined;
    const requested = requests?.map(({ branch }) => branch);
    const decided = listed.decisions?.length ? listed.decisions.map(describeDecision) : undefined;
    const entries = describeEntries(app, listed.entries);
    const view = { entries, trials: describeTrials(app, repository), requested, requests, decided };
    return { ...view, version: digest(view) };
  };
  if (!known) return read();
  const ofTasks = taskPaths.map((subject) => ({ topic: "worktrees" as const, subject }));
  const on = [{ topic: "merge-queue" as const, subject: repository }, ...ofTasks];
  return app.events.waitFor({ on, read, until: ({ version }) => version !== known, ms: MAX_WAIT_MS, signal });
}

/** An entry from before its task's last request or decision is set apart, so that it is not taken for the answer. */
function shortenQueue({ entries, trials, requested, decided, version }: QueueView): Record<string, unknown> {
  const isWhole = entries.length <= REASONS_FOR_MCP;
  const shorten = (entry: EntryView): Record<string, unknown> => {
    const { branch, state, into, position, expectedAt, flaky, notes } = entry;
    const reason = entry.reason && (isWhole ? entry.reason : { code: entry.reason.code, other: entry.reason.other });
    return { branch, state, into, position, expectedAt, flaky, notes, reason };
  };
  const isEarlier = ({ branch, endedAt }: EntryView): boolean =>
    endedAt !== undefined &&
    (requested?.includes(branch) || (decided ?? []).some((one) => one.branch === branch && one.at >= endedAt));
  const listed = entries.slice(0, ENTRIES_FOR_MCP);
  const earlier = listed.filter(isEarlier).map(shorten);
  const hints = [
    decided?.some(({ state }) => state === "refused") && "Ask the user why a request was refused before you ask again.",
    decided?.some(({ state }) => state === "closed") &&
      "A request is closed when its task's parent lands: check the task against its new base, and ask again.",
    !isWhole && "Name a task in worktrees for its files or failing lines.",
  ];
  return {
    entries: listed.filter((entry) => !isEarlier(entry)).map(shorten),
    ...{ requested, decided: decided?.slice(-ENTRIES_FOR_MCP), trials, version, total: entries.length },
    earlierAttempts: earlier.length > 0 ? earlier : undefined,
    hint: hints.filter(Boolean).join(" ") || undefined,
  };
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
    const { worktrees: names } = input;
    const list = (): Promise<Listed> => (names ? listNamed(app, scope, names) : listAll(app, scope));
    const tasks = names?.flatMap((wanted) => findWorktree(scope, wanted) ?? []) ?? scope.worktrees;
    const taskPaths = tasks.map(({ path }) => path);
    return readQueue(call, scope.repository, list, input.version, taskPaths);
  },
  shorten: shortenQueue,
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
