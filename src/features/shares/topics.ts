import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A share was opened, prolonged or ended. The subject is its project's id. */
    shares: Subject;
  }
}
