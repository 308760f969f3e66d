import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { Children } from "../../core/children/children.ts";
import { listWorktrees, type WorktreeRef } from "../../system/git/repository.ts";
import { RunWorkspaces, WorktreeEnvironment } from "../environment/index.ts";
import { assertMayExecute } from "../projects/index.ts";
import { borrowServer, discardWorkspaceServers } from "../servers/index.ts";
import { KnownWorktrees, refreshWorktrees } from "../worktree-state/index.ts";
import { provideIncludes } from "./checkout/includes.ts";
import { Workspaces } from "./checkout/workspaces.ts";
import type { Execution, RunHost } from "./execution/execution.ts";
import { keepArtifacts } from "./output/artifacts.ts";
import { discoverPresets } from "./presets/presets.ts";
import { TestProfiles } from "./profiles/profiles.ts";
import { Toolchains } from "./receipts/toolchain.ts";
import { withoutOwnEdits } from "./surroundings/inputs.ts";

/** The parts of a controller, or of a worker, that one run may use. */
export function createRunHost(app: App, run: Execution["run"], caller: Caller): RunHost {
  const { id, repository, preset, searchPath } = run;
  const locate = (path: string): WorktreeRef => ({ id: app.use(KnownWorktrees).idByPath(repository, path), path });
  return {
    workspaces: app.use(Workspaces),
    spawn: (command) => app.use(Children).spawn(command),
    refreshWorktrees: () => refreshWorktrees(app, repository),
    assertMayExecute: (root) => assertMayExecute(app, root),
    discoverPresets: async (root, moreDirs) =>
      discoverPresets(app, { repository, worktrees: await listWorktrees(repository) }, root, moreDirs),
    findProfile: () => app.use(TestProfiles).findAssigned(repository, preset),
    describeTools: (root, recipe) => app.use(Toolchains).describe(recipe, { root, searchPath }),
    registerWorkspace: (root, scope) => app.use(RunWorkspaces).add(root, scope),
    provideIncludes: (root, worktrees, content, task) =>
      provideIncludes(app, { repository, worktrees }, content, task, root),
    withoutOwnEdits: (file, bytes) => withoutOwnEdits(app, file, bytes),
    openEnvironment: (root, request) =>
      WorktreeEnvironment.open(app, { ...request, repository, checkout: locate(root) }),
    borrowServer: (root, config, name, source) =>
      borrowServer(app, { repository, checkout: locate(root), config }, name, caller, source),
    discardServers: (root) => discardWorkspaceServers(app, repository, root),
    keepArtifacts: (root, patterns) => keepArtifacts(app, id, root, patterns),
  };
}
