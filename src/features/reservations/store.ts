import { eq, isNull, lt } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { type Caller, CONTROLLER } from "../../core/callers/caller.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { audit } from "../../core/operations/audit.ts";
import { keyReused } from "../../core/operations/replies.ts";
import { report } from "../../system/diagnostics.ts";
import { outsideAnyCall } from "../../system/environment.ts";
import type { WorktreeRef } from "../../system/git/repository.ts";
import { type Project, Projects } from "../projects/index.ts";
import { type Reservation, type ReservationEnding, reservations } from "./tables.ts";
import { lostError, reservedError } from "./view.ts";

/** Who is acting, with the proof of a claim if they sent one. */
export interface Actor {
  caller: Caller;
  claimToken?: string;
}

export interface ReservationRequest {
  id: string;
  worktreeId: string;
  worktree: string;
  reason?: string;
  holder?: string;
  /** Makes it a claim. */
  leaseMs?: number;
}

export const MAX_CLAIM_MS = 8 * 3_600_000;
const KEEP_ENDED_MS = 7 * 24 * 3_600_000;

/** Timers stand still while a laptop sleeps, so expiry is checked against the clock at least this often. */
const EXPIRY_CHECK_MS = 30_000;

function hasExpired({ expiresAt }: Reservation): boolean {
  return expiresAt !== null && expiresAt <= Date.now();
}

export class Reservations {
  private readonly held = new Map<string, Reservation>();
  private readonly changes = new Serial();
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    await this.app.db.delete(reservations).where(lt(reservations.endedAt, Date.now() - KEEP_ENDED_MS));
    const rows = await this.app.db.select().from(reservations).where(isNull(reservations.endedAt));
    for (const row of rows) this.held.set(row.projectId, row);
  }

  current(projectId: string): Reservation | undefined {
    const reservation = this.held.get(projectId);
    return reservation && !hasExpired(reservation) && this.app.use(Projects).byId(projectId) ? reservation : undefined;
  }

  all(): Reservation[] {
    return [...this.held.keys()].flatMap((projectId) => this.current(projectId) ?? []);
  }

  listByWorktree(worktreeId: string): Reservation[] {
    return this.all().filter((reservation) => reservation.worktreeId === worktreeId);
  }

  /** Any reservation by id, ended ones too. */
  async find(id: string): Promise<Reservation | undefined> {
    return (await this.app.db.select().from(reservations).where(eq(reservations.id, id)))[0];
  }

  isHeldBy(reservation: Reservation, { caller, claimToken }: Actor): boolean {
    if (reservation.kind === "lock") return caller.role === "person";
    return reservation.ownerId === caller.id || this.app.handles.open(claimToken) === reservation.id;
  }

  /** A reservation pins the active worktree, for its holder too. */
  assertMayActivate(project: Project, worktreeId: string): void {
    const reservation = this.current(project.id);
    if (reservation && reservation.worktreeId !== worktreeId) throw reservedError(project, reservation);
  }

  /** Only the holder may stop or restart the reserved server. With no `worktreeId`, every server is meant. */
  assertMayInterrupt(project: Project, actor: Actor, worktreeId?: string): void {
    const reservation = this.current(project.id);
    if (!reservation || this.isHeldBy(reservation, actor)) return;
    if (worktreeId === undefined || worktreeId === reservation.worktreeId) throw reservedError(project, reservation);
  }

  /** Takes the project, or moves the actor's own reservation. */
  reserve(project: Project, request: ReservationRequest, actor: Actor): Promise<Reservation> {
    return this.change(async () => {
      const earlierTry = await this.find(request.id);
      if (earlierTry?.endedAt) throw lostError(earlierTry);
      if (earlierTry && (earlierTry.worktreeId !== request.worktreeId || earlierTry.projectId !== project.id))
        throw keyReused();
      if (earlierTry) return earlierTry;

      const kind = request.leaseMs ? "claim" : "lock";
      // This does not use `current`, because a claim that expired since this change began still has its row.
      const previous = this.held.get(project.id);
      if (previous && (previous.kind !== kind || !this.isHeldBy(previous, actor)))
        throw reservedError(project, previous);

      const { db } = this.app;
      const { caller } = actor;
      const now = Date.now();
      const reservation: Reservation = {
        id: request.id,
        projectId: project.id,
        kind,
        worktreeId: request.worktreeId,
        worktree: request.worktree,
        ownerId: caller.shared ? null : caller.id,
        holder: request.holder ?? caller.name,
        reason: request.reason ?? null,
        createdAt: now,
        leaseMs: request.leaseMs ?? null,
        expiresAt: request.leaseMs ? now + request.leaseMs : null,
        endedAt: null,
        ending: null,
      };
      await db.batch([
        db
          .update(reservations)
          .set({ endedAt: now, ending: "replaced" })
          .where(eq(reservations.id, previous?.id ?? "")),
        db.insert(reservations).values(reservation),
      ]);
      this.held.set(project.id, reservation);
      await this.record(reservation, "taken", caller);
      return reservation;
    });
  }

  /** Extends a claim from now. It never shortens one, nor takes it past eight hours in all. */
  renew({ id, projectId }: Reservation, leaseMs?: number): Promise<Reservation> {
    return this.change(async () => {
      const claim = this.held.get(projectId);
      if (claim?.id !== id) throw lostError((await this.find(id)) as Reservation);
      const wanted = Math.max(claim.expiresAt ?? 0, Date.now() + (leaseMs ?? claim.leaseMs ?? 0));
      const expiresAt = Math.min(wanted, claim.createdAt + MAX_CLAIM_MS);
      await this.app.db.update(reservations).set({ expiresAt }).where(eq(reservations.id, id));
      claim.expiresAt = expiresAt;
      this.app.events.publish({ topic: "reservations", subject: projectId });
      return claim;
    });
  }

  release(reservation: Reservation, ending: ReservationEnding, caller: Caller): Promise<void> {
    return this.change(() => this.end(reservation, ending, caller));
  }

  /** Releases the claims of a caller that has gone. */
  async releaseOwnedBy(caller: Caller): Promise<number> {
    const claims = this.all().filter(({ kind, ownerId }) => kind === "claim" && ownerId === caller.id);
    for (const claim of claims) await this.release(claim, "released", caller);
    return claims.length;
  }

  async releaseByWorktree(worktreeId: string): Promise<void> {
    for (const reservation of this.listByWorktree(worktreeId)) await this.release(reservation, "released", CONTROLLER);
  }

  followMove({ id, path }: WorktreeRef): Promise<void> {
    return this.change(async () => {
      for (const reservation of this.listByWorktree(id)) {
        reservation.worktree = path;
        await this.app.db.update(reservations).set({ worktree: path }).where(eq(reservations.id, reservation.id));
        this.app.events.publish({ topic: "reservations", subject: reservation.projectId });
      }
    });
  }

  /** Ends the claims that are due, now and whenever the next one is. */
  watchExpiry(): Promise<void> {
    return this.change(async () => {});
  }

  private change<T>(work: () => Promise<T>): Promise<T> {
    return this.changes.run("all", async () => {
      try {
        for (const due of [...this.held.values()].filter(hasExpired)) await this.end(due, "expired", CONTROLLER);
        return await work();
      } finally {
        this.scheduleExpiry();
      }
    });
  }

  private scheduleExpiry(): void {
    clearTimeout(this.timer);
    const waits = [...this.held.values()].flatMap(({ expiresAt }) => (expiresAt ? expiresAt - Date.now() : []));
    if (waits.length === 0) return;
    const check = (): void => void this.watchExpiry().catch((error: unknown) => report("could not end a claim", error));
    this.timer = outsideAnyCall(() => setTimeout(check, Math.max(Math.min(...waits, EXPIRY_CHECK_MS), 100)).unref());
  }

  private async end(reservation: Reservation, ending: ReservationEnding, caller: Caller): Promise<void> {
    if (this.held.get(reservation.projectId)?.id !== reservation.id) return;
    const endedAt = ending === "expired" ? reservation.expiresAt : Date.now();
    await this.app.db.update(reservations).set({ endedAt, ending }).where(eq(reservations.id, reservation.id));
    this.held.delete(reservation.projectId);
    await this.record(reservation, ending, caller);
  }

  private async record(
    { kind, projectId, worktree, holder }: Reservation,
    change: string,
    caller: Caller,
  ): Promise<void> {
    this.app.events.publish({ topic: "reservations", subject: projectId });
    const project = this.app.use(Projects).byId(projectId)?.name ?? projectId;
    await audit(this.app, caller, `${kind}_${change}`, `${project}: ${worktree}, held by ${holder}`);
  }
}
