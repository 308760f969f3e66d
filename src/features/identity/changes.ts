import type { App } from "../../core/app.ts";
import { limitedAccount } from "../../core/callers/caller.ts";

/** Makes open dashboards ask again what they may see. It is not the `knowledge` topic, which only readers get. */
export function announceAccessChange(app: App): void {
  app.events.publish({
    topic: "knowledge-access",
    audience: (caller) => caller.role === "person" && !limitedAccount(caller),
  });
}
