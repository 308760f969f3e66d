import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A copy was made, migrated, set aside or dropped. The subject is the repository's path. */
    databases: Subject;
  }
}
