// Where and how a task was approved to land, which holds until it has.
import type { App } from "../../../core/app.ts";
import { Slot } from "../../../core/feature.ts";
import { findBranchAsBase } from "../../../system/git/bases.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { recallBase } from "../bases/remember.ts";
import { findTaskBase } from "../bases/task-base.ts";
import type { Strategy } from "../tables.ts";
import { countCommitsFrom } from "./unreviewed.ts";

export interface MergeTerms {
  /** The task's commit that was approved. */
  head: string;
  into: string;
  strategy: Strategy;
  keep: boolean;
  removeBranch: boolean;
  commitMessage: string | null;
}

/** Knows the terms of an approval that has not been carried out, as when the merge queue has dropped the task. */
export const approvedTerms: Slot<(app: App, task: Worktree) => MergeTerms | undefined> = new Slot();

export async function findApprovedTerms(app: App, repository: string, task: Worktree): Promise<MergeTerms | undefined> {
  const [terms] = app.contributions(approvedTerms).flatMap((find) => find(app, task) ?? []);
  // A parent that has landed since is a branch that goes nowhere.
  return terms && terms.into !== (await recallBase(repository, task.branch)).former ? terms : undefined;
}

/** Whether the task now has commits of its base that neither the approved commit nor the target has. */
export async function hasGainedFromBase(
  app: App,
  repository: string,
  task: Worktree,
  terms: MergeTerms,
): Promise<boolean> {
  const base = await findTaskBase(app, repository, task);
  const target = await findBranchAsBase(repository, `refs/heads/${terms.into}`);
  if (!base || !target || !task.head) return false;
  return (await countCommitsFrom(repository, task.head, base.tips, [terms.head, ...target.tips])) > 0;
}
