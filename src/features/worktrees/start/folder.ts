// Where a worktree goes, and keeping one that is inside a checkout out of Git's sight.

import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { conflict, invalid } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { askRemedy } from "../../../core/remedies.ts";
import { isDirectory, realPath } from "../../../system/files.ts";
import { addExclusion, literalPattern, removeExclusion } from "../../../system/git/exclude.ts";
import {
  DRAFT_FOLDER_PREFIX,
  listWorktrees,
  repositoryName,
  type Worktree,
  worktreeContaining,
} from "../../../system/git/repository.ts";
import { git, runGit } from "../../../system/git/run.ts";
import { isInside } from "../../../system/paths.ts";
import { shellWord } from "../../../system/text.ts";
import { fillFolderTemplate, readRepositoryConfig, type Scope } from "../../projects/index.ts";
import { readWorktreeSettings } from "../settings.ts";
import { sourceCheckout } from "./setup.ts";

export interface Folder {
  path: string;
  /** The folder that the settings name for all worktrees, if this one is in it. */
  container?: string;
}

const DIR_HINT = "Give --dir a name, or a path such as ../tasks/login.";

function fromHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

/** The path itself, or the nearest one above it that exists. */
function findExisting(path: string): string {
  return existsSync(path) ? path : findExisting(dirname(path));
}

/** With the links in its existing part resolved, as Git will list it. */
function futureRealPath(path: string): string {
  const existing = findExisting(path);
  return join(realPath(existing) ?? existing, relative(existing, path));
}

function isPlainName(name: string): boolean {
  return !name.includes("/") && name !== "." && name !== "..";
}

function checked(repository: string, wanted: string, shownAs: string): string {
  const isBadPart = (part: string): boolean => part.toLowerCase() === ".git" || Buffer.byteLength(part) > 255;
  const path = futureRealPath(wanted);
  const reason = [
    isInside(repository, path) && "it is inside Git's own folder",
    path.split("/").some(isBadPart) && "a part of it is .git, or is longer than 255 bytes",
    !isDirectory(findExisting(dirname(path))) && `${findExisting(dirname(path))} is a file`,
  ].find(Boolean);
  if (!reason) return path;
  throw invalid("invalid_name", `${shellWord(shownAs)} cannot be a worktree's folder: ${reason}.`, DIR_HINT);
}

/** For a worktree that comes back. What is saved of it waits beside its old place, and can only be renamed there. */
export function renameFolder(repository: string, path: string, name: string | undefined): string {
  if (!name) return path;
  if (isPlainName(name)) return checked(repository, join(dirname(path), name), name);
  const hint = "Give --dir one name, without slashes. `git worktree move` can then take it anywhere.";
  throw invalid("invalid_name", `${shellWord(name)} cannot name a worktree's folder.`, hint);
}

/** What `--dir` means: a plain name goes into `parent`, and a path is from where the caller is. */
function resolveDirOption({ caller }: Pick<Call, "caller">, repository: string, parent: string, dir: string): string {
  if (isPlainName(dir)) return checked(repository, join(parent, dir), dir);
  if (!dir.includes("/")) throw invalid("invalid_name", `${dir} cannot name a worktree's folder.`, DIR_HINT);
  if (caller.role !== "person") {
    const hint = "Give one folder name, without slashes. `[worktrees] dir` chooses where it goes.";
    throw invalid("invalid_name", `Only a person may give a path such as ${shellWord(dir)}.`, hint);
  }
  const path = fromHome(dir);
  return checked(repository, isAbsolute(path) ? resolve(path) : resolve(caller.directory ?? parent, path), dir);
}

/** The user's own setting, else the repository's, else beside the main checkout or the bare repository. */
export function chooseFolder(
  call: Pick<Call, "app" | "caller">,
  scope: Scope,
  branch: string,
  dir: string | undefined,
): Folder {
  const { repository, worktrees } = scope;
  const main = worktrees.find(({ isMain }) => isMain)?.path;
  const source = sourceCheckout(call.app, scope);
  const ofRepository = source && readRepositoryConfig(source.path, worktrees).worktrees.dir;
  const setting = readWorktreeSettings(call.app.paths).dir ?? ofRepository ?? `${main ? ".." : "."}/{repo}-{branch}`;
  const template = fromHome(setting.includes("{branch}") ? setting : `${setting}/{branch}`);
  const values = { repo: main ? basename(main) : repositoryName(repository), branch: branch.replaceAll("/", "-") };
  const fill = (text: string): string => resolve(main ?? dirname(repository), fillFolderTemplate(text, values));
  const container = futureRealPath(fill(template.replace(/[^/]*\{branch\}.*/, "")));
  const path = dir
    ? resolveDirOption(call, repository, container, dir)
    : checked(repository, fill(template), fill(template));
  return { path, container: isInside(container, path) ? container : undefined };
}

function isFolderFree(worktrees: Worktree[], path: string): boolean {
  const isTaken = existsSync(path) && (!isDirectory(path) || readdirSync(path).length > 0);
  return !isTaken && !worktrees.some((worktree) => worktree.path === path);
}

export function assertFolderFree(worktrees: Worktree[], path: string): void {
  if (isFolderFree(worktrees, path)) return;
  let suffix = 2;
  while (!isFolderFree(worktrees, `${path}-${suffix}`)) suffix++;
  throw conflict(
    "folder_exists",
    `${path} is already in use.`,
    "Move it away, or choose another folder with --dir.",
  ).offering(askRemedy("other_folder", "dir", `${basename(path)}-${suffix}`));
}

function folderPattern(checkout: Worktree, path: string): string {
  return `${literalPattern(relative(checkout.path, path))}/`;
}

/** Hides the container as a whole only if nothing else is in it: the user's next file there would be hidden too. */
export async function hideIfNested(
  repository: string,
  worktrees: Worktree[],
  { path, container }: Folder,
): Promise<void> {
  const checkout = worktreeContaining(
    worktrees.filter(({ missing }) => !missing),
    dirname(path),
  );
  if (!checkout) return;
  const inside = (folder: string): string => `./${relative(checkout.path, folder)}/`;
  const isIgnored = async (folder: string): Promise<boolean> =>
    (await runGit(checkout.path, ["check-ignore", "--quiet", "--", inside(folder)])).exitCode === 0;
  if (dirname(path) !== checkout.path && (await isIgnored(dirname(path)))) return;
  const listFiles = ["--literal-pathspecs", "ls-files", "--cached", "--others", "--exclude-standard", "--"];
  const isBelow = container !== undefined && container !== checkout.path && isInside(checkout.path, container);
  if (isBelow && !(await git(checkout.path, [...listFiles, inside(container)])))
    return addExclusion(repository, folderPattern(checkout, container));
  // Beside it stand its draft while it is made, and its saved folder while it is removed.
  for (const pattern of [`${DRAFT_FOLDER_PREFIX}*/`, ".wts-removed-*/", folderPattern(checkout, path)])
    addExclusion(repository, pattern);
}

/** For a worktree that is gone, or never came to be: a real folder may take its name. */
export async function unhideFolder(repository: string, path: string): Promise<void> {
  const worktrees = await listWorktrees(repository).catch(() => []);
  const checkout = worktreeContaining(worktrees, path);
  if (checkout && checkout.path !== path) removeExclusion(repository, folderPattern(checkout, path));
}
