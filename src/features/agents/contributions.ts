import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import type { Authenticator } from "../../core/slots.ts";
import { findRepository, listWorktrees, type WorktreeRef, worktreeContaining } from "../../system/git/repository.ts";
import { sameSecret } from "../../system/secrets.ts";
import type { FactsProvider, Occupant } from "../projects/index.ts";
import { StubExclusions } from "./claude/worktree.ts";
import { agentIdentity, agentToken, parseAgentId } from "./credentials.ts";
import { findOtherClients } from "./external/clients.ts";
import { mayControl } from "./ownership.ts";
import { Agents, isLive } from "./registry.ts";
import { listExternalAgents } from "./status/lookup.ts";
import type { Agent } from "./tables.ts";

export const authenticateAgent: Authenticator = (token, _listener, app) => {
  const agent = app.use(Agents).get(parseAgentId(token));
  return token && agent && isLive(agent) && sameSecret(token, agentToken(app, agent))
    ? agentIdentity(agent)
    : undefined;
};

/** Each worktree's live agents, or else the last one that ended there. */
export const agentFacts: FactsProvider = async ({ app, repository, worktrees, allWorktrees, freshness }) => {
  const agents = app.use(Agents);
  const ours = Map.groupBy(agents.all(), ({ worktreeId }) => worktreeId);
  // Another worktree may be nested in one of those on this page.
  const externalAgents = await listExternalAgents(app, [{ repository, worktrees: allWorktrees }], {
    fresh: freshness === "exact",
  });
  await app.use(StubExclusions).ensureWatched(repository);
  return new Map(
    worktrees.map(({ id: worktreeId, path }) => {
      const own = ours.get(worktreeId) ?? [];
      const theirs = externalAgents.filter(({ worktree }) => worktree.path === path).map(({ agent }) => agent);
      const shown = own.some(isLive) || theirs.length > 0 ? own.filter(isLive) : own.slice(0, 1);
      const all = [...shown.map((agent) => ({ ...agent, report: agents.currentReport(agent) })), ...theirs];
      return [path, { agents: all.map(({ id, type, report }) => ({ id, type, state: report?.state ?? "unknown" })) }];
    }),
  );
};

/** An interactive agent is left out: a person may be typing to it. */
function hasRestingSession(app: App, agent: Agent): boolean {
  return agent.mode === "acp" && app.use(Agents).isResting(agent);
}

export async function closeRestingSessions({ id }: WorktreeRef, app: App): Promise<void> {
  const agents = app.use(Agents);
  const resting = agents.live().filter((agent) => agent.worktreeId === id && hasRestingSession(app, agent));
  await Promise.all(resting.map((agent) => agents.stop(agent.id)));
}

export async function findAgentOccupants(
  { id, path }: WorktreeRef,
  app: App,
  withClients = false,
): Promise<Occupant[]> {
  const agents = app.use(Agents);
  const there = (): ReturnType<Agents["live"]> => agents.live().filter(({ worktreeId }) => worktreeId === id);
  await Promise.all(there().map(({ id }) => agents.check(id)));
  const repository = await findRepository(path);
  const worktrees = repository ? await listWorktrees(repository) : [];
  const externalAgents = repository ? await listExternalAgents(app, [{ repository, worktrees }]) : [];
  const clients = withClients ? await findOtherClients(app) : [];
  return [
    ...there().map((agent): Occupant => {
      const { id, name } = agentIdentity(agent);
      const shownAs = agent.mode === "placeholder" ? `${agent.startedBy} (wts wt agent)` : name;
      const isControlledBy = (caller: Caller): boolean => mayControl(app, agent, caller);
      return {
        kind: "agent",
        name: shownAs,
        callerId: id,
        isControlledBy,
        isResting: hasRestingSession(app, agent),
        stop: () => agents.stop(agent.id),
      };
    }),
    ...externalAgents
      .filter(({ worktree }) => worktree.path === path)
      .map(({ agent }): Occupant => ({ kind: "agent", name: `${agent.type} (${agent.id.replace("-", " ")})` })),
    ...clients
      .filter(({ directory }) => worktreeContaining(worktrees, directory)?.path === path)
      .map(({ pid }): Occupant => ({ kind: "client", name: `an MCP client (pid ${pid})` })),
  ];
}
