import type { App } from "../../core/app.ts";
import { Slot } from "../../core/feature.ts";
import type { Awaitable } from "../../core/operation.ts";

export interface StartedWorktree {
  app: App;
  repository: string;
  path: string;
  branch: string | null;
  /** False when it was resumed or trusted. */
  created: boolean;
}

/** Runs after a linked worktree is started, resumed or trusted, and never in one that is untrusted. */
export const afterStart: Slot<(started: StartedWorktree) => Awaitable<void>> = new Slot();
