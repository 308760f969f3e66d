import { rm } from "node:fs/promises";
import type { App } from "../../core/app.ts";
import { notFound, toAppError } from "../../core/errors.ts";
import { Settings } from "../../core/settings.ts";
import { report } from "../../system/diagnostics.ts";
import { isDirectory } from "../../system/files.ts";
import { Capacity } from "./capacity.ts";
import { serverLimits } from "./limits.ts";
import { Pool } from "./pool.ts";
import { Restarts } from "./restarts.ts";
import type { Server } from "./server.ts";
import { Sites } from "./sites.ts";

const SWEEP_MS = 10_000;

/** What the controller does for servers unasked: brings them back, lets idle ones sleep, notices lost folders. */
export class Upkeep {
  private timer?: ReturnType<typeof setInterval>;

  constructor(private readonly app: App) {}

  /** Takes the ports again and starts what was active. It does not wait for the servers. */
  async restore(): Promise<void> {
    const pool = this.app.use(Pool);
    const up = this.app
      .use(Sites)
      .all()
      .filter(({ row }) => row.up);
    for (const site of up) {
      await site.open(site.row.direct).catch((error: unknown) => {
        site.problem = toAppError(error).message;
      });
    }
    for (const site of up) {
      if (!site.row.activeWorktree) continue;
      const server = pool.server(site, site.row.activeWorktree);
      server.stoppedOnPurpose = !site.row.serving;
      // After a reboot, what it depends on may not be there yet.
      if (site.row.serving) pool.ensure(server).catch(() => this.app.use(Restarts).schedule(server));
    }
    this.reschedule();
  }

  /** Call it when the idle time changes. A sweep starts no process, so an idle controller stays idle. */
  reschedule(): void {
    const idleMs = 1000 * this.app.use(Settings).get(serverLimits).sleepAfterSeconds;
    const sweep = (): void => {
      this.noticeVanished();
      this.app
        .use(Capacity)
        .sleepIdle()
        .catch((error: unknown) => report("could not put a server to sleep", error));
    };
    clearInterval(this.timer);
    this.timer = setInterval(sweep, Math.min(SWEEP_MS, idleMs / 4 || SWEEP_MS)).unref();
  }

  noticeVanished(): void {
    for (const server of this.app.use(Pool).all()) {
      if (server.state !== "running" && server.state !== "sleeping") continue;
      const gone = [server.worktree, server.site.project.repository].find((folder) => !isDirectory(folder));
      if (!gone) continue;
      const hint = "Put it back and start the server again, or switch to another worktree.";
      const failure = notFound("worktree_missing", `${gone} is gone, so ${server.label} was stopped.`, hint);
      server.stop("failed", failure).catch((error: unknown) => report(`could not stop ${server.label}`, error));
    }
  }

  /** Stops a server whose worktree is removed, and drops its port and its logs. */
  async discard(server: Server): Promise<void> {
    const { site, worktree, logFile } = server;
    if (server.isActive) await site.update({ activeWorktree: null, serving: false });
    await server.stop("stopped");
    await site.forget(worktree);
    this.app.use(Pool).forget(server);
    await Promise.all([logFile, `${logFile}.1`].map((file) => rm(file, { force: true })));
  }
}
