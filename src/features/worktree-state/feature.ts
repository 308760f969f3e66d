import { repositoryFinders } from "../../core/callers/roles.ts";
import type { Feature } from "../../core/feature.ts";
import { Background } from "./background.ts";
import { KnownWorktrees } from "./ids/known-worktrees.ts";
import { migrations } from "./migrations/index.ts";
import { ObjectStore } from "./object-store.ts";

/** Knows which worktrees there are and what each holds now, and tells the other features when that changes. */
export const worktreeStateFeature: Feature = {
  operations: [],
  migrations,
  contributions: [repositoryFinders.provide((idOrPath, app) => app.use(KnownWorktrees).findOwner(idOrPath))],
  open: (app) => app.use(KnownWorktrees).load(),
  async start(app) {
    await app.use(ObjectStore).clear();
    await app.use(KnownWorktrees).catchUp();
  },
  stop: (app) => app.use(Background).stop(),
};
