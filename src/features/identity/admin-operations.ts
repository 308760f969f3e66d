import { resolve } from "node:path";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { conflict, invalid } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { isDirectory } from "../../system/files.ts";
import { findRepository } from "../../system/git/repository.ts";
import { grantedPermissions, requireOwner } from "./access.ts";
import { AgentPrincipals } from "./agents.ts";
import { KnowledgeProjects } from "./projects.ts";
import { type AgentPrincipal, OWNER_ID, PERMISSIONS, type Permission } from "./tables.ts";
import { Tokens } from "./tokens.ts";
import * as views from "./views.ts";

/** The owner's session may be the bearer token itself, which has only a guest's role. */
export const BY_OWNER = {
  permission: "guest",
  authorize: (_input: unknown, { app, caller }: Call): void => void requireOwner(app, caller),
} as const;

export async function requireRepository(path: string | null | undefined, caller: Caller): Promise<string | null> {
  if (!path) return null;
  const folder = resolve(caller.directory ?? "/", path);
  const repository = isDirectory(folder) ? await findRepository(folder) : undefined;
  if (repository) return repository;
  throw invalid("not_a_repository", `${folder} is not in a Git repository.`, "Check the path.");
}

export const createKnowledgeProject = defineOperation({
  ...BY_OWNER,
  name: "create_knowledge_project",
  summary: "Create a knowledge project. Nobody has a grant on it yet.",
  input: z.strictObject({ name: views.nameField, repository: line(4096).optional() }),
  output: views.projectView,
  effect: "write",
  async handler({ name, repository }, { app, caller, about }) {
    const project = await app.use(KnowledgeProjects).create(name, await requireRepository(repository, caller));
    about(project.id);
    return project;
  },
});

export const linkKnowledgeProject = defineOperation({
  ...BY_OWNER,
  name: "link_knowledge_project",
  summary: "Link a knowledge project to the repository at a path, or with null to none.",
  input: z.strictObject({ projectId: views.idField, repository: line(4096).nullable() }),
  output: views.projectView,
  effect: "write",
  async handler({ projectId, repository }, { app, caller, about }) {
    const project = app.use(KnowledgeProjects).get(projectId);
    about(project.id);
    return app.use(KnowledgeProjects).link(project, await requireRepository(repository, caller));
  },
});

export const listKnowledgeProjects = defineOperation({
  ...BY_OWNER,
  name: "list_knowledge_projects",
  summary: "List every knowledge project, granted or not.",
  input: z.strictObject({}),
  output: z.object({ projects: z.array(views.projectView) }),
  effect: "read",
  handler: (_, { app }) => ({ projects: app.use(KnowledgeProjects).list() }),
});

const agentPrincipalView = z.object({
  id: z.string(),
  principalId: z.string(),
  name: z.string(),
  state: z.enum(["active", "ended", "revoked"]),
  spawnedIn: z.string().nullable(),
});

function describePrincipal({
  id,
  name,
  repository,
  endedAt,
  revokedAt,
}: AgentPrincipal): z.output<typeof agentPrincipalView> {
  const state = revokedAt ? "revoked" : endedAt ? "ended" : "active";
  return { id, principalId: id, name, state, spawnedIn: repository };
}

export const createAgentPrincipal = defineOperation({
  ...BY_OWNER,
  name: "create_agent_principal",
  summary: "Create an identity for an agent. It has no token and no grant yet.",
  input: z.strictObject({ name: views.nameField.default("Agent") }),
  output: agentPrincipalView,
  effect: "write",
  async handler({ name }, { app, about }) {
    about(name);
    return describePrincipal(await app.use(AgentPrincipals).create(name));
  },
});

export const listAgentPrincipals = defineOperation({
  ...BY_OWNER,
  name: "list_agent_principals",
  summary: "List the agents' identities, without spawned agents that have ended.",
  input: z.strictObject({}),
  output: z.object({ agents: z.array(agentPrincipalView) }),
  effect: "read",
  handler(_, { app }) {
    const agents = app.use(AgentPrincipals).list();
    return { agents: agents.filter(({ endedAt }) => endedAt === null).map(describePrincipal) };
  },
});

export const revokeAgentPrincipal = defineOperation({
  ...BY_OWNER,
  name: "revoke_agent_principal",
  summary: "End an agent's identity, and so all its tokens. What it wrote stays.",
  input: z.strictObject({ principalId: views.idField }),
  output: agentPrincipalView,
  effect: "destructive",
  async handler({ principalId }, { app, about }) {
    const agent = await app.use(AgentPrincipals).revoke(principalId);
    about(agent.id);
    return describePrincipal(agent);
  },
});

export const issueAgentToken = defineOperation({
  ...BY_OWNER,
  name: "issue_agent_token",
  summary: "Issue a token for an agent's identity. It is shown once.",
  input: z.strictObject({
    principalId: views.idField,
    label: views.nameField.optional(),
    lifetimeSeconds: views.lifetimeField.optional(),
  }),
  output: views.issuedView,
  effect: "write",
  async handler(request, { app, about }) {
    about(app.use(AgentPrincipals).getActive(request.principalId).id);
    return views.describeIssuedToken(await app.use(Tokens).issue({ ...request, kind: "agent" }));
  },
});

export const listIdentityTokens = defineOperation({
  ...BY_OWNER,
  name: "list_identity_tokens",
  summary: "List the sessions and tokens, without their secrets.",
  input: z.strictObject({ principalId: views.idField.optional() }),
  output: z.object({ tokens: z.array(views.tokenView) }),
  effect: "read",
  handler({ principalId }, { app }) {
    const tokens = app.use(Tokens).list().map(views.describeToken);
    for (const token of tokens)
      if (app.use(AgentPrincipals).find(token.principalId)?.revokedAt) token.state = "revoked";
    return { tokens: tokens.filter((token) => !principalId || token.principalId === principalId) };
  },
});

export const revokeIdentityToken = defineOperation({
  ...BY_OWNER,
  name: "revoke_identity_token",
  summary: "Revoke one session or token.",
  input: z.strictObject({ tokenId: views.idField }),
  output: views.tokenView,
  effect: "destructive",
  async handler({ tokenId }, { app, about }) {
    const token = await app.use(Tokens).revoke(tokenId);
    about(token.id);
    return views.describeToken(token);
  },
});

const grantKey = { principalId: views.idField, projectId: views.idField };

const grantChange = {
  ...grantKey,
  expectedPermissions: views.permissionsField.optional().describe("Refuse if the principal now holds any others."),
};

function assertStillHolds(app: App, principalId: string, projectId: string, expected: Permission[] | undefined): void {
  const principal = app.use(AgentPrincipals).find(principalId) ?? { id: principalId };
  const held = grantedPermissions(app, principal, app.use(KnowledgeProjects).get(projectId));
  if (!expected || PERMISSIONS.every((each) => held.includes(each) === expected.includes(each))) return;
  throw conflict(
    "grant_changed",
    "This grant has changed since you saw it.",
    "Look at it again, then repeat the change.",
  );
}

function knownProjectId(app: App, idOrName: string): string {
  return app.use(KnowledgeProjects).get(idOrName).id;
}

export const grantKnowledge = defineOperation({
  ...BY_OWNER,
  name: "grant_knowledge",
  summary: "Set what a principal may do in a knowledge project. It replaces the earlier grant.",
  input: z.strictObject({ ...grantChange, permissions: views.permissionsField.min(1) }),
  output: views.grantView,
  effect: "write",
  handler({ principalId, ...input }, { app, about }) {
    if (principalId !== OWNER_ID) app.use(AgentPrincipals).getActive(principalId);
    const projectId = knownProjectId(app, input.projectId);
    assertStillHolds(app, principalId, projectId, input.expectedPermissions);
    const permissions = PERMISSIONS.filter((permission) => input.permissions.includes(permission));
    about(`${principalId} on ${projectId}: ${permissions.join(", ")}`);
    return app.use(KnowledgeProjects).grant({ principalId, projectId, permissions });
  },
});

export const revokeKnowledge = defineOperation({
  ...BY_OWNER,
  name: "revoke_knowledge",
  summary: "Take away all that a principal may do in a knowledge project.",
  input: z.strictObject(grantChange),
  output: views.grantView,
  effect: "destructive",
  handler({ principalId, ...input }, { app, about }) {
    if (principalId !== OWNER_ID) app.use(AgentPrincipals).get(principalId);
    const projectId = knownProjectId(app, input.projectId);
    assertStillHolds(app, principalId, projectId, input.expectedPermissions);
    about(`${principalId} on ${projectId}`);
    return app.use(KnowledgeProjects).grant({ principalId, projectId, permissions: [] });
  },
});

export const listKnowledgeGrants = defineOperation({
  ...BY_OWNER,
  name: "list_knowledge_grants",
  summary: "List the grants.",
  input: z.strictObject(grantKey).partial(),
  output: z.object({ grants: z.array(views.grantView) }),
  effect: "read",
  handler({ principalId, ...input }, { app }) {
    const projectId = input.projectId && knownProjectId(app, input.projectId);
    const grants = app
      .use(KnowledgeProjects)
      .listGrants()
      .filter((grant) => !app.use(AgentPrincipals).find(grant.principalId)?.revokedAt)
      .filter(
        (grant) => (!principalId || grant.principalId === principalId) && (!projectId || grant.projectId === projectId),
      );
    return { grants };
  },
});
