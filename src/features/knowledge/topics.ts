import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A record was saved. The subject is the id of its knowledge project. */
    knowledge: Subject;
  }
}
