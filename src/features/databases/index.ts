export { ENV_FILES, listEnvFiles, readAssignments } from "./env-files/folder.ts";
export { assertEnvFilesCanChange } from "./env-files/unignored.ts";
export { listDatabaseProbes } from "./health.ts";
export * from "./operations.ts";
export { type Address, isLoopback, isSameDatabase, parseDatabaseUrl } from "./source/address.ts";
export { databaseSettings } from "./source/allowed-hosts.ts";
export { urlFromSettings } from "./source/settings-url.ts";
export { readSource } from "./source/source.ts";
export type { DatabaseView } from "./view.ts";
