import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { notFound, toAppError } from "../../../core/errors.ts";
import { findBranchAsBase, USUAL_DEFAULT_BRANCHES } from "../../../system/git/bases.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { shellWord } from "../../../system/text.ts";
import { keptCopies } from "../checkout/kept-copies.ts";
import { assertSyncVoidsNothing } from "../commit-holders.ts";
import { CommitHistory } from "../history.ts";
import { announceWorktreeChange } from "../locks.ts";
import { closeStaleRequests } from "../merge/stale-requests.ts";
import { asOneStep, type ScriptCall } from "../scripts.ts";
import { type Child, findFork, listBranchesWithBases, listChildren } from "./forks.ts";
import { findLanding, isTaskMerged } from "./merged.ts";
import { baseRef, rememberBase } from "./remember.ts";
import { syncTask } from "./sync.ts";
import { findTaskBase } from "./task-base.ts";

export const obstacle = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string(),
  /** Those that conflict, or have local changes. */
  files: z.array(z.string()).optional(),
});

export const movedChild = z.object({
  branch: z.string(),
  /** Its base from now on, whether or not its commits could follow. */
  base: z.string(),
  /** Why its commits and files are as they were. `wts wt sync` moves them later. */
  obstacle: obstacle.optional(),
  /** It got a merge commit only because this clone keeps no record of its pushes. */
  mayBePushed: z.boolean().optional(),
  keptCopies,
});

export type MovedChild = z.output<typeof movedChild>;

export interface LandedTask {
  branch: string | null;
  /** Its commit that landed. */
  head: string;
  /** The local branch that it landed on. */
  into: string;
}

export function describeObstacle(error: unknown): z.output<typeof obstacle> {
  const { code, message, hint, details } = toAppError(error);
  return obstacle.parse({ code, message, hint, files: details?.files });
}

function noWorktreeObstacle(branch: string): z.output<typeof obstacle> {
  const hint = `Run \`wts wt start ${shellWord(branch)}\`, and then \`wts wt sync\` there.`;
  return describeObstacle(notFound("worktree_missing", `${branch} has no worktree.`, hint));
}

/** Syncs a child, and then those of its own that it has left on replaced commits. */
async function follow(
  call: ScriptCall,
  repository: string,
  { branch, head }: Child,
  base: string,
): Promise<MovedChild[]> {
  const worktrees = await listWorktrees(repository);
  const findWorktree = (name: string): Worktree | undefined =>
    worktrees.find((worktree) => worktree.branch === name && !worktree.missing);
  const worktree = findWorktree(branch);
  if (!worktree) {
    // A merge leaves the task's branch behind, with nothing in it to move.
    const { tips = [], inherited } = (await findTaskBase(call.app, repository, { branch, head })) ?? {};
    const isMerged = await call.app.use(CommitHistory).hasLandedInAny(repository, head, tips, inherited);
    return isMerged ? [] : [{ branch, base, obstacle: noWorktreeObstacle(branch) }];
  }
  if (await isTaskMerged(call.app, repository, worktree)) return [];
  const moved: MovedChild[] = [];
  try {
    await assertSyncVoidsNothing(call.app, repository, worktree);
    const { keptCopies, notRebased } = await syncTask(asOneStep(call), { repository, worktrees }, worktree.path, {});
    moved.push({ branch, base, mayBePushed: notRebased === "may_be_pushed" || undefined, keptCopies });
  } catch (error) {
    return [{ branch, base, obstacle: describeObstacle(error) }];
  }
  for (const child of await listChildren(repository, branch)) {
    const isLeftBehind = (await findTaskBase(call.app, repository, child))?.inherited;
    if (isLeftBehind) moved.push(...(await follow(call, repository, child, branch)));
  }
  return moved;
}

/**
 * Moves the children of a task that has landed onto the branch that it landed on. Call it with no lock held; the task's
 * branch may be deleted already. A child that cannot follow now is left untouched, and its `obstacle` says why.
 */
export async function moveChildren(call: ScriptCall, repository: string, landed: LandedTask): Promise<MovedChild[]> {
  const { app } = call;
  const { branch, head, into } = landed;
  const children = branch && !USUAL_DEFAULT_BRANCHES.includes(branch) ? await listChildren(repository, branch) : [];
  const base = children.length > 0 ? await findBranchAsBase(repository, `refs/heads/${into}`) : undefined;
  if (!base) return [];
  // A parent that was merged into its own child has not landed anywhere.
  if (children.some((child) => child.branch === into)) return [];
  for (const child of children) {
    const replaced = await findFork(app, repository, child, head);
    await rememberBase(app, repository, child.branch, {
      ref: baseRef(base),
      replaced,
      former: branch ?? undefined,
      mergeCommit: undefined,
    });
  }
  await closeStaleRequests(app, repository, { branch: branch ?? "", head, into }, children);
  announceWorktreeChange(app, repository);
  const moved: MovedChild[] = [];
  for (const child of children) moved.push(...(await follow(call, repository, child, base.name)));
  return moved;
}

/** Runs the removal of a task. If that task has landed meanwhile, as on a remote, its children then move on. */
export async function removeParent<T extends object>(
  call: ScriptCall,
  repository: string,
  task: Worktree,
  remove: () => Promise<T>,
): Promise<T & { children?: MovedChild[] }> {
  const { branch, head } = task;
  if (!branch || !head || (await listChildren(repository, branch)).length === 0) return remove();
  const into = await findLanding(call.app, repository, task);
  const removed = await remove();
  return into ? { ...removed, children: await moveChildren(call, repository, { branch, head, into }) } : removed;
}

/** Stacks the children of a task whose merge was undone on it again. It may have come back under another name. */
export async function restoreChildren(app: App, repository: string, former: string, parent: string): Promise<void> {
  for (const child of await listBranchesWithBases(repository)) {
    if (child.former !== former) continue;
    await rememberBase(app, repository, child.branch, {
      ref: `refs/heads/${parent}`,
      replaced: child.replaced,
      former: undefined,
    });
  }
}
