// Finds out which of the tasks that are being queued build on which.
import { git, tryGit } from "../../system/git/run.ts";
import { isAncestor } from "../worktrees/index.ts";
import { listAncestors } from "./order.ts";
import type { Entry } from "./tables.ts";

/** Of a stack that was made with Git alone: the nearest of `others` whose commits the entry has. */
async function findParentByCommits({ repository, head }: Entry, others: Entry[]): Promise<Entry | undefined> {
  let nearest: Entry | undefined;
  for (const other of others) {
    if (other.head === head || !(await isAncestor(repository, other.head, head))) continue;
    if (!nearest || (await isAncestor(repository, nearest.head, other.head))) nearest = other;
  }
  return nearest;
}

/** Completes `parentId` and `inherited` of new entries. `all` has them, and those that wait already. */
export async function linkStacks(repository: string, added: Entry[], all: Entry[]): Promise<void> {
  const tips = await git(repository, ["merge-base", "--independent", ...new Set(all.map(({ head }) => head))]);
  const builtUpon: Entry[] = [];
  for (const entry of all.filter(({ head }) => !tips.includes(head)))
    if (!(await isAncestor(repository, entry.head, `refs/heads/${entry.into}`))) builtUpon.push(entry);
  for (const entry of added) {
    const isBeside = ({ into }: Entry): boolean => into === entry.into;
    const parent =
      all.filter(isBeside).find(({ worktreeId }) => worktreeId === entry.parentId) ??
      (await findParentByCommits(entry, builtUpon.filter(isBeside)));
    if (!parent) continue;
    // Two tasks that each waited for the other would never land.
    const isCircular = listAncestors(parent, all).includes(entry);
    entry.parentId = isCircular ? null : parent.worktreeId;
    if (isCircular) continue;
    entry.inherited ??= (await tryGit(repository, ["merge-base", parent.head, entry.head])) ?? null;
  }
}
