import { randomInt } from "node:crypto";
import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { type Caller, hasRole } from "../../core/callers/caller.ts";
import { mayNameOtherRepositories } from "../../core/callers/roles.ts";
import { conflict } from "../../core/errors.ts";
import { Serial } from "../../core/jobs/serial.ts";
import { askRemedy, type Remedy } from "../../core/remedies.ts";
import { isDirectory } from "../../system/files.ts";
import { repositoryName } from "../../system/git/repository.ts";
import { findFreePort, hasListener, portInUse } from "../../system/ports.ts";
import { randomId } from "../../system/secrets.ts";
import { clip, plainLine, wtsCommand } from "../../system/text.ts";
import { controllerPortInUse, isControllerPort } from "../devices/index.ts";
import type { WorktreeMove } from "../worktree-state/index.ts";
import { findConfigKey, type RepositoryConfig } from "./config.ts";
import { projectCleanups, projectReleases } from "./slots.ts";
import { type Project, projects } from "./tables.ts";

export interface ProjectDraft extends Pick<Project, "repository" | "dir" | "path"> {
  configKey?: string;
  /** The config that `configKey` is from. */
  config?: RepositoryConfig;
  name?: string;
  /** Given by hand. */
  port?: number;
}

function configuredPort({ config, configKey }: ProjectDraft): number | undefined {
  return config?.projects[configKey ?? ""]?.port;
}

const STABLE_PORTS = [3000, 3999] as const;
/** Above the servers' private ports, and below the kernel's outgoing ones. */
const OBSCURE_PORTS = [30_000, 31_999] as const;

/** The registered projects, kept in memory and written through. */
export class Projects {
  /** For a worker. Nobody visits its projects, and the usual ports belong to the servers of the machine's owner. */
  usesObscurePorts = false;
  private all: Project[] = [];
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    this.all = await this.app.db.select().from(projects).orderBy(projects.createdAt);
  }

  list(repository?: string): Project[] {
    return this.all.filter((project) => repository === undefined || project.repository === repository);
  }

  /** Those that the caller may see. */
  listFor(caller: Caller): Project[] {
    return this.all.filter(({ repository }) => hasRole(caller, repository, "viewer"));
  }

  byId(id: string): Project | undefined {
    return this.all.find((project) => project.id === id);
  }

  /** The project that a draft describes, if it is registered. */
  findRegistered({ repository, dir, configKey, config }: ProjectDraft): Project | undefined {
    const siblings = this.list(repository);
    return (
      siblings.find((project) => configKey && project.configKey === configKey) ??
      siblings.find((project) =>
        config && configKey ? findConfigKey(project, config) === configKey : project.dir === dir,
      )
    );
  }

  /** Registers a project, or returns the one that is already there. */
  register(draft: ProjectDraft): Promise<Project> {
    return this.changes.run("all", async () => {
      const existing = this.findRegistered(draft);
      if (existing) return this.adopt(existing, draft);
      const { repository, dir, path } = draft;
      const port = this.usesObscurePorts ? undefined : (draft.port ?? configuredPort(draft));
      if (port) await this.assertPortUnused(port, repository);
      const project: Project = {
        repository,
        dir,
        path,
        id: randomId(),
        name: this.chooseName(draft),
        configKey: draft.configKey ?? null,
        configPort: configuredPort(draft) ?? null,
        port: port ?? (await this.choosePort()),
        createdAt: Date.now(),
      };
      await this.app.db.insert(projects).values(project);
      this.all.push(project);
      this.app.events.publish({ topic: "projects", subject: project.id });
      return project;
    });
  }

  /** Moves a project to the port given by hand, or to the config's if that has changed. */
  async applyPort(project: Project, draft: ProjectDraft, caller: Caller): Promise<void> {
    const configPort = configuredPort(draft) ?? project.configPort;
    const port = draft.port ?? (configPort === project.configPort ? null : configPort) ?? project.port;
    if (port !== project.port) {
      await this.assertPortUnused(port, project.repository);
      await this.assertNoListener(port);
      await this.release(project, caller);
    }
    if (port !== project.port || configPort !== project.configPort) await this.update(project, { port, configPort });
  }

  async remove(project: Project, caller: Caller): Promise<void> {
    await this.release(project, caller);
    await this.app.db.delete(projects).where(eq(projects.id, project.id));
    this.all = this.all.filter((other) => other !== project);
    this.app.events.publish({ topic: "projects", subject: project.id, repository: project.repository });
    for (const clean of this.app.contributions(projectCleanups)) await clean(project, this.app);
  }

  /** Makes a project the one that a draft describes. Its id stays, so links to it go on working. */
  async reassign(project: Project, draft: ProjectDraft): Promise<void> {
    const wasNamedByHand = project.name !== repositoryName(project.repository);
    const name = wasNamedByHand || draft.configKey === project.name ? project.name : this.chooseName(draft);
    await this.update(project, { name, dir: draft.dir, configKey: draft.configKey ?? null });
  }

  async followMove({ repository, from, path }: WorktreeMove): Promise<void> {
    for (const project of this.list(repository)) if (project.path === from) await this.update(project, { path });
  }

  /** Ties a project to its config entry, whose key or folder may have changed, and to a checkout that exists. */
  private async adopt(project: Project, { configKey, dir, path }: ProjectDraft): Promise<Project> {
    const hasChanged = configKey !== project.configKey || dir !== project.dir;
    if (configKey && hasChanged) await this.update(project, { configKey, dir });
    if (!isDirectory(project.path) && isDirectory(path)) await this.update(project, { path });
    return project;
  }

  private async update(project: Project, change: Partial<Project>): Promise<void> {
    await this.app.db.update(projects).set(change).where(eq(projects.id, project.id));
    Object.assign(project, change);
    this.app.events.publish({ topic: "projects", subject: project.id });
  }

  private async release(project: Project, caller: Caller): Promise<void> {
    for (const release of this.app.contributions(projectReleases)) await release(project, caller, this.app);
  }

  async assertNoListener(port: number): Promise<void> {
    if (await hasListener(port))
      throw (await portInUse(port, "choose another port with `wts up --port N`")).offering(await this.suggestPort());
  }

  private async suggestPort(): Promise<Remedy> {
    return askRemedy("other_port", "port", await this.choosePort());
  }

  /** A free port that no project has. */
  choosePort(from?: number): Promise<number> {
    const isTaken = (port: number): boolean =>
      this.all.some((other) => other.port === port) || isControllerPort(this.app, port);
    return this.usesObscurePorts
      ? findFreePort(OBSCURE_PORTS, isTaken, randomInt(...OBSCURE_PORTS))
      : findFreePort(STABLE_PORTS, isTaken, from);
  }

  private async assertPortUnused(port: number, repository: string): Promise<void> {
    if (isControllerPort(this.app, port)) throw controllerPortInUse(port).offering(await this.suggestPort());
    const owner = this.all.find((project) => project.port === port);
    if (!owner) return;
    const isNamed = owner.repository === repository || mayNameOtherRepositories(this.app);
    const message = `Port ${port} belongs to ${isNamed ? `project ${owner.name}` : "another repository's project"}.`;
    const removal = isNamed ? `, or run \`${wtsCommand("project remove", [owner.name])}\`` : "";
    throw conflict("port_taken", message, `Choose another with --port${removal}.`).offering(await this.suggestPort());
  }

  private chooseName({ name, configKey, repository, dir }: ProjectDraft): string {
    const isFree = (candidate: string): boolean => !this.all.some((project) => project.name === candidate);
    const firstFree = (base: string): string => {
      let candidate = base;
      for (let suffix = 2; !isFree(candidate); suffix++) candidate = `${base}-${suffix}`;
      return candidate;
    };
    if (name && !isFree(name)) {
      throw conflict("name_taken", `A project is already named ${name}.`, "Choose another with --name.").offering(
        askRemedy("other_name", "name", firstFree(name)),
      );
    }
    if (name) return name;
    const [whole, part] = [repositoryName(repository), configKey ?? dir.split("/").at(-1)].map((text) =>
      clip(plainLine(text ?? ""), 45),
    );
    if (part && isFree(part)) return part;
    return firstFree([whole, part].filter(Boolean).join("-") || "project");
  }
}
