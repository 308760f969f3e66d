// Where and how a task was approved to land, which holds until it has.
import type { App } from "../../../core/app.ts";
import { Slot } from "../../../core/feature.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { recallBase } from "../bases/remember.ts";
import type { Strategy } from "../tables.ts";

export interface MergeTerms {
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
