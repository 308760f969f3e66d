// A worker's side: an order becomes a run in the worker's own queue, like any other.
import type { App } from "../../../core/app.ts";
import { CONTROLLER } from "../../../core/callers/caller.ts";
import { notFound } from "../../../core/errors.ts";
import { Settings } from "../../../core/settings.ts";
import { refreshWorktrees } from "../../worktree-state/index.ts";
import { queueLimits } from "../queue/limits.ts";
import { Queue, type QueueEntry } from "../queue/queue.ts";
import { draftRun, observeCommit } from "../queue/submit.ts";
import type { RunOrder } from "./model.ts";

export function setParallelRuns(app: App, parallel: number): Promise<void> {
  const settings = app.use(Settings);
  return settings.set(queueLimits, { ...settings.get(queueLimits), parallel });
}

/** `repository` must have the commit already. */
export async function submitOrder(app: App, id: string, repository: string, order: RunOrder): Promise<QueueEntry> {
  const { commit, preset } = order;
  const [main] = await refreshWorktrees(app, repository);
  if (!main) throw notFound("repository_missing", `${repository} has no checkout.`, "Run `wts worker join` again.");
  const subject = {
    ...{ repository, preset, worktreeId: main.id, worktree: main.path },
    submitted: await observeCommit(repository, commit),
    isolation: { kind: "worktree" as const, commit, label: commit.slice(0, 12), settingsFrom: [] },
  };
  const caller = { ...CONTROLLER, searchPath: process.env.PATH ?? "" };
  // With an empty config, a commit that has none does not get the one that the worker's checkout happens to hold.
  return app.use(Queue).submit(draftRun(subject, caller, caller.searchPath, id), caller, "");
}
