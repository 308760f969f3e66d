import type { App } from "../../../core/app.ts";
import type { Progress } from "../../../core/operations/operation.ts";
import { report } from "../../../system/diagnostics.ts";
import type { Actor } from "../../reservations/index.ts";
import { holdsPlaceOf } from "../capacity/capacity.ts";
import { ServerPool } from "../capacity/pool.ts";
import type { Server } from "../process/server.ts";
import type { Supervised } from "../process/supervised.ts";
import { assertMayDisplace } from "./interruption.ts";

/** At the limit, what a switch leaves behind gives its place to what arrives. */
export class Handover {
  private readonly stopped: Supervised[] = [];
  /** A start can outlast a switch that was cancelled, and must then stop nothing. */
  private isOver = false;

  constructor(
    private readonly app: App,
    private readonly arriving: Server[],
    private readonly actor: Actor,
    private readonly progress: Progress,
  ) {}

  private listLeaving(): Supervised[] {
    const pool = this.app.use(ServerPool);
    // One that has no process yet may be waiting for a place itself, and could not be stopped before it has one.
    const servers = this.arriving
      .flatMap((server) => pool.list(server.site).filter((other) => other !== server))
      .filter(({ isActive, isLive, child }) => isActive && isLive && child);
    const staying = pool.all().filter((server) => server.isActive && server.isLive && !servers.includes(server));
    const processes = servers
      .filter(({ worktreeId }) => !staying.some((other) => other.worktreeId === worktreeId))
      .flatMap(({ worktreeId }) => pool.processes.inWorktree(worktreeId))
      .filter(({ isActive, isKept, state, users }) => isActive && !isKept && state === "running" && users === 0);
    return [...servers, ...new Set(processes)];
  }

  async makeRoom(kind: Supervised["kind"]): Promise<void> {
    const leaving = this.listLeaving();
    if (this.isOver || !leaving.some((one) => holdsPlaceOf(kind, one))) return;
    const moving = this.arriving.map(({ site }) => site);
    assertMayDisplace(this.app, leaving, moving, this.actor);
    for (const one of leaving) {
      this.progress(`Stopping ${one.label}, to stay within the limit`);
      // A request would otherwise start it again, and take the place back.
      one.stoppedOnPurpose = true;
      this.stopped.push(one);
    }
    await this.app.use(ServerPool).stopInOrder(leaving);
  }

  get hasGivenWay(): boolean {
    return this.stopped.length > 0;
  }

  /** After a switch that worked, they sleep like any other that made room. */
  async finish(): Promise<void> {
    for (const one of this.stopped.filter(({ state }) => state === "stopped")) {
      one.stoppedOnPurpose = false;
      await one.stop("sleeping");
    }
  }

  async undo(): Promise<void> {
    this.isOver = true;
    for (const one of this.stopped.filter(({ isActive }) => isActive)) {
      this.progress(`Going back to ${one.label}`);
      await this.app
        .use(ServerPool)
        .ensure(one)
        .catch((cause: unknown) => report(`could not bring back ${one.label}`, cause));
    }
  }
}
