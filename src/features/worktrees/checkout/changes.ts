import { lstatSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { type AppError, conflict, failed } from "../../../core/errors.ts";
import { runGit } from "../../../system/git/run.ts";
import type { RawPath } from "../../../system/snapshot/scan.ts";
import { clip, shortList } from "../../../system/text.ts";
import { listItems, onDisk } from "../undo/items.ts";

type Kind = "nothing" | "file" | "submodule";

/** What one commit has at a path, and what another has. A link counts as a file. */
export interface Change {
  path: RawPath;
  before: Kind;
  after: Kind;
}

const KINDS: Record<string, Kind> = { "000000": "nothing", "160000": "submodule" };

async function readDifference(checkout: string, command: string, args: string[]): Promise<Change[]> {
  const options = ["--raw", "-z", "--no-renames", "--ignore-submodules=none"];
  // In a sparse index, Git fails on a folder that becomes a submodule.
  const whole = ["-c", "index.sparse=false"];
  const { exitCode, stdout, stderr } = await runGit(checkout, [...whole, command, ...options, ...args, "--"]);
  if (exitCode !== 0) throw failed("git_failed", `Git failed in ${checkout}: ${stderr}`, "Run `git status` there.");
  return [...stdout.toString("latin1").matchAll(/:(\d+) (\d+) [^\0]+\0([^\0]+)\0/g)].map(
    ([, before = "", after = "", path = ""]) => ({
      path,
      before: KINDS[before] ?? "file",
      after: KINDS[after] ?? "file",
    }),
  );
}

/** The paths that a move between two commits has to change. As in Git, one that is already staged that way is left alone. */
export async function listChanges(checkout: string, from: string, to: string): Promise<Change[]> {
  const [changes, notStaged] = await Promise.all([
    readDifference(checkout, "diff-tree", ["-r", from, to]),
    readDifference(checkout, "diff-index", ["--cached", to]),
  ]);
  const paths = new Set(notStaged.map(({ path }) => path));
  return changes.filter(({ path }) => paths.has(path));
}

/** The outermost first. */
export function listParents(path: RawPath): RawPath[] {
  const parent = dirname(path);
  return parent === "." ? [] : [...listParents(parent), parent];
}

/** What is at a path, unless the way to it leads through a file, or through a link and so out of the checkout. */
export function statInside(root: string, path: RawPath): Stats | undefined {
  const stat = (part: RawPath): Stats | undefined => lstatSync(onDisk(root, part), { throwIfNoEntry: false });
  return listParents(path).every((parent) => stat(parent)?.isDirectory()) ? stat(path) : undefined;
}

export function isFileInside(root: string, path: RawPath): boolean {
  return statInside(root, path)?.isDirectory() === false;
}

/** The files that Git does not track, ignored ones too, where these changes put a file or need a folder. */
export async function findFilesInTheWay(checkout: string, changes: Change[]): Promise<RawPath[]> {
  // By inode, since on some file systems `readme` is the `README` that is about to go.
  const leaving = new Set(
    changes.flatMap(({ path, before }) => (before === "file" && statInside(checkout, path)?.ino) || []),
  );
  const found = new Set<RawPath>();
  for (const { path, before, after } of changes) {
    if (after === "nothing" || before === "file") continue;
    for (const part of [...listParents(path), path]) if (isFileInside(checkout, part)) found.add(part);
    if (after !== "file" || !statInside(checkout, path)?.isDirectory()) continue;
    const inside = await listItems(checkout, (one) => `${path}/`.startsWith(`${one}/`) || one.startsWith(`${path}/`));
    for (const item of inside) if (item.kind !== "folder") found.add(item.path);
  }
  return [...found].filter((path) => !leaving.has(statInside(checkout, path)?.ino ?? 0));
}

export function localChangesError(checkout: string, files: string[]): AppError {
  const message = `${checkout} has local changes in ${clip(shortList(files), 1_000)}, which this would overwrite.`;
  return conflict("local_changes", message, "Nothing was changed. Commit, stash or move them first.", {
    files: files.slice(0, 200),
  });
}
