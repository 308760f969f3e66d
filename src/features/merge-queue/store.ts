import { and, eq, lt } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { Environments } from "../../core/callers/environments.ts";
import { type Environment, neutralEnvironment } from "../../system/environment.ts";
import type { EndedState, Outcome, Reason } from "./model.ts";
import { listAncestors, withParentsFirst } from "./order.ts";
import { type Approver, type Entry, queueEntries } from "./tables.ts";

export const KEEP_ENDED_MS: number = 7 * 86_400_000;

/** They say who commits, and where the keys and their agents are. */
const GIT_VARIABLE =
  /^(SSH_AUTH_SOCK|GNUPGHOME|GPG_TTY|DBUS_SESSION_BUS_ADDRESS|GH_CONFIG_DIR|GIT_(SSH|CONFIG_(GLOBAL|SYSTEM)|(AUTHOR|COMMITTER)_(NAME|EMAIL)))$/;

/** As much of a caller as may be stored. */
export function describeApprover({ role, name, searchPath, environment = {} }: Caller): Approver {
  const gitVariables = Object.fromEntries(Object.entries(environment).filter(([key]) => GIT_VARIABLE.test(key)));
  return { role, name, searchPath, gitVariables };
}

/** Names one merge queue. */
export type QueueName = Pick<Entry, "repository" | "into">;

/**
 * Every queue's entries. A change takes effect in memory at once, so that a cancel and a landing cannot both win, and
 * is taken back if the database refuses it.
 */
export class QueueStore {
  /** The oldest first. */
  private entries: Entry[] = [];
  /** The approvers' other variables hold secrets, so they are never stored. */
  private readonly variables = new Map<string, Environment | undefined>();
  /** The entries that an earlier controller took, whose approvers' variables ended with it. */
  private readonly restored = new WeakSet<Entry>();
  /** Why each of these waits for a person. After a restart they are tried again. */
  private readonly pauses = new WeakMap<Entry, Reason>();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    await this.dropExpired();
    this.entries = await this.app.db.select().from(queueEntries).orderBy(queueEntries.queuedAt, queueEntries.rank);
    for (const entry of this.entries) this.restored.add(entry);
  }

  all(repository?: string): Entry[] {
    return this.entries.filter((entry) => !repository || entry.repository === repository);
  }

  latest(worktreeId: string | null): Entry | undefined {
    return this.entries.findLast((entry) => entry.worktreeId === worktreeId);
  }

  /** In the order in which they will land. */
  waiting({ repository, into }: QueueName): Entry[] {
    const queued = this.all(repository).filter((entry) => entry.state === "queued" && entry.into === into);
    return withParentsFirst(queued.sort((a, b) => a.rank - b.rank));
  }

  /** Those that wait, and are not paused. */
  ready(name: QueueName): Entry[] {
    return this.waiting(name).filter((entry) => !this.findPause(entry));
  }

  isRestored(entry: Entry): boolean {
    return this.restored.has(entry);
  }

  /** A task is paused along with the one that it is stacked on. */
  findPause(entry: Entry): Reason | undefined {
    if (entry.state !== "queued") return undefined;
    const queued = this.entries.filter(({ state }) => state === "queued");
    return [entry, ...listAncestors(entry, queued)].map((one) => this.pauses.get(one)).find(Boolean);
  }

  pause(entries: Entry[], reason: Reason): void {
    for (const entry of entries) this.pauses.set(entry, reason);
    this.announce(entries);
  }

  /** They go on with this person's variables. A browser has none to give. */
  resume(entries: Entry[], { environment }: Caller): void {
    for (const entry of entries) {
      if (environment) this.variables.set(entry.id, environment);
      this.pauses.delete(entry);
    }
    this.announce(entries);
  }

  /** Who the queue acts as for an entry: with its approver's rights and variables, but not ending with that agent. */
  callerFor({ id, repository, approver: { gitVariables, ...approver } }: Entry): Caller {
    const caller: Caller = { ...approver, id: "merge-queue", name: "the merge queue", via: "controller" };
    if (this.variables.has(id)) return { ...caller, environment: this.variables.get(id) };
    // After a restart. What the person has sent since is newer.
    const known = this.app.use(Environments).chooseVariables(repository, caller) ?? neutralEnvironment();
    return { ...caller, environment: { ...gitVariables, ...known } };
  }

  /** Puts entries at the back, in this order. */
  async add(entries: Entry[], { environment }: Caller): Promise<void> {
    await this.dropExpired();
    let rank = this.entries.reduce((highest, entry) => Math.max(highest, entry.rank), 0);
    for (const entry of entries) entry.rank = ++rank;
    await this.app.db.insert(queueEntries).values(entries);
    for (const { id } of entries) this.variables.set(id, environment);
    this.entries.push(...entries);
    this.announce(entries);
  }

  /** All or none. */
  async update(entries: Entry[], change: (entry: Entry, index: number) => Partial<Entry>): Promise<void> {
    const { db } = this.app;
    const steps = entries.map((entry, index) => ({ entry, before: { ...entry }, set: change(entry, index) }));
    const [first, ...rest] = steps.map(({ entry, set }) => {
      Object.assign(entry, set);
      return db.update(queueEntries).set(set).where(eq(queueEntries.id, entry.id));
    });
    if (!first) return;
    await db.batch([first, ...rest]).catch((error: unknown) => {
      for (const { entry, before } of steps) Object.assign(entry, before);
      throw error;
    });
    this.announce(entries);
  }

  /** Ends those that still wait. */
  end(entries: Entry[], state: EndedState, reason: Reason | null): Promise<void> {
    const waiting = entries.filter((entry) => entry.state === "queued");
    return this.update(waiting, () => ({ state, reason, endedAt: Date.now() }));
  }

  addToOutcome(entries: Entry[], more: (entry: Entry) => Outcome): Promise<void> {
    return this.update(entries, (entry) => ({ outcome: { ...entry.outcome, ...more(entry) } }));
  }

  addNote(entries: Entry[], note: string): Promise<void> {
    return this.addToOutcome(entries, ({ outcome }) => ({ notes: [...new Set([...(outcome.notes ?? []), note])] }));
  }

  announce(changed: Pick<Entry, "repository">[]): void {
    for (const subject of new Set(changed.map(({ repository }) => repository)))
      this.app.events.publish({ topic: "merge-queue", subject });
  }

  private async dropExpired(): Promise<void> {
    const isExpired = and(eq(queueEntries.closed, true), lt(queueEntries.endedAt, Date.now() - KEEP_ENDED_MS));
    const dropped = await this.app.db.delete(queueEntries).where(isExpired).returning({ id: queueEntries.id });
    const ids = new Set(dropped.map(({ id }) => id));
    this.entries = this.entries.filter(({ id }) => !ids.has(id));
    for (const id of ids) this.variables.delete(id);
  }
}
