import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A lock or claim began, was renewed or ended. The subject is the project's id. */
    reservations: Subject;
  }
}
