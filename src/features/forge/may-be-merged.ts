import type { App } from "../../core/app.ts";
import { readBranches, remoteBranch } from "../../system/git/branches.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { findUnrecordedPush } from "../../system/git/unrecorded-pushes.ts";
import { CommitHistory, findTaskBase, hasUnmergedCommits } from "../worktrees/index.ts";
import { KnownPullRequests } from "./known.ts";
import { planSearch, recallRemoteSettings } from "./remotes.ts";
import { readForgeSettings } from "./settings.ts";

/** Whether only a forge can tell that a task is merged: it is not as far as we know, and its last commit may be there. */
async function mayBeMergedOnForge(app: App, repository: string, task: Worktree): Promise<boolean> {
  const { branch, head } = task;
  const { remotes, tips, settings } = await readBranches(repository);
  const base = remotes.length > 0 && !task.isMain && (await findTaskBase(app, repository, task));
  if (!branch || !head || !base) return false;
  const forges = readForgeSettings(app.paths);
  const search = await planSearch(repository, forges, await recallRemoteSettings(repository), branch, base);
  if (!search || !(await hasUnmergedCommits(app, repository, task))) return false;
  const known = app.use(KnownPullRequests).find(task);
  const history = app.use(CommitHistory);
  const lastWork = (await history.listBeforeSyncs(repository, branch, head)).at(-1) ?? head;
  if (known?.head === head || known?.head === lastWork || "number" in search.wanted) return true;
  const pushed = remotes.flatMap((remote) => tips.get(remoteBranch(remote, branch).ref) ?? []);
  if (pushed.length > 0) return history.holds(repository, pushed, lastWork);
  // A forge may delete a merged branch, and a fetch then prunes it here.
  if (known || settings.get(`branch.${branch}.merge`) === `refs/heads/${branch}`) return true;
  return (await findUnrecordedPush(repository, branch, [`${lastWork}^!`], {})) !== undefined;
}

export async function mayAnyBeMergedOnForge(app: App, repository: string, tasks: Worktree[]): Promise<boolean> {
  for (const task of tasks) if (await mayBeMergedOnForge(app, repository, task)) return true;
  return false;
}
