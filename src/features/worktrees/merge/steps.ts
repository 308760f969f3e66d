// The steps of a merge, for the merge queue, which takes them for many tasks at once.

export { stopsOnlyRebase } from "../bases/catch-up.ts";
export { startingCommits } from "../bases/task-base.ts";
export { listKeptCopies } from "../checkout/kept-copies.ts";
export { CommitHistory } from "../history.ts";
export { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
export { isAncestor } from "../refs.ts";
export { removeWorktree } from "../removal/removal.ts";
export { asOneStep, type ScriptCall } from "../scripts.ts";
export { readWorktreeSettings } from "../settings.ts";
export { rereadWorktree } from "../start/names.ts";
export { assertAtRest, assertUndisturbed, findCheckout, moveBranch } from "./advance.ts";
export { gateChangedError } from "./checks.ts";
export { buildMergeCommit, readTreeId } from "./combine.ts";
export { commitAll } from "./commit-all.ts";
export { type Gate, readGate, runGate } from "./gate.ts";
export { buildLanding, type InspectedTask, inspectTask, type MergeOptions, planMerge } from "./plan.ts";
export { findMergeRecord, forgetMerge, recordMerge } from "./records.ts";
export { findMergeRequest, mergeApprovals, requestById, requestedOptions, requestMerge } from "./requests.ts";
export { approvedTerms, findApprovedTerms, hasGainedFromBase } from "./terms.ts";
export { countCommitsFrom, isStackedBase, parentCommitsError } from "./unreviewed.ts";
