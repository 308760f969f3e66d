import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A project was added, changed or removed. The subject is its id. */
    projects: Subject;
  }
}
