import type { App } from "../../core/app.ts";
import { Serial } from "../../core/jobs/serial.ts";

/**
 * The locks that order work on a repository. Take them in the order listed here, so that two operations never deadlock.
 */
export class RepositoryLocks {
  /** Merges into one branch, by repository and branch. */
  readonly branch: Serial = new Serial();
  /** Set-up, sync, merge and removal of one worktree, by path. */
  readonly worktree: Serial = new Serial();
  /** Making, checking out or deleting a branch, by repository and name. Take it with `forBranchNames`. */
  private readonly branchName = new Serial();
  /** Filling or emptying the folder of a worktree, by path. */
  readonly folder: Serial = new Serial();
  /** What is saved of one removed worktree, by the removal's id. */
  readonly archive: Serial = new Serial();
  /**
   * Changes to a repository's list of worktrees and to its config, which Git does not queue by itself. Every start
   * needs it, so nothing that runs a hook, a filter or the network is done in it.
   */
  readonly repository: Serial = new Serial();

  forBranchNames<T>(repository: string, names: string[], work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const [first, ...rest] = [...new Set(names)].sort();
    if (first === undefined) return work();
    const next = (): Promise<T> => this.forBranchNames(repository, rest, work, signal);
    return this.branchName.run(`${repository}\0${first}`, next, signal);
  }

  /** Takes the turn on a target branch. */
  forTarget<T>(repository: string, target: string, work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.branch.run(`${repository}\0${target}`, work, signal);
  }

  /** For work that moves a target branch and changes a task's worktree. */
  forMerge<T>(
    repository: string,
    target: string,
    path: string,
    work: () => Promise<T>,
    signal: AbortSignal,
  ): Promise<T> {
    return this.forTarget(repository, target, () => this.worktree.run(path, work, signal), signal);
  }
}

export function announceWorktreeChange(app: App, subject: string): void {
  app.events.publish({ topic: "worktrees", subject });
}
