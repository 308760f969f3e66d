import { descendsFromAgent } from "../core/callers/agent-ancestry.ts";
import { AGENT_TOKEN_VARIABLE, agentMarker } from "../system/environment.ts";

function findAgentVariable(): string | undefined {
  return agentMarker() ?? (process.env[AGENT_TOKEN_VARIABLE] && "an agent's token");
}

// Agents call often, and without /proc each ancestor costs a run of `ps`.
const hasAgentAncestor = !findAgentVariable() && (await descendsFromAgent());

/** Why this process has an agent's rights rather than the person's, if it has. */
export function findAgentSign(): string | undefined {
  const variable = findAgentVariable();
  if (variable) return `${variable} is in this environment`;
  return hasAgentAncestor ? "an agent started this command" : undefined;
}
