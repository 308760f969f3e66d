import { changeDetectors } from "../../core/events/change-detectors.ts";
import type { Feature } from "../../core/feature.ts";
import { watchables } from "../../core/slots.ts";
import { placeholderKinds, variableProviders } from "../environment/index.ts";
import { factsProviders, projectCleanups, projectReleases } from "../projects/index.ts";
import { formerPathColumns, worktreeListeners } from "../worktree-state/index.ts";
import { serversFollowWorktrees } from "./capacity/follow-worktrees.ts";
import { ServerPool } from "./capacity/pool.ts";
import { Upkeep } from "./capacity/upkeep.ts";
import { usageDetector } from "./capacity/usage-detector.ts";
import { ComposeProjects } from "./compose/projects.ts";
import { assertMayTakeDown } from "./control/interruption.ts";
import { Switcher } from "./control/switching.ts";
import { resolveSites } from "./control/targets.ts";
import * as servers from "./index.ts";
import { migrations } from "./migrations/index.ts";
import { LastingPorts } from "./process/lasting-ports.ts";
import { addressPlaceholders, worktreeNameVariable } from "./process/placeholders.ts";
import { ServerProfiles } from "./profiles/profiles.ts";
import { PreviewNames } from "./sites/preview-names.ts";
import { Routing } from "./sites/routing.ts";
import { Sites } from "./sites/sites.ts";
import { watchedStatus } from "./status/status.ts";
import { directPorts, previewNames, sites } from "./tables.ts";

export const serversFeature: Feature = {
  operations: [
    servers.upProject,
    servers.downProject,
    servers.registerRepository,
    servers.getProjectStatus,
    servers.getProjectStatusCompact,
    servers.listProjectStatuses,
    servers.claimProject,
    servers.lockProject,
    servers.startProject,
    servers.previewWorktree,
    servers.restartProject,
    servers.stopProject,
    servers.getRuntimeLogs,
    servers.listProcesses,
    servers.controlProcess,
    servers.getServerCapacity,
    servers.setServerCapacity,
    servers.listServerProfiles,
    servers.saveServerProfile,
    servers.selectServerProfile,
    servers.deleteServerProfile,
    servers.setProjectHttps,
    servers.setProjectPort,
    servers.getStorage,
    servers.deleteNextCache,
  ],
  migrations,
  contributions: [
    formerPathColumns.provide([sites.activeWorktreeId, previewNames.worktreeId, directPorts.worktreeId]),
    worktreeListeners.provide(serversFollowWorktrees),
    changeDetectors.provide(
      usageDetector("server-usage", [{ topic: "servers" }, { topic: "processes" }], (app) =>
        app.use(ServerPool).supervised(),
      ),
    ),
    variableProviders.provide(worktreeNameVariable),
    ...addressPlaceholders.map((kind) => placeholderKinds.provide(kind)),
    factsProviders.provide(servers.serverFacts),
    projectReleases.provide(async (project, caller, app) => {
      const site = app.use(Sites).get(project);
      assertMayTakeDown(app, site, { caller });
      await app.use(Switcher).takeDown(site);
    }),
    projectCleanups.provide((project, app) => app.use(Upkeep).forgetProject(app.use(Sites).get(project))),
    watchables.provide({
      field: "projectId",
      async watch(projectId, { app, caller }) {
        const [site] = (await resolveSites(app, { projectId }, caller)).sites;
        const topics = ["projects", "servers", "reservations"] as const;
        return {
          on: topics.map((topic) => ({ topic, subject: site.project.id })),
          read: () => ({ status: watchedStatus(app, site) }),
        };
      },
    }),
  ],
  async open(app) {
    await app.use(PreviewNames).load();
    await app.use(ServerProfiles).load();
    await app.use(LastingPorts).load();
    await app.use(ComposeProjects).load();
    await app.use(Sites).load((site, head, worktreeId) => app.use(Routing).route(site, head, worktreeId));
  },
  start: (app) => app.use(Upkeep).restore(),
  async stop(app) {
    // The sites stay marked as up, so that the next controller brings them back.
    await app.use(ServerPool).stopAll();
    await app.use(ComposeProjects).settled();
    await Promise.all(
      app
        .use(Sites)
        .all()
        .map((site) => site.close()),
    );
  },
};
