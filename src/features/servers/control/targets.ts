import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import { Environments } from "../../../core/callers/environments.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { isDirectory } from "../../../system/files.ts";
import {
  assertPresent,
  findProjectsAround,
  findWorktree,
  namedProject,
  type Project,
  requireProjects,
  resolveProject,
  resolveScope,
  resolveWorktree,
  type Scope,
  type Target,
} from "../../projects/index.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { Upkeep } from "../capacity/upkeep.ts";
import type { Server } from "../process/server.ts";
import { PreviewNames } from "../sites/preview-names.ts";
import type { Site } from "../sites/site.ts";
import { Sites } from "../sites/sites.ts";
import { withWebFirst } from "../sites/web-first.ts";
import { knownServers } from "../status/status.ts";

export interface ServerTarget extends Target {
  /** Every project of the repository. */
  all?: boolean;
}

export interface ResolvedSites {
  scope: Scope;
  sites: [Site, ...Site[]];
}

/** The project that the caller is in comes first, since a result's own fields are the first one's. */
function listInOrder(app: App, scope: Scope): Project[] {
  const projects = withWebFirst(requireProjects(app, scope), scope.worktrees);
  return [...new Set([...findProjectsAround(scope, projects), ...projects])];
}

export async function resolveSites(app: App, target: ServerTarget, caller: Caller): Promise<ResolvedSites> {
  // Servers of a repository that is gone can still be looked at and stopped.
  const named = target.projectId ? await namedProject(app, target.projectId, caller) : undefined;
  const isGone = named && !isDirectory(named.repository);
  const scope: Scope = isGone
    ? { repository: named.repository, worktrees: [], project: named }
    : await resolveScope(app, { ...target, projectId: named?.id }, caller);
  const projects = target.all ? listInOrder(app, scope) : [resolveProject(app, scope)];
  const sites = projects.map((project) => app.use(Sites).get(project)) as ResolvedSites["sites"];
  await app.use(Upkeep).checkFolders(app.use(ServerPool).all());
  if (isGone) return { scope, sites };
  await app.use(PreviewNames).sync(scope.repository, scope.worktrees);
  for (const site of sites) await app.use(Upkeep).forgetRemoved(site, scope.worktrees);
  return { scope, sites };
}

/** Keeps the caller's variables for later starts. Only the `PATH` is stored: a new controller's may lack a Node from nvm. */
export async function adoptEnvironment(app: App, site: Site, caller: Caller): Promise<void> {
  app.use(Environments).remember(site.project.repository, caller, "servers");
  await adoptSearchPath(site, caller);
}

/** An agent's `PATH` never replaces one that is stored. */
export async function adoptSearchPath(site: Site, { role, searchPath }: Caller): Promise<void> {
  if (searchPath && (role === "person" || !site.row.searchPath)) await site.update({ searchPath });
}

/** The servers to start: in the named worktree, else the caller's, else the active one, else the main checkout. */
export async function serversToStart(
  target: ServerTarget,
  { app, caller, about }: Call,
): Promise<[Server, ...Server[]]> {
  const { scope, sites } = await resolveSites(app, target, caller);
  const [{ activePath, project }] = sites;
  const fallback = activePath ?? scope.worktrees[0]?.path ?? project.path;
  const { id } = assertPresent(resolveWorktree(scope, target.worktreePath ?? scope.here?.path ?? fallback));
  for (const site of sites) await adoptEnvironment(app, site, caller);
  const servers = sites.map((site) => app.use(ServerPool).server(site, id));
  about(servers.map(({ label }) => label).join(", "));
  return servers as [Server, ...Server[]];
}

/**
 * The server to stop, restart or read: the named one, else the caller's own, else the active one. A person whose own
 * worktree has no server that `counts` gets the active one. An agent does not, so that its mistake cannot hit someone
 * else's server.
 */
export function existingServer(
  { app, caller }: Call,
  scope: Scope,
  site: Site,
  name: string | undefined,
  counts: (server: Server) => boolean,
): Server {
  const pool = app.use(ServerPool);
  if (name) {
    const removed = knownServers(app, site).find(({ worktree, branch }) => worktree === name || branch === name);
    return pool.server(site, findWorktree(scope, name)?.id ?? removed?.worktreeId ?? resolveWorktree(scope, name).id);
  }
  const own = scope.here && pool.server(site, scope.here.id);
  if (own && (caller.role !== "person" || counts(own))) return own;
  const active = site.row.activeWorktreeId;
  if (active) return pool.server(site, active);
  const { repository, path } = site.project;
  return (
    own ?? knownServers(app, site)[0] ?? pool.server(site, app.use(KnownWorktrees).idByPath(repository, path), path)
  );
}
