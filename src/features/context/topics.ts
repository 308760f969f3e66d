import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A branch's note changed. The subject is the path of the worktree, or of the repository. */
    context: Subject;
  }
}
