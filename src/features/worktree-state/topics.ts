import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A row or the list changed. The subject is the path of the worktree, or of the repository. */
    worktrees: Subject;
    /**
     * A worktree's content may have changed. The subject is its path. For one that is not watched, this is sent
     * periodically.
     */
    "worktree-files": Subject & { repository: string; isGuess: boolean; isUrgent: boolean };
  }
}
