import { inArray } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { toAppError } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { report } from "../../system/diagnostics.ts";
import { outsideAnyCall } from "../../system/environment.ts";
import { randomId } from "../../system/secrets.ts";
import { PrivatePorts } from "../servers/index.ts";
import type { Entrances } from "./entrances.ts";
import { isSameOpener, isStillAllowed } from "./openers.ts";
import { chooseOrigin, isSamePreview, type Preview, toOrigin } from "./origins.ts";
import { fitsExposure, type Place } from "./places.ts";
import { type Share, shares } from "./tables.ts";

/** A timer stands still while the machine sleeps, and an address may come back, so none waits longer than this. */
const MAX_REVIEW_MS = 30_000;

export type ShareRequest = Omit<Share, "id" | "origin" | "address">;

/** The open shares. They outlast a restart of the controller. */
export class Shares {
  /** Why a share's port could not be taken again, by its id. */
  readonly problems: Map<string, string> = new Map();
  private readonly byId = new Map<string, Share>();
  private readonly changes = new Serial();
  private entrances?: Entrances;
  private timer?: ReturnType<typeof setTimeout>;
  private isServing = false;

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const share of await this.app.db.select().from(shares)) this.byId.set(share.id, share);
  }

  async start(): Promise<void> {
    // Nothing would tell us now when the session behind such a visit ends.
    await this.end(({ kind, accountId }) => kind === "visit" && accountId !== null);
    this.isServing = true;
    this.app.events.subscribe(
      [{ topic: "devices" }, { topic: "accounts" }, { topic: "settings" }],
      () => void this.review(),
    );
    await this.review();
  }

  list(): Share[] {
    return [...this.byId.values()];
  }

  /** Throws what `open` would, before a server is started for nothing. */
  async assertHasRoom(preview: Preview, place: Place): Promise<void> {
    await this.change(() => chooseOrigin(this.app, place, preview, this.list()));
  }

  /** Asked for again by the same opener, a share keeps its secret and gets the new end. */
  open(request: ShareRequest, place: Place): Promise<Share> {
    return this.change(async () => {
      const origin =
        (await chooseOrigin(this.app, place, request, this.list())) ??
        toOrigin(place, await this.app.use(PrivatePorts).take());
      await this.remove((other) => other.origin === origin && !isSamePreview(other, request));
      const earlier = this.list().find(
        (other) => other.origin === origin && other.kind === request.kind && isSameOpener(other, request),
      );
      const share: Share = { ...request, id: earlier?.id ?? randomId(8), origin, address: place.address };
      await this.offer(share);
      try {
        await this.app.db.insert(shares).values(share).onConflictDoUpdate({ target: shares.id, set: share });
      } catch (error) {
        if (earlier) await this.offer(earlier);
        else this.entrances?.remove(share);
        throw error;
      }
      this.byId.set(share.id, share);
      this.announce(share);
      return share;
    }).finally(() => this.review()); // The opener may have been removed while the server started.
  }

  /** Returns those that it ended. */
  end(matches: (share: Share) => boolean): Promise<Share[]> {
    return this.change(() => this.remove(matches));
  }

  /** Ends a share when the credential that opened it is outdated, as by signing out. */
  endWith({ id }: Share, outdated: AbortSignal | undefined): void {
    const end = (): void =>
      void this.end((share) => share.id === id).catch((error: unknown) => report("could not end a share", error));
    if (outdated?.aborted) end();
    else outdated?.addEventListener("abort", end, { once: true });
  }

  /** Ends what has run out or may no longer be, and takes the ports of the rest. */
  review(): Promise<void> {
    return this.change(async () => {
      const over = new Set<Share>();
      for (const share of this.list()) {
        const holds = share.expiresAt > Date.now() && fitsExposure(this.app, share);
        if (!holds || !(await isStillAllowed(this.app, share))) over.add(share);
      }
      await this.remove((share) => over.has(share));
      for (const share of this.list()) {
        await this.offer(share).catch((error: unknown) => this.setProblem(share, toAppError(error).message));
      }
    }).catch((error: unknown) => report("could not review the shares", error));
  }

  /** Gives up the ports, and keeps the shares for the next controller. */
  close(): Promise<void> {
    return this.change(async () => {
      this.isServing = false;
      for (const share of this.list()) this.entrances?.remove(share);
    });
  }

  /** A listener or a timer would hand the variables of the call that made it to the servers that it wakes. */
  private change<T>(work: () => Promise<T>): Promise<T> {
    return outsideAnyCall(() => this.changes.run("shares", () => work().finally(() => this.planReview())));
  }

  private planReview(): void {
    clearTimeout(this.timer);
    if (this.byId.size === 0 || !this.isServing) return;
    const untilFirstEnd = Math.min(...this.list().map(({ expiresAt }) => expiresAt)) - Date.now();
    this.timer = setTimeout(() => void this.review(), Math.min(untilFirstEnd, MAX_REVIEW_MS));
  }

  private async offer(share: Share): Promise<void> {
    if (!this.isServing) return;
    this.entrances ??= this.app.use((await import("./entrances.ts")).Entrances);
    await this.entrances.add(share);
    this.setProblem(share, undefined);
  }

  private async remove(matches: (share: Share) => boolean): Promise<Share[]> {
    const ended = this.list().filter(matches);
    // The doors close first, so that a full disk cannot keep them open.
    for (const share of ended) {
      this.entrances?.remove(share);
      this.byId.delete(share.id);
      this.problems.delete(share.id);
      this.announce(share);
    }
    const ids = ended.map(({ id }) => id);
    if (ids.length > 0) await this.app.db.delete(shares).where(inArray(shares.id, ids));
    return ended;
  }

  private setProblem(share: Share, problem: string | undefined): void {
    if (this.problems.get(share.id) === problem) return;
    if (problem) this.problems.set(share.id, problem);
    else this.problems.delete(share.id);
    this.announce(share);
  }

  private announce({ projectId }: Share): void {
    this.app.events.publish({ topic: "shares", subject: projectId });
  }
}
