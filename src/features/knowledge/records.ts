import { isDeepStrictEqual } from "node:util";
import { and, eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { type AppError, conflict, notFound } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { keyReused } from "../../core/operations/replies.ts";
import { digest, randomId } from "../../system/secrets.ts";
import { mayRead, type Permit } from "../identity/index.ts";
import type { Action, Kind, KnowledgeRecord } from "./model.ts";
import { indexStatements } from "./search-index.ts";
import { records, revisions } from "./tables.ts";

type Stamps = "id" | "projectId" | "revision" | "createdBy" | "createdAt" | "updatedBy" | "updatedAt";
export type Content = Omit<KnowledgeRecord, Stamps>;

export type Change =
  | { action: "created"; content: Content }
  | { action: Exclude<Action, "created">; saved: KnowledgeRecord; content: Partial<Content> };

export interface WriteRequest {
  operation: string;
  idempotencyKey: string;
  input: unknown;
}

export type Written = KnowledgeRecord & { replayed: boolean };

export function rowToRecord({ head, body }: Pick<typeof records.$inferSelect, "head" | "body">): KnowledgeRecord {
  return { ...head, body };
}

export function recordToRow({ body, ...head }: KnowledgeRecord): typeof records.$inferInsert {
  const { id, projectId, kind, state, threadId, legacyId, updatedAt } = head;
  return { id, projectId, kind, state, threadId, legacyId, touchedAt: Date.parse(updatedAt), head, body };
}

export function revisionConflict(saved: KnowledgeRecord, expected: number): AppError {
  return conflict(
    "revision_conflict",
    `This ${saved.kind} is at revision ${saved.revision}, not ${expected}; ${saved.updatedBy.name} saved it last. Nothing was changed.`,
    `Read it again (details.current has it). If you still mean to, repeat this on revision ${saved.revision}.`,
    { current: saved, currentRevision: saved.revision },
  );
}

function nextRevision({ principal, project }: Permit, change: Change): { record: KnowledgeRecord; changed: string[] } {
  const now = new Date().toISOString();
  const stamp = { updatedBy: principal, updatedAt: now };
  if (change.action === "created") {
    const origin = { id: randomId(8), projectId: project.id, revision: 1, createdBy: principal, createdAt: now };
    return { record: { ...origin, ...change.content, ...stamp }, changed: [] };
  }
  const { saved, content } = change;
  const changes = Object.entries(content).filter(
    ([field, value]) => value !== undefined && !isDeepStrictEqual(value, saved[field as keyof Content]),
  );
  const record = { ...saved, ...Object.fromEntries(changes), ...stamp, revision: saved.revision + 1 };
  return { record, changed: changes.map(([field]) => field) };
}

/** Reads and writes single records. Nothing is ever deleted. */
export class Records {
  private readonly writes = new Serial();

  constructor(private readonly app: App) {}

  async get(projectId: string, id: string, kind?: Kind): Promise<KnowledgeRecord> {
    const [row] = await this.app.db.select().from(records).where(eq(records.id, id));
    if (row?.projectId === projectId && row.kind === (kind ?? row.kind)) return rowToRecord(row);
    const message = `This knowledge project has no ${kind ?? "record"} ${id}.`;
    throw notFound("record_not_found", message, "Take the id from a list or from search, in the same project.");
  }

  /** The record, provided that nobody has changed it since the caller read it. */
  async requireUnchanged(
    projectId: string,
    id: string,
    kind: Kind,
    expectedRevision: number,
  ): Promise<KnowledgeRecord> {
    const saved = await this.get(projectId, id, kind);
    if (saved.revision !== expectedRevision) throw revisionConflict(saved, expectedRevision);
    return saved;
  }

  async atRevision({ id, kind, revision: latest }: KnowledgeRecord, revision: number): Promise<KnowledgeRecord> {
    const wanted = and(eq(revisions.recordId, id), eq(revisions.revision, revision));
    const [row] = await this.app.db.select().from(revisions).where(wanted);
    if (row) return row.record;
    throw notFound("revision_not_found", `This ${kind} has no revision ${revision}.`, `Its latest is ${latest}.`);
  }

  /**
   * Saves the change that `decide` returns, or repeats the earlier answer to a retry. Writes to a project run one at a
   * time.
   */
  write(permit: Permit, request: WriteRequest, decide: () => Promise<Change> | Change): Promise<Written> {
    const { principal, project } = permit;
    const requestId = digest([principal.id, project.id, request.operation, request.idempotencyKey]);
    const inputHash = digest(request.input);
    return this.writes.run(project.id, async () => {
      const { db } = this.app;
      const [earlier] = await db.select().from(revisions).where(eq(revisions.requestId, requestId));
      if (earlier && earlier.inputHash !== inputHash) throw keyReused();
      if (earlier) return { ...earlier.record, replayed: true };

      const change = await decide();
      const { record, changed } = nextRevision(permit, change);
      const { id: recordId, revision } = record;
      const row = recordToRow(record);
      const thread = eq(records.id, record.threadId ?? "");
      await db.batch([
        change.action === "created"
          ? db.insert(records).values(row)
          : db.update(records).set(row).where(eq(records.id, recordId)),
        db
          .insert(revisions)
          .values({ recordId, revision, action: change.action, changed, requestId, inputHash, record }),
        ...indexStatements(record).map((statement) => db.run(statement)),
        ...(record.kind === "reply" ? [db.update(records).set({ touchedAt: row.touchedAt }).where(thread)] : []),
      ]);

      this.app.events.publish({
        topic: "knowledge",
        subject: project.id,
        audience: (caller) => mayRead(this.app, caller, project),
      });
      return { ...record, replayed: false };
    });
  }
}
