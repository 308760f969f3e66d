import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** A project's ports or one of its servers changed. The subject is the project's id. */
    servers: Subject;
    /** One of a worktree's processes changed. The subject is the worktree's id. */
    processes: Subject;
    /** A server or a process printed something. The subject is its worktree's id. */
    logs: Subject;
    /** A worktree's size on disk was measured. The subject is its path. */
    storage: Subject;
    "server-profiles": object;
    /** Memory or CPU figures have moved. They are sampled only for a stream that asks. */
    "server-usage": object;
  }
}
