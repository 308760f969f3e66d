import type { App } from "../../core/app.ts";
import { type Actor, Reservations } from "../reservations/index.ts";
import { Pool } from "./pool.ts";
import type { Server } from "./server.ts";
import type { Site } from "./site.ts";

/** Throws if someone else has reserved one of these servers, or a server that needs one of them. */
export function assertMayInterrupt(app: App, servers: Server[], actor: Actor): void {
  const affected = new Set(servers);
  for (const server of affected) {
    app.use(Reservations).assertMayInterrupt(server.site.project, actor, server.worktree);
    for (const other of app.use(Pool).all()) if (other.isLive && other.needs.includes(server)) affected.add(other);
  }
}

export function assertMayTakeDown(app: App, site: Site, actor: Actor): void {
  app.use(Reservations).assertMayInterrupt(site.project, actor);
  assertMayInterrupt(app, app.use(Pool).of(site), actor);
}
