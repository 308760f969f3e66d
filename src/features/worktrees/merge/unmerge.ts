import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { conflict, notFound } from "../../../core/errors.ts";
import { findBranchAsBase } from "../../../system/git/bases.ts";
import { shortRefName } from "../../../system/git/branches.ts";
import { listWorktrees, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { findCommit } from "../../../system/git/revisions.ts";
import { assertPresent, type Scope } from "../../projects/index.ts";
import { restoreChildren } from "../bases/children.ts";
import { CommitHistory } from "../history.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { branchTip, isAncestor } from "../refs.ts";
import { restoreRemoval } from "../removal/restore.ts";
import { listRestorable } from "../removal/restore-operations.ts";
import type { ScriptCall } from "../scripts.ts";
import { afterUnmerge } from "../slots.ts";
import { createCheckout, finishCheckout } from "../start/checkout.ts";
import { assertFolderFree, renameFolder } from "../start/folder.ts";
import { rereadWorktree } from "../start/names.ts";
import { type MergeRecord, merges } from "../tables.ts";
import { assertUndisturbed, findCheckout, moveBranch, moveWorktree } from "./advance.ts";
import { forgetMerge } from "./records.ts";
import { findOtherHolder, makeReapplication, makeRevert } from "./revert.ts";

export const UNDO_METHODS = ["moved_back", "reverted", "already_gone"] as const;

/** The move that takes the merge out of the target. The two commits are equal if it is already out. */
interface TargetMove {
  method: (typeof UNDO_METHODS)[number];
  from: string;
  to: string;
  revert?: string;
  mayBePushed?: boolean;
}

export interface Unmerged {
  method: TargetMove["method"];
  mayBePushed?: boolean;
  head: string;
  task: Worktree;
  restored: boolean;
  keptCopies?: string[];
}

/** For a merge that the local branch lacks. The queue pushes first, and that branch may have been unable to follow. */
async function assertNotOnlyPushed(merge: MergeRecord): Promise<void> {
  const { repository, into, after } = merge;
  const upstream = (await findBranchAsBase(repository, `refs/heads/${into}`))?.upstream;
  if (!upstream?.head || !(await isAncestor(repository, after, upstream.head))) return;
  throw conflict(
    "target_behind",
    `${shortRefName(upstream.ref)} has the merge of ${worktreeLabel(merge)}, and your ${into} does not. Nothing was changed.`,
    `Run \`git pull\` on ${into} first. \`wts wt restore\` brings back the task alone.`,
  );
}

async function planTargetMove(app: App, merge: MergeRecord): Promise<TargetMove> {
  const { repository, into, before, after, undoneTo } = merge;
  const tip = await branchTip(repository, into);
  if (!tip)
    throw notFound("branch_not_found", `The branch ${into} is gone.`, "`wts wt restore` brings back the task alone.");
  const stay = { from: tip, to: tip };
  // After a rebase or an amended commit, the target has the merge's content without its commit.
  const hasCommit = await isAncestor(repository, after, tip);
  // An earlier try got this far.
  if (undoneTo === before && !hasCommit) return { method: "moved_back", ...stay };
  if (undoneTo && undoneTo !== before && (await isAncestor(repository, undoneTo, tip)))
    return { method: "reverted", ...stay, revert: undoneTo };
  if (!(await findCommit(repository, after))) return { method: "already_gone", ...stay };
  if (!hasCommit) await assertNotOnlyPushed(merge);

  const checkout = await findCheckout(repository, into);
  const holder = tip === after ? await findOtherHolder(merge) : undefined;
  const mayMoveBack = tip === after && !holder;
  const revert = mayMoveBack ? undefined : await makeRevert(checkout?.path ?? repository, merge, tip);
  if (revert === tip) return { method: "already_gone", ...stay, revert: hasCommit ? tip : undefined };
  if (!hasCommit && !(await app.use(CommitHistory).hasLanded(repository, after, tip))) {
    throw conflict(
      "revert_conflict",
      `${into} was rewritten, and has only a part of what ${worktreeLabel(merge)} brought. Nothing was changed.`,
      "Take that out by hand. `wts wt restore` brings back the task alone.",
    );
  }
  if (checkout) await assertUndisturbed(app, checkout, tip, revert ?? before);
  const mayBePushed = holder?.unsureOf ? true : undefined;
  return { method: revert ? "reverted" : "moved_back", from: tip, to: revert ?? before, revert, mayBePushed };
}

/** For a task of which nothing is saved any more: its branch, or a new one at the commit that was merged. */
async function checkOutAgain(call: ScriptCall, merge: MergeRecord, dir: string | undefined): Promise<string> {
  const { repository, head } = merge;
  if (!(await findCommit(repository, head))) {
    const message = `What was saved of ${worktreeLabel(merge)} is deleted, and Git no longer has its commits. The merge stays.`;
    throw notFound(
      "removal_not_found",
      message,
      `To take it out anyway, run \`git revert ${merge.before}..${merge.after}\`.`,
    );
  }
  const name = worktreeLabel(merge);
  const tip = await branchTip(repository, name);
  const isItsOwn = tip !== undefined && (await isAncestor(repository, head, tip));
  const branch = tip && !isItsOwn ? `${name}-${merge.id}` : name;
  const path = renameFolder(repository, merge.path, dir);
  const create = async (): Promise<void> => {
    assertFolderFree(await listWorktrees(repository), path);
    const point = isItsOwn ? { branch, commit: tip } : { branch, commit: head, from: head };
    await createCheckout(call, repository, { path }, point);
  };
  const locks = call.app.use(RepositoryLocks);
  await locks.forBranchNames(repository, [branch], () => locks.folder.run(path, create, call.signal), call.signal);
  return path;
}

async function findKeptTask({ repository, branch, worktreeId, head }: MergeRecord): Promise<string | undefined> {
  const task = (await listWorktrees(repository)).find((one) =>
    branch ? one.branch === branch : one.id === worktreeId,
  );
  return task?.head && (await isAncestor(repository, head, task.head)) ? assertPresent(task).path : undefined;
}

/** Returns where the task is, and whether it had to be brought back. */
async function bringTaskBack(
  call: ScriptCall,
  merge: MergeRecord,
  dir: string | undefined,
): Promise<[string, boolean]> {
  // The first removal since the merge is the task's own. A worktree of that name is then a newer task.
  const removal = (await listRestorable(call.app, merge.repository)).findLast(
    ({ worktreeId, removedAt }) => worktreeId === merge.worktreeId && removedAt >= merge.mergedAt,
  );
  if (removal) return [(await restoreRemoval(call, removal, dir)).path, true];
  const kept = await findKeptTask(merge);
  return kept ? [kept, false] : [await checkOutAgain(call, merge, dir), true];
}

async function unmergeWhileLocked(
  call: ScriptCall,
  scope: Scope,
  merge: MergeRecord,
  dir: string | undefined,
): Promise<Unmerged> {
  const { app } = call;
  const { id, repository, into } = merge;
  const reason = `unmerge ${worktreeLabel(merge)}`;
  const { method, from, to, revert, mayBePushed } = await planTargetMove(app, merge);
  // The task is restored first, so that its work exists somewhere before the target loses it.
  const [path, restored] = await bringTaskBack(call, merge, dir);
  const [, task] = await rereadWorktree(scope, path);
  const taskTip = task.head ?? merge.head;
  const lacksRevert = revert && !(await isAncestor(repository, revert, taskTip));
  const reapplied = lacksRevert ? await makeReapplication(path, merge, revert, taskTip) : undefined;
  if (reapplied) await assertUndisturbed(app, task, taskTip, reapplied);

  call.pointOfNoReturn();
  const progress = { path, branch: task.branch, undoneTo: revert ?? merge.before };
  await app.db.update(merges).set(progress).where(eq(merges.id, id));
  const ofTarget = from === to ? undefined : await moveBranch(app, repository, into, from, to, reason);
  const ofTask = reapplied ? await moveWorktree(app, repository, task, taskTip, reapplied, reason) : undefined;
  const copies = [ofTarget, ofTask].flatMap((moved) => moved?.keptCopies ?? []);
  if (merge.branch && task.branch) await restoreChildren(app, repository, merge.branch, task.branch);
  for (const react of app.contributions(afterUnmerge)) await react(app, id);
  await forgetMerge(app, id);
  announceWorktreeChange(app, path);
  return { method, mayBePushed, head: to, task, restored, keptCopies: copies.length > 0 ? copies : undefined };
}

/** Takes a merge out of its target and brings its task back. If it is cut short, it can be repeated. */
export async function unmerge(
  call: ScriptCall,
  scope: Scope,
  merge: MergeRecord,
  dir: string | undefined,
): Promise<Unmerged> {
  const { app } = call;
  const undo = async (): Promise<Unmerged> => {
    const [current] = await app.db.select().from(merges).where(eq(merges.id, merge.id));
    if (current) return unmergeWhileLocked(call, scope, current, dir);
    throw conflict(
      "merge_not_found",
      `The merge of ${worktreeLabel(merge)} was undone in the meantime.`,
      "See `wts wt list`.",
    );
  };
  const unmerged = await app.use(RepositoryLocks).forMerge(merge.repository, merge.into, merge.path, undo, call.signal);
  await finishCheckout(call, scope, unmerged.task.path);
  return unmerged;
}
