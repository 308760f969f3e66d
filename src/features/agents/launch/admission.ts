import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import { conflict, invalid, notFound, overLimit } from "../../../core/errors.ts";
import { shellWord } from "../../../system/text.ts";
import { findAgentOccupants } from "../contributions.ts";
import { agentIdentity, agentLabel, callerAgentId } from "../credentials.ts";
import { Agents } from "../registry.ts";
import { stopAgentRemedy } from "../remedies.ts";
import type { AgentMode } from "../supervisor/folder.ts";
import { findTmux } from "../supervisor/tmux.ts";
import type { Agent } from "../tables.ts";
import { type AgentType, isEditor } from "../types/builtin.ts";
import { findAgentProgram, findType, readAgentSettings } from "../types/settings.ts";
import { listPlaceholders } from "../types/template.ts";
import type { LaunchPlan } from "./wiring.ts";

export interface AgentOptions {
  type?: string;
  interactive?: boolean;
  model?: string;
  newWindow?: boolean;
}

export interface ChosenAgent {
  name: string;
  mode: AgentMode;
  plan: LaunchPlan;
}

export function requireProgram(name: string, type: AgentType, command: string, searchPath?: string): string {
  const program = findAgentProgram(type, command, searchPath);
  if (program) return program;
  const message = `The agent type ${name} is not installed: ${shellWord(command)} is not on the PATH.`;
  throw notFound("agent_not_installed", message, "Install it, or name another type (--type; MCP: agent_type).");
}

/** Picks the type and its command, and refuses what could not be started. It changes nothing. */
export function chooseAgent(app: App, agentOptions: AgentOptions, searchPath: string | undefined): ChosenAgent {
  const [name, type] = findType(app.paths, agentOptions.type, searchPath);
  const inTmux = agentOptions.interactive || !(type.acp ?? type.headless);
  const template = inTmux ? type.interactive : (type.acp ?? type.headless);
  if (!template) {
    throw invalid("invalid_input", `The agent type ${name} has no interactive command.`, "Leave out --interactive.");
  }
  const mode = inTmux ? "tmux" : type.acp ? "acp" : type.editor === "window" ? "window" : "headless";
  // The protocol has its own way to choose a model.
  const takes = listPlaceholders([...template, ...Object.values(type.env ?? {}), mode === "acp" ? "{model}" : ""]);
  for (const [option, value] of Object.entries({ model: agentOptions.model, new_window: agentOptions.newWindow })) {
    if (!value || takes.includes(option)) continue;
    const hint = `Leave it out, or put {${option}} in that type's command in ${app.paths.configFile}.`;
    throw invalid("invalid_input", `The agent type ${name} does not take the option ${option}.`, hint);
  }
  const program = requireProgram(name, type, String(template[0]), searchPath);
  if (inTmux) findTmux(searchPath);
  return { name, mode, plan: { type, template, program, newWindow: agentOptions.newWindow } };
}

/** The user's own terminals are outside the limits. */
function isSpawned({ mode }: Agent): boolean {
  return mode !== "terminal" && mode !== "placeholder";
}

export function spawnDepth(app: App, caller: Caller): number {
  return (app.use(Agents).get(callerAgentId(caller))?.depth ?? 0) + 1;
}

/** `starting` agents have a place, and are not recorded yet. */
export function assertWithinAgentLimit(app: App, depth: number, starting: number): void {
  const { max_running, max_depth } = readAgentSettings(app.paths);
  const raise = (key: string): string => `The user can raise agents.${key} in ${app.paths.configFile}.`;
  if (depth > max_depth) {
    const message = `Agents may spawn each other ${max_depth} deep, and this one would be ${depth} deep.`;
    throw overLimit("agent_depth_limit", message, `Do the work yourself. ${raise("max_depth")}`);
  }
  if (app.use(Agents).live().filter(isSpawned).length + starting < max_running) return;
  const hint = `Wait for one to end, or stop one. ${raise("max_running")}`;
  throw overLimit("agent_limit", `${max_running} agents are running, which is the limit.`, hint);
}

type AgentPlace = Pick<Agent, "worktreeId" | "worktree">;

async function assertNoExternalAgent(app: App, { worktreeId, worktree }: AgentPlace): Promise<void> {
  const externalAgent = (await findAgentOccupants({ id: worktreeId, path: worktree }, app, true)).find(
    ({ callerId }) => !callerId,
  );
  if (!externalAgent) return;
  const hint = "Use another worktree, or end that agent in its own terminal.";
  throw conflict(
    "worktree_occupied",
    `${worktree} is occupied by ${externalAgent.name}, which the user started.`,
    hint,
  );
}

/** Two agents in one worktree would overwrite each other's work. An editor does not count. */
export async function assertUnoccupied(app: App, place: AgentPlace, { editor }: AgentType): Promise<void> {
  if (editor) return;
  const isRival = ({ type, worktreeId }: Agent): boolean => worktreeId === place.worktreeId && !isEditor(type);
  const rival = app.use(Agents).live().find(isRival);
  if (!rival) return assertNoExternalAgent(app, place);
  const who = rival.mode === "placeholder" ? rival.startedBy : agentIdentity(rival).name;
  const hint = `Use another worktree, wait, or run \`wts agent stop ${rival.id}\`.`;
  throw conflict("worktree_occupied", `${agentLabel(rival)} is occupied by ${who}.`, hint).offering(
    stopAgentRemedy(rival.id),
  );
}
