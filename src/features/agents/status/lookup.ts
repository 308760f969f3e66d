import type { App } from "../../../core/app.ts";
import { type Caller, hasRole, limitedAccount } from "../../../core/callers/caller.ts";
import type { CallContext } from "../../../core/callers/roles.ts";
import { type AppError, forbidden, notFound } from "../../../core/errors.ts";
import type { Awaitable } from "../../../core/operations/operation.ts";
import { isDirectory, realPath } from "../../../system/files.ts";
import { findRepository, worktreeLabel } from "../../../system/git/repository.ts";
import {
  Projects,
  resolveRepository,
  resolveScope,
  type Scope,
  type Target,
  worktreeContaining,
} from "../../projects/index.ts";
import { KnownWorktrees, refreshWorktrees } from "../../worktree-state/index.ts";
import { resolveTask } from "../../worktrees/index.ts";
import { ExternalAgents } from "../external/agents.ts";
import { Agents, isLive } from "../registry.ts";
import type { Agent } from "../tables.ts";
import { type AgentView, AgentViews, type LocatedAgent } from "./view.ts";

/**
 * The registered repositories, those that our agents are in, the caller's own, and any others given. An account gets
 * only those that it operates, since what agents say and ask may hold secrets.
 */
export async function knownScopes(app: App, caller: Caller, others: string[] = []): Promise<Scope[]> {
  const directory = caller.directory && realPath(caller.directory);
  const here = directory ? await findRepository(directory) : undefined;
  const known = [...app.use(Projects).list(), ...app.use(Agents).all()].map(({ repository }) => repository);
  const repositories = [...new Set([...known, ...others, here ?? []].flat())].filter(
    (repository) => hasRole(caller, repository, "operator") && isDirectory(repository),
  );
  return Promise.all(
    repositories.map(async (repository) => ({
      repository,
      directory,
      // One broken repository must not hide the agents of the others.
      worktrees: await refreshWorktrees(app, repository).catch(() => []),
    })),
  );
}

/** A worktree that was removed under a live agent is described as it last was. */
function locateAgent(agent: Agent, scopes: Pick<Scope, "worktrees">[]): LocatedAgent {
  const { repository, worktreeId: id, worktree: path, branch } = agent;
  const listed = scopes.flatMap(({ worktrees }) => worktrees).find((worktree) => worktree.id === id);
  const gone = { id, path, branch, head: null, isMain: false, locked: false, missing: true };
  return { agent, repository, worktree: listed ?? gone };
}

/** The agents that the user started in these repositories. */
export async function listExternalAgents(
  app: App,
  scopes: Pick<Scope, "repository" | "worktrees">[],
  options?: { fresh: boolean },
): Promise<LocatedAgent[]> {
  const all = scopes.flatMap(({ worktrees }) => worktrees);
  return (await app.use(ExternalAgents).find(options)).flatMap((agent) => {
    const worktree = worktreeContaining(all, agent.directory);
    const repository = worktree && scopes.find(({ worktrees }) => worktrees.includes(worktree))?.repository;
    return worktree && repository ? { agent, repository, worktree } : [];
  });
}

/** The agents that we started, except those that have ended and whose worktree is gone. */
export function listOwnAgents(app: App, scopes: Scope[]): LocatedAgent[] {
  return app
    .use(Agents)
    .all()
    .flatMap((agent) => {
      const sighting = locateAgent(agent, scopes);
      return isLive(agent) || !sighting.worktree.missing ? sighting : [];
    });
}

/** Ours and the user's own, with no fresh figures of memory and CPU. */
export async function describeAgentsByRepository(
  app: App,
  scopes: Scope[],
  options: { fresh: boolean },
): Promise<Map<string, AgentView[]>> {
  await app.use(Agents).refresh();
  const located = [...listOwnAgents(app, scopes), ...(await listExternalAgents(app, scopes, options))];
  const views = await app.use(AgentViews).describe(located, { fresh: false });
  return Map.groupBy(views, (_, index) => located[index]?.repository ?? "");
}

export async function describeAgent(app: App, { id, ...known }: Agent): Promise<AgentView> {
  const agent = app.use(Agents).get(id) ?? { id, ...known };
  const worktrees = isDirectory(agent.repository) ? await refreshWorktrees(app, agent.repository) : [];
  const [view] = await app.use(AgentViews).describe([locateAgent(agent, [{ worktrees }])]);
  return view as AgentView;
}

function externalAgentError(pid: string): AppError {
  const message = `The agent with pid ${pid.replace("pid-", "")} was started by the user, so it is only shown.`;
  return forbidden("agent_not_ours", message, "Use the terminal that it runs in.");
}

/** One of ours by id, or by its worktree: the live one there, else the latest. */
export async function findAgent(app: App, target: { agent?: string } & Target, caller: Caller): Promise<Agent> {
  const agents = app.use(Agents);
  const name = target.agent;
  await agents.refresh();
  const named = agents.get(name);
  if (named && hasRole(caller, named.repository, "viewer")) {
    // Its worktree may have moved unseen.
    await app.use(KnownWorktrees).refreshIfPossible(named.repository);
    return agents.get(name) ?? named;
  }
  if (name && !limitedAccount(caller) && (await app.use(ExternalAgents).find()).some(({ id }) => id === name))
    throw externalAgentError(name);

  const scope = await resolveScope(app, { projectId: target.projectId, worktreePath: name }, caller);
  const worktree = resolveTask(scope, name);
  const there = agents.all().filter((agent) => agent.worktreeId === worktree.id);
  const agent = there.find(isLive) ?? there[0];
  if (agent) return agent;
  const externalAgent = (await listExternalAgents(app, [scope])).find((sighting) => sighting.worktree === worktree);
  if (externalAgent) throw externalAgentError(externalAgent.agent.id);
  throw notFound("agent_not_found", `There is no agent in ${worktreeLabel(worktree)}.`, "`wts agent list` shows them.");
}

/** The repository in which `findAgent` would look. */
export function findAgentRepository(
  { agent, projectId }: { agent?: string } & Target,
  call: CallContext,
): Awaitable<string> {
  const repository = call.app.use(Agents).get(agent)?.repository;
  const isVisible = repository && hasRole(call.caller, repository, "viewer");
  return isVisible ? repository : resolveRepository({ projectId, worktreePath: agent }, call);
}
