import type { Feature } from "../../core/feature.ts";
import { executionGuards } from "../projects/index.ts";
import { listWorktrees } from "./list.ts";
import { migrations } from "./migrations/index.ts";
import { checkConflicts, reviewWorktree } from "./review-operations.ts";
import { Setups } from "./setup.ts";
import { createWorktree, getSetupLog, setUpWorktree, trustWorktree } from "./start-operations.ts";
import { Trust } from "./trust.ts";

export const worktreesFeature: Feature = {
  operations: [
    listWorktrees,
    createWorktree,
    setUpWorktree,
    trustWorktree,
    getSetupLog,
    reviewWorktree,
    checkConflicts,
  ],
  migrations,
  contributions: [executionGuards.provide((path, app) => app.use(Trust).assertTrusted(path))],
  async open(app) {
    await app.use(Trust).load();
    await app.use(Setups).load();
  },
};
