import { type AppError, conflict } from "../../core/errors.ts";
import { type Base, findDefaultBranch } from "../../system/git/bases.ts";
import { type GitOptions, runGit, tryGit } from "../../system/git/run.ts";

/** For checkouts, fetches and commits, which run the user's hooks and filters. */
export const SLOW_GIT_TIMEOUT: GitOptions = { timeoutMs: 15 * 60_000 };

/** The first line in the reflog of a branch that a restore has made again. */
export const RESTORED = "restored";
/** How the reflog's entry begins for a sync that has merged the base. */
export const SYNCED_WITH = "sync with";

/** A relative `core.hooksPath`, as Husky sets, would run scripts from the checkout itself. */
export const NO_HOOKS: string[] = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];

export function branchTip(repository: string, branch: string): Promise<string | undefined> {
  return tryGit(repository, ["show-ref", "--verify", "--hash", `refs/heads/${branch}`]);
}

export async function isAncestor(repository: string, ancestor: string, commit: string): Promise<boolean> {
  return (await runGit(repository, ["merge-base", "--is-ancestor", ancestor, commit])).exitCode === 0;
}

export function noDefaultBranchError(): AppError {
  const message = "This repository has no commits yet, or no branch that could be its default one.";
  return conflict("no_default_branch", message, "Make the first commit on a branch such as main.");
}

export async function requireDefaultBranch(repository: string): Promise<Base> {
  const base = await findDefaultBranch(repository);
  if (base) return base;
  throw noDefaultBranchError();
}
