import { execFile } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { conflict } from "../../../core/errors.ts";
import { readTextFile, realPath } from "../../../system/files.ts";
import { gitDirOf, type Worktree } from "../../../system/repository.ts";
import type { Removal } from "../tables.ts";

/** Where a worktree and its Git folder stand while they go or come back: one rename from their places. */
export function asideOf(
  { id, repository, path }: Removal,
  why: "removing" | "restoring",
): { path: string; gitDir: string } {
  return { path: join(dirname(path), `.wts-${why}-${id}`), gitDir: join(repository, `wts-${why}-${id}`) };
}

/** The folder in which the repository records a linked worktree. It is there for a missing one too. */
export function findGitDir(repository: string, { path, missing }: Worktree): string {
  const linked = join(repository, "worktrees");
  const gitDir = readdirSync(linked)
    .map((name) => join(linked, name))
    .find((candidate) => {
      const folder = dirname(resolve(candidate, readTextFile(join(candidate, "gitdir"))?.replace(/\n$/, "") ?? ""));
      return (realPath(folder) ?? folder) === path;
    });
  if (gitDir && (missing || realPath(gitDirOf(path)) === gitDir)) return gitDir;
  const hint = "Run `git worktree repair` in the main checkout, and try again.";
  throw conflict("worktree_broken", `${path} and ${repository} do not point to each other.`, hint);
}

/** Some tools, such as Go, leave folders that their owner may not write to. */
export async function deleteFolder(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(() => {});
  if (!existsSync(path)) return;
  await promisify(execFile)("chmod", ["-R", "u+rwX", path]).catch(() => {});
  await rm(path, { recursive: true, force: true, maxRetries: 3 });
}
