// Works out, in memory, the commits that undo a merge. Nothing here moves a ref.
import { conflict } from "../../../core/errors.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { findUnrecordedPush, type Published } from "../../../system/git/unrecorded-pushes.ts";
import { commitTree, mergeCommits } from "../../../system/snapshot/merge.ts";
import { clip, shortList } from "../../../system/text.ts";
import { conflictedFiles } from "../forecast/conflicts.ts";
import { isAncestor } from "../refs.ts";
import type { MergeRecord } from "../tables.ts";
import { makeCommit, readTreeId } from "./combine.ts";
import { describeReapplication } from "./reapplied.ts";

/** Set if a remote, a tag or a branch other than the target and the task has a commit that the merge brought, or may have. */
export async function findOtherHolder(merge: MergeRecord): Promise<Published | undefined> {
  const { repository, branch, into, before, after } = merge;
  const brought = await git(repository, ["rev-list", "--first-parent", "--reverse", after, `^${before}`]);
  const [first = after] = brought.split("\n");
  const holders = await git(repository, [
    ...["for-each-ref", "--format=%(refname)", "--contains", first],
    ...["refs/heads", "refs/remotes", "refs/tags"],
  ]);
  const isOwn = (ref: string): boolean =>
    ref === `refs/heads/${into}` || ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "") === branch;
  if (holders.split("\n").some((ref) => ref && !isOwn(ref))) return {};
  return findUnrecordedPush(repository, into, [`${first}^!`], { ignored: branch });
}

/** Merges two commits or trees as if `base` were all that they have in common. */
async function mergeOver(
  cwd: string,
  base: string,
  sides: [string, string],
  explain: (files: string) => string,
): Promise<string> {
  const [ours = "", theirs = ""] = await Promise.all(sides.map((side) => commitTree(cwd, `${side}^{tree}`, [base])));
  const { tree, conflicts } = await mergeCommits(cwd, ours, theirs);
  if (conflicts.length === 0) return tree;
  const files = conflictedFiles(conflicts);
  const hint =
    "Undo the later change first, or revert by hand with `git revert`. `wts wt restore` brings back the task alone.";
  throw conflict("revert_conflict", explain(clip(shortList(files, 20), 2_000)), hint, { files: files.slice(0, 200) });
}

/** A commit on `tip` that takes out what the merge brought, or `tip` itself if none of that is left in it. */
export async function makeRevert(cwd: string, merge: MergeRecord, tip: string): Promise<string> {
  const { into, before, after } = merge;
  const name = worktreeLabel(merge);
  const tree = await mergeOver(
    cwd,
    after,
    [tip, before],
    (files) => `${into} has since changed what ${name} brought, in ${files}. The merge stays.`,
  );
  if (tree === (await readTreeId(cwd, tip))) return tip;
  return makeCommit(cwd, tree, [tip], `Revert the merge of '${name}'\n\nThis reverts the commits ${before}..${after}.`);
}

/**
 * After a revert, Git takes the task's commits for merged, and merging them again would bring nothing. This commit
 * goes on the task: it builds on the revert, and has the task's work once more.
 */
export async function makeReapplication(
  cwd: string,
  merge: MergeRecord,
  revert: string,
  taskTip: string,
): Promise<string> {
  const name = worktreeLabel(merge);
  const explain = (files: string): string =>
    `${name} has commits that conflict with ${merge.into}, in ${files}. The merge stays.`;
  // Not the revert's parent, which lacks whatever was reverted by hand.
  const targetWithWork = await mergeOver(cwd, merge.before, [revert, merge.after], explain);
  const tree = await mergeOver(cwd, merge.head, [taskTip, targetWithWork], explain);
  const parents = (await isAncestor(cwd, taskTip, revert)) ? [revert] : [taskTip, revert];
  return makeCommit(cwd, tree, parents, describeReapplication(merge, revert));
}
