import { clientKey } from "../../core/callers/caller.ts";
import { repositoryFinders, requireRole } from "../../core/callers/roles.ts";
import type { Feature } from "../../core/feature.ts";
import { watchables } from "../../core/slots.ts";
import { factsProviders, occupantFinders, Projects, projectCleanups } from "../projects/index.ts";
import { keptInstallSizes } from "../servers/index.ts";
import { formerPathColumns, worktreeListeners } from "../worktree-state/index.ts";
import { Workspaces } from "./checkout/workspaces.ts";
import { RunHistory } from "./history.ts";
import * as tests from "./index.ts";
import { migrations } from "./migrations/index.ts";
import { TestProfiles } from "./profiles/profiles.ts";
import { Queue } from "./queue/queue.ts";
import { ReceiptColumn } from "./receipts/column.ts";
import { runs } from "./tables.ts";
import { describeRunStatus } from "./view.ts";

export const runsFeature: Feature = {
  operations: [
    tests.listTestPresets,
    tests.runTest,
    tests.getTestRunStatus,
    tests.getTestRun,
    tests.cancelTestRun,
    tests.getTestRunLog,
    tests.listTestRunArtifacts,
    tests.readTestRunArtifact,
    tests.listTestRuns,
    tests.getTestLimits,
    tests.setTestLimits,
    tests.listTestProfiles,
    tests.saveTestProfile,
    tests.assignTestProfile,
    tests.deleteTestProfile,
  ],
  migrations,
  contributions: [
    formerPathColumns.provide([runs.worktreeId]),
    worktreeListeners.provide({ gone: ({ id }, app) => app.use(RunHistory).markWorktreeRemoved(id) }),
    worktreeListeners.provide({ gone: ({ id }, app) => app.use(ReceiptColumn).forget(id) }),
    keptInstallSizes.provide((repository, app) => app.use(Workspaces).pool.countBytes(repository)),
    projectCleanups.provide(async ({ repository }, app) => {
      if (app.use(Projects).list(repository).length === 0) await app.use(Workspaces).trim(repository);
    }),
    factsProviders.provide((request) => request.app.use(ReceiptColumn).read(request)),
    occupantFinders.provide(({ id }, app) => {
      const queue = app.use(Queue);
      const entries = [...queue.entries.values()].filter(({ place }) => place === id);
      // Queued runs are listed first, so that stopping them in this order starts none of them.
      return entries.toReversed().map((entry) => ({
        kind: "run",
        name: `test run ${entry.run.id.slice(0, 8)} (${entry.run.preset})`,
        callerId: clientKey(entry.caller) ?? entry.run.ownerId,
        stop: async () => void (await queue.cancel(entry, "It was cancelled, because its worktree is being removed.")),
      }));
    }),
    repositoryFinders.provide((id, app) => app.use(Queue).entries.get(id)?.run.repository),
    watchables.provide({
      field: "runId",
      async watch(runId, { app, caller }) {
        const run = await app.use(Queue).find(runId ?? "");
        requireRole(caller, run.repository, "viewer");
        return {
          on: [{ topic: "runs", subject: run.id }],
          read: () => ({ status: describeRunStatus(app, run), settled: run.state === "finished" }),
        };
      },
    }),
  ],
  open: (app) => app.use(TestProfiles).load(),
  async start(app) {
    await app.use(RunHistory).markInterrupted();
    await app.use(RunHistory).prune();
    await app.use(Workspaces).start();
  },
  stop(app) {
    app.use(Workspaces).stop();
    return app.use(Queue).stop();
  },
};
