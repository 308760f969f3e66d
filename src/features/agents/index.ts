export { sandboxProblem } from "./claude/sandbox.ts";
export * from "./control-operations.ts";
export { callerAgentId } from "./credentials.ts";
export { type HookExtras, hookEntries, installedExtras, opencodePlugin, PLUGIN_SIGNATURE } from "./hooks/entries.ts";
export type { HookClient } from "./hooks/events.ts";
export { briefingParagraphs, listPreviews } from "./launch/briefing.ts";
export { costBounds } from "./launch/budget.ts";
export { agentFields, promptField } from "./launch/inputs.ts";
export * from "./launch/operations.ts";
export { AgentMessages, type Delivery, quoteAsData } from "./messages.ts";
export { replaceNotices, takeNotices } from "./notices.ts";
export { addToTranscript } from "./output/transcript.ts";
export { Agents, isLive, START_INTERRUPTED } from "./registry.ts";
export {
  describeAgent,
  describeAgentsByRepository,
  findAgent,
  findAgentRepository,
  knownScopes,
} from "./status/lookup.ts";
export { findQuestion } from "./status/need.ts";
export * from "./status/operations.ts";
export type { Outcome } from "./status/outcome.ts";
export { summarizeWork, workSummary } from "./status/outcome.ts";
export { type AgentView, agentView, takesFollowUp } from "./status/view.ts";
export type { AgentState } from "./supervisor/folder.ts";
export { supervise } from "./supervisor/supervisor.ts";
export { Tmux } from "./supervisor/tmux.ts";
export type { Agent } from "./tables.ts";
export * from "./talk/operations.ts";
export type { AgentRequest } from "./talk/request.ts";
export { installedAgentTypes, modelName } from "./types/settings.ts";
export { replaceWorktreeNotices, takeWorktreeNotice, type WorktreeNotice } from "./worktree-notices.ts";
