import type { App } from "../../core/app.ts";
import { conflict, notFound } from "../../core/errors.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { assertPresent, type Scope } from "../projects/index.ts";
import { requireTaskBase, type TaskBase } from "../worktrees/index.ts";
import { parseRemoteUrl } from "./hosts.ts";
import { KnownPullRequests } from "./known.ts";
import type { PullRequest } from "./model.ts";
import { Refreshes } from "./refresh.ts";
import { findCheckedOutNumber, planSearch, type RemoteSettings, readRemoteSettings, type Search } from "./remotes.ts";
import { type ForgeSettings, readForgeSettings } from "./settings.ts";

/** A task as it is now, with all that decides where it is published. */
export interface Task extends Pick<Scope, "repository" | "worktrees"> {
  worktree: Worktree;
  branch: string;
  head: string;
  base: TaskBase;
  settings: ForgeSettings;
  remotes: RemoteSettings;
  /** Unset if its remote is on no known forge. */
  search?: Search;
  /** Set if it was started as `pr:NUMBER`. */
  checkedOutNumber?: number;
}

export async function readTask(app: App, { repository, worktrees }: Scope, worktree: Worktree): Promise<Task> {
  const { branch, head, path } = assertPresent(worktree);
  if (!branch)
    throw conflict("detached_head", `No branch is checked out in ${path}.`, "Make one with `git switch -c NAME`.");
  if (!head) throw conflict("no_commits", `${branch} has no commits yet.`, "Commit something first.");
  const settings = readForgeSettings(app.paths);
  const [base, remotes, checkedOutNumber] = await Promise.all([
    requireTaskBase(app, repository, worktree),
    readRemoteSettings(repository),
    findCheckedOutNumber(repository, branch),
  ]);
  const search = await planSearch(repository, settings, remotes, branch, base);
  return { repository, worktrees, worktree, branch, head, base, settings, remotes, search, checkedOutNumber };
}

export function requireSearch(app: App, { search, remotes, base, branch }: Task): Search {
  if (search) return search;
  if (branch === base.name)
    throw conflict("push_to_base", `${branch} is a base, and has no pull request.`, "Name a task.");
  if (remotes.fetchUrls.size === 0)
    throw notFound("no_remote", "This repository has no remote.", "Add one with `git remote add origin URL`.");
  const [url = ""] = [
    remotes.fetchUrls.get(base.upstream?.remote ?? "origin") ?? [...remotes.fetchUrls.values()],
  ].flat();
  const table = `[forge.hosts."${parseRemoteUrl(url)?.host ?? "HOST"}"]`;
  throw notFound(
    "unknown_forge",
    `${branch} and ${base.name} are not both on one known forge.`,
    `Add ${table} to ${app.paths.configFile}, with type = "github", "gitlab", "gitea" or "forgejo". See docs/pull-requests.md.`,
  );
}

/** Asks the forge now. */
export async function lookUpPullRequest(
  app: App,
  task: Task,
  signal: AbortSignal,
  number?: number,
): Promise<PullRequest | undefined> {
  const search = requireSearch(app, task);
  const known = app.use(KnownPullRequests);
  await known.lookUp(
    task.repository,
    [{ ...search, wanted: number ? { number } : search.wanted, task: task.worktree }],
    signal,
    {
      exact: true,
    },
  );
  app.use(Refreshes).retrySoon(task.repository);
  return known.find(task.worktree);
}
