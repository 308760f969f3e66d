import type { Feature } from "../../core/feature.ts";

export const knowledgeFeature: Feature = { operations: [] };
