import { join } from "node:path";
import type { App } from "../../../core/app.ts";
import { notFound } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import type { Environment } from "../../../system/environment.ts";
import { isDirectory } from "../../../system/files.ts";
import type { WorktreeRef } from "../../../system/git/repository.ts";
import { wtsCommand } from "../../../system/text.ts";
import { type EnvironmentRequest, WorktreeEnvironment } from "../../environment/index.ts";
import {
  CONFIG_FILE,
  findConfigKey,
  findProjectConfig,
  type Project,
  type ProjectConfig,
  Projects,
  type RepositoryConfig,
} from "../../projects/index.ts";
import { type DevCommand, detectDevCommand } from "../detection/detect.ts";
import { draftFromConfig } from "../detection/discover.ts";
import { ServerProfiles } from "../profiles/profiles.ts";
import type { Site } from "../sites/site.ts";
import { Sites } from "../sites/sites.ts";
import { baseVariables, type Launch, readConfigForStart } from "./launch.ts";

/** What a worktree's files say about starting one project's server. Making it starts nothing. */
export interface ServerPlan extends DevCommand {
  folder: string;
  config: ProjectConfig;
  repositoryConfig: RepositoryConfig;
  configKey?: string;
}

/** A plan with its port and placeholders filled in. */
export interface ServerLaunch extends ServerPlan, Launch {
  port: number;
  /** The profile's variables at the time, to tell when a restart is due. */
  profile: Environment;
}

/** A project whose entry is missing falls back on one with the same folder, which must not be another project's. */
function assertOwnEntry(app: App, project: Project, config: RepositoryConfig, worktree: string): void {
  const key = findConfigKey(project, config);
  if (!key || key === project.configKey) return;
  const siblings = app.use(Projects).list(project.repository);
  if (!siblings.some(({ configKey }) => configKey === key)) return;
  throw notFound(
    "project_not_configured",
    `The ${CONFIG_FILE} that applies in ${worktree} has no [projects.${project.configKey ?? project.name}].`,
    `Bring the branch up to date, or run \`${wtsCommand("project remove", [project.name])}\`.`,
  );
}

export async function planServer(
  app: App,
  server: { site: Site; repository: string; worktree: string; worktreeId: string },
): Promise<ServerPlan> {
  const { project } = server.site;
  const repositoryConfig = await readConfigForStart(app, server);
  const { worktree } = server;
  assertOwnEntry(app, project, repositoryConfig, worktree);
  const config = findProjectConfig(project, repositoryConfig);
  const folder = join(worktree, config.dir);
  if (!isDirectory(folder)) {
    const message = `This worktree has no folder ${config.dir} for project ${project.name}: ${worktree}.`;
    throw notFound("folder_missing", message, "Bring the branch up to date, or correct the project's `dir`.");
  }
  // Compose says how a service is run.
  const argv = config.service ? [] : config.command;
  const command = argv ? { argv } : await detectDevCommand(worktree, folder);
  return { ...command, folder, config, repositoryConfig, configKey: findConfigKey(project, repositoryConfig) };
}

/** The site of another project in the same config, which is registered if it is not yet. */
export async function siblingSite(app: App, { project }: Site, plan: ServerPlan, key: string): Promise<Site> {
  const draft = draftFromConfig(project.repository, project.path, plan.repositoryConfig, key);
  return app.use(Sites).get(await app.use(Projects).register(draft));
}

/** The site of the project that a config means by a name. One of the config's own is registered if it is not yet. */
export async function findSiteNamed(
  app: App,
  { repository, checkout, config }: Pick<EnvironmentRequest, "repository" | "checkout" | "config">,
  name: string,
): Promise<Site | undefined> {
  const projects = app.use(Projects);
  const known = projects.list(repository);
  const project = Object.hasOwn(config.projects, name)
    ? await projects.register(draftFromConfig(repository, known[0]?.path ?? checkout.path, config, name))
    : known.find((project) => project.name === name);
  return project && app.use(Sites).get(project);
}

export async function fillPlan(
  app: App,
  site: Site,
  worktree: WorktreeRef,
  plan: ServerPlan,
  port: number,
  { caller, progress, signal }: Partial<Pick<Call, "caller" | "progress" | "signal">>,
): Promise<ServerLaunch> {
  const environment = await WorktreeEnvironment.open(app, {
    repository: site.project.repository,
    checkout: worktree,
    config: plan.repositoryConfig,
    purpose: "server",
    ...{ port, progress, signal },
  });
  const profile = app.use(ServerProfiles).variables(site.row.profile);
  const env: Environment = {
    ...baseVariables(caller?.searchPath ?? site.row.searchPath),
    HOST: "127.0.0.1",
    ...environment.variables,
    // Angular obeys PORT over --port, so the two must agree.
    PORT: String(port),
    ...(await environment.fillVariables(plan.config.env, `projects.${plan.configKey}.env`)),
    ...profile,
    // Astro would otherwise leave our process tree when it thinks that an agent started it.
    ASTRO_DEV_BACKGROUND: "0",
  };
  const argv = await environment.fillCommand(plan.argv);
  const { secrets, overlay } = environment;
  return { ...plan, argv, port, readyTimeoutMs: plan.config.ready_timeout, env, secrets, overlay, profile };
}
