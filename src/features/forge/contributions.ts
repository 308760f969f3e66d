import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { summarizePullRequest } from "../../presentation/pull-request-text.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { type FactsProvider, pullRequestFact } from "../projects/index.ts";
import type { WorktreeListener } from "../worktree-state/index.ts";
import { ForgeClients } from "./clients/index.ts";
import { KnownPullRequests } from "./known.ts";
import { Refreshes } from "./refresh.ts";
import { findRemoteForge, readRemoteSettings } from "./remotes.ts";
import { pushApprovals } from "./requests.ts";
import { readForgeSettings } from "./settings.ts";
import { pushRequests } from "./tables.ts";

export const pullRequestFacts: FactsProvider = async ({ app, repository, worktrees, allWorktrees }) => {
  const [requests] = await Promise.all([
    pushApprovals.list(app, { repository, worktrees }),
    app.use(Refreshes).keepFresh(repository, allWorktrees),
  ]);
  return new Map(
    worktrees.map((worktree) => {
      const known = app.use(KnownPullRequests).find(worktree);
      const request = requests.find(
        ({ worktreeId, branch }) => worktreeId === worktree.id && branch === worktree.branch,
      );
      const pushRequested = request && (request.proposal ? "pull_request" : "push");
      return [worktree.path, { pullRequest: known && pullRequestFact.parse(known), pushRequested }];
    }),
  );
};

/** It holds no title and no comment: a briefing is read as the user's own words. */
export function briefOnPullRequest(app: App, task: Pick<Worktree, "id" | "branch">): string | undefined {
  const known = app.use(KnownPullRequests).find(task);
  if (!known) return undefined;
  return `This branch's pull request is ${summarizePullRequest(known)}. get_pull_request gives its failing checks and review comments.`;
}

const BASE_WAIT_MS = 10_000;

/** A pull request can be checked out with Git alone, so a forge that does not answer stops nothing. */
export async function findPullRequestBase(
  app: App,
  repository: string,
  remote: string,
  number: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const forge = findRemoteForge(readForgeSettings(app.paths), await readRemoteSettings(repository), remote);
  const client = forge && (await app.use(ForgeClients).get(forge));
  const inTime = AbortSignal.any([signal, AbortSignal.timeout(BASE_WAIT_MS)]);
  const found = await client?.find([{ number }], inTime, { exact: false }).catch(() => []);
  return found?.[0]?.base;
}

export const recordsFollowWorktrees: WorktreeListener = {
  async gone({ id }, app) {
    await app.use(KnownPullRequests).forget(id);
    await app.db.delete(pushRequests).where(eq(pushRequests.worktreeId, id));
  },
};
