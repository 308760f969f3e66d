import type { Environment } from "../../system/environment.ts";

/** `guest` holds a credential that only some features accept: it can call nothing else. */
export type Role = "person" | "agent" | "guest";

/** What an account may do in one repository. Each includes those before it. */
export const REPOSITORY_ROLES = ["viewer", "reviewer", "operator"] as const;

export type RepositoryRole = (typeof REPOSITORY_ROLES)[number];

/** A person who signed in. */
export interface Account {
  id: string;
  /** The owner may do everything, everywhere, and needs no roles. */
  isOwner: boolean;
  /** By repository, which is the real path of its Git common dir. One that is not listed cannot be seen at all. */
  roles: ReadonlyMap<string, RepositoryRole>;
}

export interface Identity {
  role: Role;
  /** Scopes idempotency keys and ownership. */
  id: string;
  /** How others see this caller, as in "held by …". */
  name: string;
  /** Several clients use this credential, so only a handle proves that one of them owns something. */
  shared?: boolean;
  /** Tells one of those clients from the others, until it connects anew. It proves nothing. */
  session?: string;
  /** Set for a person who signed in. A person without one is the machine's own user. */
  account?: Account;
  /** Aborts when the credential is withdrawn or its rights change. Open event streams, waits and terminals end then. */
  outdated?: AbortSignal;
}

export interface Caller extends Identity {
  /** For the audit log only. What differs between adapters is passed as input, or in the fields below. */
  via: "api" | "mcp" | "dashboard" | "controller";
  /** The caller's working directory, which picks the default project and worktree. */
  directory?: string;
  /** The caller went to `directory` for this call, as in a shell. An MCP client is only where it was started. */
  choseDirectory?: boolean;
  /** A folder that the caller names must lie under this one. */
  confinedTo?: string;
  /** The caller's `PATH`. */
  searchPath?: string;
  /** The variables of the caller's process. They hold secrets: never log or store them. */
  environment?: Environment;
  /** A second secret, sent beside the bearer token, for features that have credentials of their own. */
  credential?: string;
}

/** Who is at work, as exactly as can be told. Undefined for a shared credential with no session. */
export function clientKey({ id, shared, session }: Identity): string | undefined {
  return shared ? session && `${id} ${session}` : id;
}

export const PERSON: Identity = { role: "person", id: "person", name: "the user" };

/** The controller acting by itself, as when a claim expires. */
export const CONTROLLER: Caller = { role: "person", id: "controller", name: "the controller", via: "controller" };

/** The caller's account, if its roles limit what it may do. */
export function limitedAccount({ account }: Identity): Account | undefined {
  return account?.isOwner ? undefined : account;
}

/** Whether the caller's account allows this much in the repository. Callers without a limited account always pass. */
export function hasRole(caller: Identity, repository: string | null | undefined, least: RepositoryRole): boolean {
  const account = limitedAccount(caller);
  if (!account) return true;
  const role = account.roles.get(repository ?? "");
  return role !== undefined && REPOSITORY_ROLES.indexOf(role) >= REPOSITORY_ROLES.indexOf(least);
}
