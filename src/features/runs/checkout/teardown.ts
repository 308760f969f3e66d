import { toAppError } from "../../../core/errors.ts";
import { childEnvironment } from "../../../system/environment.ts";
import type { WorktreeEnvironment } from "../../environment/index.ts";
import type { RepositoryConfig } from "../../projects/index.ts";
import { runCommand } from "../execution/command.ts";
import type { Execution } from "../execution/execution.ts";

const TIMEOUT_MS = 120_000;

/** Only then can a teardown be about this workspace alone. Any other may end what all checkouts share. */
function namesItsCheckout({ env, worktrees }: RepositoryConfig): boolean {
  return /\{worktree(_sql)?\}|WTS_WORKTREE/.test(JSON.stringify([env, worktrees.teardown]));
}

/** Removes what a workspace's set-up made under the workspace's name. It runs after a cancel too, and fails no run. */
export async function tearDownWorkspace(
  execution: Execution,
  root: string,
  config: RepositoryConfig,
  environment: WorktreeEnvironment,
): Promise<void> {
  if (!namesItsCheckout(config)) return;
  const uncancelled = { ...execution, signal: new AbortController().signal };
  const env = { ...childEnvironment(execution.run.searchPath), ...environment.variables };
  try {
    for (const written of config.worktrees.teardown) {
      const command = { argv: await environment.fillCommand(written), cwd: root, env };
      const exit = await runCommand(uncancelled, command, environment, TIMEOUT_MS);
      if (exit === "timed_out" || exit.code !== 0) return execution.log.note("The teardown failed.");
    }
  } catch (error) {
    execution.log.note(`The teardown failed: ${toAppError(error).message}`);
  }
}
