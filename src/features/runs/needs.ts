import { once } from "node:events";
import { notFound } from "../../core/errors.ts";
import { type Project, Projects, type RepositoryConfig } from "../projects/index.ts";
import { borrowServer, draftFromConfig } from "../servers/index.ts";
import type { Execution } from "./execute.ts";
import type { UsedServer } from "./model.ts";

async function projectNamed({ app, run }: Execution, config: RepositoryConfig, name: string): Promise<Project> {
  const projects = app.use(Projects);
  if (Object.hasOwn(config.projects, name))
    return projects.register(draftFromConfig(run.repository, run.worktree, config, name));
  const project = projects.list(run.repository).find((candidate) => candidate.name === name);
  if (project) return project;
  const message = `Preset ${run.preset} needs ${name}, which is no project of this repository.`;
  throw notFound("project_not_found", message, "`wts project list` shows their names, and `wts up` registers one.");
}

/** Starts the servers of the checkout under test, and keeps them awake until `cleanup` is disposed. */
export async function startNeededServers(
  execution: Execution,
  root: string,
  config: RepositoryConfig,
  needs: string[],
  cleanup: AsyncDisposableStack,
): Promise<UsedServer[]> {
  const { app, caller, signal, step } = execution;
  const servers: UsedServer[] = [];
  for (const name of needs) {
    signal.throwIfAborted();
    step(`Starting the server of ${name}`);
    const borrowing = borrowServer(app, await projectNamed(execution, config, name), root, caller);
    // A cancelled run does not wait for the start, which others may be waiting for too.
    cleanup.defer(() => void borrowing.then(({ release }) => release()).catch(() => {}));
    const cancelled = signal.aborted ? Promise.resolve() : once(signal, "abort");
    const { directUrl } = await Promise.race([borrowing, cancelled.then(() => Promise.reject(signal.reason))]);
    const own = `WTS_URL_${name.toUpperCase().replace(/\W/g, "_")}`;
    servers.push({ project: name, url: directUrl, variables: servers.length === 0 ? ["BASE_URL", own] : [own] });
  }
  return servers;
}
