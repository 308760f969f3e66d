import type { App } from "../../../core/app.ts";
import { mayNameOtherRepositories } from "../../../core/callers/roles.ts";
import { overLimit } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import type { Remedy } from "../../../core/remedies.ts";
import { Settings } from "../../../core/settings.ts";
import { Reservations } from "../../reservations/index.ts";
import type { StartRequest } from "../process/launch.ts";
import { Server } from "../process/server.ts";
import type { Supervised } from "../process/supervised.ts";
import { raiseLimitRemedy } from "../remedies.ts";
import { WorktreeProcess } from "../worktree-processes/process.ts";
import { maxServers, PROCESSES_PER_SERVER, serverLimits } from "./limits.ts";

export const HOLDS = ["active", "reserved", "starting", "in use", "needed", "kept"] as const;
export type Hold = (typeof HOLDS)[number];

type Kind = Supervised["kind"];

/** Whether putting it to sleep frees a place of that kind, or lets something that has one sleep too. */
export function holdsPlaceOf(kind: Kind, one: Supervised): boolean {
  const reached = new Set([one]);
  for (const { needs } of reached) for (const need of needs) reached.add(need);
  return [...reached].some((other) => other.kind === kind);
}

/** The controller-wide limits on servers and processes, and the rule for which may sleep. */
export class Capacity {
  /** Those that have a process tree, or are about to. */
  readonly running: Set<Supervised> = new Set();
  private readonly admissions = new Serial();

  constructor(private readonly app: App) {}

  /** Why a server may not be put to sleep, if there is a reason. */
  reasonToStayAwake(server: Supervised): Hold | undefined {
    if (server.isActive) return "active";
    const reservation =
      server instanceof Server ? this.app.use(Reservations).current(server.site.project.id) : undefined;
    if (reservation?.worktreeId === server.worktreeId) return "reserved";
    if (server instanceof WorktreeProcess && server.isKept) return "kept";
    if (server.state === "starting") return "starting";
    if (server.users > 0) return "in use";
    return [...this.running].some((other) => other.isLive && other.needs.includes(server)) ? "needed" : undefined;
  }

  /** Gives the server a slot, putting the least recently used warm ones to sleep if need be. */
  admit(server: Supervised, { makeRoom }: StartRequest): Promise<void> {
    return this.admissions.run("slots", async () => {
      if (this.running.has(server)) return;
      const { kind } = server;
      const limit = this.limitOf(kind);
      // Over a limit that was lowered, what gave its place up could not get it back.
      if (!(await this.shrinkTo(kind, limit - 1)) && this.listRunning(kind).length === limit) await makeRoom?.(kind);
      if (await this.shrinkTo(kind, limit - 1)) return void this.running.add(server);
      const holders = this.describeHolders(server);
      throw overLimit(
        "server_limit",
        `${server.label} cannot start: the limit of ${limit} running ${kind === "server" ? "servers" : "processes"} is taken by ${holders.join(", ")}.`,
        `Stop one with \`wts server stop\` or \`wts process stop\`, or raise the limit with \`wts limits --servers N\`, which allows ${PROCESSES_PER_SERVER} processes for each.`,
      ).offering(...this.raiseLimitRemedies(kind));
    });
  }

  /** Whether every server's place is taken by one that may not sleep. */
  get isFull(): boolean {
    return this.listRunning("server").filter((one) => this.reasonToStayAwake(one)).length >= this.limitOf("server");
  }

  private describeHolders({ kind, repository }: Supervised): string[] {
    const all = this.listRunning(kind);
    const named = all.filter((one) => one.repository === repository || mayNameOtherRepositories(this.app));
    const rest = named.length < all.length ? [`${all.length - named.length} of other repositories`] : [];
    return [...named.map((one) => `${one.label} (${this.reasonToStayAwake(one)})`), ...rest];
  }

  private raiseLimitRemedies(kind: Kind): Remedy[] {
    // More may run than a lowered limit allows, so one more place need not be enough.
    const needed = Math.ceil((this.listRunning(kind).length + 1) / (kind === "server" ? 1 : PROCESSES_PER_SERVER));
    const { data: more } = maxServers.safeParse(Math.max(needed, this.limitOf("server") + 1));
    return more ? [raiseLimitRemedy(more)] : [];
  }

  limitOf(kind: Kind): number {
    return this.app.use(Settings).get(serverLimits).maxServers * (kind === "server" ? 1 : PROCESSES_PER_SERVER);
  }

  /** Applies a lowered limit, as far as warm servers allow. */
  async enforce(): Promise<void> {
    await this.admissions.run("slots", async () => {
      for (const kind of ["server", "process"] as const) await this.shrinkTo(kind, this.limitOf(kind));
    });
  }

  async sleepIdle(): Promise<void> {
    const idleMs = 1000 * this.app.use(Settings).get(serverLimits).sleepAfterSeconds;
    if (idleMs === 0) return;
    const idle = this.sleepCandidates().filter(
      ({ lastUsedAt, isLive }) => isLive && performance.now() - lastUsedAt >= idleMs,
    );
    await Promise.all(idle.map((server) => server.stop("sleeping")));
  }

  /** The servers that may be put to sleep: first any that is already stopping, then the least recently used. */
  private sleepCandidates(): Supervised[] {
    return [...this.running]
      .filter((server) => !server.isLive || !this.reasonToStayAwake(server))
      .sort((a, b) => Number(a.isLive) - Number(b.isLive) || a.lastUsedAt - b.lastUsedAt);
  }

  private listRunning(kind: Kind): Supervised[] {
    return [...this.running].filter((one) => one.kind === kind);
  }

  private async shrinkTo(kind: Kind, size: number): Promise<boolean> {
    while (this.listRunning(kind).length > size) {
      const oldest = this.sleepCandidates().find((one) => holdsPlaceOf(kind, one));
      if (!oldest) return false;
      await (oldest.isLive ? oldest.stop("sleeping") : oldest.ended());
      if (!oldest.child) this.running.delete(oldest);
    }
    return true;
  }
}
