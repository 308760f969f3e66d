import type { App } from "../../core/app.ts";
import { conflict } from "../../core/errors.ts";
import { type Actor, Reservations } from "../reservations/index.ts";
import { Pool } from "./pool.ts";
import type { Server } from "./server.ts";
import type { Site } from "./site.ts";

/** These servers, and every live one that needs one of them. */
function withDependents(app: App, servers: Server[]): Server[] {
  const affected = new Set(servers);
  for (const server of affected)
    for (const other of app.use(Pool).all()) if (other.isLive && other.needs.includes(server)) affected.add(other);
  return [...affected];
}

/** Throws if someone else has reserved one of these servers, or a server that needs one of them. */
export function assertMayInterrupt(app: App, servers: Server[], actor: Actor): void {
  for (const { site, worktree } of withDependents(app, servers))
    app.use(Reservations).assertMayInterrupt(site.project, actor, worktree);
}

/** Whoever switches has not asked to end a run's server, as one who stops it has. */
export function assertMayDisplace(app: App, servers: Server[], actor: Actor): void {
  assertMayInterrupt(app, servers, actor);
  const lent = withDependents(app, servers).find(({ borrowers }) => borrowers > 0);
  if (!lent) return;
  throw conflict(
    "server_in_use",
    `A test run is using ${lent.label}, which this switch would interrupt.`,
    "Wait for the run, or cancel it: `wts test list` shows it.",
  );
}

export function assertMayTakeDown(app: App, site: Site, actor: Actor): void {
  app.use(Reservations).assertMayInterrupt(site.project, actor);
  assertMayInterrupt(app, app.use(Pool).of(site), actor);
}
