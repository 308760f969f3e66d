import type { Feature } from "../../core/feature.ts";

export const identityFeature: Feature = { operations: [] };
