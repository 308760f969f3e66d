export * from "../../system/settings/placeholders.ts";
export {
  CONFIG_FILE,
  findConfigKey,
  findProjectConfig,
  type RepositoryConfig,
  readRepositoryConfig,
  repositoryConfig,
} from "./config.ts";
export { pullRequestFact, type WorktreeFacts, worktreeFacts } from "./facts.ts";
export * from "./folder-template.ts";
export * from "./operations.ts";
export * from "./profile-variables.ts";
export { type ProjectDraft, Projects } from "./registry.ts";
export { movePortRemedy } from "./remedies.ts";
export * from "./resolve.ts";
export { type ComposeConfig, SERVICE_PORT } from "./sections/compose.ts";
export type { DatabaseConfig } from "./sections/databases.ts";
export { listMounts, type Mount } from "./sections/mount.ts";
export { poolName } from "./sections/pools.ts";
export type { PresetConfig } from "./sections/presets.ts";
export type { ProcessConfig } from "./sections/processes.ts";
export type { ProjectConfig } from "./sections/projects.ts";
export { listProcessNames, listWithNeeds } from "./sections/references.ts";
export * from "./slots.ts";
export { type Project, projects } from "./tables.ts";
