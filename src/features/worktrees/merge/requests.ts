import { z } from "zod";
import type { App } from "../../../core/app.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import type { Scope } from "../../projects/index.ts";
import { type Freshness, WorktreeStates } from "../../worktree-state/index.ts";
import { Approvals } from "../approvals.ts";
import { worktreeName } from "../guards.ts";
import type { ScriptCall } from "../scripts.ts";
import { type MergeRequest, mergeRequests, STRATEGIES } from "../tables.ts";
import { findFailing } from "./checks.ts";
import { readGate } from "./gate.ts";
import type { MergeResult } from "./merge.ts";
import { type MergeOptions, planMerge } from "./plan.ts";
import { isAsSeen } from "./seen.ts";

export const mergeRequestView = z.object({
  requestId: z.string(),
  repository: z.string(),
  path: z.string(),
  branch: z.string(),
  into: z.string(),
  strategy: z.enum(STRATEGIES),
  commitMessage: z.string().nullable(),
  keep: z.boolean(),
  removeBranch: z.boolean(),
  requestedBy: z.string(),
  requestedAt: z.string(),
});

export type MergeRequestView = z.output<typeof mergeRequestView>;

export const listedMergeRequest = mergeRequestView.extend({
  /** The worktree has changed since the request was made, which can therefore not be approved. */
  outdated: z.boolean(),
});

export type ListedMergeRequest = z.output<typeof listedMergeRequest>;

export const mergeApprovals: Approvals<typeof mergeRequests> = new Approvals(mergeRequests, "merge");

export function describeMergeRequest(app: App, request: MergeRequest): MergeRequestView {
  return mergeApprovals.describe(app, request);
}

/** The oldest first. For looking only: an approval reads the disk, and also tells why a worktree cannot be read. */
export async function listRequests(app: App, scope: Scope, freshness: Freshness): Promise<ListedMergeRequest[]> {
  const requests = await mergeApprovals.list(app, scope);
  if (requests.length === 0) return [];
  const tasks = scope.worktrees.filter(({ id }) => requests.some(({ worktreeId }) => worktreeId === id));
  const states = await app.use(WorktreeStates).read(scope.repository, tasks, freshness);
  const isOutdated = async (request: MergeRequest): Promise<boolean> => {
    const state = states.find(({ worktree }) => worktree.id === request.worktreeId);
    const now = await state?.snapshot().catch(() => undefined);
    if (!state || !now?.head) return false;
    return !(await isAsSeen(state.worktree.path, request, { tree: now.tree, head: now.head }));
  };
  return Promise.all(
    requests.map(async (request) => ({ ...describeMergeRequest(app, request), outdated: await isOutdated(request) })),
  );
}

export function findMergeRequest(app: App, task: Worktree): Promise<MergeRequest | undefined> {
  return mergeApprovals.find(app, task);
}

export const requestedTerms = mergeRequestView.pick({ into: true, strategy: true, keep: true, removeBranch: true });

type RequestedTerms = z.output<typeof requestedTerms>;

/** By worktree id. */
export async function listRequestedTerms(app: App): Promise<Map<string, RequestedTerms>> {
  const { worktreeId, into, strategy, keep, removeBranch } = mergeRequests;
  const rows = await app.db.select({ id: worktreeId, into, strategy, keep, removeBranch }).from(mergeRequests);
  return new Map(rows.map(({ id, ...terms }) => [id, terms]));
}

export function requestById(app: App, id: string): Promise<MergeRequest> {
  return mergeApprovals.byId(app, id);
}

export function requestedOptions(request: MergeRequest): MergeOptions {
  const { into, strategy, commitMessage, keep, removeBranch, requesterId, tree, head } = request;
  const seen = { tree, head, isRequest: true };
  return {
    into,
    strategy,
    commitMessage: commitMessage ?? undefined,
    keep,
    removeBranch,
    seen,
    onBehalfOf: requesterId,
  };
}

/** Files an agent's request, in place of any earlier one. What would stop the merge is told to the agent now. */
export async function requestMerge(
  call: ScriptCall,
  scope: Scope,
  task: Worktree,
  options: MergeOptions,
): Promise<MergeResult> {
  const { app } = call;
  const { path, branch } = task;
  const { into, strategy, keep, removeBranch, commitMessage = null } = options;
  const { tree, head, target, result, migrationCollisions } = await planMerge(call, scope, task, options, true);
  const gate = await readGate(scope, task, target, result);
  const failing = await findFailing(app, scope, task, gate);
  call.pointOfNoReturn();
  const asked = { tree, head, into, strategy, keep, removeBranch, commitMessage };
  const request = await mergeApprovals.file(call, scope.repository, task, asked);
  const command = `wts wt merge ${worktreeName(task)}${gate.changes.length > 0 ? " --accept-gate-change" : ""}`;
  const hint = `Nothing is merged yet. A person approves it in the dashboard, or with \`${command}\`. Any change to the worktree voids the request.`;
  const checks = { gateChanges: gate.changes, failing, migrationCollisions };
  return { state: "requested", path, branch, into, strategy, ...checks, removed: false, requestId: request.id, hint };
}
