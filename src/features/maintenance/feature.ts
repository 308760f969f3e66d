import type { Feature } from "../../core/feature.ts";

export const maintenanceFeature: Feature = { operations: [] };
