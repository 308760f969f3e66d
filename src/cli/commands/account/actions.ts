import { REPOSITORY_ROLES } from "../../../core/callers/caller.ts";
import { invalid } from "../../../core/errors.ts";
import type { InputOf } from "../../../core/operations/operation.ts";
import type * as accounts from "../../../features/accounts/index.ts";
import { call } from "../../call.ts";
import { formatDuration } from "../../duration-text.ts";
import { paint, print, show, usesJson } from "../../output.ts";
import { table } from "../../table.ts";

type RoleChanges = NonNullable<InputOf<typeof accounts.setAccountRoles>["roles"]>;

const OPERATOR_WARNING =
  "runs any code as this machine's user, and so can read and change all that you can, in every repository.";

const REACH_NOTES: Record<accounts.InvitationView["reach"], string> = {
  "this-machine": "It opens on this machine only. For others, start the controller with --public-url.",
  "plain-http": "This is plain HTTP: anyone on the network can read the password. Prefer --public-url.",
  https: "",
};

function parseRoles(words: string[]): RoleChanges {
  const changes = new Map<string, RoleChanges[string]>();
  for (const word of words) {
    const equals = word.lastIndexOf("=");
    const role = [...REPOSITORY_ROLES, "none" as const].find((known) => known === word.slice(equals + 1));
    if (!role || equals === 0) {
      const hint = "Write ROLE or PROJECT=ROLE, with viewer, reviewer, operator or none.";
      throw invalid("invalid_role", `"${word}" is not a role.`, hint);
    }
    const repository = equals < 0 ? "." : word.slice(0, equals);
    if ((changes.get(repository) ?? role) !== role) {
      throw invalid("roles_conflict", `"${word}" contradicts an earlier role.`, "Give one role for each repository.");
    }
    changes.set(repository, role);
  }
  return Object.fromEntries(changes);
}

function describeRoles({ isOwner, roles }: accounts.AccountView): string {
  if (isOwner) return "owner";
  return paint(undefined, roles.map(({ name, role }) => `${role} of ${name}`).join(", ") || "no role");
}

function describeRights(account: accounts.AccountView): string {
  const operates = account.roles.some(({ role }) => role === "operator");
  const who = account.isOwner ? "An owner" : operates && "An operator";
  const warning = who ? `\n${paint("yellow", `${who} ${OPERATOR_WARNING}`)}` : "";
  return `${paint("bold", account.name)} (${account.email}): ${describeRoles(account)}.${warning}`;
}

function timeLeft(until: string | null): string {
  return formatDuration(Math.max(Date.parse(until ?? "") - Date.now() || 0, 0), { roughly: true });
}

function describeState({ state, signsInWith, invitationExpiresAt }: accounts.AccountView): string {
  if (state === "active") return paint("green", `active (${signsInWith})`);
  if (state === "expired") return paint("red", "link expired");
  return paint("yellow", `invited, ${timeLeft(invitationExpiresAt)} left`);
}

/** Only the link goes to stdout, so that it can be piped. */
async function showInvitation(invitation: accounts.InvitationView): Promise<void> {
  const { account, url, expiresAt, reach } = invitation;
  await show(invitation, () => url);
  if (usesJson()) return;
  const life = `The link works once, until ${expiresAt?.slice(0, 16).replace("T", " ")} UTC. Whoever opens it gets the account.`;
  print([describeRights(account), life, REACH_NOTES[reach]].filter(Boolean).join("\n"), process.stderr);
}

interface InviteOptions {
  name?: string;
  role?: string[];
  owner?: boolean;
  for?: string;
}

export async function invite(email: string, { name, role = [], owner, for: expiresIn }: InviteOptions): Promise<void> {
  const input = { email, name, roles: parseRoles(role), isOwner: owner, expiresIn };
  await showInvitation(await call<typeof accounts.inviteAccount>("invite_account", input));
}

export async function recover(account: string | undefined, options: { for?: string }): Promise<void> {
  const input = { account, expiresIn: options.for };
  await showInvitation(await call<typeof accounts.recoverAccount>("recover_account", input));
}

export async function list(): Promise<void> {
  const listed = await call<typeof accounts.listAccounts>("list_accounts", {});
  await show(listed, async () => {
    const rows = await table(listed.accounts, [
      { title: "NAME", cell: ({ name }) => paint("bold", name), minWidth: 12 },
      { title: "EMAIL", cell: ({ email }) => email, minWidth: 16 },
      { title: "STATE", cell: describeState },
      { title: "ROLES", cell: describeRoles, minWidth: 16 },
    ]);
    const text = listed.accounts.length > 0 ? rows : "There is no account yet: `wts account invite EMAIL --owner`.";
    return listed.enabled ? text : `${text}\nNobody can sign in until you run \`wts auth mode better-auth\`.`;
  });
}

export async function setRoles(account: string, roles: string[]): Promise<void> {
  const input = { account, roles: parseRoles(roles) };
  const changed = await call<typeof accounts.setAccountRoles>("set_account_roles", input);
  await show(changed, () => describeRights(changed));
}

export async function remove(account: string): Promise<void> {
  const removed = await call<typeof accounts.removeAccount>("remove_account", { account });
  await show(removed, () => `${paint("bold", removed.name)} (${removed.email}) is removed, and signed out everywhere.`);
}
