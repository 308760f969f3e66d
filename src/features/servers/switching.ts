import type { App } from "../../core/app.ts";
import { conflict } from "../../core/errors.ts";
import type { Progress } from "../../core/operation.ts";
import { Serial } from "../../core/serial.ts";
import { report } from "../../system/diagnostics.ts";
import { Reservations } from "../reservations/index.ts";
import { planServer } from "./plan.ts";
import { Pool, runsAlone } from "./pool.ts";
import { Restarts } from "./restarts.ts";
import type { Server } from "./server.ts";
import { Site } from "./site.ts";

/** Changes which worktree the stable ports lead to. */
export class Switcher {
  private readonly exclusive = new Serial();
  private lastTicket = 0;

  constructor(private readonly app: App) {}

  /** Starts these servers and then makes all of them active, or none. They are of one repository and worktree. */
  async activate(servers: Server[], progress: Progress): Promise<void> {
    const ticket = ++this.lastTicket;
    this.assertNotPinnedElsewhere(servers);
    const wereDown = servers.filter(({ site }) => !site.row.up);
    const releases = servers.map((server) => server.use());
    try {
      for (;;) {
        try {
          return await this.attempt(servers, ticket, progress);
        } catch (error) {
          if (!(await this.learnFromPortClash(servers, progress))) throw error;
        }
      }
    } catch (error) {
      for (const server of wereDown) await this.undoUp(server);
      throw error;
    } finally {
      for (const release of releases) release();
    }
  }

  /** Stops the project's servers and frees its ports. */
  async takeDown(site: Site): Promise<void> {
    await site.update({ up: false, activeWorktree: null, serving: false, direct: false });
    site.sharesPort = false;
    site.problem = undefined;
    await Promise.all(
      this.app
        .use(Pool)
        .of(site)
        .map((server) => server.stop("stopped")),
    );
    await site.close();
    // A start that was under way may have marked it up again.
    await site.update({ up: false });
  }

  /** Frees the port that a failed first start took, unless another server has come to rely on it. */
  async undoUp(server: Server): Promise<void> {
    const { site } = server;
    const othersLive = this.app
      .use(Pool)
      .of(site)
      .some((other) => other !== server && other.isLive);
    if (othersLive || site.row.activeWorktree) return;
    if (server.isLive) await server.stop("stopped");
    await site.update({ up: false, direct: false });
    await site.close();
  }

  private assertNotPinnedElsewhere(servers: Server[]): void {
    for (const { site, worktree } of servers) this.app.use(Reservations).assertMayActivate(site.project, worktree);
  }

  private async attempt(servers: Server[], ticket: number, progress: Progress): Promise<void> {
    // Planning comes first, so that a mistake in any project is found before anything is stopped.
    const alone: Server[] = [];
    for (const server of servers) {
      const plan =
        (server.state === "running" && server.launch) || (await planServer(this.app, server.site, server.worktree));
      const leaving = this.app
        .use(Pool)
        .of(server.site)
        .some((other) => other.isLive && other.launch?.config.warm === false);
      if (runsAlone(server.site, plan) || leaving) alone.push(server);
    }
    const work = (): Promise<void> => this.startAndFlip(servers, alone, ticket, progress);
    return alone[0] ? this.exclusive.run(alone[0].site.project.repository, work) : work();
  }

  private async startAndFlip(servers: Server[], alone: Server[], ticket: number, progress: Progress): Promise<void> {
    const pool = this.app.use(Pool);
    this.assertNotPinnedElsewhere(servers);
    const displaced = alone.flatMap((server) =>
      pool.of(server.site).filter((other) => other !== server && other.isLive),
    );
    const started = alone.filter(({ isLive }) => !isLive);
    const { promise: done, resolve: finish } = Promise.withResolvers<void>();
    for (const { site, worktree } of servers) site.arriving = { worktree, done };
    try {
      for (const server of displaced) progress(`Stopping ${server.label}`);
      await Promise.all(displaced.map((server) => server.stop("stopped")));
      for (const server of servers) this.app.use(Restarts).reset(server);
      const outcomes = await Promise.allSettled(servers.map((server) => pool.ensure(server, progress)));
      const failure = outcomes.find((outcome) => outcome.status === "rejected");
      if (failure) throw failure.reason;
      await this.flip(servers, ticket);
    } catch (error) {
      await Promise.all(started.filter(({ isLive }) => isLive).map((server) => server.stop("stopped")));
      for (const server of displaced.filter(({ site }) => site.row.up)) {
        progress(`Going back to ${server.label}`);
        await pool.ensure(server).catch((cause: unknown) => report(`could not bring back ${server.label}`, cause));
      }
      throw error;
    } finally {
      for (const { site } of servers) if (site.arriving?.done === done) site.arriving = undefined;
      finish();
    }
  }

  private async flip(servers: Server[], ticket: number): Promise<void> {
    // Nothing is awaited between these checks and the change in memory.
    this.assertNotPinnedElsewhere(servers);
    const lost = servers.find(({ state }) => state !== "running");
    if (lost) throw lost.failure ?? conflict("start_cancelled", `${lost.label} was stopped meanwhile.`, "Try again.");
    const current = servers.filter(({ site }) => site.lastSwitch < ticket || !this.hasRunningActive(site));
    const moved = current.filter(({ isActive }) => !isActive);
    for (const { site } of current) {
      site.lastSwitch = Math.max(site.lastSwitch, ticket);
      // The server that is left has been idle only from now.
      const left = this.app.use(Pool).find(site, site.row.activeWorktree ?? "");
      if (left) left.lastUsedAt = performance.now();
    }
    await Site.save(
      this.app,
      current.map(({ site, worktree }) => [site, { activeWorktree: worktree, serving: true }]),
    );
    for (const { site } of moved) site.retireStableConnections();
  }

  private hasRunningActive(site: Site): boolean {
    return this.app.use(Pool).find(site, site.row.activeWorktree ?? "")?.state === "running";
  }

  /** A server that wanted the stable port, or its predecessor's, can run if that one gives way. */
  private async learnFromPortClash(servers: Server[], progress: Progress): Promise<boolean> {
    let learned = false;
    for (const server of servers) {
      const { site, failure } = server;
      const port = Number(failure?.details?.clashPort);
      if (port === site.project.port && site.hasGateway && !site.row.direct) {
        progress(`${server.label} insists on port ${port}: running it there, without the gateway`);
        await site.update({ direct: true });
        learned = true;
      } else if (!site.sharesPort && this.app.use(Pool).siblingPorts(server).includes(port)) {
        progress(`${server.label} insists on port ${port}: stopping the server that has it`);
        site.sharesPort = true;
        learned = true;
      }
    }
    return learned;
  }
}
