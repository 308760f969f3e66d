import type { Feature } from "../../core/feature.ts";

export const agentsFeature: Feature = { operations: [] };
