// A run's home has links to what is too large to copy. A write through one cannot be undone, since it may be the user's own.
import { lstatSync, lutimesSync, readFileSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import { realPath, writeAtomically } from "../../../../system/files.ts";
import { readEntries } from "../../surroundings/outside-files.ts";

const WATCH_FILE = "watched-links.json";
/** A link's access time, in seconds, until a program follows it. */
const UNUSED = 1;
const MAX_ENTRIES = 200_000;
const MAX_WRITES = 1_000;
const ENTRIES_PER_BATCH = 500;

const watchedLink = z.object({
  link: z.string(),
  /** Where it leads, as the user's home names that. */
  target: z.string(),
  /** Paths below the target that runs may write to. */
  shared: z.array(z.string()),
  since: z.number(),
});

export type WatchedLink = z.output<typeof watchedLink>;

export interface Write {
  /** The link's target that it lies in. */
  folder: string;
  path: string;
  changedAt: number;
}

/** Undefined for whatever cannot be looked at. */
export function readStats(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Empty for a workspace that is not in use. */
function readWatched(workspace: string): WatchedLink[] {
  try {
    return z.array(watchedLink).parse(JSON.parse(readFileSync(join(workspace, WATCH_FILE), "utf8")));
  } catch {
    return [];
  }
}

/** The list is kept in the workspace, so that it can be read after a crash, and by a run beside this one. */
export function watchLinks(workspace: string, links: Omit<WatchedLink, "since">[]): void {
  const added = links.flatMap((watched) => {
    if (!readStats(watched.link)?.isSymbolicLink()) return [];
    lutimesSync(watched.link, UNUSED, UNUSED);
    return { ...watched, since: lstatSync(watched.link).ctimeMs };
  });
  if (added.length > 0)
    writeAtomically(join(workspace, WATCH_FILE), JSON.stringify([...readWatched(workspace), ...added]));
}

/** Those that the workspace's run has followed. Linux sets a link's access time when it is followed. */
export function listUsedLinks(workspace: string): WatchedLink[] {
  return readWatched(workspace).filter(({ link }) => (readStats(link)?.atimeMs ?? 0) > UNUSED * 1000);
}

/** What has been made or written behind a link since it was watched, the topmost first. */
export async function findWrites({ target, shared, since }: WatchedLink): Promise<Write[]> {
  const writes: Write[] = [];
  const top = realPath(target) ?? target;
  const paths = [""];
  for (const [index, inner] of paths.entries()) {
    if (index === MAX_ENTRIES || writes.length === MAX_WRITES) break;
    if (index % ENTRIES_PER_BATCH === ENTRIES_PER_BATCH - 1) await nextTurn();
    const path = join(top, inner);
    const stats = readStats(path);
    if (!stats || shared.includes(inner) || [".git", "__pycache__"].includes(basename(inner))) continue;
    const names = stats.isDirectory() ? readEntries(path).map(({ name }) => name) : [];
    // People and agents are at work in a folder of projects all the time.
    if (inner && names.includes(".git")) continue;
    // A folder's own time also tells of a lock file that has come and gone.
    const writtenAt = stats.isDirectory() ? stats.birthtimeMs : stats.ctimeMs;
    if (writtenAt > since && !stats.isSocket()) writes.push({ folder: target, path, changedAt: stats.ctimeMs });
    for (const name of names) paths.push(join(inner, name));
  }
  return writes;
}
