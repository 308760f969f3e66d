import type { App } from "../../core/app.ts";
import { conflict, notFound } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { randomId } from "../../system/secrets.ts";
import { clip, plainLine } from "../../system/text.ts";
import { announceAccessChange } from "./changes.ts";
import { type AgentPrincipal, agentPrincipals } from "./tables.ts";

export interface SpawnedAgent {
  /** The `Identity.id` that its bearer token authenticates as. */
  callerId: string;
  name: string;
  /** The common dir of the repository that it works in. */
  repository: string;
}

export function isActive({ endedAt, revokedAt }: AgentPrincipal): boolean {
  return endedAt === null && revokedAt === null;
}

function newAgentPrincipal(name: string): AgentPrincipal {
  const blank = { callerId: null, repository: null, endedAt: null, revokedAt: null };
  return { ...blank, id: randomId(6), name, createdAt: Date.now() };
}

/** The principals other than the owner, kept in memory and written through. */
export class AgentPrincipals {
  private readonly byId = new Map<string, AgentPrincipal>();
  private readonly idsByCaller = new Map<string, string>();
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const agent of await this.app.db.select().from(agentPrincipals).orderBy(agentPrincipals.createdAt)) {
      this.remember(agent);
    }
  }

  list(): AgentPrincipal[] {
    return [...this.byId.values()];
  }

  find(id: string): AgentPrincipal | undefined {
    return this.byId.get(id);
  }

  findByCallerId(callerId: string): AgentPrincipal | undefined {
    return this.byId.get(this.idsByCaller.get(callerId) ?? "");
  }

  get(id: string): AgentPrincipal {
    const agent = this.byId.get(id);
    if (agent) return agent;
    throw notFound("principal_not_found", `No agent has the id ${id}.`, "`wts identity list-agents` shows the ids.");
  }

  getActive(id: string): AgentPrincipal {
    const agent = this.get(id);
    if (isActive(agent)) return agent;
    const message = `Agent ${agent.name} ${agent.revokedAt === null ? "has ended" : "was revoked"}.`;
    throw conflict("principal_inactive", message, "Make another with `wts identity create-agent`.");
  }

  create(name: string): Promise<AgentPrincipal> {
    return this.save(newAgentPrincipal(name));
  }

  revoke(id: string): Promise<AgentPrincipal> {
    return this.changes.run("all", () => {
      const agent = this.get(id);
      return this.save({ ...agent, revokedAt: agent.revokedAt ?? Date.now() });
    });
  }

  admit({ callerId, name, repository }: SpawnedAgent): Promise<void> {
    return this.changes.run("all", async () => {
      const agent = this.findByCallerId(callerId) ?? newAgentPrincipal(clip(plainLine(name), 100));
      await this.save({ ...agent, callerId, repository, endedAt: null });
    });
  }

  dismiss(callerId: string): Promise<void> {
    return this.changes.run("all", async () => {
      const agent = this.findByCallerId(callerId);
      if (agent?.endedAt === null) await this.save({ ...agent, endedAt: Date.now() });
    });
  }

  private async save(agent: AgentPrincipal): Promise<AgentPrincipal> {
    await this.app.db
      .insert(agentPrincipals)
      .values(agent)
      .onConflictDoUpdate({ target: agentPrincipals.id, set: agent });
    this.remember(agent);
    announceAccessChange(this.app);
    return agent;
  }

  private remember(agent: AgentPrincipal): void {
    this.byId.set(agent.id, agent);
    if (agent.callerId) this.idsByCaller.set(agent.callerId, agent.id);
  }
}

/** Gives a spawned agent read and write on the knowledge project that its repository is linked to, now or later. */
export function admitAgent(app: App, agent: SpawnedAgent): Promise<void> {
  return app.use(AgentPrincipals).admit(agent);
}

/** Takes that away, until the agent is admitted again. */
export function dismissAgent(app: App, callerId: string): Promise<void> {
  return app.use(AgentPrincipals).dismiss(callerId);
}
