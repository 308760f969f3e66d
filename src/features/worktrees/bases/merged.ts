import type { App } from "../../../core/app.ts";
import { conflict } from "../../../core/errors.ts";
import { findBranchAsBase, findDefaultBranch, USUAL_DEFAULT_BRANCHES } from "../../../system/git/bases.ts";
import { listWorktrees, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { shellWord } from "../../../system/text.ts";
import { CommitHistory } from "../history.ts";
import { findRemoteMerge } from "./remote-merge.ts";
import { findTaskBase, hasParentLanded, type TaskBase } from "./task-base.ts";

/** A task in a stack may have gone past its parent, straight into the default branch. */
async function listDestinations(repository: string, base: TaskBase): Promise<string[]> {
  return base.isDefault ? base.tips : [...base.tips, ...((await findDefaultBranch(repository))?.tips ?? [])];
}

/**
 * Whether a task's commits have reached its base: by a merge, a squash or a rebase, here or on the remote. False for
 * one that has none of its own yet. The list and prune both go by this.
 */
export async function isTaskMerged(app: App, repository: string, task: Worktree, known?: TaskBase): Promise<boolean> {
  const base = known ?? (await findTaskBase(app, repository, task));
  if (!base || !task.head || task.branch === base.name) return false;
  if (await findRemoteMerge(app, repository, task)) return true;
  return app.use(CommitHistory).isMerged(repository, task, await listDestinations(repository, base), base.inherited);
}

/** Throws for a parent that a forge has merged, while the commit that it became is not fetched. */
export async function assertBaseGoesOn(app: App, repository: string, task: Worktree, base: TaskBase): Promise<void> {
  if (base.isDefault || USUAL_DEFAULT_BRANCHES.includes(base.name)) return;
  const parent = (await listWorktrees(repository)).find(({ branch, isMain }) => branch === base.name && !isMain);
  if (!parent || !(await findRemoteMerge(app, repository, parent))) return;
  const name = worktreeLabel(task);
  throw conflict(
    "parent_merged",
    `${name} is stacked on ${base.name}, which is merged on the remote, so work that goes into it would get no further.`,
    `Run \`wts wt sync ${shellWord(name)} --fetch\` first, or name the target with --into.`,
  );
}

/** The branch in which Git itself can see that a parent has landed. */
export async function findLanding(app: App, repository: string, task: Worktree): Promise<string | undefined> {
  const [own, usual] = [await findTaskBase(app, repository, task), await findDefaultBranch(repository)];
  const parent = await findBranchAsBase(repository, `refs/heads/${task.branch}`);
  for (const base of [own, usual && { ...usual, inherited: own?.inherited }])
    if (parent && base && (await hasParentLanded(app, repository, parent, base))) return base.name;
  return undefined;
}

/** Whether the task has commits of its own that have not reached its base. */
export async function hasUnmergedCommits(app: App, repository: string, task: Worktree): Promise<boolean> {
  const { head } = task;
  const base = await findTaskBase(app, repository, task);
  if (!base || !head || head === base.inherited || (await findRemoteMerge(app, repository, task))) return false;
  const destinations = await listDestinations(repository, base);
  return !(await app.use(CommitHistory).hasLandedInAny(repository, head, destinations, base.inherited));
}
