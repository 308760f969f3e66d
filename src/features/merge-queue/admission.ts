// Checks tasks as a merge does, fixes their content as a commit, and puts them in the queue: all of them or none.
import pLimit from "p-limit";
import { Serial } from "../../core/jobs/serial.ts";
import { inOneLook } from "../../system/one-look.ts";
import { randomId } from "../../system/secrets.ts";
import type { Scope } from "../projects/index.ts";
import {
  commitAll,
  findMergeRequest,
  inspectTask,
  mergeApprovals,
  planMerge,
  RepositoryLocks,
  readGate,
  rereadWorktree,
  type ScriptCall,
} from "../worktrees/index.ts";
import type { Candidate, Checked } from "./candidate.ts";
import { numberNextAttempt } from "./drop-reports.ts";
import { assertParentApproved, followParent } from "./parents.ts";
import { pinEntries } from "./pins.ts";
import { MergeQueues } from "./queues.ts";
import { linkStacks } from "./stacks.ts";
import { describeApprover, QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";
import { requireUpstream } from "./target.ts";

const CHECKED_AT_ONCE = 6;

/** Keeps two calls from queueing one task twice. */
class Admissions extends Serial {}

async function check(call: ScriptCall, scope: Scope, candidate: Candidate, all: Candidate[]): Promise<Checked> {
  const { task, push } = candidate;
  const { options, base, parent } = await followParent(call.app, scope, candidate, all);
  const source = await inspectTask(call, scope, task, options);
  if (push) requireUpstream(source.target.base);
  // A person's consent covers only the changes that existed when it was given.
  const plan = options.acceptsGateChange ? await planMerge(call, scope, task, options, true) : undefined;
  const acceptedGateChanges = plan ? (await readGate(scope, task, plan.target, plan.result)).changes : [];
  return { ...candidate, options, base, parent, source, acceptedGateChanges };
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
  const { task, options, source, push, acceptedGateChanges, base, parent, rewritten } = checked;
  const inherited = (parent && base.inherited) ?? source.target.base.inherited ?? null;
  const { into, strategy, keep, removeBranch, commitMessage = null, onBehalfOf } = options;
  return {
    ...{ id: randomId(6), repository, into, rank: 0, worktreeId: task.id, path: task.path, branch: task.branch },
    ...{ head: source.head, parentId: parent?.id ?? null, inherited, strategy, commitMessage, keep, removeBranch },
    ...{ push, acceptedGateChanges, approver: describeApprover(caller) },
    onBehalfOf: onBehalfOf ?? (caller.role === "agent" ? caller.id : null),
    attempt: numberNextAttempt(app, app.use(QueueStore).latest(task.id)),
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
  await Promise.all(checked.map((one) => assertParentApproved(app, scope, one, checked)));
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
