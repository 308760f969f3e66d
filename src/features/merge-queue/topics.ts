import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** An entry changed, or other entries are being tested. The subject is the repository. */
    "merge-queue": Subject;
  }
}
