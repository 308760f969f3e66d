import { coreFeature } from "../core/core-feature.ts";
import type { Feature } from "../core/feature.ts";
import { activityFeature } from "./activity/feature.ts";
import { projectsFeature } from "./projects/feature.ts";
import { reservationsFeature } from "./reservations/feature.ts";
import { serversFeature } from "./servers/feature.ts";
import { worktreesFeature } from "./worktrees/feature.ts";

/** In start order: each comes after those that it uses. */
export const FEATURES: Feature[] = [
  coreFeature,
  projectsFeature,
  reservationsFeature,
  serversFeature,
  worktreesFeature,
  activityFeature,
];
