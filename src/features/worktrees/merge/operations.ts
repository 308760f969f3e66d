import { z } from "zod";
import { AppError, conflict, errorCode, toAppError } from "../../../core/errors.ts";
import { idempotencyKey, line, objectId } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { projectField, resolveScope, type Scope, targetFields } from "../../projects/index.ts";
import { freshnessField, ObjectStore } from "../../worktree-state/index.ts";
import { assertBaseGoesOn } from "../bases/merged.ts";
import { findMergeTarget, requireTaskBase } from "../bases/task-base.ts";
import { migrationCollision } from "../forecast/collisions/model.ts";
import { uncommittedPaths } from "../guards.ts";
import { lossFields } from "../removal/operations.ts";
import { readWorktreeSettings } from "../settings.ts";
import { runAfterMergeDecision } from "../slots.ts";
import { rereadWorktree, resolveBranchName, resolveTask } from "../start/names.ts";
import { sourceCheckout } from "../start/setup.ts";
import { STRATEGIES } from "../tables.ts";
import { failingPreset, findFailing, NO_GATE } from "./checks.ts";
import { readGate } from "./gate.ts";
import { merge, mergeResult } from "./merge.ts";
import { type MergeOptions, type MergePlan, planMerge } from "./plan.ts";
import {
  describeMergeRequest,
  findMergeRequest,
  listedMergeRequest,
  listRequests,
  mergeApprovals,
  mergeRequestView,
  requestById,
  requestedOptions,
  requestMerge,
} from "./requests.ts";
import { findApprovedTerms, hasGainedFromBase, type MergeTerms } from "./terms.ts";
import { assertLeavesParent, findUnlandedParentError } from "./unreviewed.ts";

const commitMessage = z
  .string()
  .max(10_000)
  .refine((text) => text.trim() !== "" && !text.includes("\0"), "must not be blank, nor hold NUL");

const acceptGateChange = z
  .boolean()
  .optional()
  .describe("Merge a task that changes the target's checks. Only from a person.");

const mergeInput = z.strictObject({
  ...targetFields,
  into: line(300).optional().describe("Default: its base."),
  strategy: z.enum(STRATEGIES).optional(),
  commitMessage: commitMessage.optional().describe("Commit uncommitted work first."),
  keep: z.boolean().optional().describe("Keep the worktree."),
  expectedSnapshot: objectId.optional().describe("review_worktree's snapshot. Any other is refused."),
  idempotencyKey: idempotencyKey.optional(),
});

/** The task's base. For one that is on the default branch, a command run in another checkout means that one's branch. */
export async function impliedTarget(
  { app, caller }: Call,
  { repository, here }: Scope,
  task: Worktree,
): Promise<string> {
  const base = await requireTaskBase(app, repository, task);
  await assertBaseGoesOn(app, repository, task, base);
  if (!base.isDefault || base.inherited || !caller.choseDirectory || !here || here.path === task.path) return base.name;
  if (here.branch) return here.branch;
  throw conflict(
    "detached_head",
    `No branch is checked out in ${here.path}.`,
    "Name the one to merge into with --into.",
  );
}

export const cleanInput = mergeInput.extend({
  removeBranch: z.boolean().optional(),
  expectedHead: objectId.optional().describe("The task's commit as it was seen: refuse later ones."),
  acceptGateChange,
  ...lossFields,
});

/** A message would also commit uncommitted work, which nobody has asked for this time. */
async function findSquashMessage(task: Worktree, approved: MergeTerms | undefined): Promise<string | undefined> {
  if (!approved?.commitMessage || task.missing) return undefined;
  return (await uncommittedPaths(task.path)).length === 0 ? approved.commitMessage : undefined;
}

/** What the caller says, else what an agent has asked this person for, else what was approved before, else the defaults. */
export async function chooseMergeOptions(
  call: Call,
  scope: Scope,
  task: Worktree,
  input: z.output<typeof cleanInput>,
  approved?: MergeTerms,
): Promise<MergeOptions> {
  const { app, caller } = call;
  const isPerson = caller.role === "person";
  const request = isPerson ? await findMergeRequest(app, task) : undefined;
  const asked = request && requestedOptions(request);
  const named = input.into && (await resolveBranchName(scope, input.into, sourceCheckout(app, scope)));
  // No flag says "do not squash", so a person who names the target names all the options.
  const startsAfresh = named && (isPerson || named !== approved?.into);
  const earlier = asked ?? (startsAfresh ? undefined : approved);
  const strategy = input.strategy ?? earlier?.strategy ?? "merge";
  return {
    into: named ?? earlier?.into ?? (await impliedTarget(call, scope, task)),
    strategy,
    commitMessage:
      input.commitMessage ??
      asked?.commitMessage ??
      (strategy === "squash" ? await findSquashMessage(task, approved) : undefined),
    keep: input.keep ?? earlier?.keep ?? false,
    removeBranch: input.removeBranch ?? earlier?.removeBranch ?? false,
    seen:
      input.expectedSnapshot || input.expectedHead
        ? { tree: input.expectedSnapshot, head: input.expectedHead }
        : (asked?.seen ?? {}),
    acceptsGateChange: isPerson && input.acceptGateChange,
    acceptsLoss: input.acceptLoss,
    onBehalfOf: asked?.onBehalfOf,
  };
}

export const finishWorktree = defineOperation({
  name: "finish_worktree",
  summary: "As merge_worktree, and it can also delete the branch. For a person, it answers an agent's request.",
  input: cleanInput,
  output: mergeResult,
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  job: true,
  async handler(input, call) {
    const { app, caller } = call;
    const scope = await resolveScope(app, input, caller);
    const task = resolveTask(scope, input.worktreePath);
    const isPerson = caller.role === "person";
    // An agent's repair of a dropped task goes where that was approved to go, whichever tool it asks with.
    const approved = isPerson ? undefined : await findApprovedTerms(app, scope.repository, task);
    const options = await chooseMergeOptions(call, scope, task, input, approved);
    call.about(`${task.path} into ${options.into}`);
    const isBeyondApproval =
      approved?.into === options.into && (await hasGainedFromBase(app, scope.repository, task, approved));
    if (!isPerson && (isBeyondApproval || !readWorktreeSettings(app.paths).agents_may_merge))
      return requestMerge(call, scope, task, options);
    if (!input.into) await assertLeavesParent(app, scope.repository, task, options.into);
    if (isPerson) return merge(call, scope, task, options);
    return merge(call, scope, task, options).catch((error: unknown) => {
      // No setting lets an agent change the checks by itself.
      if (errorCode(error) === "gate_changed") return requestMerge(call, scope, task, options);
      throw error;
    });
  },
});

export const mergeWorktree = defineOperation({
  name: "merge_worktree",
  summary: "Ask to merge a worktree and remove it. It is checked now; a person approves it, unless agents may merge.",
  input: mergeInput,
  output: mergeResult,
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  toolset: "default",
  job: true,
  handler: (input, call) => finishWorktree.handler(input, call),
});

export const checkMerge = defineOperation({
  name: "check_merge",
  summary: "Say what would stop a worktree's merge into its base, and what would and would not be tested.",
  input: z.strictObject(targetFields),
  output: z.object({
    into: z.string(),
    upToDate: z.boolean(),
    requires: z.array(z.string()),
    gateChanges: z.array(z.string()),
    failing: z.array(failingPreset),
    migrationCollisions: z.array(migrationCollision),
    /** The version that was checked. Give both to `finish_worktree` to merge that and no other. */
    snapshot: z.string().optional(),
    head: z.string().optional(),
    /** The worktree has changed since its request was made, which can therefore not be approved. */
    requestOutdated: z.boolean(),
    obstacle: z.object({ code: z.string(), message: z.string(), hint: z.string() }).optional(),
    request: mergeRequestView.optional(),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  async handler(input, call) {
    const scope = await resolveScope(call.app, input, call.caller);
    const task = resolveTask(scope, input.worktreePath);
    const request = await findMergeRequest(call.app, task);
    const store = call.app.use(ObjectStore);
    const rehearse = (options: MergeOptions): Promise<MergePlan | AppError> =>
      store.run(() => planMerge(call, scope, task, options, true)).catch(toAppError);
    const asked = request && (await rehearse(requestedOptions(request)));
    const requestOutdated = errorCode(asked) === "request_outdated";
    const unlanded = request && (await findUnlandedParentError(call.app, scope.repository, task, request.into));
    // A merge that names this target would take the parent's commits along.
    const offered = unlanded && requestOutdated ? undefined : request?.into;
    const into = offered ?? (await requireTaskBase(call.app, scope.repository, task)).name;
    const usual: MergeOptions = {
      into,
      strategy: "merge",
      commitMessage: "-",
      keep: task.isMain,
      removeBranch: false,
      seen: {},
    };
    const outcome = asked && !requestOutdated ? asked : await rehearse({ ...usual, onBehalfOf: request?.requesterId });
    const plan = outcome instanceof AppError ? undefined : outcome;
    const commit = (await findMergeTarget(call.app, scope.repository, task, into))?.head;
    const gate = commit
      ? await store.run(() => readGate(scope, task, { name: into, commit }, plan?.result ?? commit))
      : NO_GATE;
    return {
      into,
      upToDate: plan !== undefined && plan.result === plan.target.commit,
      requires: gate.presets,
      gateChanges: gate.changes,
      failing: task.missing ? [] : await findFailing(call.app, scope, task, gate),
      migrationCollisions: plan?.migrationCollisions ?? [],
      snapshot: plan?.tree,
      head: plan?.head,
      requestOutdated,
      obstacle: (outcome instanceof AppError ? outcome : requestOutdated ? undefined : unlanded)?.toJSON(),
      request: request && describeMergeRequest(call.app, request),
    };
  },
});

export const listMergeRequests = defineOperation({
  name: "list_merge_requests",
  summary: "List the merges that agents have asked for in a repository, the oldest first.",
  input: z.strictObject({ ...projectField, ...freshnessField }),
  output: z.object({ requests: z.array(listedMergeRequest) }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  async handler(input, { app, caller }) {
    return { requests: await listRequests(app, await resolveScope(app, input, caller), input.freshness) };
  },
});

const requestInput = z.strictObject({ requestId: line(100) });

export const approveMerge = defineOperation({
  name: "approve_merge",
  summary: "Merge as an agent asked, if the worktree's content is still what it was then.",
  input: requestInput.extend({ acceptGateChange }),
  output: mergeResult,
  permission: "person",
  accounts: "operator",
  findRepository: (input, call) => mergeApprovals.findRepository(input, call),
  effect: "destructive",
  job: true,
  async handler({ requestId, acceptGateChange }, call) {
    const request = await requestById(call.app, requestId);
    const { repository, path, into } = describeMergeRequest(call.app, request);
    call.about(`${path} into ${into}, asked by ${request.requestedBy}`);
    const [scope, task] = await rereadWorktree({ repository, worktrees: [] }, path);
    await assertLeavesParent(call.app, repository, task, into);
    return merge(call, scope, task, { ...requestedOptions(request), acceptsGateChange: acceptGateChange });
  },
});

export const rejectMerge = defineOperation({
  name: "reject_merge",
  summary: "Turn down an agent's merge request. The worktree stays as it is.",
  input: requestInput,
  output: mergeRequestView,
  permission: "person",
  accounts: "operator",
  findRepository: (input, call) => mergeApprovals.findRepository(input, call),
  effect: "write",
  async handler({ requestId }, { app, caller, about }) {
    const request = await requestById(app, requestId);
    const view = describeMergeRequest(app, request);
    about(view.path);
    const { repository, worktreeId, branch, into } = request;
    const place = { repository, worktreeId, path: view.path, branch, into };
    await runAfterMergeDecision(app, { ...place, verdict: "refused", by: caller.name });
    await mergeApprovals.close(app, request);
    return view;
  },
});
