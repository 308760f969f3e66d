import { join } from "node:path";
import { Environments } from "../../core/callers/environments.ts";
import { Children } from "../../core/children/children.ts";
import { failed, toAppError } from "../../core/errors.ts";
import type { Call } from "../../core/operations/operation.ts";
import { onAbort } from "../../system/abort.ts";
import { sharingVariables, withSharingOption } from "../../system/dependencies/sharing.ts";
import { childEnvironment } from "../../system/environment.ts";
import { findCause } from "../../system/failing-lines.ts";
import { findRepository, listMainCheckout, type WorktreeRef } from "../../system/git/repository.ts";
import { Log } from "../../system/log.ts";
import type { Paths } from "../../system/paths.ts";
import { describeExit } from "../../system/processes/spawn.ts";
import { clip, shellWord } from "../../system/text.ts";
import { WorktreeEnvironment } from "../environment/index.ts";
import { readRepositoryConfig } from "../projects/index.ts";
import { setupLogRemedy } from "./remedies.ts";
import { readWorktreeSettings } from "./settings.ts";

export type ScriptCall = Pick<Call, "app" | "caller" | "progress" | "signal" | "pointOfNoReturn">;
type Phase = "setup" | "teardown";

const TIMEOUT_MINUTES = 30;
const PROGRESS_EVERY_MS = 1_000;

export function scriptLogFile(paths: Paths, worktreeId: string): string {
  return join(paths.state, "logs", `worktree-${worktreeId}.log`);
}

/** Says what went wrong, if anything did. */
async function runOne(
  { app, signal }: ScriptCall,
  argv: string[],
  cwd: string,
  { variables, secrets }: WorktreeEnvironment,
  log: Log,
): Promise<string | undefined> {
  const sharing = readWorktreeSettings(app.paths).dependencies;
  const isNpmInstall = argv[0] === "npm" && ["ci", "install"].includes(argv[1] ?? "");
  const env = { ...childEnvironment(), ...(await sharingVariables(sharing, cwd, isNpmInstall)), ...variables };
  const child = await app
    .use(Children)
    .spawn({ argv: withSharingOption(sharing, argv), cwd, env, capture: (stream) => log.capture(stream, secrets) });
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    void child.end();
  }, TIMEOUT_MINUTES * 60_000);
  const stopListening = onAbort(signal, () => void child.end());
  const exit = await child.exited;
  stopListening();
  clearTimeout(timer);
  await child.end();
  await child.drained();
  if (timedOut) return `did not finish in ${TIMEOUT_MINUTES} minutes.`;
  return exit.code === 0 ? undefined : `${describeExit(exit)}.`;
}

/** Runs a worktree's set-up or teardown commands in order, and throws at the first that fails or is cancelled. */
export async function runScripts(
  call: ScriptCall,
  phase: Phase,
  { id, path: worktree }: WorktreeRef,
  commands: string[][],
  hint: string,
): Promise<void> {
  const environments = call.app.use(Environments);
  const repository = (await findRepository(worktree)) ?? worktree;
  if (phase === "setup") environments.remember(repository, call.caller, "otherWork");
  if (commands.length === 0) return;
  const environment = await WorktreeEnvironment.open(call.app, {
    repository,
    checkout: { id, path: worktree },
    config: readRepositoryConfig(worktree, await listMainCheckout(repository)),
    purpose: phase,
    signal: call.signal,
    progress: call.progress,
  });
  let shownAt = 0;
  const log: Log = new Log(scriptLogFile(call.app.paths, id), () => {
    call.app.events.publish({ topic: "setup-logs", subject: worktree });
    const [latest] = log.read({ maxLines: 1 }).lines;
    if (!latest || latest.startsWith("[wts]") || performance.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = performance.now();
    call.progress(`  ${clip(latest, 200)}`);
  });
  try {
    for (const written of commands) {
      call.signal.throwIfAborted();
      const argv = await environment.fillCommand(written);
      const command = clip(environment.hideSecrets(argv.map(shellWord).join(" ")), 300);
      call.progress(`Running ${command}`);
      log.note(`${phase}: ${command}`);
      const notBefore = log.cursor;
      const problem = await environments
        .run(repository, call.caller, () => runOne(call, argv, worktree, environment, log))
        .catch((error: unknown) => `could not start: ${toAppError(error).message}`);
      // A command may answer SIGTERM with exit code 0, so a cancel counts whatever it returned.
      if (call.signal.aborted) log.note(`${command} was cancelled.`);
      call.signal.throwIfAborted();
      if (!problem) continue;
      const lines = findCause(log.since(notBefore));
      log.note(`${command} ${problem}`);
      const details = { path: worktree, log: lines, logFile: log.file };
      throw failed(
        `${phase}_failed`,
        `The ${phase} command \`${command}\` in ${worktree} ${problem}`,
        hint,
        details,
      ).offering(setupLogRemedy(worktree));
    }
  } finally {
    log.close();
  }
}

/** For one step of a longer job. It has a point of no return of its own, after which the job can still be cancelled. */
export function asOneStep(call: ScriptCall): ScriptCall {
  return { ...call, pointOfNoReturn: () => call.signal.throwIfAborted() };
}
