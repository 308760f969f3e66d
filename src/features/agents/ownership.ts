import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { forbidden } from "../../core/errors.ts";
import { agentIdentity } from "./credentials.ts";
import { Agents } from "./registry.ts";
import type { Agent } from "./tables.ts";

/** An agent controls only those that it started, itself or through others. */
export function mayControl(app: App, agent: Agent, caller: Caller): boolean {
  const parent = app.use(Agents).get(agent.parentId);
  return (
    caller.role === "person" || agent.ownerId === caller.id || (parent !== undefined && mayControl(app, parent, caller))
  );
}

export function assertMayControl(app: App, agent: Agent, caller: Caller): void {
  if (mayControl(app, agent, caller)) return;
  const message = `${agentIdentity(agent).name} was started by ${agent.startedBy}, so you may not stop or steer it.`;
  throw forbidden("forbidden", message, "Ask the user to do it.");
}
