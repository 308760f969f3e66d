import type { Feature } from "../../core/feature.ts";

export const runsFeature: Feature = { operations: [] };
