import type { App } from "../../core/app.ts";
import { Serial } from "../../core/serial.ts";

/** Who goes first. Take turns in the order they stand here, so that two operations never wait for each other. */
export class Turns {
  /** Merges into one branch, by repository and branch. */
  readonly branch: Serial = new Serial();
  /** Set-up, sync, merge and removal of one worktree, by path. */
  readonly worktree: Serial = new Serial();
  /** Changes to a repository's list of worktrees and to its config, which Git does not queue by itself. */
  readonly repository: Serial = new Serial();
}

export function announce(app: App, subject: string): void {
  app.events.publish({ topic: "worktrees", subject });
}
