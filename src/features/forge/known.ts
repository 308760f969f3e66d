import { statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { Serial } from "../../core/jobs/serial.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { type RemoteMerge, rememberRemoteMerge } from "../worktrees/index.ts";
import { ForgeClients } from "./clients/index.ts";
import { choosePullRequest, type ForgeClient, isOpen, type PullRequest } from "./model.ts";
import type { Search } from "./remotes.ts";
import { type KnownPullRequest, pullRequests } from "./tables.ts";

export interface TaskSearch extends Search {
  task: Worktree;
}

/** Names such as `fix` are used again, and a pull request that ended before the worktree was made is another task's. */
function belongsTo(pullRequest: PullRequest, { task, wanted }: TaskSearch): boolean {
  if (isOpen(pullRequest) || "number" in wanted || pullRequest.head === task.head) return true;
  const made = statSync(join(task.path, ".git"), { throwIfNoEntry: false });
  return made !== undefined && Date.parse(pullRequest.endedAt ?? "") >= (made.birthtimeMs || made.mtimeMs);
}

/** Each task's pull request, as the forge last described it. Reading it costs nothing. */
export class KnownPullRequests {
  private readonly byWorktree = new Map<string, KnownPullRequest>();
  /** One at a time for each repository on a forge, so that an older answer never replaces a newer one. */
  private readonly lookups = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const row of await this.app.db.select().from(pullRequests)) this.byWorktree.set(row.worktreeId, row);
  }

  private findRow({ id, branch }: Pick<Worktree, "id" | "branch">): KnownPullRequest | undefined {
    const row = this.byWorktree.get(id);
    return row?.branch === branch ? row : undefined;
  }

  find(task: Pick<Worktree, "id" | "branch">): PullRequest | undefined {
    return this.findRow(task)?.pullRequest;
  }

  findMerge(task: Worktree): RemoteMerge | undefined {
    const { pullRequest, commits } = this.findRow(task) ?? {};
    if (pullRequest?.state !== "merged") return undefined;
    return { commits: [pullRequest.head, ...(commits ?? [])], mergeCommit: pullRequest.mergeCommit };
  }

  async forget(worktreeId: string): Promise<void> {
    if (this.byWorktree.delete(worktreeId))
      await this.app.db.delete(pullRequests).where(eq(pullRequests.worktreeId, worktreeId));
  }

  /** Asks each forge once for all of its tasks. */
  async lookUp(
    repository: string,
    searches: TaskSearch[],
    signal: AbortSignal,
    options: { exact: boolean },
  ): Promise<void> {
    for (const [key, group] of Map.groupBy(searches, ({ forge }) => `${forge.url}/${forge.path}`)) {
      const client = await this.app.use(ForgeClients).get((group[0] as TaskSearch).forge);
      const ask = async (): Promise<void> => {
        const all = await client.find(
          group.map(({ wanted }) => wanted),
          signal,
          { ...options, known: group.flatMap(({ task }) => this.find(task) ?? []) },
        );
        for (const search of group) await this.record(client, search, choosePullRequest(all, search.wanted), signal);
      };
      await this.lookups.run(key, ask, signal);
      for (const { task } of group) await rememberRemoteMerge(this.app, repository, task);
    }
  }

  private async record(
    client: ForgeClient,
    search: TaskSearch,
    pullRequest: PullRequest | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const { id: worktreeId, branch, head, path } = search.task;
    const before = this.findRow(search.task);
    const isSame = before !== undefined && before.pullRequest.url === pullRequest?.url;
    if (branch && pullRequest && (isSame || belongsTo(pullRequest, search))) {
      const needsCommits = pullRequest.state === "merged" && pullRequest.head !== head;
      const known = isSame ? before.commits : null;
      const commits = known ?? (needsCommits ? await client.listCommits(pullRequest.number, signal) : null);
      const row = { worktreeId, branch, pullRequest, commits };
      if (isDeepStrictEqual(row, before)) return;
      await this.app.db
        .insert(pullRequests)
        .values(row)
        .onConflictDoUpdate({ target: pullRequests.worktreeId, set: row });
      this.byWorktree.set(worktreeId, row);
    } else if (before) await this.forget(worktreeId);
    else return;
    this.app.events.publish({ topic: "worktrees", subject: path });
  }
}
