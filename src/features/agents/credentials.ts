import type { App } from "../../core/app.ts";
import type { Caller, Identity } from "../../core/callers/caller.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { clip, plainLine } from "../../system/text.ts";
import type { Agent } from "./tables.ts";

export function agentLabel({ branch, worktree }: Pick<Agent, "branch" | "worktree">): string {
  return worktreeLabel({ branch, path: worktree });
}

export function agentIdentity(agent: Agent): Identity {
  const name = `${agent.type} agent ${agent.id} in ${clip(plainLine(agentLabel(agent)), 50)}`;
  return { role: "agent", id: `agent:${agent.id}`, name };
}

/** The id of our agent behind a call, if one is. */
export function callerAgentId(caller: Caller): string | undefined {
  return caller.id.match(/^agent:(.+)/)?.[1];
}

/** The token is derived, so it is never stored. It is valid for one turn. */
export function agentToken(app: App, { id, mark }: Agent): string {
  return app.handles.issue(`agent_${id}_${mark.slice(0, 8)}`);
}

/** Shows the supervisor that a command comes from the controller. The agent is never given it. */
export function controlKey(app: App, { id, mark }: Agent): string {
  return app.handles.sign(`control ${id} ${mark}`);
}

export function parseAgentId(token: string | undefined): string | undefined {
  return token?.match(/^agent_(\w+)_/)?.[1];
}
