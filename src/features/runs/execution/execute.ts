import { join } from "node:path";
import ms from "ms";
import { AppError, toAppError } from "../../../core/errors.ts";
import { RUN_VARIABLE } from "../../../core/operations/protocol.ts";
import { listWorktrees } from "../../../system/git/repository.ts";
import type { Log } from "../../../system/log.ts";
import { assertDependencies, type PackageManager, readManifest } from "../../../system/packages.ts";
import { describeExit, type Exit } from "../../../system/processes/spawn.ts";
import { plainText } from "../../../system/text.ts";
import { readRepositoryConfig } from "../../projects/index.ts";
import type { RunCheckout } from "../checkout/model.ts";
import { openRunCheckout, withLastingHint } from "../checkout/run-checkout.ts";
import { failingLines } from "../output/failing-lines.ts";
import { readLogLines } from "../output/log.ts";
import { narrowCommand } from "../presets/narrowing.ts";
import { assertFolder, listNamedFolders, type Preset, presetNotFound, timeoutHint } from "../presets/presets.ts";
import { runCommand } from "./command.ts";
import { openRunEnvironment, runEnvironment } from "./environment.ts";
import type { CommandResult, Execution } from "./execution.ts";
import { startNeededServers } from "./needs.ts";

async function requirePreset({ host, run }: Execution, { root, label }: RunCheckout): Promise<Preset> {
  // A worker has no projects, so only the preset's name tells it of the folder.
  const named = run.isolation ? listNamedFolders([run.preset]) : [];
  const presets = await host.discoverPresets(root, named);
  const preset = presets.find(({ name }) => name === run.preset);
  if (preset) return preset;
  throw presetNotFound(run.preset, label, presets);
}

function describeExitOutcome(exit: Exit | "timed_out", preset: Preset, log: Log): CommandResult {
  if (exit === "timed_out") {
    const message = `It did not end within ${ms(preset.timeoutMs)}.`;
    return { outcome: "timed_out", error: { code: "timed_out", message, hint: timeoutHint(preset) } };
  }
  if (exit.signal) log.note(`The command ${describeExit(exit)}.`);
  return { outcome: exit.code === 0 ? "passed" : "failed", exitCode: exit.code };
}

async function runPreset(
  execution: Execution,
  workplace: RunCheckout,
  cleanup: AsyncDisposableStack,
): Promise<CommandResult> {
  const { host, witness, run, log, step } = execution;
  const { root } = workplace;
  // The preset is looked up twice: a wrong name should fail before an install, and an install may add a virtual
  // environment.
  const named = await requirePreset(execution, workplace);
  const preset = (await workplace.install?.(named)) ? await requirePreset(execution, workplace) : named;
  const { argv, dir, needs, source } = preset;
  const cwd = join(root, dir);
  assertFolder(preset, root, workplace.label);
  const manifest = source === "script" && readManifest(cwd);
  if (manifest) assertDependencies(root, cwd, manifest, argv[0] as PackageManager);

  const config = readRepositoryConfig(root, await listWorktrees(run.repository));
  const environment = await openRunEnvironment(execution, workplace, config, "preset");
  const { servers, survey } = await startNeededServers(execution, workplace, config, needs, cleanup);
  const urls = servers.flatMap(({ url, variables }) => variables.map((name) => [name, url]));
  const profile = host.findProfile();
  const searchPath = workplace.scope.variables?.PATH ?? run.searchPath;
  const variables = {
    ...runEnvironment(searchPath, { ...environment.variables, ...profile.variables }),
    ...Object.fromEntries(urls),
    [RUN_VARIABLE]: run.id,
  };
  const script = manifest ? manifest.scripts[argv[2] ?? ""] : undefined;
  const filled = await environment.fillCommand(argv);
  const env = await survey.prepareCommand({ argv: filled, cwd, env: variables }, script);
  const launch = { workplace, survey, preset, config, profile, servers, variables: Object.keys(env).sort() };
  await witness.beforeCommand(launch);
  step();
  const command = { argv: narrowCommand({ ...preset, argv: filled }, run.files), cwd, env };
  const exit = await runCommand(execution, command, environment, preset.timeoutMs);
  const ending = describeExitOutcome(exit, preset, log);
  if (ending.outcome !== "passed") ending.failure = await failingLines(log.file, log.cursor, execution.restartedAt);
  const artifacts = config.presets[preset.name]?.artifacts ?? [];
  if (run.isolation && artifacts.length > 0) {
    ending.artifacts = await host.keepArtifacts(root, artifacts).catch((error: unknown) => {
      log.note(`The artifacts could not be kept: ${toAppError(error).message}`);
      return null;
    });
  }
  await witness.afterCommand(launch, ending);
  return ending;
}

/** A server's output is in its error's details, and not in the run's log. */
async function wasBlockedByOverlay(
  { log }: Execution,
  { mustGiveUpOverlay }: RunCheckout,
  error?: AppError,
): Promise<boolean> {
  if (!mustGiveUpOverlay) return false;
  for await (const lines of readLogLines(log.file, log.cursor, 0))
    if (lines.map(plainText).some(mustGiveUpOverlay)) return true;
  return [error?.details?.log ?? []].flat().map(String).some(mustGiveUpOverlay);
}

/** Undefined if it has failed in a way that it would not without its overlay. */
async function attemptRun(execution: Execution): Promise<CommandResult | undefined> {
  await using cleanup = new AsyncDisposableStack();
  const workplace = await openRunCheckout(execution, cleanup);
  try {
    const result = await runPreset(execution, workplace, cleanup);
    return result.outcome === "failed" && (await wasBlockedByOverlay(execution, workplace)) ? undefined : result;
  } catch (error) {
    if (error instanceof AppError && (await wasBlockedByOverlay(execution, workplace, error))) return undefined;
    throw withLastingHint(execution.host, error);
  }
}

/** Carries a run out on this machine. It throws where the command could not be run, or the run was cancelled. */
export async function executeRun(execution: Execution): Promise<CommandResult> {
  const { log, signal } = execution;
  const result = await attemptRun(execution);
  if (result) return result;
  signal.throwIfAborted();
  log.note(
    'That needs root or other users, which an overlay lacks, so the run starts again without one. To skip the first try, put `overlay = "off"` under [tests] in your own config.toml.',
  );
  return executeRun({ ...execution, restartedAt: log.cursor });
}
