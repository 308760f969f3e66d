// What a forge's merge means for a task, which may have moved on since it was last pushed.
import type { App } from "../../../core/app.ts";
import type { RememberedBase } from "../../../system/git/bases.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { CommitHistory } from "../history.ts";
import { mergedElsewhere, type RemoteMerge } from "../slots.ts";
import { recallBase, rememberOwnMerge } from "./remember.ts";

function findLastMerge(app: App, task: Worktree): RemoteMerge | undefined {
  return app
    .contributions(mergedElsewhere)
    .map((find) => find(app, task))
    .find(Boolean);
}

/** Set if the forge has merged all of the task's work. A sync since then has added none. */
export async function findRemoteMerge(app: App, repository: string, task: Worktree): Promise<RemoteMerge | undefined> {
  const { branch, head } = task;
  const merge = findLastMerge(app, task);
  if (!merge || !branch || !head) return undefined;
  if (merge.commits.includes(head)) return merge;
  const earlier = await app.use(CommitHistory).listBeforeSyncs(repository, branch, head);
  return earlier.some((commit) => merge.commits.includes(commit)) ? merge : undefined;
}

/** Notes the merge with the branch, since the task may go on, and its next pull request then takes this one's place. */
export async function rememberRemoteMerge(app: App, repository: string, task: Worktree): Promise<void> {
  const { branch, head } = task;
  const { commits = [], mergeCommit } = findLastMerge(app, task) ?? {};
  if (!mergeCommit || !branch || !head || (await recallBase(repository, branch)).ownMerge?.endsWith(mergeCommit))
    return;
  const last = (await app.use(CommitHistory).listLatest(repository, head)).find((one) => commits.includes(one));
  if (last) await rememberOwnMerge(app, repository, branch, `${last} ${mergeCommit}`);
}

/** The task's last commit that has landed in `tips`, if it has done more work since. */
export async function findLandedPart(
  history: CommitHistory,
  repository: string,
  { branch, head }: { branch: string; head: string },
  { ownMerge }: RememberedBase,
  tips: string[],
): Promise<string | undefined> {
  const [last, mergeCommit] = ownMerge?.split(" ") ?? [];
  if (!last || !mergeCommit || last === head || !(await history.holds(repository, tips, mergeCommit))) return undefined;
  return (await history.listBeforeSyncs(repository, branch, head)).includes(last) ? undefined : last;
}
