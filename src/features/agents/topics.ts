import type { Subject } from "../../core/events/events.ts";

declare module "../../core/events/events.ts" {
  interface Topics {
    /** An agent that we started began, changed its state or was forgotten. The subject is its id. */
    agents: Subject;
    /** It printed or reported something. The subject is its id, or `external` for those that the user started. */
    "agent-output": Subject;
    /** One that the user started appeared, changed its state or ended. */
    "external-agents": object;
    /** Memory or CPU figures have moved. They are sampled only for a stream that asks. */
    "agent-usage": object;
    /** An agent in tmux has drawn on its screen. The subject is its id. Screens are followed only for a stream that asks. */
    "agent-screen": Subject;
    /** The user's config, which defines the types of agent, may have changed. */
    "agent-types": object;
  }
}
