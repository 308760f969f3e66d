import type { Feature } from "../../core/feature.ts";
import { listWorktrees } from "./list.ts";

export const worktreesFeature: Feature = { operations: [listWorktrees] };
