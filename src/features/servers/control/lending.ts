import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import type { Command } from "../../../system/processes/spawn.ts";
import type { EnvironmentRequest } from "../../environment/index.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { Upkeep } from "../capacity/upkeep.ts";
import { Server } from "../process/server.ts";
import type { Supervised } from "../process/supervised.ts";
import type { Site } from "../sites/site.ts";
import { Sites } from "../sites/sites.ts";
import { discardProcesses, stopProcesses } from "../worktree-processes/lifecycle.ts";
import { startWithoutActivating } from "./operations.ts";
import { refreshServers, type SourceVersion } from "./refreshing.ts";
import { Switcher } from "./switching.ts";
import { adoptSearchPath } from "./targets.ts";

export interface LentServer {
  /** Unset for a process. */
  directUrl?: string;
  /** How it and all behind it were started. An `outdated` one runs older source and may not be restarted. */
  involved: (Pick<Command, "argv" | "cwd" | "env"> & Pick<Supervised, "name" | "kind"> & { outdated: boolean })[];
  /** Lets it sleep again. Call it once. */
  release(): void;
}

/**
 * Makes sure that a checkout's own server or process of that name runs its current source, for a test run. It claims
 * and switches nothing. Undefined if nothing has that name.
 */
export async function borrowServer(
  app: App,
  place: Pick<EnvironmentRequest, "repository" | "checkout" | "config">,
  name: string,
  caller: Caller,
  source: SourceVersion,
): Promise<LentServer | undefined> {
  const server = await app.use(ServerPool).findNamed(place, name);
  if (!server) return undefined;
  const site = server instanceof Server ? server.site : undefined;
  if (site) await adoptSearchPath(site, caller);
  const stopUsing = server.use();
  server.borrowers++;
  const release = (): void => {
    server.borrowers--;
    stopUsing();
  };
  try {
    // It is the worktree's dev server and outlasts the run, so it gets the repository's variables.
    const starter = { ...caller, environment: undefined };
    await startWithoutActivating([server], { app, caller: starter, progress: () => {} });
    const involved = (await refreshServers(app, server, source, place.config, starter)).flatMap(
      ({ server: { name, kind, launch }, outdated }) =>
        launch ? { name, kind, argv: launch.argv, cwd: launch.folder, env: launch.env, outdated } : [],
    );
    return { directUrl: await site?.directUrl(server.worktreeId), involved, release };
  } catch (error) {
    release();
    throw error;
  }
}

function sitesServing(app: App, worktreeId: string): Site[] {
  return app
    .use(Sites)
    .all()
    .filter((site) => app.use(ServerPool).find(site, worktreeId) || site.directPorts.has(worktreeId));
}

/** Stops and forgets every server in a worktree that is being removed, and stops its processes. The caller checks reservations first. */
export async function discardWorktreeServers(app: App, worktreeId: string): Promise<void> {
  const servers = sitesServing(app, worktreeId).map((site) => app.use(ServerPool).server(site, worktreeId));
  await Promise.all(servers.map((server) => app.use(Upkeep).discard(server)));
  await stopProcesses(app, app.use(ServerPool).processes.inWorktree(worktreeId), false);
}

/** As `discardWorktreeServers`, and frees the stable port of each project that was up only for this temporary workspace. */
export async function discardWorkspaceServers(app: App, repository: string, workspace: string): Promise<void> {
  const id = app.use(KnownWorktrees).idByPath(repository, workspace);
  const sites = sitesServing(app, id);
  await discardWorktreeServers(app, id);
  await discardProcesses(app, id);
  for (const site of sites) {
    const others = app.use(ServerPool).list(site);
    const isUnused = !site.row.activeWorktreeId && others.every(({ state }) => state === "stopped");
    if (isUnused) await app.use(Switcher).takeDown(site);
  }
}
