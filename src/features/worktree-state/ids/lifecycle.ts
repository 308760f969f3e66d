import type { App } from "../../../core/app.ts";
import { Slot } from "../../../core/feature.ts";
import type { Awaitable } from "../../../core/operations/operation.ts";

/** The undo period: how long a worktree that is gone can be restored, and so how long features keep what it had. */
export const KEEP_DAYS = 30;
export const KEEP_MS: number = KEEP_DAYS * 24 * 3_600_000;

export interface WorktreeEvent {
  id: string;
  repository: string;
  path: string;
}

export interface WorktreeMove extends WorktreeEvent {
  from: string;
  branch: string | null;
}

/**
 * What a feature does as worktrees come, move and go, whoever caused it. Listeners are awaited, so that a command sees
 * their effect. They must not wait for `refreshWorktrees`, which waits for them. A crash may repeat an event.
 */
export interface WorktreeListener {
  /** It is seen for the first time, or again after a restore. */
  created?(event: WorktreeEvent, app: App): Awaitable<void>;
  moved?(event: WorktreeMove, app: App): Awaitable<void>;
  /** We are about to remove it, and may yet fail. Throwing stops the removal. */
  removing?(event: WorktreeEvent, app: App): Awaitable<void>;
  /** Git no longer has a record of it. */
  gone?(event: WorktreeEvent, app: App): Awaitable<void>;
}

export const worktreeListeners: Slot<WorktreeListener> = new Slot();

export async function announceRemoving(app: App, event: WorktreeEvent): Promise<void> {
  for (const listener of app.contributions(worktreeListeners)) await listener.removing?.(event, app);
}
