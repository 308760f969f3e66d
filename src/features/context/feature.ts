import type { Feature } from "../../core/feature.ts";

export const contextFeature: Feature = { operations: [] };
