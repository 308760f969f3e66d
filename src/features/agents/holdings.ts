import { rmSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { report } from "../../system/diagnostics.ts";
import { dismissAgent } from "../identity/index.ts";
import { Reservations } from "../reservations/index.ts";
import { cancelOwnedRuns } from "../runs/index.ts";
import { agentIdentity } from "./credentials.ts";
import { removeProjectFile } from "./launch/project-file.ts";
import { MCP_CONFIG_FILE } from "./launch/wiring.ts";
import { agentFolder } from "./supervisor/folder.ts";
import type { Agent } from "./tables.ts";

/** Releases all that an agent held. A step that fails does not stop the others. */
export async function releaseAgentResources(app: App, agent: Agent): Promise<void> {
  const caller: Caller = { ...agentIdentity(agent), via: "controller" };
  const steps = [
    () => app.use(Reservations).releaseOwnedBy(caller),
    () => cancelOwnedRuns(app, caller),
    () => dismissAgent(app, caller.id),
    async () => rmSync(join(agentFolder(app.paths, agent.id), MCP_CONFIG_FILE), { force: true }),
    async () => removeProjectFile(agent),
  ];
  for (const step of steps)
    await step().catch((error: unknown) => report(`could not tidy after ${caller.name}`, error));
}
