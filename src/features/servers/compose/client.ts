import { existsSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../../core/app.ts";
import { runToEnd } from "../../../core/children/run-to-end.ts";
import { failed, notFound } from "../../../core/errors.ts";
import type { Environment } from "../../../system/environment.ts";
import { findCause } from "../../../system/failing-lines.ts";
import type { Log } from "../../../system/log.ts";
import { describeExit, findProgram } from "../../../system/processes/spawn.ts";
import { hideSecrets } from "../../../system/secrets.ts";
import { CONFIG_FILE, type ComposeConfig } from "../../projects/index.ts";
import { type ContainerStatus, containerStatus } from "./model.ts";

/** How compose is run for one project. */
export interface ComposeClient {
  /** Up to the name of compose's own command. */
  argv: string[];
  cwd: string;
  env: Environment;
  secrets: string[];
}

/** In the order in which compose prefers them. */
function listDefaultNames(suffix: string): string[] {
  return ["compose", "docker-compose"].flatMap((stem) => ["yaml", "yml"].map((end) => `${stem}${suffix}.${end}`));
}

/** Every file that would count if it were there, from the repository's root. */
export function listComposeFileNames({ files }: ComposeConfig): string[] {
  return files.length > 0 ? files : ["", ".override"].flatMap(listDefaultNames);
}

export function findComposeFiles(root: string, { files }: ComposeConfig): string[] {
  const findFirst = (suffix: string): string | undefined =>
    listDefaultNames(suffix)
      .map((name) => join(root, name))
      .find(existsSync);
  const wanted =
    files.length > 0
      ? files.map((file) => join(root, file))
      : [findFirst("") ?? join(root, "compose.yaml"), findFirst(".override") ?? []].flat();
  const missing = wanted.find((file) => !existsSync(file));
  if (!missing) return wanted;
  throw notFound(
    "compose_file_missing",
    `There is no compose file ${missing}.`,
    `Name yours as \`compose.files\` in ${CONFIG_FILE}.`,
  );
}

export function findComposeCommand(root: string, { command }: ComposeConfig, searchPath?: string): string[] {
  const found =
    command ?? [["docker", "compose"], ["docker-compose"]].find(([name = ""]) => findProgram(name, root, searchPath));
  if (found) return found;
  const hint = `Install Docker Compose, or name the program as \`compose.command\` in ${CONFIG_FILE}.`;
  throw failed("command_not_found", "Neither docker nor docker-compose is on the PATH.", hint);
}

/** Runs one of compose's commands and gives what it printed. With a log, that is copied there as it comes. */
export async function runCompose(
  app: App,
  { argv, cwd, env, secrets }: ComposeClient,
  words: string[],
  signal: AbortSignal,
  log?: Log,
): Promise<string> {
  const { exit, stdout, stderr } = await runToEnd(
    app,
    { argv: [...argv, ...words], cwd, env, capture: (stream) => log?.capture(stream, secrets) },
    signal,
  );
  if (exit.code === 0) return stdout;
  const lines = findCause(hideSecrets(stderr, secrets).split("\n"));
  const hint = "Check the compose file, that the container engine runs, and that compose is version 2.24.4 or later.";
  throw failed("compose_failed", `\`compose ${words.join(" ")}\` ${describeExit(exit)}.`, hint, { log: lines });
}

/** The containers of these services, or of the whole project, whether or not they run. */
export async function listContainers(
  app: App,
  client: ComposeClient,
  services: string[],
  signal: AbortSignal,
): Promise<ContainerStatus[]> {
  const output = await runCompose(app, client, ["ps", "--all", "--no-trunc", "--format", "json", ...services], signal);
  return output
    .split("\n")
    .filter(Boolean)
    .map((line) => containerStatus.parse(JSON.parse(line)));
}
