import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** The subject is the agent's id. */
    goals: Subject;
    /** The subject is the repository. */
    attempts: Subject;
    /** A comment was added, deleted or sent. The subject is the worktree's id. */
    reviews: Subject;
  }
}
