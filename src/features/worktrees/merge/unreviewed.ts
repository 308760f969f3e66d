// A task is reviewed against its base, so what it has of that base reaches another target unseen.
import type { App } from "../../../core/app.ts";
import { type AppError, conflict } from "../../../core/errors.ts";
import { findBranchAsBase, USUAL_DEFAULT_BRANCHES } from "../../../system/git/bases.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { wtsCommand } from "../../../system/text.ts";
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

export function parentCommitsError(task: Worktree, parent: string, into: string, command: string): AppError {
  return conflict(
    "parent_not_queued",
    `${worktreeLabel(task)} would take along commits of ${parent} that are not approved for ${into}, and that its review does not show.`,
    `Queue both as they are now with \`${command}\`.`,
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
  return parentCommitsError(task, base.name, into, wtsCommand("wt land", [base.name, worktreeLabel(task)]));
}

export async function assertLeavesParent(app: App, repository: string, task: Worktree, into: string): Promise<void> {
  const error = await findUnlandedParentError(app, repository, task, into);
  if (error) throw error;
}
