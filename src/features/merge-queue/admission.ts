// Checks tasks as a merge does, fixes their content as a commit, and puts them in the queue: all of them or none.
import pLimit from "p-limit";
import type { App } from "../../core/app.ts";
import { Serial } from "../../core/jobs/serial.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { inOneLook } from "../../system/one-look.ts";
import { randomId } from "../../system/secrets.ts";
import type { Scope } from "../projects/index.ts";
import {
  commitAll,
  findMergeRequest,
  type InspectedTask,
  inspectTask,
  type MergeOptions,
  mergeApprovals,
  planMerge,
  RepositoryLocks,
  readGate,
  requireTaskBase,
  rereadWorktree,
  type ScriptCall,
} from "../worktrees/index.ts";
import { pinEntries } from "./pins.ts";
import { MergeQueues } from "./queues.ts";
import { findParentTask, linkStacks, parentNotQueuedError } from "./stacks.ts";
import { describeApprover, QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";
import { requireUpstream } from "./target.ts";

const CHECKED_AT_ONCE = 6;

export interface Candidate {
  task: Worktree;
  options: MergeOptions;
  push: boolean;
  /** `approval` is a request or an earlier entry. Nobody chose `options.into` if it is merely the task's base. */
  targetChosenBy?: "caller" | "approval";
}

interface Checked extends Candidate {
  parent?: Worktree;
  inherited?: string;
  source: InspectedTask;
  acceptedGateChanges: string[];
  rewritten?: string[];
}

/** Keeps two calls from queueing one task twice. */
class Admissions extends Serial {}

/** A child goes where its queued parent goes. */
async function followParent(
  app: App,
  scope: Scope,
  candidate: Candidate,
  all: Candidate[],
): Promise<Pick<Checked, "options" | "parent" | "inherited">> {
  const { task, options, targetChosenBy } = candidate;
  const base = await requireTaskBase(app, scope.repository, task);
  const parent = findParentTask(scope, base);
  if (!parent) return { options };
  const others = all.filter((other) => other !== candidate);
  const named = others.find((other) => other.task.id === parent.id);
  const earlier = app.use(QueueStore).latest(parent.id);
  const waiting = earlier?.state === "queued" ? earlier : undefined;
  const into = named ? (await followParent(app, scope, named, others)).options.into : waiting?.into;
  if (!into && !targetChosenBy) throw parentNotQueuedError(task, parent);
  const follows = into === options.into || (targetChosenBy !== "caller" && options.into === base.name);
  return into && follows ? { options: { ...options, into }, parent, inherited: base.inherited } : { options };
}

async function check(call: ScriptCall, scope: Scope, candidate: Candidate, all: Candidate[]): Promise<Checked> {
  const { task, push } = candidate;
  const { options, parent, inherited } = await followParent(call.app, scope, candidate, all);
  const source = await inspectTask(call, scope, task, options);
  if (push) requireUpstream(source.target.base);
  // A person's consent covers only the changes that existed when it was given.
  const plan = options.acceptsGateChange ? await planMerge(call, scope, task, options, true) : undefined;
  const acceptedGateChanges = plan ? (await readGate(scope, task, plan.target, plan.result)).changes : [];
  const checked = { options, parent, source, acceptedGateChanges };
  return { ...candidate, ...checked, inherited: inherited ?? source.target.base.inherited };
}

/** For `--commit`. Hooks run as in a merge, and what they add beyond formatting is refused by the second check. */
async function commitWork(call: ScriptCall, known: Scope, checked: Checked): Promise<Checked> {
  const { task, options, source } = checked;
  const { tree, head } = source;
  const approved = { ...options.seen, tree, head };
  const { seen, rewritten } = await commitAll(call, task, approved, source, options.commitMessage ?? "");
  const [scope, now] = await rereadWorktree(known, task.path);
  const committed = await inspectTask(call, scope, now, { ...options, seen, commitMessage: undefined });
  return { ...checked, source: committed, rewritten: rewritten.slice(0, 50) };
}

function draftEntry({ app, caller }: ScriptCall, repository: string, checked: Checked): Entry {
  const { task, options, source, push, acceptedGateChanges, parent, inherited = null, rewritten } = checked;
  const { into, strategy, keep, removeBranch, commitMessage = null, onBehalfOf } = options;
  const earlier = app.use(QueueStore).latest(task.id);
  const hasFailed = earlier?.state === "failed" || earlier?.state === "conflict";
  return {
    ...{ id: randomId(6), repository, into, rank: 0, worktreeId: task.id, path: task.path, branch: task.branch },
    ...{ head: source.head, parentId: parent?.id ?? null, inherited, strategy, commitMessage, keep, removeBranch },
    ...{ push, acceptedGateChanges, approver: describeApprover(caller) },
    onBehalfOf: onBehalfOf ?? (caller.role === "agent" ? caller.id : null),
    attempt: !earlier || earlier.state === "landed" ? 1 : earlier.attempt + Number(hasFailed),
    ...{ state: "queued", reason: null, outcome: { rewrittenByHook: rewritten }, closed: false },
    ...{ repair: null, repairAgentId: null, queuedAt: Date.now(), endedAt: null },
  };
}

function asksTheSame(a: Entry, b: Entry): boolean {
  const fields = ["into", "head", "strategy", "keep", "removeBranch", "push", "acceptedGateChanges"] as const;
  return fields.every((field) => String(a[field]) === String(b[field]));
}

/** A task that waits already keeps its entry if nothing differs. Otherwise the new one replaces it. */
async function enqueue(call: ScriptCall, repository: string, checked: Checked[]): Promise<Entry[]> {
  const { app } = call;
  const [store, queues] = [app.use(QueueStore), app.use(MergeQueues)];
  const waiting = store.all(repository).filter(({ state }) => state === "queued");
  const entries = checked.map((one) => {
    const draft = draftEntry(call, repository, one);
    return waiting.find((entry) => entry.worktreeId === draft.worktreeId && asksTheSame(entry, draft)) ?? draft;
  });
  const added = entries.filter((entry) => !waiting.includes(entry));
  const kept = entries.filter((entry) => waiting.includes(entry));
  if (call.caller.role === "person") store.resume(kept, call.caller);
  if (added.length === 0) return entries;
  const replaced = waiting.filter((entry) => added.some(({ worktreeId }) => worktreeId === entry.worktreeId));
  await linkStacks(repository, added, [...waiting.filter((entry) => !replaced.includes(entry)), ...added]);
  call.pointOfNoReturn();
  for (const entry of replaced) queues.assertNotLanding(entry);
  await pinEntries(repository, added);
  await queues.replace(replaced, () => store.add(added, call.caller));
  return entries;
}

export async function admit(call: ScriptCall, scope: Scope, candidates: Candidate[]): Promise<Entry[]> {
  const { app, signal } = call;
  const checked = await inOneLook(() =>
    pLimit(CHECKED_AT_ONCE).map(candidates, (candidate) => check(call, scope, candidate, candidates)),
  );
  for (const [index, one] of checked.entries()) {
    if (!one.source.dirty) continue;
    const commit = (): Promise<Checked> => commitWork(call, scope, one);
    checked[index] = await app.use(RepositoryLocks).worktree.run(one.task.path, commit, signal);
  }
  const requests = await Promise.all(candidates.map(({ task }) => findMergeRequest(app, task)));
  const entries = await app
    .use(Admissions)
    .run(scope.repository, () => enqueue(call, scope.repository, checked), signal);
  for (const request of requests) if (request) await mergeApprovals.close(app, request);
  return entries;
}
