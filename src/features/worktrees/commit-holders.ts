// What counts on a task's present commit, so that a move which nobody asked for would void it.
import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { wtsCommand } from "../../system/text.ts";
import { findTaskBase } from "./bases/task-base.ts";
import { busyError } from "./guards.ts";
import { CommitHistory } from "./history.ts";
import { commitHolders } from "./slots.ts";
import { mergeRequests } from "./tables.ts";

export async function listCommitHolders(app: App, task: Worktree): Promise<string[]> {
  // Requests come last: the merge queue lets go of a repair only once it has filed one.
  const names = await Promise.all(app.contributions(commitHolders).map((find) => find(app, task)));
  const requests = await app.db.select().from(mergeRequests).where(eq(mergeRequests.worktreeId, task.id));
  return [...(requests.length > 0 ? ["a request to merge it"] : []), ...names.filter((name) => name !== undefined)];
}

/** A task that has all of its base passes, since a sync leaves its commit as it is. */
export async function assertSyncVoidsNothing(app: App, repository: string, task: Worktree): Promise<void> {
  const { branch, head } = task;
  const holders = (await listCommitHolders(app, task)).map((name) => ({ kind: "client" as const, name }));
  if (!head || holders.length === 0) return;
  const hint = `It can land as it is. \`${wtsCommand("wt sync", [branch ?? task.path])}\` moves it, and it then needs a new approval.`;
  for (const tip of (await findTaskBase(app, repository, task))?.tips ?? [])
    if (!(await app.use(CommitHistory).holds(repository, [head], tip))) throw busyError(task, holders, hint);
}
