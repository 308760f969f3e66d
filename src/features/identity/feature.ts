import type { Feature } from "../../core/feature.ts";
import { authenticators } from "../../core/slots.ts";
import { signIns } from "../devices/index.ts";
import { authenticate } from "./access.ts";
import { getKnowledgeAccess } from "./access-overview.ts";
import * as admin from "./admin-operations.ts";
import { AgentPrincipals } from "./agents.ts";
import { migrations } from "./migrations/index.ts";
import { assertModeFitsExposure } from "./mode.ts";
import * as owner from "./owner-operations.ts";
import { KnowledgeProjects } from "./projects.ts";
import { sharedTokenSignIns } from "./shared-token-addresses.ts";
import { Tokens } from "./tokens.ts";

/** Who may use knowledge: the owner, agents, their tokens, and grants on knowledge projects. */
export const identityFeature: Feature = {
  operations: [
    owner.getIdentity,
    owner.setUpIdentity,
    owner.bootstrapOwner,
    owner.renewOwner,
    owner.recoverOwner,
    owner.getAuthMode,
    owner.setAuthMode,
    admin.createKnowledgeProject,
    admin.linkKnowledgeProject,
    admin.listKnowledgeProjects,
    admin.createAgentPrincipal,
    admin.listAgentPrincipals,
    admin.revokeAgentPrincipal,
    admin.issueAgentToken,
    admin.listIdentityTokens,
    admin.revokeIdentityToken,
    admin.grantKnowledge,
    admin.revokeKnowledge,
    admin.listKnowledgeGrants,
    getKnowledgeAccess,
  ],
  migrations,
  contributions: [authenticators.provide(authenticate), signIns.provide(sharedTokenSignIns)],
  async open(app) {
    await app.use(Tokens).load();
    await app.use(AgentPrincipals).load();
    await app.use(KnowledgeProjects).load();
  },
  checkExposure: assertModeFitsExposure,
};
