import { type Command, InvalidArgumentError } from "commander";
import { PERSON } from "../../../core/callers/caller.ts";
import { conflict } from "../../../core/errors.ts";
import type { InputOf, Operation, OutputOf } from "../../../core/operations/operation.ts";
import type * as identity from "../../../features/identity/index.ts";
import { resolvePaths } from "../../../system/paths.ts";
import { assertPerson, call } from "../../call.ts";
import { command, group, integer } from "../../command.ts";
import { paint, show } from "../../output.ts";
import { table } from "../../table.ts";
import { exportLine, KNOWLEDGE_VARIABLE, knowledgeCredential, OWNER_VARIABLE, ownerCredential } from "./credential.ts";

type Session = OutputOf<typeof identity.bootstrapOwner>;
type Project = OutputOf<typeof identity.createKnowledgeProject>;
type Grant = OutputOf<typeof identity.grantKnowledge>;

const PRINCIPAL = ["--principal-id <id>", 'an agent\'s id, or "owner"'] as const;
const PROJECT = ["--project-id <id>", "the knowledge project's id or name"] as const;

function asOwner<O extends Operation>(name: O["name"], input: InputOf<O>): Promise<OutputOf<O>> {
  return call<O>(name, input, { credential: ownerCredential() });
}

function withDays(target: Command, usual: string): Command {
  return target.option("--days <count>", `how long it lasts (default: ${usual})`, integer(1, 366));
}

function lifetime({ days }: { days?: number }): { lifetimeSeconds?: number } {
  return { lifetimeSeconds: days && days * 86_400 };
}

function permissionList(text: string, earlier: string[] = []): string[] {
  const names = text.split(/[\s,]+/).filter(Boolean);
  if (names.length === 0) throw new InvalidArgumentError("Expected a list such as knowledge:read,knowledge:write.");
  return [...earlier, ...names.map((name) => (name.includes(":") ? name : `knowledge:${name}`))];
}

function showSession(session: Session): Promise<void> {
  return show(session, () => exportLine(OWNER_VARIABLE, session.token, session.expiresAt));
}

function describeProject({ id, name, repository }: Project): string {
  return `Knowledge project ${paint("bold", name)} (${id}) is linked to ${paint(undefined, repository ?? "no repository")}.`;
}

async function recoverOwner(options: { days?: number; dataDir?: string }): Promise<void> {
  assertPerson("recover the owner");
  const { dispatchHere, lockOrFindController } = await import("../../../controller/open.ts");
  const paths = resolvePaths(options);
  const controller = await lockOrFindController(paths);
  if (controller) {
    const message = `The owner can be recovered only while the controller is stopped, and it is running (pid ${controller.pid}).`;
    throw conflict("controller_running", message, "Run `wts stop`, then this command again.");
  }
  await showSession(
    (await dispatchHere(paths, "recover_owner", lifetime(options), { ...PERSON, via: "api" })) as Session,
  );
}

function addOwnerCommands(parent: Command): void {
  command(parent, "setup", "In one step: the owner, this repository's knowledge project, and grants", "identity setup")
    .option("--name <name>", "the project's name (default: the repository's)")
    .action(async ({ name }: { name?: string }) => {
      const result = await asOwner<typeof identity.setUpIdentity>("set_up_identity", { name });
      const { project, token, expiresAt } = result;
      const agents = project.repository ? " Agents spawned in that repository may read and write." : "";
      await show(result, () =>
        [
          describeProject(project),
          `You have every permission on it.${agents}`,
          ...(token
            ? [
                exportLine(OWNER_VARIABLE, token, expiresAt),
                "The same token signs you in to Knowledge in the dashboard.",
              ]
            : []),
        ].join("\n"),
      );
    });

  withDays(
    command(parent, "bootstrap-owner", "Become the owner; it works once", "identity bootstrap-owner"),
    "30",
  ).action(async (options) =>
    showSession(await asOwner<typeof identity.bootstrapOwner>("bootstrap_owner", lifetime(options))),
  );
  withDays(
    command(parent, "renew-owner", "Exchange the owner's session for a new one", "identity renew-owner"),
    "30",
  ).action(async (options) => showSession(await asOwner<typeof identity.renewOwner>("renew_owner", lifetime(options))));
  withDays(
    command(
      parent,
      "recover-owner",
      "Replace every owner session; stop the controller first",
      "identity recover-owner",
    ),
    "30",
  )
    .option("--data-dir <folder>", "where the database is, if the controller was started with this option")
    .action(recoverOwner);

  command(parent, "whoami", "Show who your token makes you, and what you may do", "identity whoami").action(
    async () => {
      const me = await call<typeof identity.getIdentity>("get_identity", {}, { credential: knowledgeCredential() });
      const grants = me.projects.map(({ id, name, permissions }) =>
        paint(undefined, `  ${name} (${id}): ${permissions.join(", ")}`),
      );
      await show(me, () =>
        [`${paint("bold", me.principal.name)} (${me.principal.id}), in ${me.mode} mode`, ...grants].join("\n"),
      );
    },
  );
}

function addKnowledgeProjectCommands(parent: Command): void {
  const link = async (projectId: string, repository: string | null): Promise<void> => {
    const project = await asOwner<typeof identity.linkKnowledgeProject>("link_knowledge_project", {
      projectId,
      repository,
    });
    await show(project, () => describeProject(project));
  };

  command(
    parent,
    "create-knowledge-project",
    "Create a knowledge project",
    "identity create-knowledge-project --name shop",
  )
    .requiredOption("--name <name>", "its name")
    .option("--repository <path>", "link it to this repository")
    .action(async ({ name, repository }: { name: string; repository?: string }) => {
      const project = await asOwner<typeof identity.createKnowledgeProject>("create_knowledge_project", {
        name,
        repository,
      });
      const grant = `wts identity grant-knowledge --principal-id owner --project-id ${project.id} --permissions read,write,approve,export`;
      await show(project, () => `${describeProject(project)}\nNobody may use it yet. To let yourself in:\n  ${grant}`);
    });
  command(
    parent,
    "link-knowledge-project [path]",
    "Link a knowledge project to a repository",
    "identity link-knowledge-project --project-id shop",
  )
    .requiredOption(...PROJECT)
    .action((path: string | undefined, { projectId }: { projectId: string }) => link(projectId, path ?? "."));
  command(
    parent,
    "unlink-knowledge-project",
    "Link it to no repository",
    "identity unlink-knowledge-project --project-id shop",
  )
    .requiredOption(...PROJECT)
    .action(({ projectId }: { projectId: string }) => link(projectId, null));
  command(parent, "list-knowledge-projects", "List the knowledge projects", "identity list-knowledge-projects").action(
    async () => {
      const { projects } = await asOwner<typeof identity.listKnowledgeProjects>("list_knowledge_projects", {});
      await showRows(
        projects,
        ["id", "name", "repository"],
        "There are no knowledge projects. Run `wts identity setup`.",
      );
    },
  );
}

function showRows<Row extends object>(rows: Row[], fields: (keyof Row & string)[], none: string): Promise<void> {
  const columns = fields.map((field) => ({
    title: field.replace(/[A-Z]/g, " $&").toUpperCase(),
    cell: (row: Row) => paint(undefined, String(row[field] ?? "")),
    // Ids are there to be copied, so they are never cut.
    minWidth: /id$/i.test(field) ? undefined : 10,
  }));
  return show(rows, () => (rows.length === 0 ? none : table(rows, columns)));
}

function addPrincipalCommands(parent: Command): void {
  command(parent, "create-agent", "Create an identity for an agent", "identity create-agent --name reviewer")
    .option("--name <name>", "how history names it")
    .action(async ({ name }: { name?: string }) => {
      const agent = await asOwner<typeof identity.createAgentPrincipal>("create_agent_principal", { name });
      await show(
        agent,
        () =>
          `Created ${paint("bold", agent.name)}. Next: \`wts identity issue-agent-token --principal-id ${agent.id}\`.`,
      );
    });
  command(parent, "list-agents", "List the agents' identities", "identity list-agents").action(async () => {
    const { agents } = await asOwner<typeof identity.listAgentPrincipals>("list_agent_principals", {});
    await showRows(
      agents,
      ["id", "name", "state", "spawnedIn"],
      "There are no agents. Run `wts identity create-agent`.",
    );
  });
  command(
    parent,
    "revoke-agent",
    "End an agent's identity and all its tokens",
    "identity revoke-agent --principal-id 3f9c2a71b0de",
  )
    .requiredOption(...PRINCIPAL)
    .action(async ({ principalId }: { principalId: string }) => {
      const agent = await asOwner<typeof identity.revokeAgentPrincipal>("revoke_agent_principal", { principalId });
      await show(agent, () => `Revoked ${paint("bold", agent.name)}. What it wrote stays.`);
    });

  withDays(
    command(
      parent,
      "issue-agent-token",
      "Issue a token for an agent",
      "identity issue-agent-token --principal-id 3f9c2a71b0de",
    ),
    "until revoked",
  )
    .requiredOption(...PRINCIPAL)
    .option("--label <text>", "what it is for")
    .action(async ({ principalId, label, days }: { principalId: string; label?: string; days?: number }) => {
      const issued = await asOwner<typeof identity.issueAgentToken>("issue_agent_token", {
        principalId,
        label,
        ...lifetime({ days }),
      });
      await show(issued, () => exportLine(KNOWLEDGE_VARIABLE, issued.token, issued.expiresAt));
    });
  command(parent, "list-tokens", "List sessions and tokens, without their secrets", "identity list-tokens")
    .option(...PRINCIPAL)
    .action(async ({ principalId }: { principalId?: string }) => {
      const { tokens } = await asOwner<typeof identity.listIdentityTokens>("list_identity_tokens", { principalId });
      await showRows(tokens, ["tokenId", "principalId", "kind", "label", "state", "expiresAt"], "There are no tokens.");
    });
  command(parent, "revoke-token", "Revoke one session or token", "identity revoke-token --token-id 8b1d04c6e2aa")
    .requiredOption("--token-id <id>", "its id, from list-tokens")
    .action(async ({ tokenId }: { tokenId: string }) => {
      const token = await asOwner<typeof identity.revokeIdentityToken>("revoke_identity_token", { tokenId });
      await show(token, () => `Revoked token ${token.tokenId}.`);
    });
}

function addGrantCommands(parent: Command): void {
  const key = "--principal-id 3f9c2a71b0de --project-id shop";
  command(
    parent,
    "grant-knowledge",
    "Set what a principal may do in a project",
    `identity grant-knowledge ${key} --permissions knowledge:read,knowledge:write`,
  )
    .requiredOption(...PRINCIPAL)
    .requiredOption(...PROJECT)
    .requiredOption(
      "--permissions <list>",
      "any of knowledge:read, :write, :approve and :export, with commas",
      permissionList,
    )
    .action(async ({ principalId, projectId, permissions }: Grant) => {
      const grant = await asOwner<typeof identity.grantKnowledge>("grant_knowledge", {
        principalId,
        projectId,
        permissions,
      });
      const isIdle = principalId !== "owner" && permissions.includes("knowledge:approve");
      const note = isIdle ? " knowledge:approve has no effect for an agent: only the owner approves." : "";
      await show(grant, () => `${grant.principalId} has ${grant.permissions.join(", ")} on ${grant.projectId}.${note}`);
    });
  command(parent, "list-grants", "List the grants", "identity list-grants")
    .option(...PRINCIPAL)
    .option(...PROJECT)
    .action(async ({ principalId, projectId }: Partial<Grant>) => {
      const { grants } = await asOwner<typeof identity.listKnowledgeGrants>("list_knowledge_grants", {
        principalId,
        projectId,
      });
      await showRows(grants, ["principalId", "projectId", "permissions"], "There are no grants.");
    });
  command(parent, "revoke-knowledge", "Take away a principal's grant on a project", `identity revoke-knowledge ${key}`)
    .requiredOption(...PRINCIPAL)
    .requiredOption(...PROJECT)
    .action(async ({ principalId, projectId }: Grant) => {
      const grant = await asOwner<typeof identity.revokeKnowledge>("revoke_knowledge", { principalId, projectId });
      await show(grant, () => `${grant.principalId} may no longer use ${grant.projectId}.`);
    });
}

export function addIdentityCommands(program: Command): void {
  const parent = group(program, "identity", "Say who may use knowledge", "identity setup");
  addOwnerCommands(parent);
  addKnowledgeProjectCommands(parent);
  addPrincipalCommands(parent);
  addGrantCommands(parent);
}
