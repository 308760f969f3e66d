// The request that a review is read for.
import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { findBranchAsBase } from "../../../system/git/bases.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { describeMergeRequest, findMergeRequest, mergeRequestView } from "../merge/requests.ts";
import { countCommitsFrom } from "../merge/unreviewed.ts";
import type { DiffSummary } from "./diff.ts";

export const reviewedRequest = mergeRequestView.omit({ repository: true, path: true, branch: true }).extend({
  /** How many commits the task has of the review's base that the request's target lacks. The diff leaves them out. */
  commitsNotShown: z.int(),
});

export async function findReviewedRequest(
  app: App,
  repository: string,
  task: Worktree,
  { base, head, starts }: DiffSummary,
): Promise<z.output<typeof reviewedRequest> | undefined> {
  const request = await findMergeRequest(app, task);
  if (!request) return undefined;
  const target = request.into !== base && (await findBranchAsBase(repository, `refs/heads/${request.into}`));
  const commitsNotShown = target && head ? await countCommitsFrom(repository, head, starts, target.tips) : 0;
  return { ...describeMergeRequest(app, request), commitsNotShown };
}
