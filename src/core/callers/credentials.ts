import { setMaxListeners } from "node:events";

/** Gives out `Identity.outdated`, by which whoever ends a credential also ends all that is open under it. */
export class CredentialSignals {
  private readonly byKey = new Map<string, AbortController>();

  /** `key` names the credential, as in `device:ID`. It is never the secret. */
  signalFor(key: string): AbortSignal {
    const known = this.byKey.get(key);
    if (known) return known.signal;
    const fresh = new AbortController();
    // Each open stream and terminal listens, and those have limits of their own.
    setMaxListeners(0, fresh.signal);
    this.byKey.set(key, fresh);
    return fresh.signal;
  }

  /** Call it once the credential is refused or has its new rights: pages connect again at once. */
  outdate(key: string): void {
    const controller = this.byKey.get(key);
    this.byKey.delete(key);
    controller?.abort();
  }
}
