import type { App } from "../../../core/app.ts";
import { currentBranchName } from "../../../notes/renames.ts";
import { BASE_SETTINGS, type Base, type RememberedBase, readRememberedBase } from "../../../system/git/bases.ts";
import { readBranches } from "../../../system/git/branches.ts";
import { git } from "../../../system/git/run.ts";
import { RepositoryLocks } from "../locks.ts";

/** What a branch remembers, with its parent under the name that it has now. */
export async function recallBase(repository: string, branch: string | null): Promise<RememberedBase> {
  const remembered = readRememberedBase(await readBranches(repository), branch);
  const name = remembered.ref?.match(/^refs\/heads\/(.+)/)?.[1];
  return name ? { ...remembered, ref: `refs/heads/${await currentBranchName(repository, name)}` } : remembered;
}

/** How a branch's settings name this base. */
export function baseRef({ isDefault, name, local, upstream }: Base): string | undefined {
  if (isDefault) return undefined;
  return !local && upstream ? upstream.ref : `refs/heads/${name}`;
}

/** For a task that has just taken in this commit of its base. The default branch needs no note. */
export function toRemembered(base: Base, commit: string): RememberedBase {
  return base.isDefault ? {} : { ref: baseRef(base), commit };
}

/**
 * `former` and `superseded` stay unless they are given, and so does `mergeCommit` while there is a parent. Only what differs is written,
 * since a change to Git's config has every worktree's status read again.
 */
export function rememberBase(app: App, repository: string, branch: string, base: RememberedBase): Promise<void> {
  return app.use(RepositoryLocks).repository.run(repository, async () => {
    const before = readRememberedBase(await readBranches(repository), branch);
    const after = {
      former: before.former,
      superseded: before.superseded,
      mergeCommit: base.ref && before.mergeCommit,
      ...base,
    };
    // The ref last: if this is cut short with the new one alone, a parent's work would look like the task's own.
    for (const field of ["former", "superseded", "mergeCommit", "replaced", "commit", "ref"] as const) {
      const [key, value] = [`branch.${branch}.${BASE_SETTINGS[field]}`, after[field]];
      if (value === before[field]) continue;
      await git(repository, ["config", ...(value ? ["--replace-all", key, value] : ["--unset-all", key])]);
    }
  });
}

export async function rememberOwnMerge(app: App, repository: string, branch: string, value: string): Promise<void> {
  const args = ["config", "--replace-all", `branch.${branch}.${BASE_SETTINGS.ownMerge}`, value];
  await app.use(RepositoryLocks).repository.run(repository, () => git(repository, args));
}
