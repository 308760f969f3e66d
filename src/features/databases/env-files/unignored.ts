// The .env files that Git does not ignore. Only a change that the filter can undo is made to them.
import { dirname, join, relative } from "node:path";
import type { App } from "../../../core/app.ts";
import { type AppError, conflict } from "../../../core/errors.ts";
import { parseAssignments } from "../../../system/env-file.ts";
import { leadsOutside, readTextFile, realPath } from "../../../system/files.ts";
import { git } from "../../../system/git/run.ts";
import { shellWord } from "../../../system/text.ts";
import { readCommittedFiles } from "../../runs/index.ts";
import { filterWorktree, hasOtherFilter, isFilterInstalled, refreshFilteredFiles } from "../git-filter/install.ts";
import { copyAttributesTo } from "../git-filter/last-resort.ts";
import { applyRedirect, readRules, toRedirect } from "../git-filter/rules.ts";
import type { Source } from "../source/source.ts";
import { fileNamesSource, isLoadableName, isReadUnasked, listUnignoredEnvFiles, textNamesSource } from "./find.ts";
import { listEnvFiles } from "./folder.ts";
import { readBytes, replaceFile } from "./point.ts";
import { readAssignmentsAround, toBytes } from "./rewrite.ts";

/** Stands for any copy, where it matters only whether a file could be given one. */
const SOME_COPY = "/some_wts_copy";

function redirecting(source: Source, database: string, file: string): (content: string) => string {
  const [around, known] = [readAssignmentsAround(file), readRules(source.repository)?.originals];
  return (content) => applyRedirect(content, around, toRedirect(source, database), known);
}

function nameSomeCopy({ address }: Source): string {
  return address.engine === "sqlite" ? SOME_COPY : SOME_COPY.slice(1);
}

/** What Git has for this name, from the checkout's root: a link stands for the file behind it. */
async function findFilterablePath(root: string, named: string): Promise<string | undefined> {
  if (leadsOutside(root, named)) return undefined;
  const path = relative(root, realPath(named) ?? named);
  return (await hasOtherFilter(root, path)) ? undefined : path;
}

/** By their paths from the root: the files that would change, and how. */
async function planChanges(
  source: Source,
  database: string,
  root: string,
): Promise<Map<string, (content: string) => string>> {
  const changes = new Map<string, (content: string) => string>();
  for (const file of await listUnignoredEnvFiles(root)) {
    const [content, change] = [toBytes(readTextFile(file) ?? ""), redirecting(source, database, file)];
    const path = change(content) !== content && (await findFilterablePath(root, file));
    if (path) changes.set(path, change);
  }
  return changes;
}

/** The files, from the checkout's root, for which a worktree needs the filter. */
export async function listFilesToFilter(source: Source, root: string): Promise<string[]> {
  return [...(await planChanges(source, nameSomeCopy(source), root)).keys()];
}

/** The same for a commit that is about to be checked out. */
export async function listCommittedFilesToFilter(source: Source, commit: string): Promise<string[]> {
  const { repository, checkout } = source;
  const paths = (await git(repository, ["ls-tree", "-r", "-z", "--name-only", commit])).split("\0");
  const texts = await readCommittedFiles(repository, commit, paths.filter(isLoadableName));
  const wouldChange = ([path, text]: [string, string]): boolean =>
    redirecting(source, nameSomeCopy(source), join(checkout.path, path))(toBytes(text)) !== toBytes(text);
  return [...texts].filter(wouldChange).map(([path]) => path);
}

export async function pointUnignoredEnvFiles(app: App, source: Source, database: string, root: string): Promise<void> {
  if (source.pathInCheckout) return;
  const changes = await planChanges(source, database, root);
  if (changes.size === 0 && !isFilterInstalled(source.repository)) return;
  await filterWorktree(app, source.repository, root, [...changes.keys()], toRedirect(source, database));
  copyAttributesTo(root, source.repository);
  for (const [path, change] of changes) replaceFile(join(root, path), change);
  await refreshFilteredFiles(root);
}

function sharedThrough(path: string, message: string): AppError {
  return conflict(
    "database_shared",
    message,
    `In the main checkout, move that setting to an ignored .env.local. Or add ${path} to .gitignore, run \`git rm --cached ${shellWord(path)}\` and commit. An older branch must merge that commit.`,
  );
}

async function findObstacle(source: Source, root: string, file: string): Promise<string | undefined> {
  const path = relative(root, file);
  if (leadsOutside(root, file))
    return `${path} is a link out of the checkout, so a tool in another worktree would write to the main checkout's database.`;
  if (!(await findFilterablePath(root, file)))
    return `${path} has a Git filter of its own, so a tool in another worktree would write to the main checkout's database.`;
  const redirect = (one: string): string => redirecting(source, nameSomeCopy(source), one)(readBytes(one));
  const around = listEnvFiles(dirname(file)).flatMap((one) => parseAssignments(redirect(one)));
  if (!textNamesSource(source, redirect(file), around)) return undefined;
  return `${path} does not spell out the database's name, so a tool in another worktree would write to the main checkout's database.`;
}

/** Throws if a file that tools read without being told to would go on naming the source in a worktree. */
export async function assertEnvFilesCanChange(source: Source, root: string): Promise<void> {
  for (const file of await listUnignoredEnvFiles(root)) {
    const obstacle = isReadUnasked(file) && fileNamesSource(source, file) && (await findObstacle(source, root, file));
    if (obstacle) throw sharedThrough(relative(root, file), obstacle);
  }
}
