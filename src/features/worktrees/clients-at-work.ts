import { LRUCache } from "lru-cache";
import type { App } from "../../core/app.ts";
import { type Caller, clientKey } from "../../core/callers/caller.ts";
import { findWorktree, resolveScope, type Target } from "../projects/index.ts";
import { Setups } from "./start/setup.ts";

const AT_WORK_MS = 60 * 60_000;

/** MCP clients that work on a worktree from outside it. No process shows them there, so their calls have to. */
export class ClientsAtWork {
  private readonly recent = new LRUCache<string, { worktreeId: string; key: string; name: string }>({
    max: 1_000,
    ttl: AT_WORK_MS,
  });

  constructor(private readonly app: App) {}

  /** For a call that changes something. */
  async note(caller: Caller, target: Target): Promise<void> {
    const key = clientKey(caller);
    if (!key || !target.worktreePath) return;
    const scope = await resolveScope(this.app, target, caller);
    const worktreeId = findWorktree(scope, target.worktreePath)?.id;
    if (worktreeId && worktreeId !== scope.here?.id)
      this.recent.set(`${worktreeId} ${key}`, { worktreeId, key, name: caller.name });
  }

  /** An ended session never comes back, so its worktrees are no longer kept for it. */
  async endSession(caller: Caller): Promise<void> {
    const key = caller.shared && clientKey(caller);
    if (!key) return;
    for (const [entry, client] of [...this.recent.entries()]) if (client.key === key) this.recent.delete(entry);
    await this.app.use(Setups).forgetStarter(key);
  }

  /** The name of one that is not the caller. */
  findOther(caller: Caller, worktreeId: string): string | undefined {
    return this.recent.find((client) => client.worktreeId === worktreeId && client.key !== clientKey(caller))?.name;
  }
}
