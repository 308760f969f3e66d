import type { Feature } from "../../core/feature.ts";
import { executionGuards } from "../projects/index.ts";
import { beforeUp, heirFinders } from "../servers/index.ts";
import { formerPathColumns, worktreeListeners } from "../worktree-state/index.ts";
import { Moves } from "./bases/moves.ts";
import { syncAllWorktrees, syncWorktree } from "./bases/operations.ts";
import { recoverCheckoutUpdates } from "./checkout/update.ts";
import { recordsFollowWorktrees } from "./follow-worktrees.ts";
import { listAllWorktrees, listWorktrees } from "./list/operations.ts";
import {
  approveMerge,
  checkMerge,
  finishWorktree,
  listMergeRequests,
  mergeWorktree,
  rejectMerge,
} from "./merge/operations.ts";
import { listMerges, unmergeWorktree } from "./merge/unmerge-operations.ts";
import { migrations } from "./migrations/index.ts";
import { cleanupWorktree, discardWorktree, listPrunableWorktrees, pruneWorktrees } from "./removal/operations.ts";
import { recoverRemovals } from "./removal/recovery.ts";
import { forgetRemovedWorktree, listRemovedWorktrees, restoreWorktree } from "./removal/restore-operations.ts";
import { restoreWorktrees } from "./removal/restore-several.ts";
import { findHeirOfBranch } from "./removal/stable-ports.ts";
import { checkConflicts, reviewWorktree } from "./review/operations.ts";
import { recoverStarts } from "./start/checkout.ts";
import { installMissing } from "./start/missing-dependencies.ts";
import { createWorktree, getSetupLog, setUpWorktree, trustWorktree } from "./start/operations.ts";
import { Setups } from "./start/setup.ts";
import { mergeRequests, merges, setups, untrusted } from "./tables.ts";
import { Trust } from "./trust.ts";

export const worktreesFeature: Feature = {
  operations: [
    ...[listWorktrees, createWorktree, setUpWorktree, trustWorktree, getSetupLog, reviewWorktree, checkConflicts],
    ...[syncWorktree, checkMerge, mergeWorktree, finishWorktree, listMergeRequests, approveMerge, rejectMerge],
    ...[syncAllWorktrees, cleanupWorktree, discardWorktree, listPrunableWorktrees, pruneWorktrees],
    listAllWorktrees,
    ...[listRemovedWorktrees, restoreWorktree, restoreWorktrees, forgetRemovedWorktree, listMerges, unmergeWorktree],
  ],
  migrations,
  contributions: [
    formerPathColumns.provide([setups.worktreeId, untrusted.worktreeId, mergeRequests.worktreeId, merges.worktreeId]),
    worktreeListeners.provide(recordsFollowWorktrees),
    beforeUp.provide(installMissing),
    heirFinders.provide(findHeirOfBranch),
    executionGuards.provide((path, app) => app.use(Trust).assertTrusted(path)),
  ],
  async open(app) {
    await app.use(Trust).load();
    await app.use(Setups).load();
  },
  async start(app) {
    await recoverCheckoutUpdates(app);
    await recoverStarts(app);
    await recoverRemovals(app);
    app.use(Moves).start();
  },
  stop: (app) => app.use(Moves).stop(),
};
