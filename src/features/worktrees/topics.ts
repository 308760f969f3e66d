import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A set-up or teardown command printed something. The subject is the worktree's path. */
    "setup-logs": Subject;
  }
}
