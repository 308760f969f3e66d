import type { Caller } from "../core/callers/caller.ts";
import { digest } from "../system/secrets.ts";

/** Nothing is stored under it that a client needs. It only tells apart the clients that share a token. */
export const SESSION_HEADER = "mcp-session-id";

export function withSession(caller: Caller, request: Request): Caller {
  const session = request.headers.get(SESSION_HEADER);
  return session ? { ...caller, session: digest(session) } : caller;
}
