import { eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { REPOSITORY_ROLES } from "../../core/callers/caller.ts";
import { notFound } from "../../core/errors.ts";
import { repositoryName } from "../../system/git/repository.ts";
import { type AccountRow, accounts, invitations, logins } from "./tables.ts";

export const accountView = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string(),
  isOwner: z.boolean(),
  roles: z.array(z.object({ repository: z.string(), name: z.string(), role: z.enum(REPOSITORY_ROLES) })),
  /** `expired` is an invitation that was not accepted in time. */
  state: z.enum(["active", "invited", "expired"]),
  signsInWith: z.enum(["password", "provider"]).nullable(),
  invitationExpiresAt: z.string().nullable(),
});

export type AccountView = z.output<typeof accountView>;

export function readAccounts(app: App): Promise<AccountRow[]> {
  return app.db.select().from(accounts).orderBy(accounts.createdAt);
}

export function findAccountById(app: App, id: string): Promise<AccountRow | undefined> {
  return app.db.select().from(accounts).where(eq(accounts.id, id)).get();
}

export function sameName(a: string, b: string): boolean {
  return a.normalize("NFKC").toLowerCase() === b.normalize("NFKC").toLowerCase();
}

/** By id, email address or name. */
export async function getAccount(app: App, wanted: string): Promise<AccountRow> {
  const all = await readAccounts(app);
  const account =
    all.find(({ id, email }) => id === wanted || sameName(email, wanted)) ??
    all.find(({ name }) => sameName(name, wanted));
  if (account) return account;
  throw notFound("account_not_found", `There is no account ${wanted}.`, "`wts account list` shows them.");
}

export async function describeAccount({ db }: App, account: AccountRow): Promise<AccountView> {
  const { id, name, email, isOwner } = account;
  const [[login], [invitation]] = await db.batch([
    db.select().from(logins).where(eq(logins.userId, id)),
    db.select().from(invitations).where(eq(invitations.value, id)),
  ]);
  const openUntil = invitation && invitation.expiresAt > new Date() ? invitation.expiresAt.toISOString() : null;
  return {
    id,
    name,
    email,
    isOwner,
    roles: Object.entries(account.roles).map(([repository, role]) => ({
      repository,
      name: repositoryName(repository),
      role,
    })),
    state: login ? "active" : openUntil ? "invited" : "expired",
    signsInWith: login ? (login.providerId === "credential" ? "password" : "provider") : null,
    invitationExpiresAt: openUntil,
  };
}
