import type { DashboardModule } from "../module.ts";
import { serversModule } from "./servers.tsx";

/** In the order of a project's tabs. */
export const MODULES: DashboardModule[] = [serversModule];
