import { existsSync } from "node:fs";
import { and, eq, lt } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { report } from "../../system/diagnostics.ts";
import { emptyTrash, finishRemoval, wasMovedAside } from "./removal.ts";
import { dropDrafts, finishRestore } from "./restore.ts";
import { type Removal, removals } from "./tables.ts";
import { Archive, KEEP_MS } from "./undo/archive.ts";

async function recoverOne(app: App, removal: Removal): Promise<void> {
  if (removal.state === "restoring") return finishRestore(app, removal);
  if (removal.state === "removed") {
    await dropDrafts(removal);
    if (wasMovedAside(removal)) await emptyTrash(app, removal);
  } else if (wasMovedAside(removal) || (removal.state === "removing" && !existsSync(removal.path))) {
    await finishRemoval(app, removal);
  } else {
    // It is still in its place, and may have been worked in since it was saved.
    await new Archive(app, removal).drop();
  }
}

/** Finishes or takes back the removals and restores that a crash cut short. */
export async function recoverRemovals(app: App): Promise<void> {
  for (const removal of await app.db.select().from(removals))
    await recoverOne(app, removal).catch((error: unknown) => report(`could not recover ${removal.path}`, error));
  await dropExpired(app);
}

export async function dropExpired(app: App): Promise<void> {
  const isExpired = and(eq(removals.state, "removed"), lt(removals.removedAt, Date.now() - KEEP_MS));
  for (const removal of await app.db.select().from(removals).where(isExpired))
    await new Archive(app, removal).drop().catch((error: unknown) => report(`could not forget ${removal.path}`, error));
}
