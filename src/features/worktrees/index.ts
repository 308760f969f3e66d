export { Approvals } from "./approvals.ts";
export { type MovedChild, moveChildren } from "./bases/children.ts";
export { fetchBases } from "./bases/fetch.ts";
export { hasUnmergedCommits, isTaskMerged } from "./bases/merged.ts";
export { Moves, moveFacts } from "./bases/moves.ts";
export * from "./bases/operations.ts";
export { recordPushes } from "./bases/pushes.ts";
export { rememberBase } from "./bases/remember.ts";
export { findRemoteMerge, rememberRemoteMerge } from "./bases/remote-merge.ts";
export { findTaskBase, findTaskBases, foreignCommits, requireTaskBase, type TaskBase } from "./bases/task-base.ts";
export { ClientsAtWork } from "./clients-at-work.ts";
export { type FileGuard, fileGuards, type GuardedWorktree } from "./file-guards.ts";
export { MigrationCollisions } from "./forecast/collisions/collisions.ts";
export { type MigrationCollision, migrationCollision } from "./forecast/collisions/model.ts";
export type { ConflictWith, ForecastConflict } from "./forecast/conflicts.ts";
export { groupConflicts } from "./forecast/conflicts.ts";
export { Forecasts, worktreeConflicts } from "./forecast/forecasts.ts";
export { assertSettled, uncommittedPaths } from "./guards.ts";
export { CommitHistory } from "./history.ts";
export * from "./list/operations.ts";
export type { WorktreeRow } from "./list/row.ts";
export { RepositoryLocks } from "./locks.ts";
export type { MergeResult } from "./merge/merge.ts";
export * from "./merge/operations.ts";
export { type ListedMergeRequest, type MergeRequestView, mergeRequestView, requestedTerms } from "./merge/requests.ts";
export * from "./merge/steps.ts";
export * from "./merge/unmerge-operations.ts";
export { isAncestor } from "./refs.ts";
export type { MergedBranch } from "./removal/branches.ts";
export * from "./removal/operations.ts";
export type { RemovedWorktree } from "./removal/removal.ts";
export * from "./removal/restore-operations.ts";
export * from "./removal/restore-several.ts";
export { leaveMergedWorktree } from "./removal/stable-ports.ts";
export {
  type ChangedFile,
  changedFile,
  type DiffSummary,
  Diffs,
  diffSummary,
  type ReviewedCommit,
} from "./review/diff.ts";
export * from "./review/operations.ts";
export {
  afterMergeDecision,
  afterStart,
  afterUnmerge,
  commitHolders,
  type MergeDecision,
  mergedElsewhere,
  pullRequestBases,
  type RemoteMerge,
  replaceableFiles,
  type StartedWorktree,
} from "./slots.ts";
export { isBeingCheckedOut } from "./start/checkout.ts";
export { possibleBranchNames, rereadWorktree, resolveTask } from "./start/names.ts";
export * from "./start/operations.ts";
export { Setups } from "./start/setup.ts";
export * from "./start/setup-steps.ts";
export { finishSetup, openWorktree, retrySetup, type StartRequest, type StartResult } from "./start/start.ts";
export { choosePullRequestRemote } from "./start/start-point.ts";
export { Trust } from "./trust.ts";
export { KEEP_DAYS, KEEP_MS } from "./undo/archive.ts";
