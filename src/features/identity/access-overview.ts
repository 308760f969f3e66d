import { z } from "zod";
import { defineOperation } from "../../core/operations/operation.ts";
import { grantedPermissions, OWNER } from "./access.ts";
import { BY_OWNER } from "./admin-operations.ts";
import { AgentPrincipals, isActive } from "./agents.ts";
import { authMode, authModeField } from "./mode.ts";
import { KnowledgeProjects } from "./projects.ts";
import { Tokens } from "./tokens.ts";
import * as views from "./views.ts";

const holderView = views.principalView.extend({ permissions: views.permissionsField });

export const getKnowledgeAccess = defineOperation({
  ...BY_OWNER,
  name: "get_knowledge_access",
  summary: "Say who may do what in each knowledge project, spawned agents included, and which tokens are active.",
  input: z.strictObject({}),
  output: z.object({
    mode: authModeField,
    projects: z.array(views.projectView.extend({ holders: z.array(holderView) })),
    principals: z.array(views.principalView.extend({ spawned: z.boolean(), tokens: z.array(views.tokenView) })),
  }),
  effect: "read",
  handler(_, { app }) {
    const agents = app.use(AgentPrincipals).list().filter(isActive);
    const everyone = [
      { ...OWNER, repository: null },
      ...agents.map(({ id, name, repository }) => ({ id, name, repository, kind: "agent" as const })),
    ];
    const tokens = app.use(Tokens).list().map(views.describeToken);
    const usable = tokens.filter(({ state, kind }) => state === "active" && kind !== "shared");
    const projects = app.use(KnowledgeProjects).list();
    return {
      mode: authMode(app),
      projects: projects.map((project) => ({
        ...project,
        holders: everyone.map((holder) => ({ ...holder, permissions: grantedPermissions(app, holder, project) })),
      })),
      principals: everyone.map((principal) => ({
        ...principal,
        spawned: principal.repository !== null,
        tokens: usable.filter(({ principalId }) => principalId === principal.id),
      })),
    };
  },
});
