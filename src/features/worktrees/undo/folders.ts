import { execFile } from "node:child_process";
import { constants, existsSync, lstatSync, type PathLike, renameSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { promisify } from "node:util";
import { conflict, errorCode } from "../../../core/errors.ts";
import { realPath } from "../../../system/files.ts";
import { readGitDir, type Worktree } from "../../../system/git/repository.ts";
import { linkedGitDirsByPath } from "../../../system/git/worktree-id.ts";
import { type Item, listItems, onDisk } from "./items.ts";

/** The folder in which the repository records a linked worktree. It is there for a missing one too. */
export function findGitDir(repository: string, { path, missing }: Worktree): string {
  const gitDir = linkedGitDirsByPath(repository).get(path);
  if (gitDir && (missing || realPath(readGitDir(path)) === gitDir)) return gitDir;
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

/** False, with nothing done, if `to` is on another file system. */
export function renameOnOneFileSystem(from: PathLike, to: PathLike): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (errorCode(error) === "EXDEV") return false;
    throw error;
  }
}

/** The name of a folder while it is being copied or deleted. Nothing is ever read from there. */
export function partialName(path: string): string {
  return `${path}.partial`;
}

async function flushToDisk(root: string): Promise<void> {
  for (const { path } of (await listItems(root)).filter(({ kind }) => kind !== "link")) {
    const file = await open(onDisk(root, path));
    await file.sync().finally(() => file.close());
  }
}

/**
 * False if something in the folder cannot be read, or is another user's. A copy would change its owner, we could not
 * delete the original, and we cannot see whether that user's programs still write there.
 */
export async function canBeCopied(root: string): Promise<boolean> {
  const user = process.getuid?.();
  if (user === 0) return true;
  let isListed = true;
  const items = await listItems(root, undefined, () => (isListed = false));
  const isOursToRead = ({ path, mode }: Item): boolean =>
    (mode & constants.S_IRUSR) !== 0 && lstatSync(onDisk(root, path)).uid === user;
  return isListed && items.every(isOursToRead);
}

/** Whichever of the two names exists holds the whole folder, wherever this is cut short. Nobody may be writing in it. */
export async function moveFolder(from: string, to: string): Promise<void> {
  if (renameOnOneFileSystem(from, to)) return;
  const copy = partialName(to);
  await deleteFolder(copy);
  try {
    await promisify(execFile)("cp", ["-a", "--", from, copy]);
    await flushToDisk(copy);
  } catch (error) {
    await deleteFolder(copy);
    throw error;
  }
  renameSync(copy, to);
  await deleteWhole(from);
}

/** The folder never exists in part under its own name. */
export async function deleteWhole(path: string): Promise<void> {
  await deleteFolder(partialName(path));
  if (existsSync(path)) renameSync(path, partialName(path));
  await deleteFolder(partialName(path));
}
