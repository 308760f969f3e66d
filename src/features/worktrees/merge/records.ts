import { and, desc, eq, gt, lte, or } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { randomId } from "../../../system/secrets.ts";
import { recordPushes } from "../bases/pushes.ts";
import { type MergeRecord, merges } from "../tables.ts";
import { KEEP_MS } from "../undo/archive.ts";

/** A record with the same id, from a try that did not move the target, is replaced. */
export async function recordMerge(
  app: App,
  merge: Omit<MergeRecord, "id" | "undoneTo" | "mergedAt">,
  id: string = randomId(6),
): Promise<string> {
  const { db } = app;
  // Undoing it depends on whether it has been pushed by then.
  await recordPushes(app, merge.repository, merge.into);
  const mergedAt = Date.now();
  await db.batch([
    db.delete(merges).where(or(eq(merges.id, id), lte(merges.mergedAt, mergedAt - KEEP_MS))),
    db.insert(merges).values({ ...merge, id, mergedAt }),
  ]);
  return id;
}

export async function findMergeRecord({ db }: App, id: string): Promise<MergeRecord | undefined> {
  return (await db.select().from(merges).where(eq(merges.id, id)))[0];
}

export async function forgetMerge({ db }: App, id: string): Promise<void> {
  await db.delete(merges).where(eq(merges.id, id));
}

/** The latest first. */
export function recentMerges({ db }: App, repository: string): Promise<MergeRecord[]> {
  const isRecent = and(eq(merges.repository, repository), gt(merges.mergedAt, Date.now() - KEEP_MS));
  return db.select().from(merges).where(isRecent).orderBy(desc(merges.mergedAt));
}
