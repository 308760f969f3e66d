import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A run changed its state, its step or its place in the queue. The subject is its id. */
    runs: Subject;
    /** It printed something. The subject is its id. */
    "run-logs": Subject;
    "test-profiles": object;
  }
}
