import type { App } from "../../core/app.ts";
import { CredentialSignals } from "../../core/callers/credentials.ts";

/** Knows whose each session in use is, so that its open pages can be ended once its row is gone. */
export class SessionSignals {
  private readonly accountBySession = new Map<string, string>();

  constructor(private readonly app: App) {}

  signalFor(sessionId: string, accountId: string): AbortSignal {
    this.accountBySession.set(sessionId, accountId);
    return this.app.use(CredentialSignals).signalFor(`session:${sessionId}`);
  }

  outdateSession(sessionId: string): void {
    this.accountBySession.delete(sessionId);
    this.app.use(CredentialSignals).outdate(`session:${sessionId}`);
  }

  outdateAccount(accountId: string): void {
    for (const [sessionId, holder] of this.accountBySession) if (holder === accountId) this.outdateSession(sessionId);
  }

  outdateAll(): void {
    for (const sessionId of this.accountBySession.keys()) this.outdateSession(sessionId);
  }
}
