import { lstatSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AppError, failed, notFound } from "../../../core/errors.ts";
import { report } from "../../../system/diagnostics.ts";
import { childEnvironment } from "../../../system/environment.ts";
import { listWorktrees, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { type Command, describeExit } from "../../../system/processes/spawn.ts";
import type { RunScope, WorktreeEnvironment } from "../../environment/index.ts";
import { assertPresent, CONFIG_FILE, readRepositoryConfig } from "../../projects/index.ts";
import { runCommand } from "../execution/command.ts";
import { openRunEnvironment } from "../execution/environment.ts";
import type { Execution, RunHost } from "../execution/execution.ts";
import type { Isolation, Recipe } from "../model.ts";
import { failingLines } from "../output/failing-lines.ts";
import { DEFAULT_TIMEOUT_MS } from "../queue/limits.ts";
import { CheckoutLayout } from "../surroundings/layout.ts";
import { checkOut } from "./clone.ts";
import { hideFromGit } from "./includes.ts";
import type { RunCheckout } from "./model.ts";
import { openPrivateFolders, type PrivateFolders } from "./private/folders.ts";
import { DOWNLOADS, INSTALL_CACHES, TOOL_STATE } from "./private/shared-folders.ts";
import { keepInheritedLists, listToolSettings } from "./private/tool-settings.ts";
import { providePythonEnvironment } from "./python-environment.ts";
import { chooseSetup } from "./setup.ts";
import { tearDownWorkspace } from "./teardown.ts";
import type { Workspace } from "./warm/workspace.ts";

function locateCheckout(root: string, worktrees: Worktree[]): Pick<RunCheckout, "root" | "layout" | "includesFrom"> {
  const layout = new CheckoutLayout(
    root,
    worktrees.map(({ path }) => path),
  );
  return { root, layout, includesFrom: worktrees.find(({ isMain }) => isMain)?.path };
}

async function openWorktreeCheckout({ host, witness, run }: Execution, scope: RunScope): Promise<RunCheckout> {
  const read = async (): Promise<Worktree | undefined> =>
    (await host.refreshWorktrees()).find(({ id }) => id === run.worktreeId);
  const worktree = await read();
  if (!worktree) throw notFound("worktree_missing", `${run.worktree} is no longer a worktree.`, "See `wts wt list`.");
  await witness.sawWorktreeAt(worktree.path);
  await host.assertMayExecute(assertPresent(worktree).path);
  const place = locateCheckout(worktree.path, await listWorktrees(run.repository));
  return { ...place, scope, label: worktreeLabel(worktree), branch: async () => (await read())?.branch ?? null };
}

async function runSetupCommand(
  execution: Execution,
  environment: WorktreeEnvironment,
  command: Pick<Command, "argv" | "cwd" | "env">,
): Promise<void> {
  const { log } = execution;
  const filled = { ...command, argv: await environment.fillCommand(command.argv) };
  const exit = await runCommand(execution, filled, environment, DEFAULT_TIMEOUT_MS);
  if (exit !== "timed_out" && exit.code === 0) return;
  const ending = exit === "timed_out" ? "timed out" : describeExit(exit);
  throw failed(
    "setup_failed",
    `The set-up command ${command.argv.join(" ")} ${ending}.`,
    `Read the run's log. \`worktrees.setup\` in ${CONFIG_FILE} sets the commands.`,
    { log: await failingLines(log.file, log.cursor, execution.restartedAt) },
  );
}

/** Untrusted code neither gets a kept install nor leaves one. */
async function install(
  execution: Execution,
  scope: RunScope,
  workspace: Workspace,
  { home, pythons, overlay }: PrivateFolders,
  recipe: Recipe,
  isTrusted: boolean,
): Promise<boolean> {
  const { host, run, log } = execution;
  const { root } = workspace;
  const { repository, searchPath } = run;
  const config = readRepositoryConfig(root, await listWorktrees(repository));
  const { commands, dir } = await chooseSetup(root, recipe.dir, config);
  if (commands.length === 0) return false;
  const environment = await openRunEnvironment(execution, { root, scope }, config, "setup");
  scope.cleanup.defer(() => tearDownWorkspace(execution, root, config, environment));
  // An install needs the user's registry settings. It must leave the lock file as the commit has it.
  const env = { ...childEnvironment(searchPath), CI: "true", npm_config_save: "false", ...environment.variables };
  execution.step("Installing dependencies");
  await workspace.setUp({
    repository,
    commit: run.isolation?.commit ?? "",
    commands,
    env,
    home,
    pythons: [...pythons.copies.values()],
    maxBytes: isTrusted ? host.workspaces.maxBytes : 0,
    describe: async (argv) => [
      dir,
      config.env,
      config.databases,
      await host.describeTools(root, { ...recipe, argv, dir }),
    ],
    withoutOwnEdits: host.withoutOwnEdits,
    async run(argv) {
      await runSetupCommand(execution, environment, { argv, cwd: join(root, dir), env });
      await overlay?.unmount();
      home.handOver(overlay ? DOWNLOADS : INSTALL_CACHES);
    },
    findOverlayWrite: async () => overlay?.findWrite(TOOL_STATE),
    note: (text) => log.note(text),
  });
  return true;
}

async function openWorkspace(
  execution: Execution,
  isolation: Isolation,
  scope: RunScope,
  cleanup: AsyncDisposableStack,
): Promise<RunCheckout> {
  const { host, run, config } = execution;
  const { repository } = run;
  const { workspaces } = host;
  const workspace = workspaces.pool.take(repository);
  const { root } = workspace;
  execution.step(`Checking out ${isolation.label} in a temporary workspace`);
  // The next run may get this path, so it is given up after all else that was made for this one.
  scope.cleanup.defer(async () => {
    await workspaces.homeWrites
      .record(workspace.folder)
      .catch((error: unknown) => report("could not look for what a run left", error));
    await workspace.release();
    await workspaces.trim();
  });
  host.registerWorkspace(root, scope);
  cleanup.defer(() => host.discardServers(root));
  const worktrees = await host.refreshWorktrees();
  const origin = worktrees.find(({ id }) => id === run.worktreeId)?.path ?? run.worktree;
  await checkOut(
    repository,
    isolation.commit,
    root,
    worktrees.map(({ path }) => path),
  );
  if (config !== undefined && !lstatSync(join(root, CONFIG_FILE), { throwIfNoEntry: false })) {
    writeFileSync(join(root, CONFIG_FILE), config);
    hideFromGit(root, [CONFIG_FILE]);
  }
  const given = await host.provideIncludes(root, worktrees, isolation, origin);
  scope.isUntrusted = given.source === undefined;
  const place = locateCheckout(root, worktrees);
  const folders = await openPrivateFolders(execution, workspace, place.layout, scope.cleanup);
  scope.overlay = folders.overlay;
  const setVariables = async (): Promise<void> => {
    const settings = await listToolSettings(workspace, run.searchPath, folders.overlay !== undefined);
    scope.presetVariables = { ...folders.variables, ...settings };
    scope.variables = { ...folders.variables, ...keepInheritedLists(settings, childEnvironment(run.searchPath)) };
  };
  await setVariables();
  return {
    ...place,
    scope,
    relinking: folders.relinking,
    label: isolation.label,
    given,
    findSharedWrites: workspaces.homeWrites.watch(workspace.folder, workspaces.settings.shared_folders, (text) =>
      execution.log.note(text),
    ),
    mustGiveUpOverlay: folders.overlay?.mustBeGivenUp.bind(folders.overlay),
    branch: async () => null,
    async install(recipe) {
      const hasInstalled = await install(execution, scope, workspace, folders, recipe, given.source !== undefined);
      const hasCopied =
        given.source !== undefined &&
        (await providePythonEnvironment(given.source, root, recipe, run.searchPath, folders.pythons));
      await folders.overlay?.endSetup();
      folders.home.endSetup(folders.overlay);
      // The set-up may have installed an installer.
      await setVariables();
      return hasInstalled || hasCopied;
    },
  };
}

/** A workspace is deleted with its run, so a hint must not send anyone there. */
export function withLastingHint({ workspaces }: RunHost, error: unknown): unknown {
  if (!(error instanceof AppError) || !error.hint.includes(workspaces.pool.folder)) return error;
  const hint =
    error.code === "dependencies_missing"
      ? `Commit a lock file at the root, or give the install commands as \`worktrees.setup\` in ${CONFIG_FILE}.`
      : "That temporary workspace is deleted. To look further, run the preset in a worktree with the same content.";
  return new AppError(error.kind, error.code, error.message, hint, error.details);
}

/** Prepares the folder that a run executes in. Whatever it creates is removed when `cleanup` is disposed. */
export function openRunCheckout(execution: Execution, cleanup: AsyncDisposableStack): Promise<RunCheckout> {
  const { id, preset, isolation, worktreeId, worktree: path } = execution.run;
  // Added first, so that what features made for the run goes after the servers that use it.
  const scope = { id, preset, worktree: { id: worktreeId, path }, cleanup: cleanup.use(new AsyncDisposableStack()) };
  return isolation ? openWorkspace(execution, isolation, scope, cleanup) : openWorktreeCheckout(execution, scope);
}
