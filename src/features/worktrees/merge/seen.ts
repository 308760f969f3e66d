import type { App } from "../../../core/app.ts";
import { type AppError, conflict } from "../../../core/errors.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { tryGit } from "../../../system/git/run.ts";
import { changedPaths, takeSnapshot } from "../../../system/snapshot/take.ts";
import { clip, shortList } from "../../../system/text.ts";
import { ObjectStore } from "../../worktree-state/index.ts";
import { worktreeName } from "../guards.ts";
import { showChangesRemedy } from "../remedies.ts";

export interface TaskVersion {
  /** The snapshot: its files, committed or not. */
  tree: string;
  head: string;
}

/** The version that the requester of a merge was looking at. Nothing else is merged. Ids may be abbreviated. */
export interface SeenVersion {
  tree?: string;
  head?: string | null;
  /** It comes from an agent's request. */
  isRequest?: boolean;
}

/** Completes what a caller says that it saw with what is there now, before the merge has to wait for anything. */
export async function pinVersion(task: Worktree, seen: SeenVersion): Promise<SeenVersion> {
  const { tree, head } = seen.tree ? { tree: seen.tree, head: task.head } : await takeSnapshot(task.path);
  return { ...seen, tree, head: seen.head ?? head };
}

/**
 * Committing exactly the files that were seen adds nothing new. Any other commit does, even if a later one undoes it.
 */
async function hasUnseenCommits(path: string, seenHead: string, now: TaskVersion): Promise<boolean> {
  if (now.head.startsWith(seenHead)) return false;
  const trees = await tryGit(path, ["rev-list", "--no-commit-header", "--format=%T", now.head, `^${seenHead}`, "--"]);
  return !trees || trees.split("\n").some((tree) => tree !== now.tree);
}

function changedError(
  task: Worktree,
  { isRequest }: SeenVersion,
  now: TaskVersion,
  what: string,
  files: string[],
): AppError {
  const since = isRequest ? "the merge was requested" : "it was seen for this merge";
  const name = worktreeName(task);
  const asItIs = `${name} --snapshot ${now.tree.slice(0, 12)}`;
  return conflict(
    isRequest ? "request_outdated" : "worktree_changed",
    `${worktreeLabel(task)} has changed since ${since}${what}. Nothing was merged.`,
    `Look at it with \`wts wt review ${name}\`, then \`wts wt merge ${asItIs}\`, or \`wts wt land ${asItIs}\` to queue it.`,
    { files: files.slice(0, 50), snapshot: now.tree },
  ).offering(showChangesRemedy(task));
}

export async function isAsSeen(path: string, { tree, head }: SeenVersion, now: TaskVersion): Promise<boolean> {
  return now.tree.startsWith(tree ?? "") && !(head && (await hasUnseenCommits(path, head, now)));
}

export async function assertAsSeen(app: App, task: Worktree, seen: SeenVersion, now: TaskVersion): Promise<void> {
  const { tree } = seen;
  if (tree && !now.tree.startsWith(tree)) {
    // A review leaves its snapshot in our own store.
    const files = await app
      .use(ObjectStore)
      .run(() => changedPaths(task.path, tree, now.tree))
      .catch(() => []);
    throw changedError(task, seen, now, files.length > 0 ? `: ${clip(shortList(files), 1_000)}` : "", files);
  }
  if (seen.head && (await hasUnseenCommits(task.path, seen.head, now)))
    throw changedError(task, seen, now, ": it has other commits", []);
}
