import type { DashboardModule } from "../module.ts";

export const contextModule: DashboardModule = {};
