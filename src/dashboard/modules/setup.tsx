import type { DashboardModule } from "../module.ts";

export const setupModule: DashboardModule = {};
