import type { App } from "../../../core/app.ts";
import { conflict, toAppError } from "../../../core/errors.ts";
import { isCancelled } from "../../../core/jobs/cancellation.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { unlessAborted } from "../../../system/abort.ts";
import { report } from "../../../system/diagnostics.ts";
import { type Actor, Reservations } from "../../reservations/index.ts";
import { Capacity } from "../capacity/capacity.ts";
import { runsAlone, ServerPool } from "../capacity/pool.ts";
import type { StartRequest } from "../process/launch.ts";
import { planServer } from "../process/plan.ts";
import { PortClashes } from "../process/port-clashes.ts";
import { Restarts } from "../process/restarts.ts";
import { Server } from "../process/server.ts";
import { StatesBeforeStart } from "../process/states-before-start.ts";
import type { Supervised } from "../process/supervised.ts";
import { previewRemedy } from "../remedies.ts";
import { Site } from "../sites/site.ts";
import { startStandaloneProcesses, stopProcessesLeftBy } from "../worktree-processes/lifecycle.ts";
import { Handover } from "./handover.ts";
import { assertMayDisplace } from "./interruption.ts";

type SwitchCall = Pick<Call, "caller" | "progress" | "signal" | "pointOfNoReturn">;

interface Move {
  servers: Server[];
  ticket: number;
  actor: Actor;
  clashes: PortClashes;
  call: SwitchCall;
}

/** Changes which worktree the stable ports lead to. */
export class Switcher {
  private readonly exclusive = new Serial();
  private lastTicket = 0;

  constructor(private readonly app: App) {}

  /** Starts these servers and then makes all of them active, or none. They are of one repository and worktree. */
  async activate(servers: Server[], call: SwitchCall, claimToken?: string): Promise<void> {
    const { caller, progress } = call;
    const clashes = new PortClashes(this.app.use(ServerPool));
    const move: Move = { servers, ticket: ++this.lastTicket, actor: { caller, claimToken }, clashes, call };
    this.assertNotPinnedElsewhere(servers);
    await this.starting(servers, call.signal, async () => {
      for (;;) {
        try {
          return await this.attempt(move);
        } catch (error) {
          if (isCancelled(error) || !clashes.learn(servers, progress)) throw error;
        }
      }
    });
    for (const server of servers) startStandaloneProcesses(this.app, server, { caller });
  }

  /** Holds the servers while `start` runs. If it fails, a project that was down is down again. A cancel also stops them. */
  async starting(servers: Supervised[], signal: AbortSignal | undefined, start: () => Promise<unknown>): Promise<void> {
    signal?.throwIfAborted();
    const wereDown = servers.filter((one) => one instanceof Server).filter(({ site }) => !site.row.up);
    const before = new StatesBeforeStart(this.app);
    const releases = servers.map((server) => server.use());
    try {
      await start().finally(() => {
        for (const release of releases) release();
      });
    } catch (error) {
      const stopped = (isCancelled(error) ? await before.restore(servers) : []).filter((one) => one instanceof Server);
      for (const server of new Set([...wereDown, ...stopped.filter(({ site }) => !before.wasUp(site))])) {
        // After a cancel, one that is still live is wanted by someone else.
        if (!isCancelled(error) || !server.isLive) await this.undoUp(server);
      }
      throw error;
    }
  }

  /** Stops the project's servers and frees its ports. */
  async takeDown(site: Site): Promise<void> {
    await site.update({ up: false, activeWorktreeId: null, serving: false, direct: false });
    site.sharesPort = false;
    site.setProblem(undefined);
    const pool = this.app.use(ServerPool);
    const servers = pool.list(site);
    for (const server of servers) server.stoppedOnPurpose = false;
    // The ports are closed first: a tab reconnects as soon as its server stops, and would start it again.
    await Promise.all([site.close(), ...servers.map((server) => server.stop("stopped"))]);
    // A start that was under way may have taken them again. One that was asked for since then keeps them.
    if (pool.list(site).some(({ isLive }) => isLive)) return;
    await Promise.all([site.close(), site.update({ up: false })]);
    await stopProcessesLeftBy(this.app, servers);
  }

  /** Frees the port that a failed first start took, unless another server has come to rely on it. */
  async undoUp(server: Server): Promise<void> {
    const { site } = server;
    const othersLive = this.app
      .use(ServerPool)
      .list(site)
      .some((other) => other !== server && other.isLive);
    if (othersLive || site.row.activeWorktreeId) return;
    if (server.isLive) await server.stop("stopped");
    await site.update({ up: false, direct: false });
    await site.close();
  }

  private assertNotPinnedElsewhere(servers: Server[]): void {
    for (const server of servers) {
      try {
        this.app.use(Reservations).assertMayActivate(server.site.project, server.worktreeId);
      } catch (error) {
        throw toAppError(error).offering(previewRemedy(server));
      }
    }
  }

  private async attempt(move: Move): Promise<void> {
    const { servers, clashes } = move;
    // Planning comes first, so that a mistake in any project is found before anything is stopped.
    const alone: Server[] = [];
    for (const server of servers) {
      const plan = (server.state === "running" && server.launch) || (await planServer(this.app, server));
      const leaving = this.app
        .use(ServerPool)
        .list(server.site)
        .some((other) => other.isLive && other.launch?.config.warm === false);
      if (runsAlone(server.site, plan) || leaving || clashes.involves(server.site)) alone.push(server);
    }
    const work = (): Promise<void> => this.startAndActivate(move, alone);
    // At the limit a switch takes its predecessor's place, so it waits until that one has arrived.
    const [first] = this.app.use(Capacity).isFull ? [...alone, ...servers.filter(({ isLive }) => !isLive)] : alone;
    return first ? this.exclusive.run(first.repository, work, move.call.signal) : work();
  }

  private async startAndActivate({ servers, ticket, actor, clashes, call }: Move, alone: Server[]): Promise<void> {
    const { progress, signal } = call;
    signal.throwIfAborted();
    const pool = this.app.use(ServerPool);
    this.assertNotPinnedElsewhere(servers);
    const displaced = alone.flatMap((server) =>
      pool.list(server.site).filter((other) => other !== server && other.isLive),
    );
    const moving = servers.map(({ site }) => site);
    assertMayDisplace(this.app, displaced, moving, actor);
    const started = servers.filter(({ isLive }) => !isLive);
    const handover = new Handover(this.app, servers, actor, progress);
    const request: StartRequest = { caller: actor.caller, progress, makeRoom: (kind) => handover.makeRoom(kind) };
    const { promise: done, resolve: finish } = Promise.withResolvers<void>();
    for (const { site, worktreeId } of servers) site.arriving = { worktreeId, done };
    try {
      await clashes.apply();
      for (const server of displaced) {
        progress(`Stopping ${server.label}`);
        // A request would otherwise start it again, in the way of its successor.
        server.stoppedOnPurpose = true;
      }
      await Promise.all(displaced.map((server) => server.stop("stopped")));
      for (const server of servers) this.app.use(Restarts).reset(server);
      const starts = servers.map((server) => pool.ensure(server, request));
      const outcomes = await unlessAborted(Promise.allSettled(starts), signal);
      const failure = outcomes.find((outcome) => outcome.status === "rejected");
      if (failure) throw failure.reason;
      call.pointOfNoReturn();
      await this.makeActive(servers, ticket);
    } catch (error) {
      const inTheWay = started.filter((server) => server.isLive && (handover.hasGivenWay || alone.includes(server)));
      await Promise.all(inTheWay.map((server) => server.stop("stopped")));
      await clashes.undo();
      await handover.undo();
      for (const server of displaced.filter(({ site }) => site.row.up)) {
        progress(`Going back to ${server.label}`);
        await pool.ensure(server).catch((cause: unknown) => report(`could not bring back ${server.label}`, cause));
      }
      throw error;
    } finally {
      for (const { site } of servers) if (site.arriving?.done === done) site.arriving = undefined;
      finish();
    }
    await handover.finish();
  }

  private async makeActive(servers: Server[], ticket: number): Promise<void> {
    // Nothing is awaited between these checks and the change in memory.
    this.assertNotPinnedElsewhere(servers);
    const lost = servers.find(({ state }) => state !== "running");
    if (lost) throw lost.failure ?? conflict("start_cancelled", `${lost.label} was stopped meanwhile.`, "Try again.");
    const current = servers.filter(({ site }) => site.lastSwitch < ticket || !this.hasRunningActive(site));
    const moved = current.filter(({ isActive }) => !isActive);
    for (const { site } of current) {
      site.lastSwitch = Math.max(site.lastSwitch, ticket);
      // The previously active server counts as idle only from now.
      const left = this.app.use(ServerPool).find(site, site.row.activeWorktreeId ?? "");
      if (left) left.lastUsedAt = performance.now();
    }
    await Site.save(
      this.app,
      current.map(({ site, worktreeId }) => [site, { activeWorktreeId: worktreeId, serving: true }]),
    );
    for (const { site } of moved) site.retireStableConnections();
  }

  private hasRunningActive(site: Site): boolean {
    return this.app.use(ServerPool).find(site, site.row.activeWorktreeId ?? "")?.state === "running";
  }
}
