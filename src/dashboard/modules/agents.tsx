import type { DashboardModule } from "../module.ts";

export const agentsModule: DashboardModule = {};
