import type { DashboardModule } from "../module.ts";

export const runsModule: DashboardModule = {};
