import { and, eq, isNull, or } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import type { Identity } from "../../core/callers/caller.ts";
import { SharedAuth } from "./better-auth.ts";
import { SessionAddresses } from "./browser-sessions.ts";
import { usesAccounts } from "./changes.ts";
import { SessionSignals } from "./session-signals.ts";
import { accounts, sessions } from "./tables.ts";
import { sessionHeaders } from "./token.ts";

/** Read afresh for each request, so a change of roles or a removal holds at once. */
export async function identifySession(app: App, token: string, address: string): Promise<Identity | undefined> {
  const found = await app.use(SharedAuth).auth.api.getSession({ headers: sessionHeaders(token) });
  if (!found) return undefined;
  // The signal is taken before the rights are read, so no change can fall between the two.
  const outdated = app.use(SessionSignals).signalFor(found.session.id, found.user.id);
  const [row] = await app.db
    .select({ id: accounts.id, name: accounts.name, isOwner: accounts.isOwner, roles: accounts.roles })
    .from(sessions)
    .innerJoin(accounts, eq(accounts.id, sessions.userId))
    .where(and(eq(sessions.id, found.session.id), or(isNull(sessions.address), eq(sessions.address, address))));
  if (!row || !usesAccounts(app)) return undefined;
  const account = { id: row.id, isOwner: row.isOwner, roles: new Map(Object.entries(row.roles)) };
  return { role: "person", id: `account:${row.id}`, name: row.name, account, outdated };
}

/** Once the dashboard has moved, a dev server may get its old address, and with it what the browser stored there. */
export async function confineSession(app: App, token: string, address: string): Promise<void> {
  const found = await app.use(SharedAuth).auth.api.getSession({ headers: sessionHeaders(token) });
  if (!found) return;
  await app.db.update(sessions).set({ address }).where(eq(sessions.id, found.session.id));
  app.use(SessionAddresses).known.add(address);
}

/** Ends this session alone. One that has already ended is no error. */
export async function signOut(app: App, token: string): Promise<void> {
  const { api } = app.use(SharedAuth).auth;
  const headers = sessionHeaders(token);
  const found = await api.getSession({ headers });
  if (!found) return;
  await api.signOut({ headers });
  app.use(SessionSignals).outdateSession(found.session.id);
}
