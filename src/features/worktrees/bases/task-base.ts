// The one notion of a task's base. Start, sync, review, the list, the forecast, merge and prune all ask here.
import type { App } from "../../../core/app.ts";
import { type Base, findBranchAsBase, findDefaultBranch, USUAL_DEFAULT_BRANCHES } from "../../../system/git/bases.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { inOneLook } from "../../../system/one-look.ts";
import { CommitHistory } from "../history.ts";
import { noDefaultBranchError } from "../refs.ts";
import { findOldCommits, listReplaced } from "./inherited.ts";
import { recallBase } from "./remember.ts";
import { findLandedPart, findRemoteMerge } from "./remote-merge.ts";

export interface TaskBase extends Base {
  /**
   * The task builds on this commit of a parent, or of its own earlier pull request, that has since been squashed or
   * rebased. It and its ancestors are not the task's own work, although the base does not have them.
   */
  inherited?: string;
  /**
   * As `inherited`, but the task has since merged what replaced them, as one does that is pushed. Git then merges it
   * rightly by itself, and these only must not be counted, listed or copied.
   */
  superseded?: string[];
}

type Task = Pick<Worktree, "branch" | "head">;

/** The commits that are, with their ancestors, no work of the task's own. */
export function foreignCommits(base: TaskBase): string[] {
  return [...startingCommits(base), ...(base.superseded ?? [])];
}

/** The commits among whose ancestors is the one that a task's changes start from. */
export function startingCommits({ tips, inherited }: TaskBase): string[] {
  return inherited ? [...tips, inherited] : tips;
}

/**
 * A branch such as `develop`, `staging` or `release` is merged again and again, or lags behind, and stays the base of
 * its tasks. So a parent that the next base merely contains has landed only if it was a task here, or the remote has
 * deleted it.
 */
export async function hasParentLanded(app: App, repository: string, parent: Base, next: TaskBase): Promise<boolean> {
  const history = app.use(CommitHistory);
  const { name, head, upstream } = parent;
  if (USUAL_DEFAULT_BRANCHES.includes(name) || head === next.inherited) return false;
  const worktree = (await listWorktrees(repository)).find(({ branch, isMain }) => branch === name && !isMain);
  // Git cannot recognise a squash of commits that were changed on the forge first.
  const mergeCommit = worktree && (await findRemoteMerge(app, repository, worktree))?.mergeCommit;
  if (mergeCommit && (await history.holds(repository, next.tips, mergeCommit))) return true;
  if (!(await history.holds(repository, next.tips, head)))
    return history.hasLandedInAny(repository, head, next.tips, next.inherited);
  if (upstream && !upstream.head) return true;
  return (
    worktree !== undefined && (await history.findOrigin(repository, worktree, next.tips.includes(head))) === "made"
  );
}

async function resolveBase(app: App, repository: string, task: Task, below: string[]): Promise<TaskBase | undefined> {
  const { branch, head } = task;
  const usual = await findDefaultBranch(repository);
  const remembered = await recallBase(repository, branch);
  const { ref, commit, replaced, superseded, mergeCommit, ownMerge } = remembered;
  if (!usual || !head || branch === null || branch === usual.name || !(ref || replaced || superseded || ownMerge))
    return usual;

  const history = app.use(CommitHistory);
  const seen = [...below, branch];
  const parent = ref ? await findBranchAsBase(repository, ref) : usual;
  const over = async (base: Base, candidates: (string | undefined)[]): Promise<TaskBase> => {
    const landed = await findLandedPart(history, repository, { branch, head }, remembered, base.tips);
    return { ...base, ...(await findOldCommits(history, repository, head, base, remembered, [...candidates, landed])) };
  };
  if (mergeCommit && !parent?.local && (await history.holds(repository, usual.tips, mergeCommit)))
    return over(usual, [replaced, commit]);
  if (!parent || seen.includes(parent.name)) {
    // What a parent that was discarded had brought now exists only in the task, and so is its own.
    const hasLanded = commit && (await history.hasLandedInAny(repository, commit, usual.tips));
    return over(usual, hasLanded ? [replaced, commit] : []);
  }
  const gone = await listReplaced(history, repository, remembered, head, parent.head);
  const next =
    !parent.isDefault && (await resolveBase(app, repository, { branch: parent.name, head: parent.head }, seen));
  if (!next || !(await hasParentLanded(app, repository, parent, next))) return over(parent, gone);
  return over(next, [parent.head, ...gone]);
}

/**
 * The branch that a task started from and goes back to, at its newest known commit. Once that parent has landed, it is
 * the parent's base. The default branch is its own base. It fetches nothing, and is undefined with no commits.
 */
export function findTaskBase(app: App, repository: string, task: Task): Promise<TaskBase | undefined> {
  return inOneLook(() => resolveBase(app, repository, task, []));
}

/** As `findTaskBase` for each, reading the refs once. */
export function findTaskBases(app: App, repository: string, tasks: Task[]): Promise<(TaskBase | undefined)[]> {
  return inOneLook(() => Promise.all(tasks.map((task) => resolveBase(app, repository, task, []))));
}

export async function requireTaskBase(app: App, repository: string, task: Task): Promise<TaskBase> {
  const base = await findTaskBase(app, repository, task);
  if (base) return base;
  throw noDefaultBranchError();
}

/** A local branch as the target of a task's merge. It need not be the task's base. */
export async function findMergeTarget(
  app: App,
  repository: string,
  task: Task,
  name: string,
): Promise<TaskBase | undefined> {
  const base = await findTaskBase(app, repository, task);
  return base?.name === name ? base : findBranchAsBase(repository, `refs/heads/${name}`);
}
