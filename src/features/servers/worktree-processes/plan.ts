import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { App } from "../../../core/app.ts";
import { type AppError, notFound } from "../../../core/errors.ts";
import { isDirectory } from "../../../system/files.ts";
import { shortList } from "../../../system/text.ts";
import { type EnvironmentRequest, WorktreeEnvironment } from "../../environment/index.ts";
import {
  CONFIG_FILE,
  findPlaceholders,
  listProcessNames,
  listWithNeeds,
  type ProcessConfig,
  type RepositoryConfig,
} from "../../projects/index.ts";
import { listAddressedNames } from "../process/lasting-ports.ts";
import { baseVariables, type Launch } from "../process/launch.ts";

export interface ProcessLaunch extends Launch {
  port?: number;
  ready?: ProcessConfig["ready"];
}

/** These run none of a worktree's code, and a restart would cost them their connections or their data. */
const DATA_SERVER =
  /^((redis|valkey|keydb|nats|rabbitmq)-server|postgres|mysqld|mariadbd|mongod|memcached|minio|meilisearch|mailpit|etcd)$/;

export function processNotFound(name: string, config: RepositoryConfig): AppError {
  const names = shortList(listProcessNames(config), 30);
  const hint = names ? `The processes are: ${names}.` : `Describe it as [processes.NAME] in ${CONFIG_FILE}.`;
  return notFound("process_not_found", `This worktree's config has no process ${name}.`, hint);
}

/** The processes that no project needs, which therefore start with the worktree that a stable port leads to. */
export function listStandaloneProcesses(config: RepositoryConfig): string[] {
  const needed = listWithNeeds(config, Object.keys(config.projects));
  return listProcessNames(config).filter((name) => !needed.includes(name));
}

/** A process has a port if the config speaks of one. */
export function hasPort(config: RepositoryConfig, name: string, { command, env, ready }: ProcessConfig): boolean {
  const own = findPlaceholders([JSON.stringify([command, env, ready])]);
  return ready === "tcp" || own.some(({ text }) => text === "{port}") || listAddressedNames(config).includes(name);
}

export async function fillProcess(
  app: App,
  request: Omit<EnvironmentRequest, "purpose">,
  name: string,
  { command, dir, env: own, ready, ready_timeout: readyTimeoutMs }: ProcessConfig,
  searchPath: string | undefined,
): Promise<ProcessLaunch> {
  const { checkout, config, port } = request;
  const folder = join(checkout.path, dir);
  if (!isDirectory(folder)) {
    const message = `This worktree has no folder ${dir} for process ${name}: ${checkout.path}.`;
    throw notFound("folder_missing", message, "Bring the branch up to date, or correct the process's `dir`.");
  }
  const environment = await WorktreeEnvironment.open(app, { ...request, purpose: "process" });
  const argv = await environment.fillCommand(command);
  const env = {
    ...baseVariables(searchPath),
    ...environment.variables,
    ...(port ? { PORT: String(port) } : {}),
    ...(await environment.fillVariables(own, `processes.${name}.env`)),
  };
  const [program = "", ...words] = argv;
  const namesFile = words.some((word) => existsSync(resolve(folder, word)) && !isDirectory(resolve(folder, word)));
  return {
    ...{ argv, folder, env, port, readyTimeoutMs },
    ready:
      typeof ready === "object" && "command" in ready
        ? { command: await environment.fillCommand(ready.command) }
        : ready,
    secrets: environment.secrets,
    overlay: environment.overlay,
    repositoryConfig: config,
    configKey: name,
    ignoresSource: DATA_SERVER.test(basename(program)) && !namesFile,
  };
}
