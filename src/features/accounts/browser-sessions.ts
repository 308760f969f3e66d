import { and, gt, inArray, isNotNull } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import type { SignInKind } from "../devices/index.ts";
import { sessions } from "./tables.ts";

/** Where browsers have signed in to accounts. An address is let go at the first start after its last session. */
export class SessionAddresses {
  readonly known = new Set<string>();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    const isInUse = and(isNotNull(sessions.address), gt(sessions.expiresAt, new Date()));
    const rows = await this.app.db.selectDistinct({ address: sessions.address }).from(sessions).where(isInUse);
    for (const { address } of rows) this.known.add(address ?? "");
  }
}

export const browserSessions: SignInKind = {
  listAddresses: (app) => [...app.use(SessionAddresses).known],
  endAt: async (app, addresses) =>
    (await app.db.delete(sessions).where(inArray(sessions.address, addresses))).rowsAffected,
};
