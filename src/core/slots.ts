import type { App } from "./app.ts";
import type { Caller, Identity } from "./callers/caller.ts";
import type { Wait } from "./events/events.ts";
import { Slot } from "./feature.ts";
import type { Awaitable, Call } from "./operations/operation.ts";

/**
 * Recognises bearer tokens other than the MCP token. `token` is undefined when none was sent, and `address` is the host
 * and port that the request was sent to.
 */
export type Authenticator = (
  token: string | undefined,
  listener: "dashboard" | "mcp",
  app: App,
  address: string,
) => Awaitable<Identity | undefined>;

export const authenticators: Slot<Authenticator> = new Slot();

export interface Watched {
  /** A wait ends when this differs, so it must hold nothing that changes by itself, such as an uptime. */
  status: Record<string, unknown>;
  /** It will not change again, so there is nothing to wait for. */
  settled?: boolean;
}

/** A kind of thing that `wait_for_status_change` can watch. */
export interface Watchable {
  field: "projectId" | "jobId" | "runId" | "agentId";
  watch(id: string | undefined, call: Call): Awaitable<Pick<Wait<Watched>, "on" | "read">>;
}

export const watchables: Slot<Watchable> = new Slot();

/** Takes what a caller should be told along with its next answer, whatever it asked. */
export const callerNotices: Slot<(caller: Caller, app: App) => Awaitable<string | undefined>> = new Slot();
