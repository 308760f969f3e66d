import type { App } from "../../../core/app.ts";
import { Slot } from "../../../core/feature.ts";
import { SERVER_NAME } from "../../../integrations/mcp-clients.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { clip, plainText } from "../../../system/text.ts";
import { readNote } from "../../context/index.ts";
import { serverFacts } from "../../servers/index.ts";
import { listKeptCopies, Moves } from "../../worktrees/index.ts";
import { agentLabel } from "../credentials.ts";
import type { Agent } from "../tables.ts";

/** With the longest prompt it still fits in one argument, which Linux caps at 128 KiB. */
const MAX_CONTEXT_LENGTH = 12_000;

/** What later features tell an agent of its worktree. */
export const briefingParagraphs: Slot<(app: App, task: Pick<Worktree, "id" | "branch">) => string | undefined> =
  new Slot();

/** Both are unset in an agent's first turn. */
export interface Turn {
  followUp?: string;
  lastMessage?: string;
}

export interface AgentBriefing {
  text: string;
  previewUrl?: string;
}

export async function listPreviews(
  app: App,
  { repository, worktree }: Pick<Agent, "repository" | "worktree">,
): Promise<{ project: string; previewUrl: string }[]> {
  const worktrees = (await listWorktrees(repository)).filter(({ path }) => path === worktree);
  const servers = (await serverFacts({ app, repository, worktrees })).get(worktree)?.servers ?? [];
  // In direct mode the URL would show whichever worktree is running when the agent opens it.
  return servers.filter(({ directMode, noPreview }) => !directMode && !noPreview);
}

const OBSTACLES: Record<string, string> = {
  merge_conflict: "it conflicts with that base",
  local_changes: "uncommitted work is in the way",
  worktree_busy: "it is in use",
  reserved: "it is reserved",
};

/** It names no file: a briefing is read as the user's own words. */
async function briefOnMove(app: App, { repository, worktreeId }: Agent): Promise<string[]> {
  await app.use(Moves).settle(repository);
  const code = app.use(Moves).findObstacle(worktreeId)?.code;
  if (!code) return [];
  return [
    `This branch's parent has landed. The branch has not moved onto its new base, because ${OBSTACLES[code] ?? "Git could not move it"}.` +
      " sync_worktree moves it, or says what to resolve.",
  ];
}

function briefOnKeptCopies({ worktree }: Agent): string[] {
  if (!listKeptCopies(worktree)) return [];
  return [
    "A file here was saved while the worktree was being updated, and that save is kept in a copy. get_branch_context names" +
      " it under keptCopies. Do not commit or delete it: tell the user.",
  ];
}

/** What an agent is told before its task: where it is, its preview URLs and the branch context. */
export async function buildBriefing(app: App, agent: Agent): Promise<AgentBriefing> {
  const { repository, worktree, branch } = agent;
  const servers = await listPreviews(app, agent);
  // The agent can ask for an unreadable note itself, and is then told what is wrong with it.
  const note = branch ? await readNote(repository, branch).catch(() => undefined) : undefined;
  const paragraphs = [
    `You are working on ${agentLabel(agent)}, in the Git worktree ${worktree}. Other agents have worktrees of their own:` +
      " stay in yours, and follow its AGENTS.md or CLAUDE.md if it has one.",
    `Use the tools of the ${SERVER_NAME} MCP server: preview_worktree starts your own dev server, run_test queues` +
      " tests, check_conflicts compares your work with the others', and save_branch_context keeps your notes." +
      " Others edit those too, so call get_branch_context before you save.",
    ...servers.slice(0, 20).map(({ project, previewUrl }) => `Your preview of ${project}: ${previewUrl}`),
    ...(await briefOnMove(app, agent)),
    ...briefOnKeptCopies(agent),
    ...app.contributions(briefingParagraphs).flatMap((write) => write(app, { id: agent.worktreeId, branch }) ?? []),
    ...(note ? ["# Branch context", clip(plainText(note.content), MAX_CONTEXT_LENGTH)] : []),
  ];
  return { text: paragraphs.join("\n\n"), previewUrl: servers[0]?.previewUrl };
}

/** The prompt never comes first, where a client would read "-" as an option and "/" or "!" as a command. */
export function buildMessage(
  agent: Agent,
  briefing: string,
  { followUp, lastMessage: message }: Turn,
  resumes: boolean,
): string {
  if (followUp === undefined) return `${briefing}\n\n# Task\n\n${agent.task}\n`;
  if (resumes) return `Follow-up:\n\n${followUp}\n`;
  const task = agent.task || (agent.report.task ?? "");
  const recap = [
    "# Earlier task",
    // An agent that never answered may not have read its first message.
    message ? clip(task, 3_000) : task,
    ...(message ? ["# Your last message", clip(message, 3_000)] : []),
  ];
  return `${[briefing, ...recap, "# Follow-up", followUp].join("\n\n")}\n`;
}
