import { lte } from "drizzle-orm";
import { clip, plainLine } from "../../system/text.ts";
import type { App } from "../app.ts";
import type { Caller } from "../callers/caller.ts";
import { auditEntries } from "../tables.ts";

const KEPT_ENTRIES = 20_000;
const PRUNE_EVERY = 500;

/** Records who did what. `outcome` is "ok" or an error's code. */
export async function audit(app: App, caller: Caller, action: string, subject: string, outcome = "ok"): Promise<void> {
  const { name: actor, role, via } = caller;
  const entry = { at: Date.now(), actor, role, via, action, subject: clip(plainLine(subject), 500), outcome };
  const id = Number((await app.db.insert(auditEntries).values(entry)).lastInsertRowid);
  if (id % PRUNE_EVERY === 0) await app.db.delete(auditEntries).where(lte(auditEntries.id, id - KEPT_ENTRIES));
  app.events.publish({ topic: "audit" });
}
