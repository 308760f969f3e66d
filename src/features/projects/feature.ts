import { repositoryFinders, targetResolvers } from "../../core/callers/roles.ts";
import type { Feature } from "../../core/feature.ts";
import { worktreeListeners } from "../worktree-state/index.ts";
import { migrations } from "./migrations/index.ts";
import * as operations from "./operations.ts";
import { Projects } from "./registry.ts";
import { resolveRepository } from "./resolve.ts";

export const projectsFeature: Feature = {
  operations: [operations.addProject, operations.listProjects, operations.removeProject, operations.browseFolders],
  migrations,
  contributions: [
    worktreeListeners.provide({ moved: (move, app) => app.use(Projects).followMove(move) }),
    targetResolvers.provide(resolveRepository),
    repositoryFinders.provide((id, app) => app.use(Projects).byId(id)?.repository),
  ],
  open: (app) => app.use(Projects).load(),
};
