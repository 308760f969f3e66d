import { endGitCalls } from "../system/git/run.ts";
import { Children } from "./children/children.ts";
import type { Feature } from "./feature.ts";
import { migrations } from "./migrations/index.ts";
import { Settings } from "./settings.ts";

/** The core's own tables and lifecycle. It starts first and stops last. */
export const coreFeature: Feature = {
  operations: [],
  migrations,
  open: (app) => app.use(Settings).load(),
  start: (app) => app.use(Children).endLeftovers(),
  async stop(app) {
    await Promise.all([app.use(Children).endAll(), endGitCalls()]);
  },
};
