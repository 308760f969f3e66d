import type { Feature } from "../../core/feature.ts";
import { placeholderKinds, variableProviders } from "../environment/index.ts";
import { beforeCommand } from "../projects/index.ts";
import { envFileOriginals } from "../runs/index.ts";
import { worktreeListeners } from "../worktree-state/index.ts";
import { afterForgetting, fileGuards, setupSteps } from "../worktrees/index.ts";
import { CopyRecords } from "./copies/records.ts";
import { CopyUpkeep, copiesFollowWorktrees } from "./copies/upkeep.ts";
import { CopiedEnvFiles, checkNewWorktrees } from "./env-files/copied-by-hand.ts";
import { undoPointing } from "./env-files/original.ts";
import { keepAwayFromSources } from "./env-files/redirect.ts";
import { databasePlaceholder, databaseVariables } from "./environment.ts";
import { migrations } from "./migrations/index.ts";
import { getDatabaseShell, listDatabaseLogins, listDatabases, resetDatabase } from "./operations.ts";
import { setUpDatabases } from "./set-up.ts";

export const databasesFeature: Feature = {
  operations: [listDatabases, listDatabaseLogins, getDatabaseShell, resetDatabase],
  migrations,
  contributions: [
    variableProviders.provide(databaseVariables),
    placeholderKinds.provide(databasePlaceholder),
    setupSteps.provide(setUpDatabases),
    envFileOriginals.provide(undoPointing),
    worktreeListeners.provide(copiesFollowWorktrees),
    worktreeListeners.provide(checkNewWorktrees),
    beforeCommand.provide((app, repository) => app.use(CopiedEnvFiles).check(repository)),
    fileGuards.provide(keepAwayFromSources),
    afterForgetting.provide((worktreeId, app) => app.use(CopyUpkeep).dropAllFor(worktreeId)),
  ],
  open: (app) => app.use(CopyRecords).load(),
  async start(app) {
    app.use(CopiedEnvFiles).start();
    await app.use(CopyUpkeep).start();
  },
  stop(app) {
    app.use(CopiedEnvFiles).stop();
    app.use(CopyUpkeep).stop();
  },
};
