import type { App } from "../../core/app.ts";
import { type Account, type Caller, limitedAccount, PERSON, type RepositoryRole } from "../../core/callers/caller.ts";
import { CredentialSignals } from "../../core/callers/credentials.ts";
import { type AppError, forbidden, unauthorized } from "../../core/errors.ts";
import { type Authenticator, authenticators } from "../../core/slots.ts";
import { shellWord } from "../../system/text.ts";
import { AgentPrincipals, isActive } from "./agents.ts";
import { authMode } from "./mode.ts";
import { KnowledgeProjects } from "./projects.ts";
import { recordSharedTokenUse } from "./shared-token-addresses.ts";
import { type KnowledgeProject, OWNER_ID, PERMISSIONS, type Permission, type Token } from "./tables.ts";
import { Tokens, tokenState } from "./tokens.ts";

export interface Principal {
  id: string;
  /** A `person` has an account, and is not the owner. */
  kind: "owner" | "agent" | "person";
  name: string;
}

/**
 * A caller's rights to knowledge. They are worked out for each call and event, so a revocation takes effect at once.
 */
export interface Access {
  principal: Principal;
  /** Grants do not limit it: open mode, or in token mode the one token and paired browsers. */
  unlimited: boolean;
  /** True for the owner as a person, and false for an agent that was given the owner's token. */
  decides: boolean;
  token?: Token;
  /** A spawned agent's repository. */
  repository?: string | null;
  /** Set for a `person`, whose roles take the place of grants. */
  roles?: Account["roles"];
}

type TokenHolder = Pick<Access, "principal" | "token" | "repository">;

export const OWNER: Principal = { id: OWNER_ID, kind: "owner", name: "Owner" };

/** What a caller with no token holds, for `CredentialSignals`. */
export const OPEN_MODE = "open-mode";

const SPAWNED_AGENT_PERMISSIONS: Permission[] = ["knowledge:read", "knowledge:write"];
const ROLE_PERMISSIONS: Record<RepositoryRole, Permission[]> = {
  viewer: ["knowledge:read", "knowledge:export"],
  reviewer: ["knowledge:read", "knowledge:write", "knowledge:export"],
  operator: [...PERMISSIONS],
};
const BEARER_PREFIX = "identity-token:";

function agentHolder(app: App, id: string | undefined): TokenHolder | undefined {
  const agent = app.use(AgentPrincipals).find(id ?? "");
  if (!agent || !isActive(agent)) return undefined;
  return { principal: { id: agent.id, kind: "agent", name: agent.name }, repository: agent.repository };
}

function findTokenHolder(app: App, token: Token | undefined): TokenHolder | undefined {
  if (!token || tokenState(token) !== "active") return undefined;
  if (token.kind === "shared" && authMode(app) !== "token") return undefined;
  const holder = token.kind === "agent" ? agentHolder(app, token.principalId) : { principal: OWNER };
  return holder && { ...holder, token };
}

/** If a second credential was sent, it decides: a wrong one never falls back to the bearer token. */
function presentedIdentity(app: App, { credential, id, deviceId }: Caller): TokenHolder | undefined {
  const tokens = app.use(Tokens);
  if (credential) return findTokenHolder(app, tokens.findBySecret(credential.trim()));
  if (deviceId) return { principal: OWNER };
  if (id.startsWith(BEARER_PREFIX)) return findTokenHolder(app, tokens.find(id.slice(BEARER_PREFIX.length)));
  return agentHolder(app, app.use(AgentPrincipals).findByCallerId(id)?.id);
}

export function resolveAccess(app: App, caller: Caller): Access | undefined {
  const { account, id, name } = caller;
  if (account?.isOwner) return { principal: { ...OWNER, name }, unlimited: false, decides: true };
  if (account)
    return { principal: { id, kind: "person", name }, unlimited: false, decides: false, roles: account.roles };
  const isOpen = authMode(app) === "open";
  const unproven: Principal = caller.role === "person" ? OWNER : { id: caller.id, kind: "agent", name: caller.name };
  const holder = presentedIdentity(app, caller) ?? (isOpen ? { principal: unproven } : undefined);
  if (!holder) return undefined;
  const isPairedOwner = caller.deviceId !== undefined && !holder.token;
  const unlimited = isOpen || holder.token?.kind === "shared" || (isPairedOwner && authMode(app) === "token");
  return { ...holder, unlimited, decides: holder.principal.kind === "owner" && caller.role !== "agent" };
}

function noAccessError(app: App, { credential }: Caller, variable: string): AppError {
  if (credential) {
    const hint = "The owner can issue another. A lost owner session: `wts stop`, then `wts identity recover-owner`.";
    return unauthorized("invalid_credential", "This knowledge token is unknown, expired or revoked.", hint);
  }
  const message = "This needs a knowledge credential: the pairing token and the shared MCP token give none.";
  const isSetUp = app.use(Tokens).list().length > 0;
  const hint = isSetUp ? `Put your token in ${variable}.` : "Run `wts identity setup`.";
  return unauthorized("credential_required", message, hint);
}

export function requireAccess(app: App, caller: Caller): Access {
  const access = resolveAccess(app, caller);
  if (access) return access;
  throw noAccessError(app, caller, "WORKTREE_SWITCHER_KNOWLEDGE_TOKEN or WORKTREE_SWITCHER_OWNER_TOKEN");
}

export function requireOwner(app: App, caller: Caller): Access {
  const access = resolveAccess(app, caller);
  if (!access) throw noAccessError(app, caller, "WORKTREE_SWITCHER_OWNER_TOKEN");
  if (access.decides) return access;
  const hint = "Ask the user to do it, with their owner session, from their own terminal or the dashboard.";
  throw forbidden("owner_required", "Only the owner may do this, and an agent never acts as the owner.", hint);
}

/** The principal's grant or, without one, what an agent gets for having been spawned in the project's repository. */
export function grantedPermissions(
  app: App,
  { id, repository }: { id: string; repository?: string | null },
  project: KnowledgeProject,
): Permission[] {
  const isItsRepository = project.repository !== null && project.repository === repository;
  return app.use(KnowledgeProjects).findGrant(id, project.id) ?? (isItsRepository ? SPAWNED_AGENT_PERMISSIONS : []);
}

export function projectPermissions(app: App, access: Access, project: KnowledgeProject): Permission[] {
  if (access.roles) {
    const role = access.roles.get(project.repository ?? "");
    return role ? ROLE_PERMISSIONS[role] : [];
  }
  const granted = access.unlimited
    ? PERMISSIONS
    : grantedPermissions(app, { id: access.principal.id, repository: access.repository }, project);
  return granted.filter((permission) => permission !== "knowledge:approve" || access.decides);
}

export interface GrantedProject extends KnowledgeProject {
  permissions: Permission[];
}

export function grantedProjects(app: App, access: Access): GrantedProject[] {
  return app
    .use(KnowledgeProjects)
    .list()
    .map((project) => ({ ...project, permissions: projectPermissions(app, access, project) }))
    .filter(({ permissions }) => permissions.length > 0);
}

export function mayRead(app: App, caller: Caller, project: KnowledgeProject): boolean {
  const access = resolveAccess(app, caller);
  return access !== undefined && projectPermissions(app, access, project).includes("knowledge:read");
}

export interface Permit {
  principal: Principal;
  project: KnowledgeProject;
}

/** To anyone but the owner, a project that does not exist looks like one that they may not see. */
export function requirePermit(app: App, caller: Caller, projectId: string, needed: Permission[]): Permit {
  const isForOwner = needed.includes("knowledge:approve") && !limitedAccount(caller);
  const access = isForOwner ? requireOwner(app, caller) : requireAccess(app, caller);
  const { principal } = access;
  const projects = app.use(KnowledgeProjects);
  const project = access.decides || access.unlimited ? projects.get(projectId) : projects.find(projectId);
  const held = project ? projectPermissions(app, access, project) : [];
  const missing = needed.filter((permission) => !held.includes(permission));
  if (project && missing.length === 0) return { principal, project };
  const options = `--principal-id ${principal.id} --project-id ${shellWord(projectId)}`;
  throw forbidden(
    "knowledge_forbidden",
    `${principal.name} lacks ${missing.join(" and ")} on knowledge project ${projectId}.`,
    access.roles
      ? "A reviewer writes, and an operator approves. Ask the owner for the role."
      : `The owner can run \`wts identity grant-knowledge ${options} --permissions ${[...held, ...missing].join(",")}\`.`,
  );
}

/** A scoped token opens knowledge and nothing else. The one token, or none in open mode, opens everything. */
export const authenticate: Authenticator = async (secret, listener, app, address) => {
  const role = listener === "mcp" ? "agent" : "person";
  const name = listener === "mcp" ? "an MCP client" : PERSON.name;
  const holder = secret ? findTokenHolder(app, app.use(Tokens).findBySecret(secret)) : undefined;
  if (holder?.token) {
    const id = BEARER_PREFIX + holder.token.id;
    const outdated = app.use(Tokens).outdatedSignal(holder.token);
    if (holder.token.kind !== "shared") return { role: "guest", id, name: holder.principal.name, outdated };
    if (listener === "dashboard") await recordSharedTokenUse(app, holder.token.id, address);
    return { role, id, name, shared: role === "agent", outdated };
  }
  if (authMode(app) !== "open") return undefined;
  // A spawned agent keeps its name. Any other token, such as a removed device's, counts as none.
  for (const other of app.contributions(authenticators)) {
    const identity = other === authenticate ? undefined : await other(secret, listener, app, address);
    if (identity) return identity;
  }
  const outdated = app.use(CredentialSignals).signalFor(OPEN_MODE);
  return role === "person" ? { ...PERSON, outdated } : { role, id: "mcp", name, shared: true, outdated };
};
