import { eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { CONTROLLER, PERSON } from "../../core/callers/caller.ts";
import { conflict, invalid, notFound } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { line } from "../../core/operations/fields.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { randomId } from "../../system/secrets.ts";
import { duration } from "../../system/settings/duration.ts";
import { shellWord } from "../../system/text.ts";
import { AccountLocks, announceAccountChange, assertUsesAccounts, usesAccounts } from "./changes.ts";
import { loadSignIn } from "./load.ts";
import { changeRoles, roleChangesField, summarizeAccount } from "./roles.ts";
import { accountView, describeAccount, getAccount, readAccounts, sameName } from "./store.ts";
import { type AccountRow, accounts } from "./tables.ts";

/** The owner's changes run one at a time, since each reads before it writes. */
class Administration extends Serial {}

const accountField = line(254).describe("An email address, a name or an id.");
const expiresInField = duration.prefault("3d").describe("How long the link works, 7d at most.");
const invitationView = z.object({
  account: accountView,
  url: z.string(),
  expiresAt: z.string().nullable(),
  reach: z.enum(["this-machine", "plain-http", "https"]),
});

export type InvitationView = z.output<typeof invitationView>;

function assertNameIsFree(name: string, others: AccountRow[]): void {
  const taken = [PERSON, CONTROLLER, ...others].some((other) => sameName(other.name, name));
  if (!taken) return;
  const hint = "Locks and logs tell people apart by name. Give another with --name.";
  throw conflict("name_taken", `The name ${name} is taken.`, hint);
}

/** The caller holds the account's lock. */
async function issueLink(app: App, row: AccountRow, lifetimeMs: number): Promise<InvitationView> {
  const secret = await (await loadSignIn(app)).issueInvitation(app, row, lifetimeMs);
  const account = await describeAccount(app, row);
  const url = `${app.exposure?.publicUrl}/auth/invitation#${secret}`;
  const reach = app.exposure?.loopbackOnly ? "this-machine" : url.startsWith("https:") ? "https" : "plain-http";
  return { account, url, expiresAt: account.invitationExpiresAt, reach };
}

function changeAccount<T>(app: App, wanted: string, change: (row: AccountRow) => Promise<T>): Promise<T> {
  return app.use(Administration).run("all", async () => {
    const row = await getAccount(app, wanted);
    return app.use(AccountLocks).run(row.email, () => change(row));
  });
}

export const inviteAccount = defineOperation({
  name: "invite_account",
  summary: "Make an account, and the expiring link with which its person first signs in. The link is shown once.",
  input: z.strictObject({
    email: z.string().trim().toLowerCase().max(254).pipe(z.email()),
    name: z.string().trim().pipe(line(60)).optional().describe("Default: the address up to its @."),
    roles: roleChangesField.default({}),
    isOwner: z.boolean().default(false).describe("It may do everything, everywhere, and manage accounts."),
    expiresIn: expiresInField,
  }),
  output: invitationView,
  permission: "person",
  effect: "write",
  handler: ({ email, name = email.replace(/@.*/, ""), isOwner, expiresIn, ...input }, call) =>
    call.app.use(Administration).run("all", async () => {
      const { app } = call;
      call.about(email);
      assertUsesAccounts(app);
      const others = await readAccounts(app);
      if (others.some((other) => other.email === email)) {
        const hint = `\`wts account recover ${shellWord(email)}\` makes a new link, and \`wts account roles\` changes its roles.`;
        throw conflict("account_exists", `${email} already has an account.`, hint);
      }
      assertNameIsFree(name, others);
      const roles = await changeRoles(call, {}, input.roles);
      const hasRoles = Object.keys(roles).length > 0;
      if (isOwner && hasRoles) throw ownerNeedsNoRoles();
      const now = new Date();
      const person = { id: randomId(8), name, email, emailVerified: false, image: null };
      const row = { ...person, isOwner, roles, createdAt: now, updatedAt: now };
      call.about(summarizeAccount(row));
      await app.db.insert(accounts).values(row);
      return issueLink(app, row, expiresIn);
    }),
});

function ownerNeedsNoRoles(): Error {
  const message = "An owner may do everything in every repository, so a role would limit nothing.";
  return invalid("owner_has_no_roles", message, "For someone with roles, make an account without --owner.");
}

export const listAccounts = defineOperation({
  name: "list_accounts",
  summary: "List the accounts, with their roles and open invitations.",
  input: z.strictObject({}),
  output: z.object({ enabled: z.boolean(), accounts: z.array(accountView) }),
  permission: "person",
  effect: "read",
  async handler(_, { app }) {
    const rows = await readAccounts(app);
    return { enabled: usesAccounts(app), accounts: await Promise.all(rows.map((row) => describeAccount(app, row))) };
  },
});

export const getOwnAccount = defineOperation({
  name: "get_own_account",
  summary: "Say which account you are signed in with, and its roles.",
  input: z.strictObject({}),
  output: accountView,
  permission: "person",
  accounts: "anyone",
  effect: "read",
  async handler(_, { app, caller }) {
    if (caller.account) return describeAccount(app, await getAccount(app, caller.account.id));
    const message = "You are this machine's own user, who needs no account.";
    throw notFound("account_not_found", message, "`wts account list` shows the accounts.");
  },
});

export const setAccountRoles = defineOperation({
  name: "set_account_roles",
  summary: "Give an account a role in a repository, or with none take it away. Its other roles stay.",
  input: z.strictObject({ account: accountField, roles: roleChangesField.default({}) }),
  output: accountView,
  permission: "person",
  effect: "write",
  handler: (input, call) =>
    changeAccount(call.app, input.account, async (row) => {
      const { app } = call;
      if (row.isOwner) throw ownerNeedsNoRoles();
      const roles = await changeRoles(call, row.roles, input.roles);
      call.about(summarizeAccount({ ...row, roles }));
      await app.db.update(accounts).set({ roles }).where(eq(accounts.id, row.id));
      announceAccountChange(app, row.id);
      return describeAccount(app, { ...row, roles });
    }),
});

async function onlyOwnerId(app: App): Promise<string> {
  const [owner, second] = (await readAccounts(app)).filter(({ isOwner }) => isOwner);
  if (owner && !second) return owner.id;
  if (owner) throw invalid("account_required", "There are several owners.", "Name one: `wts account recover EMAIL`.");
  throw invalid("account_required", "No account is the owner's.", "Make one: `wts account invite EMAIL --owner`.");
}

export const recoverAccount = defineOperation({
  name: "recover_account",
  summary: "End an account's password, provider sign-in and sessions, and make a new link for it. Its roles stay.",
  input: z.strictObject({
    account: accountField.optional().describe("Default: the owner's."),
    expiresIn: expiresInField,
  }),
  output: invitationView,
  permission: "person",
  effect: "destructive",
  async handler({ account, expiresIn }, { app, about }) {
    return changeAccount(app, account ?? (await onlyOwnerId(app)), (row) => {
      about(row.email);
      return issueLink(app, row, expiresIn);
    });
  },
});

export const removeAccount = defineOperation({
  name: "remove_account",
  summary: "Remove an account or its invitation, and end its open pages. What the person wrote stays.",
  input: z.strictObject({ account: accountField }),
  output: accountView,
  permission: "person",
  effect: "destructive",
  handler: ({ account }, { app, about }) =>
    changeAccount(app, account, async (row) => {
      about(summarizeAccount(row));
      const removed = await describeAccount(app, row);
      // Its sessions, logins and invitation go with it.
      await app.db.delete(accounts).where(eq(accounts.id, row.id));
      announceAccountChange(app, row.id);
      return removed;
    }),
});
