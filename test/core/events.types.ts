// `npm run check` compiles this file, and fails if a line that is marked as wrong is accepted.
import type { Events } from "../../src/core/events/events.ts";
import type { Page } from "../../src/dashboard/module.ts";

declare const events: Events;

events.publish({ topic: "servers", subject: "a project's id" });
events.subscribe([{ topic: "runs" }], ({ subject }) => subject.length);

// @ts-expect-error There is no such topic.
events.publish({ topic: "server", subject: "a project's id" });
// @ts-expect-error This topic has a subject.
events.publish({ topic: "servers" });
// @ts-expect-error This one has none.
events.publish({ topic: "audit", subject: "an entry" });
// @ts-expect-error So nobody can wait for one.
events.subscribe([{ topic: "audit", subject: "an entry" }], () => {});
// @ts-expect-error A page cannot follow a topic that does not exist.
export const topics: Page["topics"] = ["worktree"];
