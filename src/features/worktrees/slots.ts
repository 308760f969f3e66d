import type { App } from "../../core/app.ts";
import { Slot } from "../../core/feature.ts";
import type { Awaitable } from "../../core/operations/operation.ts";
import type { Worktree } from "../../system/git/repository.ts";

export interface StartedWorktree {
  app: App;
  repository: string;
  path: string;
  branch: string | null;
  /** False when it was resumed or trusted. */
  created: boolean;
}

/** Runs after a linked worktree is started, resumed or trusted, and never in one that is untrusted. */
export const afterStart: Slot<(started: StartedWorktree) => Awaitable<void>> = new Slot();

export interface MergeDecision {
  /** A request is `closed` when the landing of its task's parent has overtaken it. */
  verdict: "refused" | "merged" | "closed";
  repository: string;
  worktreeId: string;
  path: string;
  branch: string;
  into: string;
  mergeId?: string;
  /** Who refused or merged it, or that parent. */
  by: string;
}

/** Runs when a task's request is refused or the task is merged, before the request goes. */
export const afterMergeDecision: Slot<(app: App, decision: MergeDecision) => Promise<void>> = new Slot();

export async function runAfterMergeDecision(app: App, decision: MergeDecision): Promise<void> {
  for (const react of app.contributions(afterMergeDecision)) await react(app, decision);
}

/** Runs once the merge with this id has been taken out of its target. */
export const afterUnmerge: Slot<(app: App, mergeId: string) => Promise<void>> = new Slot();

/** Which of our own unedited files a merge may replace when it brings these paths. `afterStart` then runs again. */
export const replaceableFiles: Slot<(app: App, worktree: string, arriving: string[]) => string[]> = new Slot();

export interface RemoteMerge {
  /** Those that it took, as far as they matter. Some may never have been fetched. */
  commits: string[];
  /** The commit that brought the task into its base, if that is known. It may not be fetched. */
  mergeCommit?: string;
}

/**
 * Knows that commits of a task are merged where Git cannot see it, as by a pull request. Every list asks, so the
 * answer must not wait for the network or start Git.
 */
export const mergedElsewhere: Slot<(app: App, task: Worktree) => RemoteMerge | undefined> = new Slot();

/** Names what counts on a task's present commit, such as a request that waits for approval. */
export const commitHolders: Slot<(app: App, task: Worktree) => Awaitable<string | undefined>> = new Slot();

/** The branch of a remote that one of its pull requests would be merged into, if a forge says so in time. */
export const pullRequestBases: Slot<
  (app: App, repository: string, remote: string, number: number, signal: AbortSignal) => Promise<string | undefined>
> = new Slot();

export async function runAfterStart(started: StartedWorktree): Promise<void> {
  for (const react of started.app.contributions(afterStart)) await react(started);
}
