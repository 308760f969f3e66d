import type { App } from "../../core/app.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { Decisions } from "./decisions.ts";
import { QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";

/** The entry whose approval is still to be carried out: it waits, or was dropped. A cancel takes the approval back. */
export function findOpenApproval(app: App, { id, branch }: Worktree): Entry | undefined {
  const entry = app.use(QueueStore).latest(id);
  if (entry?.branch !== branch || entry.state === "landed" || entry.state === "cancelled") return undefined;
  return app.use(Decisions).findAfter(entry)?.verdict === "merged" ? undefined : entry;
}
