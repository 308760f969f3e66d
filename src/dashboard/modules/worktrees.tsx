import type { DashboardModule } from "../module.ts";

export const worktreesModule: DashboardModule = {};
