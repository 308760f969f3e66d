import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDirectory, readFileStart, realPath } from "../files.ts";

function readLink(file: string): string {
  return readFileStart(file).replace(/^gitdir: |\r?\n$/g, "");
}

/** The Git folder that `folder` has or is. */
export function findOwnGitDir(folder: string): string | undefined {
  const dotGit = join(folder, ".git");
  if (existsSync(dotGit)) return isDirectory(dotGit) ? dotGit : resolve(folder, readLink(dotGit));
  const has = (name: string): boolean => existsSync(join(folder, name));
  return has("HEAD") && (has("objects") || has("commondir")) ? folder : undefined;
}

/**
 * The common dir of the repository that a folder belongs to: a checkout, a Git folder, or anything inside either.
 * It starts no Git process, and so does not check that Git would accept the repository. `findRepository` does.
 */
export function findCommonDirOnDisk(directory: string): string | undefined {
  for (let folder = realPath(directory); folder && folder !== dirname(folder); folder = dirname(folder)) {
    const gitDir = findOwnGitDir(folder);
    if (gitDir) return realPath(resolve(gitDir, readLink(join(gitDir, "commondir"))));
  }
  return undefined;
}
