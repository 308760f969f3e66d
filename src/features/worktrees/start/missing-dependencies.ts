import type { Call } from "../../../core/operations/operation.ts";
import { findInstalls, INSTALL_COMMANDS, type Install, isMissing } from "../../../system/dependencies/installs.ts";
import { childEnvironment } from "../../../system/environment.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { findProgram } from "../../../system/processes/spawn.ts";
import {
  assertMayExecute,
  Projects,
  type RepositoryConfig,
  readRepositoryConfig,
  type Scope,
} from "../../projects/index.ts";
import { RepositoryLocks } from "../locks.ts";
import { runScripts } from "../scripts.ts";
import { listCodeFolders, Setups, setUp } from "./setup.ts";

/** Of the configured set-up, the commands that do this install's job. Else its own, if they are frozen. */
function chooseCommands(
  { commands, lockFile, output = "gems", manager }: Install,
  { worktrees }: RepositoryConfig,
): string[][] {
  if (!worktrees.setup) {
    const program = manager === "bundler" ? "bundle" : manager;
    // The server may well run without it, as when a lock file is only for the documentation's tools.
    return lockFile && findProgram(program, "/", childEnvironment().PATH) ? commands : [];
  }
  const pattern = INSTALL_COMMANDS[output.endsWith("venv") ? "python" : output];
  return worktrees.setup.filter((argv) => !argv.includes("-c") && pattern?.test(argv.join(" ")));
}

/** A set-up is written for a new worktree. It may reset a database or write `.env`, so only a checkout with neither can have it whole. */
async function hasNothingToLose(path: string, config: RepositoryConfig): Promise<boolean> {
  const ignored = await git(path, ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory"]);
  return ignored === "" && Object.keys(config.databases).length === 0;
}

/** Gives a fresh clone, or a worktree that plain Git made, the dependencies that it lacks. */
export async function installMissing(call: Call, scope: Scope, worktree: Worktree, dirs: string[]): Promise<void> {
  const { app } = call;
  const { id, path, isMain } = worktree;
  await assertMayExecute(app, path);
  const config = readRepositoryConfig(path, scope.worktrees);
  const isFirst = app.use(Projects).list(scope.repository).length === 0;
  const findMissing = async (): Promise<Install[]> =>
    (await findInstalls(path, [...dirs, ...listCodeFolders(app, scope, config)])).filter((install) =>
      // Nothing in a checkout shows whether its gems are installed.
      install.output ? isMissing(path, install) : isFirst,
    );
  const atFirst = await findMissing();
  const { setup } = config.worktrees;
  if (!atFirst.some((install) => setup?.length || chooseCommands(install, config).length > 0)) return;
  if (!isMain && app.use(Setups).state(id) === null) {
    await setUp(call, scope, worktree, { when: "always", runsCommands: true });
    return;
  }
  const install = async (): Promise<void> => {
    // A set-up may have been at work while we waited for the lock.
    const missing = await findMissing();
    const chosen = [...new Set(missing.flatMap((install) => chooseCommands(install, config)))];
    const isWhole = setup && missing.length > 0 && chosen.length === 0 && (await hasNothingToLose(path, config));
    await runScripts(call, "setup", worktree, isWhole ? setup : chosen, "Mend the cause, then run `wts up` again.");
  };
  await app.use(RepositoryLocks).worktree.run(path, install, call.signal);
}
