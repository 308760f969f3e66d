// A task is reviewed against its base, so what it has of that base reaches another target unseen.
import type { App } from "../../../core/app.ts";
import { type AppError, conflict } from "../../../core/errors.ts";
import { findBranchAsBase, isLastingBranch, USUAL_DEFAULT_BRANCHES } from "../../../system/git/bases.ts";
import { listWorktrees, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { shellWord, wtsCommand } from "../../../system/text.ts";
import { findTaskBase, startingCommits, type TaskBase } from "../bases/task-base.ts";

/** How many commits `head` has from the history of `sources` that none of `known` has. */
export async function countCommitsFrom(
  repository: string,
  head: string,
  sources: string[],
  known: string[],
): Promise<number> {
  const count = async (without: string[]): Promise<number> =>
    Number(await git(repository, ["rev-list", "--count", head, "--not", ...without, "--"]));
  const [all, own] = await Promise.all([count(known), count([...known, ...sources])]);
  return all - own;
}

export function isStackedBase({ isDefault, name }: TaskBase): boolean {
  return !isDefault && !USUAL_DEFAULT_BRANCHES.includes(name);
}

/** `landBoth` is for a parent that is queued, and has options to keep. */
export async function parentCommitsError(
  repository: string,
  task: Worktree,
  parent: string,
  into: string,
  landBoth?: string,
): Promise<AppError> {
  const isTask = !isLastingBranch(parent) && (await listWorktrees(repository)).some(({ branch }) => branch === parent);
  const command = landBoth ?? (isTask ? wtsCommand("wt land", [parent, worktreeLabel(task)]) : undefined);
  return conflict(
    "parent_not_queued",
    `${worktreeLabel(task)} would take along commits of ${parent} that are not approved for ${into}, and that its review does not show.`,
    command
      ? `Queue both as they are now with \`${command}\`.`
      : `To take them along, repeat the command with --into ${shellWord(into)}.`,
  );
}

/** What stops a merge past the task's parent, unless a person names that target. */
export async function findUnlandedParentError(
  app: App,
  repository: string,
  task: Worktree,
  into: string,
): Promise<AppError | undefined> {
  const base = await findTaskBase(app, repository, task);
  if (!base || !task.head || !isStackedBase(base) || base.name === into) return undefined;
  const target = await findBranchAsBase(repository, `refs/heads/${into}`);
  if (!target || (await countCommitsFrom(repository, task.head, startingCommits(base), target.tips)) === 0)
    return undefined;
  return parentCommitsError(repository, task, base.name, into);
}

export async function assertLeavesParent(app: App, repository: string, task: Worktree, into: string): Promise<void> {
  const error = await findUnlandedParentError(app, repository, task, into);
  if (error) throw error;
}
