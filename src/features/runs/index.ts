export type { QueueLimits } from "./limits.ts";
export type { Outcome } from "./model.ts";
export * from "./profile-operations.ts";
export { cancelRunsOf } from "./queue.ts";
export * from "./queue-operations.ts";
export { type Circumstances, type Receipt, receiptsOf } from "./receipts.ts";
export * from "./run-operations.ts";
export { ensureVerified, type Verification } from "./submit.ts";
export type { RunReceipt, RunSummary } from "./view.ts";
