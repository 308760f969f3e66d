import type { App } from "../../core/app.ts";
import { conflict, notFound } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { randomId } from "../../system/secrets.ts";
import { announceAccessChange } from "./changes.ts";
import { type Grant, type KnowledgeProject, knowledgeGrants, knowledgeProjects, type Permission } from "./tables.ts";

/** The knowledge projects and the grants on them, kept in memory and written through. */
export class KnowledgeProjects {
  private readonly byId = new Map<string, KnowledgeProject>();
  private readonly grants = new Map<string, Grant>();
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    const { db } = this.app;
    for (const project of await db.select().from(knowledgeProjects).orderBy(knowledgeProjects.createdAt)) {
      this.byId.set(project.id, project);
    }
    for (const grant of await db.select().from(knowledgeGrants)) this.remember(grant);
  }

  list(): KnowledgeProject[] {
    return [...this.byId.values()];
  }

  find(idOrName: string): KnowledgeProject | undefined {
    return this.byId.get(idOrName) ?? this.list().find(({ name }) => name === idOrName);
  }

  get(idOrName: string): KnowledgeProject {
    const project = this.find(idOrName);
    if (project) return project;
    const hint = "`wts identity list-knowledge-projects` lists them.";
    throw notFound("knowledge_project_not_found", `There is no knowledge project ${idOrName}.`, hint);
  }

  findByRepository(repository: string): KnowledgeProject | undefined {
    return this.list().find((project) => project.repository === repository);
  }

  create(name: string, repository: string | null): Promise<KnowledgeProject> {
    return this.save({ id: randomId(6), name, repository, createdAt: Date.now() });
  }

  link(project: KnowledgeProject, repository: string | null): Promise<KnowledgeProject> {
    return this.save({ ...project, repository });
  }

  listGrants(): Grant[] {
    return [...this.grants.values()].filter(({ permissions }) => permissions.length > 0);
  }

  /** Undefined when nothing was ever granted or revoked. */
  findGrant(principalId: string, projectId: string): Permission[] | undefined {
    return this.grants.get(`${principalId}/${projectId}`)?.permissions;
  }

  /** Replaces what the principal may do in the project. */
  async grant(grant: Grant): Promise<Grant> {
    const target = [knowledgeGrants.principalId, knowledgeGrants.projectId];
    await this.app.db.insert(knowledgeGrants).values(grant).onConflictDoUpdate({ target, set: grant });
    this.remember(grant);
    announceAccessChange(this.app);
    return grant;
  }

  private remember(grant: Grant): void {
    this.grants.set(`${grant.principalId}/${grant.projectId}`, grant);
  }

  private save(project: KnowledgeProject): Promise<KnowledgeProject> {
    return this.changes.run("all", async () => {
      this.assertDistinct(project);
      await this.app.db
        .insert(knowledgeProjects)
        .values(project)
        .onConflictDoUpdate({ target: knowledgeProjects.id, set: project });
      this.byId.set(project.id, project);
      announceAccessChange(this.app);
      return project;
    });
  }

  private assertDistinct({ id, name, repository }: KnowledgeProject): void {
    if ((this.find(name)?.id ?? id) !== id) {
      throw conflict("name_taken", `A knowledge project is already named ${name}.`, "Choose another with --name.");
    }
    const linked = repository === null ? undefined : this.findByRepository(repository);
    if (!linked || linked.id === id) return;
    const hint = `First run \`wts identity unlink-knowledge-project --project-id ${linked.id}\`.`;
    throw conflict("repository_linked", `That repository is linked to knowledge project ${linked.name}.`, hint);
  }
}
