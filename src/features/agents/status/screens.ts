import type { App } from "../../../core/app.ts";
import type { ChangeDetector } from "../../../core/events/change-detectors.ts";
import { onAbort } from "../../../system/abort.ts";
import { Agents } from "../registry.ts";
import { readAgentFile } from "../supervisor/folder.ts";
import { Tmux } from "../supervisor/tmux.ts";
import type { Agent } from "../tables.ts";

/** A spinner draws many times a second. */
const GATHER_MS = 500;

function followScreen(app: App, agent: Agent, signal: AbortSignal): void {
  let isDue = false;
  const announce = (): void => {
    isDue = false;
    app.events.publish({ topic: "agent-screen", subject: agent.id });
  };
  new Tmux(app.use(Agents).folder(agent), agent.searchPath).followOutput(signal, () => {
    if (!isDue) setTimeout(announce, GATHER_MS).unref();
    isDue = true;
  });
}

export const screenDetector: ChangeDetector = {
  samples: "agent-screen",
  start(app, signal) {
    const agents = app.use(Agents);
    const followed = new Set<string>();
    const followNew = (): void => {
      for (const agent of agents.live()) {
        // Its tmux is there once its supervisor has reported.
        if (agent.mode !== "tmux" || followed.has(agent.mark) || !readAgentFile(agents.folder(agent), "status"))
          continue;
        followed.add(agent.mark);
        followScreen(app, agent, signal);
      }
    };
    onAbort(signal, app.events.subscribe([{ topic: "agents" }, { topic: "agent-output" }], followNew));
    followNew();
  },
};
