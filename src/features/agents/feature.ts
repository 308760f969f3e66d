import { join } from "node:path";
import { repositoryFinders } from "../../core/callers/roles.ts";
import { changeDetectors } from "../../core/events/change-detectors.ts";
import type { Feature } from "../../core/feature.ts";
import { authenticators, watchables } from "../../core/slots.ts";
import { upgradeHookFiles } from "../../integrations/hooks/upgrade.ts";
import { report } from "../../system/diagnostics.ts";
import { factsProviders, occupantFinders } from "../projects/index.ts";
import { formerPathColumns, worktreeListeners } from "../worktree-state/index.ts";
import { afterStart, replaceableFiles } from "../worktrees/index.ts";
import { replaceableClaudeFiles, StubExclusions, writeClaudeSettings } from "./claude/worktree.ts";
import { agentFacts, authenticateAgent, closeRestingSessions, findAgentOccupants } from "./contributions.ts";
import { forgetAgent, getAgentTerminal, resumeAgent, stopAgent } from "./control-operations.ts";
import { agentDetectors } from "./detectors.ts";
import { ExternalAgents } from "./external/agents.ts";
import { occupyWorktree, prepareClaude, spawnSubagent, startAgent } from "./launch/operations.ts";
import { CLAUDE_SETTINGS_FILE } from "./launch/wiring.ts";
import { AgentMessages } from "./messages.ts";
import { migrations } from "./migrations/index.ts";
import { Agents } from "./registry.ts";
import { getAgent, getAgentLogs, listAgentTypes, monitorAgents } from "./status/operations.ts";
import { agentWatchable } from "./status/outcome.ts";
import { agents as agentRows } from "./tables.ts";
import { answerAgent, getAgentConversation, interruptAgent, markAgentSeen, messageAgent } from "./talk/operations.ts";

/** Starts coding agents under supervisors that outlive the controller, and watches them and the user's own. */
export const agentsFeature: Feature = {
  operations: [
    spawnSubagent,
    monitorAgents,
    startAgent,
    prepareClaude,
    occupyWorktree,
    getAgent,
    getAgentLogs,
    getAgentTerminal,
    resumeAgent,
    messageAgent,
    answerAgent,
    interruptAgent,
    markAgentSeen,
    getAgentConversation,
    stopAgent,
    forgetAgent,
    listAgentTypes,
  ],
  migrations,
  contributions: [
    formerPathColumns.provide([agentRows.worktreeId]),
    worktreeListeners.provide({
      moved: (move, app) => app.use(Agents).followMove(move),
      removing: closeRestingSessions,
    }),
    ...agentDetectors.map((detector) => changeDetectors.provide(detector)),
    authenticators.provide(authenticateAgent),
    watchables.provide(agentWatchable),
    repositoryFinders.provide((id, app) => app.use(Agents).get(id)?.repository),
    factsProviders.provide(agentFacts),
    occupantFinders.provide(findAgentOccupants),
    afterStart.provide(writeClaudeSettings),
    replaceableFiles.provide(replaceableClaudeFiles),
  ],
  open: (app) => app.use(Agents).load(),
  async start(app) {
    const agents = app.use(Agents);
    await agents.recover();
    await upgradeHookFiles(agents.live().map((agent) => join(agents.folder(agent), CLAUDE_SETTINGS_FILE)));
    app.use(AgentMessages).start();
    // Neither is needed for the controller to work, so neither may hold it up.
    void Promise.try(() => app.use(ExternalAgents).watchReports()).catch((error: unknown) =>
      report("could not watch hooks", error),
    );
    void app.use(StubExclusions).resume();
  },
  stop: (app) => app.use(Agents).stopFollowing(),
};
