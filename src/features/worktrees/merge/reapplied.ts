// The commit with which an unmerge gives a task its work again. Its message says which commits that work was.
import { worktreeLabel } from "../../../system/git/repository.ts";
import { git, tryGit } from "../../../system/git/run.ts";
import type { MergeRecord } from "../tables.ts";

const REAPPLIED_RANGE = /^Bring back the work of '.*'\n\nThis reapplies the commits ([0-9a-f]+\.\.[0-9a-f]+)\./;

export function describeReapplication(merge: MergeRecord, revert: string): string {
  const body = `This reapplies the commits ${merge.before}..${merge.after}.\nIts merge was reverted by ${revert}.`;
  return `Bring back the work of '${worktreeLabel(merge)}'\n\n${body}`;
}

/** These commits, with each that brings work back replaced by the commits of that work, while Git has them. */
export async function traceWork(cwd: string, commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const list = ["rev-list", "--no-walk=unsorted", "--no-commit-header", "--format=%B%x00", "--stdin"];
  const messages = (await git(cwd, list, { input: `${commits.join("\n")}\n` })).split("\0");
  const work: string[] = [];
  for (const [index, commit] of commits.entries()) {
    const range = messages[index]?.trimStart().match(REAPPLIED_RANGE)?.[1];
    const earlier = range && (await tryGit(cwd, ["rev-list", "--reverse", "--topo-order", "--no-merges", range, "--"]));
    work.push(...(earlier ? await traceWork(cwd, earlier.split("\n")) : [commit]));
  }
  return [...new Set(work)];
}
