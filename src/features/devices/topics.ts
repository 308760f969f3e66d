import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A device was paired, seen, renamed or removed. The subject is its id. */
    devices: Subject;
    /** The pairing link was replaced. */
    "pairing-link": object;
  }
}
