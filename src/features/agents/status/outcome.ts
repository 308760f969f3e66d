import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { requireRole } from "../../../core/callers/roles.ts";
import { notFound } from "../../../core/errors.ts";
import type { Watchable } from "../../../core/slots.ts";
import { isDirectory } from "../../../system/files.ts";
import { listWorktrees } from "../../../system/git/repository.ts";
import { digest } from "../../../system/secrets.ts";
import { clip } from "../../../system/text.ts";
import { readReceipts, receiptView } from "../../runs/index.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import { changedFile, diffSummary } from "../../worktrees/index.ts";
import { Agents, agentEvents, isLive } from "../registry.ts";
import { AGENT_STATES } from "../supervisor/folder.ts";
import type { Agent } from "../tables.ts";

const MAX_FILES = 30;
const MAX_MESSAGE_LENGTH = 4_000;

export const workSummary = z.object({
  diff: z
    .object({
      base: z.string().nullable(),
      uncommitted: z.boolean(),
      additions: z.int(),
      deletions: z.int(),
      fileCount: z.int(),
      files: z.array(
        z.object({ path: z.string(), status: z.string(), ...changedFile.pick({ from: true, mode: true }).shape }),
      ),
    })
    .optional(),
  receipts: z
    .array(z.object({ preset: z.string(), state: receiptView.shape.state, runId: z.string().nullable() }))
    .optional(),
});

/** What a parent wants to know of its child. All but the first fields are there once it has stopped working. */
export const outcome = workSummary.extend({
  agentId: z.string(),
  state: z.enum(AGENT_STATES),
  live: z.boolean(),
  worktree: z.string(),
  branch: z.string().nullable(),
  /** What it waits for, or why it ended. */
  reason: z.string().optional(),
  exitCode: z.int().optional(),
  signal: z.string().optional(),
  finalMessage: z.string().optional(),
});

export type Outcome = z.output<typeof outcome>;

export async function summarizeWork(
  app: App,
  { repository, worktreeId }: Pick<Agent, "repository" | "worktreeId">,
): Promise<z.output<typeof workSummary>> {
  const known = app.use(KnownWorktrees);
  await known.refreshIfPossible(repository);
  const path = known.findPath(worktreeId);
  if (!path || known.isGone(worktreeId) || !isDirectory(path)) return {};
  // A parent must learn that its child has ended even when the child left a broken config or repository behind.
  const worktrees = await listWorktrees(repository).catch(() => []);
  const worktree = worktrees.find((candidate) => candidate.path === path);
  const [summary, judged] = await Promise.all([
    worktree && diffSummary(app, repository, worktree).catch(() => undefined),
    readReceipts(app, { repository, worktrees, root: path }).catch(() => undefined),
  ]);
  const receipts = judged?.receipts
    .slice(0, MAX_FILES)
    .map(({ receipt: { preset, state, runId } }) => ({ preset, state, runId }));
  if (!summary) return { receipts };
  const { base, dirty, additions, deletions, files } = summary;
  const listed = files.slice(0, MAX_FILES).map(({ path, status, from, mode }) => ({ path, status, from, mode }));
  return { receipts, diff: { base, uncommitted: dirty, additions, deletions, fileCount: files.length, files: listed } };
}

function describeProgress(app: App, agent: Agent): Outcome {
  const { id: agentId, worktree, branch, exitCode } = agent;
  const { state = "unknown", activity, message, signal } = app.use(Agents).currentReport(agent);
  const brief = { agentId, state, live: isLive(agent), worktree, branch };
  if (state === "running" || state === "unknown") return brief;
  const reason = state === "finished" || state === "idle" ? undefined : activity;
  return {
    ...brief,
    reason,
    exitCode: exitCode ?? undefined,
    signal,
    finalMessage: message && clip(message, MAX_MESSAGE_LENGTH),
  };
}

/** Returns a function that reads an agent's outcome. It asks Git again only when the agent has changed. */
export function outcomeReader(app: App, id: string | undefined): () => Promise<Outcome> {
  let known: { version: string; outcome: Outcome } | undefined;
  return async () => {
    const agent = app.use(Agents).get(id);
    if (!agent)
      throw notFound("agent_not_found", `We started no agent with the id ${id}.`, "monitor_agents lists them.");
    const progress = describeProgress(app, agent);
    if (progress.state === "running" || progress.state === "unknown") return progress;
    const version = digest([agent.mark, progress]);
    if (known?.version !== version) known = { version, outcome: { ...progress, ...(await summarizeWork(app, agent)) } };
    return known.outcome;
  };
}

export const agentWatchable: Watchable = {
  field: "agentId",
  watch(id = "", { app, caller }) {
    requireRole(caller, app.use(Agents).get(id)?.repository, "operator");
    const read = outcomeReader(app, id);
    return {
      on: agentEvents(id),
      async read() {
        const status = await read();
        return { status, settled: !status.live };
      },
    };
  },
};
