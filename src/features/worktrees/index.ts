export { type ConflictWith, type ForecastConflict, worktreeConflicts } from "./forecast.ts";
export { listWorktrees, type WorktreeRow } from "./list.ts";
export { type ChangedFile, type DiffSummary, diffSummary, type ReviewedCommit } from "./review.ts";
export { checkConflicts, reviewWorktree } from "./review-operations.ts";
export { afterStart, type StartedWorktree } from "./slots.ts";
export { finishSetup, openWorktree, type StartRequest, type StartResult } from "./start.ts";
export { createWorktree, getSetupLog, setUpWorktree, trustWorktree } from "./start-operations.ts";
