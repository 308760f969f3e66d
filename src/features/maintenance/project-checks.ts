import { join } from "node:path";
import type { Call } from "../../core/operations/operation.ts";
import { isDirectory } from "../../system/files.ts";
import { describePortHolder, hasListener } from "../../system/ports.ts";
import { findProgram } from "../../system/processes/spawn.ts";
import { shellWord, wtsCommand } from "../../system/text.ts";
import { CONFIG_FILE, findProjectConfig, type Project, Projects, readRepositoryConfig } from "../projects/index.ts";
import { detectDevCommand, lacksDevServer, Sites } from "../servers/index.ts";
import { refreshWorktrees } from "../worktree-state/index.ts";
import { type Check, errorFinding, type Finding, okFinding, runCheck, warningFinding } from "./check.ts";

/** Reads what would be started in the active worktree, or else in the main one. It starts nothing. */
async function checkCommand(project: Project, { app, caller }: Call): Promise<Finding> {
  const remove = `\`${wtsCommand("project remove", [project.name])}\``;
  if (!isDirectory(project.repository)) {
    return errorFinding(`Its repository, ${project.repository}, is gone.`, `Put it back, or run ${remove}.`);
  }
  const worktrees = await refreshWorktrees(app, project.repository);
  const { row, activePath } = app.use(Sites).get(project);
  const checkouts = worktrees.map(({ path }) => path);
  const worktree = [activePath, project.path, ...checkouts].find(
    (path) => path && checkouts.includes(path) && isDirectory(path),
  );
  if (!worktree) return warningFinding("Its repository has no worktree.", "Make one with `wts wt start NAME`.");

  const config = findProjectConfig(project, readRepositoryConfig(worktree, worktrees));
  const folder = join(worktree, config.dir);
  if (!isDirectory(folder)) {
    return errorFinding(
      `${folder} does not exist.`,
      `Correct the project's \`dir\` in ${CONFIG_FILE}, or run ${remove}.`,
    );
  }
  if (lacksDevServer(app, app.use(Sites).get(project))) return okFinding(`There is no dev server in ${folder}.`);
  // Only the program is named: a command's arguments may hold a secret.
  const [program = ""] = config.command ?? (await detectDevCommand(worktree, folder)).argv;
  const searchPaths = {
    "this shell's PATH": caller.searchPath,
    "the PATH that it was last started with": row.searchPath,
  };
  for (const [where, searchPath] of Object.entries(searchPaths)) {
    if (searchPath === null || findProgram(program, folder, config.env.PATH ?? searchPath)) continue;
    const fix = `Install it, then run \`cd ${shellWord(folder)} && wts up\` from a shell where it works.`;
    return errorFinding(`It starts with ${shellWord(program)}, which is not on ${where}.`, fix);
  }
  return okFinding(`Starts with ${shellWord(program)} in ${folder}.`);
}

async function checkPort(project: Project, { app }: Call): Promise<Finding> {
  const { port } = project;
  const site = app.use(Sites).get(project);
  const isServed = site.hasGateway || (app.exposure && site.row.up && site.row.direct && site.row.serving);
  if (isServed) return okFinding(`Port ${port} is served.`);
  const up = `cd ${shellWord(join(project.path, project.dir))} && wts up`;
  if (await hasListener(port)) {
    const message = `Port ${port} is in use by ${await describePortHolder(port)}.`;
    return (site.row.up ? errorFinding : warningFinding)(message, `Stop that program, or run \`${up} --port N\`.`);
  }
  return site.problem ? errorFinding(site.problem, `Run \`${up}\`.`) : okFinding(`Port ${port} is free.`);
}

export function checkProjects(call: Call): Promise<Check[]> {
  return Promise.all(
    call.app
      .use(Projects)
      .list()
      .flatMap((project) => [
        runCheck(`project ${project.name}`, () => checkCommand(project, call)),
        runCheck(`port of ${project.name}`, () => checkPort(project, call)),
      ]),
  );
}
