import { toAppError } from "../../core/errors.ts";
import { git } from "../../system/git.ts";
import type { Worktree } from "../../system/repository.ts";
import { clip } from "../../system/text.ts";

export interface Change {
  /** Git's two letters, such as `??` or ` M`. */
  code: string;
  /** An untracked folder is one change, and ends in a slash. */
  path: string;
}

/** `strict` names each untracked file, and also looks into submodules that the repository's settings tell Git to overlook. */
export async function readStatus(worktree: string, { strict } = { strict: false }): Promise<Change[]> {
  const options = [
    "--no-renames",
    ...(strict ? ["--untracked-files=all", "--ignore-submodules=none"] : ["--untracked-files=normal"]),
  ];
  const rows = (await git(worktree, ["status", "--porcelain", "-z", ...options])).split("\0").slice(0, -1);
  return rows.map((row) => ({ code: row.slice(0, 2), path: row.slice(3) }));
}

export interface Surveyed {
  worktree: Worktree;
  changes: Change[];
  /** Why Git could not read it. One broken worktree must not hide the others. */
  problem?: string;
}

export function survey(worktrees: Worktree[]): Promise<Surveyed[]> {
  return Promise.all(
    worktrees.map(async (worktree) => {
      try {
        return { worktree, changes: worktree.missing ? [] : await readStatus(worktree.path) };
      } catch (error) {
        return { worktree, changes: [], problem: clip(toAppError(error).message, 300) };
      }
    }),
  );
}
