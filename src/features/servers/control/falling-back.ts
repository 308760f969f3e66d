import type { App } from "../../../core/app.ts";
import { CONTROLLER } from "../../../core/callers/caller.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { Reservations } from "../../reservations/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { Restarts } from "../process/restarts.ts";
import type { Server } from "../process/server.ts";
import { Site } from "../sites/site.ts";
import { Sites } from "../sites/sites.ts";
import { startStandaloneProcesses } from "../worktree-processes/lifecycle.ts";
import { Switcher } from "./switching.ts";

export interface StablePort {
  site: Site;
  /** False if its server was stopped on purpose. */
  serving: boolean;
}

/** The stable ports that lead to a worktree. Ask before its servers are discarded. */
export function findStablePortsTo(app: App, worktreeId: string): StablePort[] {
  return app
    .use(Sites)
    .all()
    .filter(({ row }) => row.activeWorktreeId === worktreeId)
    .map((site) => ({ site, serving: site.row.serving }));
}

/** Resolves when nothing runs in a worktree any more, so that its ports and its places are free. */
async function waitUntilVacated(app: App, worktreeId: string): Promise<void> {
  const all = app.use(ServerPool).inWorktree(worktreeId);
  await Promise.all(all.map((one) => (one.isLive ? one.stop("stopped") : one.whileStopped(async () => {}))));
}

/** Requests wait for it from this moment. A failed start shows on the port and in the status. */
function startInBackground(app: App, server: Server, formerId: string): void {
  const { site, worktreeId } = server;
  app.use(Restarts).reset(server);
  const done = waitUntilVacated(app, formerId)
    .then(async () => {
      if (!server.isActive || !site.row.serving) return;
      await app.use(ServerPool).ensure(server);
      startStandaloneProcesses(app, server);
    })
    .catch(() => {})
    .finally(() => {
      if (site.arriving?.done === done) site.arriving = undefined;
    });
  site.arriving = { worktreeId, done };
}

/**
 * Points the ports of a worktree that is gone at another, and returns them. It does not wait for the servers, since a
 * removal holds locks.
 */
export async function fallBack(app: App, ports: StablePort[], goneId: string, heirId: string): Promise<StablePort[]> {
  const moved = ports.flatMap(({ site, serving }) => {
    // A switch or a `down` that came meanwhile wins.
    if (!site.row.up || (site.row.activeWorktreeId ?? goneId) !== goneId || site.arriving) return [];
    const server = app.use(ServerPool).server(site, heirId);
    return { site, server, serving: serving || server.isLive };
  });
  const saved = Site.save(
    app,
    moved.map(({ site, serving }) => [site, { activeWorktreeId: heirId, serving }]),
  );
  for (const { site, server, serving } of moved) {
    if (serving) startInBackground(app, server, goneId);
    site.retireStableConnections();
  }
  await saved;
  return moved;
}

/**
 * Moves ports from a worktree that is still there, as a switch does: they stay if the other server does not start.
 * A reserved port stays too. Returns those that have moved.
 */
export async function switchPorts(
  app: App,
  ports: StablePort[],
  worktreeId: string,
  { progress, signal }: Pick<Call, "progress" | "signal"> = {
    progress: () => {},
    signal: new AbortController().signal,
  },
): Promise<StablePort[]> {
  const pool = app.use(ServerPool);
  const free = ports.filter(({ site }) => !site.arriving && !app.use(Reservations).current(site.project.id));
  const toStart = free.filter(({ serving }) => serving).map(({ site }) => pool.server(site, worktreeId));
  if (toStart.length > 0)
    await app.use(Switcher).activate(toStart, { caller: CONTROLLER, progress, signal, pointOfNoReturn: () => {} });
  for (const { site } of free.filter(({ serving }) => !serving)) {
    await site.update({ activeWorktreeId: worktreeId, serving: pool.server(site, worktreeId).isLive });
    site.retireStableConnections();
  }
  return free
    .filter(({ site }) => site.row.activeWorktreeId === worktreeId)
    .map(({ site }) => ({ site, serving: site.row.serving }));
}
