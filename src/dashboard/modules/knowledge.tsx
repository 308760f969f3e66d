import type { DashboardModule } from "../module.ts";

export const knowledgeModule: DashboardModule = {};
