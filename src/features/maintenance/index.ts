export * from "./check.ts";
export { checkData, createBackup } from "./operations.ts";
export { type Restored, restoreBackup } from "./restore.ts";
export { checkFileModes, checkGit, checkTools } from "./tool-checks.ts";
