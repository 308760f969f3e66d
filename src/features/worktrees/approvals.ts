import { eq, type InferSelectModel, type SQL } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import type { App } from "../../core/app.ts";
import type { CallContext } from "../../core/callers/roles.ts";
import { notFound } from "../../core/errors.ts";
import type { Call } from "../../core/operations/operation.ts";
import { type Worktree, worktreeLabel } from "../../system/git/repository.ts";
import { randomId } from "../../system/secrets.ts";
import { isoTime } from "../../system/time.ts";
import type { Scope } from "../projects/index.ts";
import { KnownWorktrees } from "../worktree-state/index.ts";
import { announceWorktreeChange } from "./locks.ts";

/** What every kind of request records. */
interface Filed {
  id: string;
  repository: string;
  worktreeId: string;
  branch: string;
  requesterId: string;
  requestedBy: string;
  requestedAt: number;
}

type RequestTable = SQLiteTable & Record<keyof Filed, SQLiteColumn>;
type Described<R> = Omit<R, "requestedAt"> & { path: string; requestId: string; requestedAt: string };

/**
 * Agents' requests of one kind, which wait for a person. A worktree has at most one. A request never changes: asking
 * again replaces it under a new id, so an id stands for exactly what its reader saw.
 */
export class Approvals<T extends RequestTable, R extends Filed = InferSelectModel<T> & Filed> {
  constructor(
    private readonly table: T,
    private readonly kind: "merge" | "push",
  ) {}

  private async select({ db }: App, where: SQL): Promise<R[]> {
    const table: RequestTable = this.table;
    return (await db.select().from(table).where(where).orderBy(table.requestedAt)) as R[];
  }

  describe(app: App, request: R): Described<R> {
    const path = app.use(KnownWorktrees).findPath(request.worktreeId) ?? "";
    return { ...request, path, requestId: request.id, requestedAt: isoTime(request.requestedAt) };
  }

  /** A request for another branch than the one that the worktree has now does not count. */
  async find(app: App, worktree: Worktree): Promise<R | undefined> {
    const [request] = await this.select(app, eq(this.table.worktreeId, worktree.id));
    return request?.branch === worktreeLabel(worktree) ? request : undefined;
  }

  /** The oldest first. */
  async list(app: App, { repository, worktrees }: Pick<Scope, "repository" | "worktrees">): Promise<R[]> {
    const all = await this.select(app, eq(this.table.repository, repository));
    return all.filter(({ worktreeId }) => worktrees.some(({ id }) => id === worktreeId));
  }

  async findRepository({ requestId }: { requestId: string }, { app }: CallContext): Promise<string> {
    return (await this.byId(app, requestId)).repository;
  }

  async byId(app: App, id: string): Promise<R> {
    const read = async (): Promise<R | undefined> => (await this.select(app, eq(this.table.id, id)))[0];
    // Its worktree may have moved or gone unseen.
    const stored = await read();
    if (stored) await app.use(KnownWorktrees).refreshIfPossible(stored.repository);
    const request = await read();
    if (request) return request;
    const message = `That ${this.kind} request was answered or replaced, or its worktree is gone.`;
    throw notFound(
      `${this.kind}_request_not_found`,
      message,
      "`wts wt list` marks the worktrees that wait for approval.",
    );
  }

  async file(
    { app, caller }: Pick<Call, "app" | "caller">,
    repository: string,
    task: Worktree,
    asked: Omit<R, keyof Filed>,
  ): Promise<R> {
    const filed: Filed = {
      ...{ id: randomId(6), repository, worktreeId: task.id, branch: worktreeLabel(task) },
      ...{ requesterId: caller.id, requestedBy: caller.name, requestedAt: Date.now() },
    };
    const request = { ...asked, ...filed };
    const table: RequestTable = this.table;
    await app.db.insert(table).values(request).onConflictDoUpdate({ target: table.worktreeId, set: request });
    announceWorktreeChange(app, task.path);
    return request as R;
  }

  /** For one that was carried out or turned down. */
  async close(app: App, request: R): Promise<void> {
    await app.db.delete(this.table).where(eq(this.table.id, request.id));
    announceWorktreeChange(app, this.describe(app, request).path);
  }
}
