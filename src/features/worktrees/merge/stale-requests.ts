// Closes the requests that a parent's landing has overtaken, and keeps a word of that for the agents that asked.
import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { findBranchAsBase } from "../../../system/git/bases.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import { runAfterMergeDecision } from "../slots.ts";
import { type MergeRequest, mergeRequests } from "../tables.ts";
import { countCommitsFrom } from "./unreviewed.ts";

interface Branch {
  branch: string;
  head: string;
}

export async function closeStaleRequest(app: App, request: MergeRequest, parent: string): Promise<void> {
  const { id, repository, worktreeId, branch, into } = request;
  const path = app.use(KnownWorktrees).findPath(worktreeId) ?? "";
  await runAfterMergeDecision(app, { repository, worktreeId, path, branch, into, verdict: "closed", by: parent });
  await app.db.delete(mergeRequests).where(eq(mergeRequests.id, id));
}

/**
 * A request into the parent would put its task on a branch that goes nowhere. A child's request for another target
 * stays only if all that the child has of the parent has landed there, since its review did not show that.
 */
export async function closeStaleRequests(
  app: App,
  repository: string,
  parent: Branch & { into: string },
  children: Branch[],
): Promise<void> {
  const { tips = [] } = (await findBranchAsBase(repository, `refs/heads/${parent.branch}`)) ?? {};
  const isStale = async ({ branch, into }: MergeRequest): Promise<boolean> => {
    const child = children.find((one) => one.branch === branch);
    if (!child) return into === parent.branch;
    return into !== parent.into || (await countCommitsFrom(repository, child.head, tips, [parent.head])) > 0;
  };
  for (const request of await app.db.select().from(mergeRequests).where(eq(mergeRequests.repository, repository)))
    if (await isStale(request)) await closeStaleRequest(app, request, parent.branch);
}
