import type { App } from "../../core/app.ts";
import { Slot } from "../../core/feature.ts";
import type { IncludeRewrite } from "../../system/disk/includes.ts";
import type { Worktree } from "../../system/git/repository.ts";

/** Its `path` is where its files are now, which may not yet be its place. */
export type GuardedWorktree = Pick<Worktree, "id" | "path" | "branch">;

/** Keeps a worktree from ever holding a file as another checkout has it, such as a .env that names main's database. */
export interface FileGuard {
  /** Before Git writes a commit's files. A worktree that is yet to be made is not given. */
  beforeCheckout(app: App, repository: string, commit: string, worktree?: GuardedWorktree): Promise<void>;
  /** For the ignored files that are about to be copied from the checkout `from`. */
  rewriteIncludes(
    app: App,
    repository: string,
    worktree: GuardedWorktree,
    from: string,
  ): Promise<IncludeRewrite | undefined>;
  /** For what came in any other way, such as by a carry or a restore. */
  rewriteFiles(app: App, repository: string, worktree: GuardedWorktree): Promise<void>;
  /** Throws if a file could not be rewritten. */
  assertSafe(app: App, repository: string, worktree: GuardedWorktree): Promise<void>;
}

export const fileGuards: Slot<FileGuard> = new Slot();

export async function guardCheckout(
  app: App,
  repository: string,
  commit: string,
  worktree?: GuardedWorktree,
): Promise<void> {
  for (const guard of app.contributions(fileGuards)) await guard.beforeCheckout(app, repository, commit, worktree);
}

export async function guardFiles(app: App, repository: string, worktree: GuardedWorktree): Promise<void> {
  for (const guard of app.contributions(fileGuards)) await guard.rewriteFiles(app, repository, worktree);
}

export async function guardIncludes(
  app: App,
  repository: string,
  worktree: GuardedWorktree,
  from: string,
): Promise<IncludeRewrite> {
  const rewrites = await Promise.all(
    app.contributions(fileGuards).map((guard) => guard.rewriteIncludes(app, repository, worktree, from)),
  );
  return (file) => rewrites.map((rewrite) => rewrite?.(file)).find(Boolean);
}
