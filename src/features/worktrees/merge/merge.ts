import { eq } from "drizzle-orm";
import { z } from "zod";
import { AppError, conflict, toAppError } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { describeStanding } from "../../../system/git/bases.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { assertPresent, type Scope } from "../../projects/index.ts";
import { moveChildren, movedChild } from "../bases/children.ts";
import { keptCopies } from "../checkout/kept-copies.ts";
import { migrationCollision } from "../forecast/collisions/model.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { isAncestor } from "../refs.ts";
import { removedWorktree, removeWorktree } from "../removal/removal.ts";
import { leaveMergedWorktree } from "../removal/stable-ports.ts";
import { runAfterMergeDecision } from "../slots.ts";
import { rereadWorktree } from "../start/names.ts";
import { submoduleProblems } from "../submodules.ts";
import { mergeRequests, STRATEGIES } from "../tables.ts";
import { moveBranch } from "./advance.ts";
import {
  type FailingPreset,
  failingPreset,
  findFailing,
  type GateSummary,
  gateChangedError,
  NO_GATE,
} from "./checks.ts";
import { readTreeId } from "./combine.ts";
import { commitAll } from "./commit-all.ts";
import { passGate, readGate } from "./gate.ts";
import { type MergeOptions, type MergePlan, planMerge } from "./plan.ts";
import { forgetMerge, recordMerge } from "./records.ts";
import { pinVersion } from "./seen.ts";

export const mergeResult = z.object({
  /** `requested` means that it waits for a person. */
  state: z.enum(["merged", "up_to_date", "requested"]),
  path: z.string(),
  branch: z.string().nullable(),
  into: z.string(),
  strategy: z.enum(STRATEGIES),
  /** The target's tip, before and after. */
  before: z.string().optional(),
  commit: z.string().optional(),
  /** Names this merge to `unmerge_worktree`. */
  mergeId: z.string().optional(),
  /** The presets that verified the merged content, as the target defines them. Empty if nothing was tested. */
  verified: z.array(z.string()).optional(),
  /** How the task changes the target's gate. Its presets then run as the task defines them, and verify nothing. */
  gateChanges: z.array(z.string()).optional(),
  /** Presets that the target does not require, and that failed on the task's content. */
  failing: z.array(failingPreset).optional(),
  /** Migrations of the task and of the target that their tool will refuse together. */
  migrationCollisions: z.array(migrationCollision).optional(),
  /** Included files and variables that the gate got from the task, since the main checkout lacks them. */
  settingsFromTask: z.array(z.string()).optional(),
  /** Files that a commit hook changed as the uncommitted work was committed; the first fifty. */
  rewrittenByHook: z.array(z.string()).optional(),
  /** Says so if the target's upstream has commits that the local branch lacked. */
  baseNote: z.string().optional(),
  submoduleProblems,
  keptCopies,
  /** The tasks that were stacked on this one. */
  children: z.array(movedChild).optional(),
  removed: z.boolean(),
  ...removedWorktree.omit({ path: true, branch: true }).partial().shape,
  /** Why a stable port still leads to the merged worktree. */
  portNote: z.string().optional(),
  requestId: z.string().optional(),
  hint: z.string().optional(),
});

export type MergeResult = z.output<typeof mergeResult>;

/** How often a merge is planned again because its target moved while the tests ran. */
const MAX_ROUNDS = 5;

interface Prepared {
  task: Worktree;
  plan: MergePlan;
  gate: GateSummary;
  failing: FailingPreset[];
  rewritten: string[];
  settingsFromTask?: string[];
}

/** Plans until the plan is for committed work whose merged content passed. Work is committed only once that holds. */
async function prepare(call: Call, known: Scope, path: string, options: MergeOptions): Promise<Prepared> {
  let { seen } = options;
  let rewritten: string[] = [];
  let accepted: string[] | undefined;
  let failing: FailingPreset[] | undefined;
  let settingsFromTask: string[] = [];
  let passed: string | undefined;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    call.signal.throwIfAborted();
    const [scope, task] = await rereadWorktree(known, path);
    const plan = await planMerge(call, scope, task, { ...options, seen });
    const { target, result } = plan;
    if (result === target.commit && !plan.dirty) return { task, plan, gate: NO_GATE, failing: [], rewritten };
    // The result repeats this, but by then it is too late to stop.
    if (round === 0) for (const { message } of plan.migrationCollisions) call.warn(message);
    const gate = await readGate(scope, task, target, result);
    // A person's consent covers only the changes that existed when it was given.
    accepted ??= options.acceptsGateChange ? gate.changes : [];
    if (gate.changes.some((change) => !accepted?.includes(change)))
      throw gateChangedError(task, target.name, gate.changes);
    failing ??= await findFailing(call.app, scope, task, gate);

    const tested = gate.presets.length > 0 ? `${await readTreeId(path, result)} ${gate.presets}` : passed;
    if (tested !== passed) {
      settingsFromTask = await passGate(call, scope, task, { name: target.name, commit: result }, gate);
      passed = tested;
    } else if (plan.dirty) {
      ({ seen, rewritten } = await commitAll(call, task, seen, plan, options.commitMessage ?? ""));
    } else {
      return { task, plan, gate, failing, rewritten, settingsFromTask };
    }
  }
  throw conflict("target_moved", `${options.into} keeps moving, so nothing was merged.`, "Try again.");
}

async function moveTarget(
  { app, caller }: Call,
  repository: string,
  { task, plan }: Prepared,
): Promise<Pick<MergeResult, "mergeId" | "submoduleProblems" | "keptCopies">> {
  const { target, head, result } = plan;
  const { path, branch } = task;
  const tips = { into: target.name, before: target.commit, after: result };
  const mergeId = await recordMerge(app, {
    repository,
    worktreeId: task.id,
    path,
    branch,
    head,
    ...tips,
    mergedBy: caller.name,
  });
  try {
    const reason = `merge ${worktreeLabel(task)}`;
    return { mergeId, ...(await moveBranch(app, repository, target.name, target.local, result, reason)) };
  } catch (error) {
    // A hook that hangs fails the call after the branch has moved.
    if (!(await isAncestor(repository, result, `refs/heads/${target.name}`))) await forgetMerge(app, mergeId);
    throw error;
  }
}

async function mergeWhileLocked(
  call: Call,
  scope: Scope,
  path: string,
  options: MergeOptions,
  onLanded: (head: string, isUpToDate: boolean) => void,
): Promise<MergeResult> {
  const { app } = call;
  const { into, strategy } = options;
  const prepared = await prepare(call, scope, path, options);
  const { task, plan, gate, failing, rewritten, settingsFromTask } = prepared;
  const name = worktreeLabel(task);
  const isUpToDate = plan.result === plan.target.commit;
  call.pointOfNoReturn();
  if (!isUpToDate) call.progress(`Merging ${name} into ${into}`);
  const { mergeId, ...moved } = isUpToDate ? {} : await moveTarget(call, scope.repository, prepared);
  onLanded(plan.head, isUpToDate);
  const place = { repository: scope.repository, worktreeId: task.id, path, branch: name, into };
  await runAfterMergeDecision(app, { ...place, verdict: "merged", mergeId, by: call.caller.name });
  await app.db.delete(mergeRequests).where(eq(mergeRequests.worktreeId, task.id));
  announceWorktreeChange(app, path);

  const merged: MergeResult = {
    state: isUpToDate ? "up_to_date" : "merged",
    ...{ path, branch: task.branch, into, strategy, mergeId, before: plan.target.commit, commit: plan.result },
    verified: gate.changes.length > 0 ? [] : gate.presets,
    ...{ gateChanges: gate.changes, failing, settingsFromTask, rewrittenByHook: rewritten.slice(0, 50) },
    migrationCollisions: plan.migrationCollisions,
    ...moved,
    baseNote: describeStanding(plan.target.base),
    removed: false,
  };
  if (options.keep) return merged;
  const [asker] = plan.staying;
  if (asker) return { ...merged, hint: `The worktree stays while ${asker.name} works there.` };
  try {
    const { removeBranch: deleteBranch, acceptsLoss, onBehalfOf } = options;
    // A commit made since the plan must keep its worktree.
    const removal = { deleteBranch, acceptsLoss, onBehalfOf, onlyAt: plan.head, mergedInto: into };
    return { ...merged, ...(await removeWorktree(call, scope, path, removal)), removed: true };
  } catch (thrown) {
    const { kind, code, message, hint, details } = toAppError(thrown);
    const both = `${name} is merged into ${into}, but its worktree is not removed. ${message}`;
    throw new AppError(kind, code, both, hint, { ...details, merged: true, commit: plan.result, mergeId });
  }
}

/** Merges the version in `options.seen`, or else the one that is there when this is called. */
export async function merge(call: Call, scope: Scope, task: Worktree, options: MergeOptions): Promise<MergeResult> {
  const pinned = { ...options, seen: await pinVersion(assertPresent(task), options.seen) };
  const { repository } = scope;
  const { into } = options;
  let head: string | undefined;
  let hasMerged = false;
  const work = (): Promise<MergeResult> =>
    mergeWhileLocked(call, scope, task.path, pinned, (landed, isUpToDate) => {
      head = landed;
      hasMerged = !isUpToDate;
    });
  const merging = call.app.use(RepositoryLocks).forMerge(repository, into, task.path, work, call.signal);
  // The children and the stable ports follow also where the task has landed and its removal then fails.
  await Promise.allSettled([merging]);
  const children = head ? await moveChildren(call, repository, { branch: task.branch, head, into }) : [];
  const ports = hasMerged ? await leaveMergedWorktree(call, repository, task.id, into) : {};
  return { ...(await merging), ...ports, children };
}
