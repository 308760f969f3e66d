import { basename } from "node:path";
import { Dispatcher } from "../../core/operations/dispatch.ts";
import type { Call, OutputOf } from "../../core/operations/operation.ts";
import type { AgentView } from "../agents/index.ts";
import { pushApprovals } from "../forge/index.ts";
import { describeEntries, isLeftToPerson, QueueStore } from "../merge-queue/index.ts";
import { Projects, type Scope } from "../projects/index.ts";
import type { Freshness } from "../worktree-state/index.ts";
import { listWorktrees, mergeApprovals, type WorktreeRow } from "../worktrees/index.ts";
import type { InboxItem } from "./items.ts";

type Need = Omit<InboxItem, "repository" | "project" | "projectId" | "branch" | "work">;

async function readRows({ app, caller, signal }: Call, scope: Scope, freshness: Freshness): Promise<WorktreeRow[]> {
  const directory = scope.worktrees.find(({ missing }) => !missing)?.path ?? scope.repository;
  const { body } = await app
    .use(Dispatcher)
    .dispatch(listWorktrees.name, { freshness }, { ...caller, directory }, { signal, toTheEnd: true });
  return (body as OutputOf<typeof listWorktrees>).worktrees;
}

async function listApprovals({ app }: Call, scope: Scope): Promise<Need[]> {
  const merges = (await mergeApprovals.list(app, scope)).map((request) => mergeApprovals.describe(app, request));
  const pushes = (await pushApprovals.list(app, scope)).map((request) => pushApprovals.describe(app, request));
  const approval = ({ requestId, path, requestedAt }: (typeof merges | typeof pushes)[number]): Need => ({
    id: `approval-${requestId}`,
    kind: "approval",
    worktree: path,
    since: requestedAt,
  });
  return [
    ...merges.map((merge) => ({ ...approval(merge), merge })),
    ...pushes.map((push) => ({ ...approval(push), push })),
  ];
}

function agentNeed(agent: AgentView): Need[] {
  const { id, need, request, worktree, lastActivityAt } = agent;
  const since = request?.askedAt ?? lastActivityAt;
  const version = request?.id ?? Date.parse(lastActivityAt ?? "");
  return need ? [{ id: `agent-${id}-${version}`, kind: need, worktree, since, agent }] : [];
}

function describeWork({ ahead, changes, conflicts, receipts }: WorktreeRow): InboxItem["work"] {
  return {
    commits: ahead,
    uncommitted: changes,
    conflictsWith: (conflicts ?? []).map((other) => other.with),
    receipts,
  };
}

/** All that waits in one repository. `unread` says why the part that needs Git is missing, if it is. */
export async function collectItems(
  call: Call,
  scope: Scope,
  agents: AgentView[],
  freshness: Freshness,
): Promise<{ items: InboxItem[]; unread?: unknown }> {
  const { app } = call;
  const { repository, worktrees } = scope;
  const { rows, unread } = await readRows(call, scope, freshness).then(
    (rows) => ({ rows, unread: undefined }),
    (error: unknown) => ({ rows: [], unread: error }),
  );
  const rowAt = (path: string): WorktreeRow | undefined => rows.find((row) => row.path === path);
  const entries = describeEntries(app, app.use(QueueStore).all(repository));
  const dropped = [...new Map(entries.map((entry) => [entry.path, entry])).values()].filter((entry) =>
    isLeftToPerson(entry, rowAt(entry.path)),
  );
  const others: Need[] = [
    ...(await listApprovals(call, scope)),
    ...dropped.map((queueEntry): Need => {
      const { entryId, path, endedAt } = queueEntry;
      return { id: `queue-${entryId}`, kind: "failure", worktree: path, since: endedAt, queueEntry };
    }),
    ...rows
      .filter(({ setup, missing }) => setup === "failed" && !missing)
      .map(({ id, path }): Need => ({ id: `setup-${id}`, kind: "failure", worktree: path })),
  ];
  /** Work that is on its way to its base, or is listed for another reason, needs no second entry. */
  const isReadyToReview = ({ worktree }: Need): boolean => {
    const row = rowAt(worktree);
    const isQueued = entries.some(({ path, closed }) => path === worktree && !closed);
    const isProposed = row?.pullRequest?.state === "open" && !row.dirty;
    const hasWork = row !== undefined && (row.dirty || (row.ahead > 0 && !row.merged));
    return hasWork && !isQueued && !isProposed && !others.some((other) => other.worktree === worktree);
  };
  const ofAgents = agents.flatMap(agentNeed).filter((need) => need.kind !== "review" || isReadyToReview(need));
  const project = app
    .use(Projects)
    .list()
    .find((known) => known.repository === repository);
  const folder = basename(worktrees.find(({ isMain }) => isMain)?.path ?? repository);
  const items = [...ofAgents, ...others].map((need): InboxItem => {
    const row = rowAt(need.worktree);
    const branch = worktrees.find(({ path }) => path === need.worktree)?.branch ?? need.agent?.branch ?? null;
    const place = { repository, project: project?.name ?? folder, projectId: project?.id, branch };
    return { ...need, ...place, work: row && describeWork(row) };
  });
  return { items, unread };
}
