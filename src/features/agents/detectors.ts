import { dirname } from "node:path";
import { CONTROLLER } from "../../core/callers/caller.ts";
import type { ChangeDetector } from "../../core/events/change-detectors.ts";
import { watchFolder } from "../../system/watching.ts";
import { usageDetector } from "../servers/index.ts";
import { ExternalAgents } from "./external/agents.ts";
import { knownScopes, listExternalAgents, listOwnAgents } from "./status/lookup.ts";
import { screenDetector } from "./status/screens.ts";
import { AgentViews } from "./status/view.ts";

export const agentDetectors: ChangeDetector[] = [
  { start: (app, signal) => app.use(ExternalAgents).keepScanning(signal) },
  screenDetector,
  {
    // The user's config says which types of agent there are.
    start: (app, signal) =>
      watchFolder(dirname(app.paths.configFile), signal, () => app.events.publish({ topic: "agent-types" })),
  },
  usageDetector("agent-usage", [{ topic: "agents" }, { topic: "external-agents" }], async (app) => {
    const scopes = await knownScopes(app, CONTROLLER);
    const located = [...listOwnAgents(app, scopes), ...(await listExternalAgents(app, scopes, { fresh: false }))];
    return app.use(AgentViews).findProcesses(located);
  }),
];
