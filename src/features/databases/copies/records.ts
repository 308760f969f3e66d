import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { randomId } from "../../../system/secrets.ts";
import type { Source } from "../source/source.ts";
import { type Copy, databaseCopies } from "../tables.ts";

export type CopyDraft = Pick<Copy, "kind" | "database"> & Partial<Pick<Copy, "worktreeId" | "stamp" | "expiresAt">>;

/** What is known of each copy, in the store and in memory. */
export class CopyRecords {
  /** By worktree id: whatever makes, replaces or drops that worktree's copies. */
  readonly worktreeLocks: Serial = new Serial();
  /** By source: whatever reads it, or touches its template. Taken inside the lock above. */
  readonly sourceLocks: Serial = new Serial();
  /** By worktree id: whatever changes its .env files. Never held while a copy is made. */
  readonly envFileLocks: Serial = new Serial();
  private readonly byId = new Map<string, Copy>();

  constructor(private readonly app: App) {}

  /** What was incomplete or a throwaway when the last controller ended is due to be dropped. */
  async load(): Promise<void> {
    for (const copy of await this.app.db.select().from(databaseCopies)) {
      const isLeftover = copy.state === "creating" || copy.kind === "run";
      this.byId.set(copy.id, isLeftover ? { ...copy, expiresAt: 0 } : copy);
    }
  }

  /** The latest first. */
  list(isWanted: (copy: Copy) => boolean = () => true): Copy[] {
    return [...this.byId.values()].filter(isWanted).sort((a, b) => b.createdAt - a.createdAt);
  }

  has({ id }: Copy): boolean {
    return this.byId.has(id);
  }

  findPresent(worktreeId: string, name: string): Copy | undefined {
    return this.list((copy) => copy.kind === "worktree" && copy.worktreeId === worktreeId && copy.name === name)[0];
  }

  /** Those that a reset replaced, and that can still come back. */
  listEarlier(worktreeId: string, name: string): Copy[] {
    return this.list(
      (copy) =>
        copy.kind === "earlier" &&
        copy.state !== "creating" &&
        copy.worktreeId === worktreeId &&
        copy.name === name &&
        (copy.expiresAt ?? 0) > Date.now(),
    );
  }

  async add({ repository, name, address }: Source, draft: CopyDraft): Promise<Copy> {
    const copy: Copy = {
      ...{ id: randomId(6), repository, name, source: { ...address, password: undefined } },
      ...{ state: "creating", worktreeId: null, stamp: null, createdAt: Date.now(), expiresAt: null },
      ...draft,
    };
    await this.app.db.insert(databaseCopies).values(copy);
    this.byId.set(copy.id, copy);
    this.announce(copy);
    return copy;
  }

  /** Changes the object too, which is the same one for all who hold it. */
  async update(copy: Copy, change: Partial<Copy>): Promise<void> {
    await this.app.db.update(databaseCopies).set(change).where(eq(databaseCopies.id, copy.id));
    this.announce(Object.assign(copy, change));
  }

  async forget(copy: Copy): Promise<void> {
    await this.app.db.delete(databaseCopies).where(eq(databaseCopies.id, copy.id));
    this.byId.delete(copy.id);
    this.announce(copy);
  }

  private announce({ repository }: Copy): void {
    this.app.events.publish({ topic: "databases", subject: repository });
  }
}
