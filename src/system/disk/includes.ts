import { constants, existsSync, lstatSync, readFileSync } from "node:fs";
import {
  copyFile,
  lstat,
  mkdir,
  readdir,
  readlink,
  realpath,
  rename,
  rm,
  stat,
  symlink,
  writeFile,
} from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { leadsOutside, readTextFile, realPath } from "../files.ts";
import { git } from "../git/run.ts";
import { listSubmodules } from "../git/submodules.ts";
import { isInside } from "../paths.ts";
import { digest } from "../secrets.ts";
import { collectFolders } from "../snapshot/take.ts";
import { copySqliteFile, isSqliteCompanion, isSqliteFile } from "../sqlite/copy.ts";
import { isRegenerable } from "./regenerable.ts";

export const INCLUDE_FILE = ".worktreeinclude";
const DEFAULT_PATTERNS = ".env*";

/** How a file is to be changed as it is copied, if at all. The texts have one character for each byte. */
export type IncludeRewrite = (from: string) => ((content: string) => string) | undefined;

function draftName(to: string): string {
  return join(dirname(to), `.wts-copy-${digest(basename(to))}`);
}

/** A file appears whole, because one that is there is never copied again. The next try takes over a draft that a crash left. */
async function copyWhole(from: string, to: string, rewrite?: IncludeRewrite): Promise<void> {
  const draft = draftName(to);
  const change = rewrite?.(from);
  try {
    await rm(draft, { force: true });
    if (isSqliteFile(from)) await copySqliteFile(from, draft);
    else if (!change) await copyFile(from, draft, constants.COPYFILE_FICLONE);
    else
      await writeFile(draft, change(readFileSync(from, "latin1")), {
        encoding: "latin1",
        mode: (await stat(from)).mode,
      });
    // Someone may have written one in the meantime.
    if (!lstatSync(to, { throwIfNoEntry: false })) await rename(draft, to);
  } finally {
    await rm(draft, { force: true });
  }
}

/** A clone is not ours to copy. A virtual environment's scripts name its own path, so a copy would install into the original. */
function mayBeCopied(folder: string): boolean {
  return ![".git", "pyvenv.cfg"].some((marker) => existsSync(join(folder, marker)));
}

/** Links in it are followed to files, and not to folders, which could lead in a circle. */
async function copyFolder(from: string, to: string, rewrite?: IncludeRewrite): Promise<void> {
  await mkdir(to, { recursive: true, mode: (await stat(from)).mode | 0o700 });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [inner, copy] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isDirectory() && mayBeCopied(inner)) await copyFolder(inner, copy, rewrite);
    else if ((await stat(inner).catch(() => undefined))?.isFile()) await copyWhole(inner, copy, rewrite);
  }
}

function wouldChange(file: string, change: ReturnType<IncludeRewrite>): boolean {
  if (!change) return false;
  const content = readFileSync(file, "latin1");
  return change(content) !== content;
}

/**
 * A link is kept only if it leads to something inside the copy. Any other would lead nowhere, or let two worktrees write
 * to one file, so what is behind it is copied. So is a file that would have to be rewritten.
 */
async function copyLink(source: string, target: string, path: string, rewrite?: IncludeRewrite): Promise<boolean> {
  const [from, to] = [join(source, path), join(target, path)];
  const link = await readlink(from);
  const behind = await stat(from).catch(() => undefined);
  const isInner = !isAbsolute(link) && isInside(source, resolve(dirname(from), link));
  const leadsSomewhere = existsSync(resolve(dirname(to), link));
  // Among dependencies, a link leads to another one, to a package that is not built yet, or to a whole store.
  const isDependency = [...collectFolders([path])].some((folder) => isRegenerable(join(source, folder)));
  const isKept =
    isInner && (leadsSomewhere ? !wouldChange(resolve(dirname(to), link), rewrite?.(from)) : !behind || isDependency);
  if (isKept) await symlink(link, to);
  else if (behind?.isFile()) await copyWhole(from, to, rewrite);
  else if (behind?.isDirectory() && !isDependency && mayBeCopied(from) && !isInside(await realpath(from), target)) {
    const draft = draftName(to);
    await copyFolder(from, draft, rewrite);
    await rename(draft, to);
  } else return false;
  return true;
}

/** Never writes over a file that is there, or through a link that leaves `target`. True if it copied. */
export async function copyInclude(
  source: string,
  target: string,
  path: string,
  rewrite?: IncludeRewrite,
): Promise<boolean> {
  const [from, to] = [join(source, path), join(target, path)];
  const stats = lstatSync(from, { throwIfNoEntry: false });
  if (!stats || lstatSync(to, { throwIfNoEntry: false })) return false;
  if (leadsOutside(realPath(target) ?? target, dirname(to))) return false;
  await mkdir(dirname(to), { recursive: true });
  if (stats.isSymbolicLink()) return copyLink(source, target, path, rewrite);
  await copyWhole(from, to, rewrite);
  return true;
}

/** A checkout's own `.worktreeinclude`, else that of the checkout which it takes the files from. */
export function readIncludePatterns(target: string, source: string = target): string | undefined {
  return readTextFile(join(target, INCLUDE_FILE)) ?? readTextFile(join(source, INCLUDE_FILE));
}

/** Tells whether the patterns list a path. */
export async function includeFilter(patterns: string = DEFAULT_PATTERNS): Promise<(path: string) => boolean> {
  const wanted = (await import("ignore")).default({ ignorecase: false, allowRelativePaths: true });
  wanted.add(patterns.split(/[\r\n]/));
  return (path) => wanted.ignores(path);
}

/** The ignored files of a checkout that the patterns list. */
export async function listIncludes(source: string, patterns: string | undefined): Promise<string[]> {
  const isListed = await includeFilter(patterns);
  const listed: string[] = [];

  const visit = async (path: string): Promise<void> => {
    const from = join(source, path);
    const stats = await lstat(from).catch(() => undefined);
    if (stats?.isFile() || stats?.isSymbolicLink()) {
      if (isListed(path) && !isSqliteCompanion(from)) listed.push(path);
    } else if (stats?.isDirectory()) {
      if (!mayBeCopied(from)) return;
      const isNamed = isListed(`${path}/`) || patterns?.includes(`${basename(path)}/`);
      if (isRegenerable(from) && !isNamed) return;
      for (const name of await readdir(from)) await visit(`${path}/${name}`);
    }
  };
  const submodules = existsSync(join(source, ".gitmodules")) ? await listSubmodules(source) : [];
  for (const checkout of ["", ...submodules]) {
    const ignored = await git(join(source, checkout), [
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--directory",
    ]);
    for (const path of ignored.split("\0").filter(Boolean)) await visit(join(checkout, path.replace(/\/$/, "")));
  }
  return listed;
}

/** Copies the ignored files that `.worktreeinclude` lists, and never over a file that is there. Returns their paths. */
export async function copyIncludes(source: string, target: string, rewrite?: IncludeRewrite): Promise<string[]> {
  const copied: string[] = [];
  const listed = await listIncludes(source, readIncludePatterns(target, source));
  const isLink = (path: string): boolean =>
    Boolean(lstatSync(join(source, path), { throwIfNoEntry: false })?.isSymbolicLink());
  // Git does not check a submodule out into a folder that has files.
  const isInAbsentSubmodule = (path: string): boolean =>
    [...collectFolders([path])].some(
      (folder) => existsSync(join(source, folder, ".git")) && !existsSync(join(target, folder, ".git")),
    );
  const { links = [], files = [] } = Object.groupBy(listed, (path) => (isLink(path) ? "links" : "files"));
  // Links last, when what they lead to is there.
  for (const path of [...files, ...links].filter((path) => !isInAbsentSubmodule(path))) {
    if (await copyInclude(source, target, path, rewrite)) copied.push(path);
  }
  return copied;
}
