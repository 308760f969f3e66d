import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { upgradeInstalledHooks } from "../../integrations/hooks/upgrade.ts";
import { git } from "../../system/git/run.ts";
import { DATABASE_FILE, MCP_TOKEN_FILE, type Paths, SESSION_KEY_FILE } from "../../system/paths.ts";
import { findProgram } from "../../system/processes/spawn.ts";
import { shellWord } from "../../system/text.ts";
import { installedAgentTypes, sandboxProblem } from "../agents/index.ts";
import { type Check, errorFinding, type Finding, okFinding, runCheck, warningFinding } from "./check.ts";

/** The first with `git merge-tree --write-tree`. */
const OLDEST_GIT = [2, 38] as const;

function installedPrograms(programs: string[]): string[] {
  return programs.filter((program) => findProgram(program, "/", process.env.PATH));
}

export async function checkGit(): Promise<Finding> {
  const answer = await git("/", ["--version"], { inAnyFolder: true, timeoutMs: 10_000 });
  const [version = answer, major, minor] = answer.match(/(\d+)\.(\d+)[.\d]*/) ?? [];
  const isRecent = (Number(major) - OLDEST_GIT[0] || Number(minor) - OLDEST_GIT[1]) >= 0 && major !== undefined;
  if (isRecent) return okFinding(`Git ${version}.`);
  const message = `Git ${version} is too old to forecast conflicts and merge.`;
  return errorFinding(message, `Install Git ${OLDEST_GIT.join(".")} or newer.`);
}

/** Run it before anything opens the database, because opening corrects some file modes. */
export function checkFileModes({ data, state, controllerRecord }: Paths): Finding {
  const secrets = [DATABASE_FILE, `${DATABASE_FILE}-wal`, MCP_TOKEN_FILE, SESSION_KEY_FILE, "handle-key"].map((name) =>
    join(data, name),
  );
  const certificates = join(data, "certificates");
  const keys = existsSync(certificates) ? readdirSync(certificates).map((name) => join(certificates, name)) : [];
  const paths = [...new Set([data, state, dirname(controllerRecord), controllerRecord, ...secrets, ...keys])];
  const found = paths.filter((path) => existsSync(path)).map((path) => ({ path, stats: statSync(path) }));
  const listOf = (entries: typeof found): string => entries.map(({ path }) => shellWord(path)).join(" ");

  const foreign = found.filter(({ stats }) => stats.uid !== process.getuid?.());
  if (foreign.length > 0) {
    return errorFinding(`Another user owns ${listOf(foreign)}.`, `Run \`sudo chown -R "$USER" ${listOf(foreign)}\`.`);
  }
  const open = found.filter(({ stats }) => (stats.mode & 0o077) !== 0 || (stats.mode & 0o600) !== 0o600);
  if (open.length === 0) return okFinding("Only you can read the data and the secrets.");
  return errorFinding(
    `These should be open to you alone: ${listOf(open)}.`,
    `Run \`chmod u=rwX,go= ${listOf(open)}\`.`,
  );
}

function checkPackageManagers(): Finding {
  const found = installedPrograms(["npm", "pnpm", "yarn", "bun"]);
  const fix = "For JavaScript projects, install Node.js, or load your version manager in this shell.";
  if (found.length === 0) return warningFinding("None of npm, pnpm, Yarn and Bun is on the PATH.", fix);
  if (installedPrograms(["node", "bun"]).length === 0)
    return warningFinding(`Found ${found.join(", ")}, but not node.`, fix);
  return okFinding(`Found ${found.join(", ")}.`);
}

function checkTmux(): Finding {
  if (installedPrograms(["tmux"]).length > 0) return okFinding("Found tmux.");
  const fix = "Install it: `sudo apt install tmux`, or `brew install tmux`.";
  return warningFinding("tmux is not on the PATH, so agents cannot run with --interactive.", fix);
}

function checkAgents(paths: Paths): Finding {
  const found = installedAgentTypes(paths, process.env.PATH);
  if (found.length > 0) return okFinding(`Found ${found.join(", ")}.`);
  const fix = `To start agents, install one, such as Claude Code or Codex, or add your own to ${paths.configFile}.`;
  return warningFinding("No coding agent is on the PATH.", fix);
}

async function checkHooks(): Promise<Finding> {
  const unsafe = await upgradeInstalledHooks();
  if (unsafe.length === 0) return okFinding("No hook of ours is out of date.");
  const message = `Our hooks in ${unsafe.join(", ")} let Cursor run a prompt as shell, and could not be rewritten.`;
  return errorFinding(
    message,
    "Make the file writable UTF-8, or delete the commands that end in `# worktree-switcher`.",
  );
}

async function checkSandbox(): Promise<Finding> {
  const problem = await sandboxProblem(process.env.PATH);
  return problem ? warningFinding(problem.message, problem.hint) : okFinding("Claude Code's sandbox can start.");
}

/** The programs that only some features need. */
export function checkTools(paths: Paths): Promise<Check[]> {
  return Promise.all([
    runCheck("package managers", checkPackageManagers),
    runCheck("tmux", checkTmux),
    runCheck("agents", () => checkAgents(paths)),
    runCheck("hooks", checkHooks),
    runCheck("sandbox", checkSandbox),
  ]);
}
