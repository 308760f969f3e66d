import { setTimeout as delay } from "node:timers/promises";
import type { Feature } from "../../core/feature.ts";
import { callerNotices } from "../../core/slots.ts";
import { briefingParagraphs } from "../agents/index.ts";
import { dropReports } from "../context/index.ts";
import { type WorktreeListener, worktreeListeners } from "../worktree-state/index.ts";
import { afterMergeDecision, afterUnmerge, approvedTerms, commitHolders } from "../worktrees/index.ts";
import { findOpenApproval } from "./approvals.ts";
import { Closer } from "./closing.ts";
import { Decisions } from "./decisions.ts";
import { briefOnDrop, DropNotices, findDropReport, isRepairable } from "./drop-reports.ts";
import { landWorktrees, queueMergeRequests, queueWorktrees } from "./land-operations.ts";
import { migrations } from "./migrations/index.ts";
import {
  cancelQueueEntries,
  followQueueEntries,
  getMergeQueue,
  moveQueueEntry,
  resumeMergeQueue,
} from "./queue-operations.ts";
import { MergeQueues } from "./queues.ts";
import { Repairs } from "./repairs.ts";
import { QueueStore } from "./store.ts";

/** A hook or a push may hang. What is cut short then is taken up as after a kill. */
const STOP_WAIT_MS = 5_000;

const entriesFollowWorktrees: WorktreeListener = {
  async moved({ id, path }, app) {
    const entry = app.use(QueueStore).latest(id);
    if (entry) await app.use(QueueStore).update([entry], () => ({ path }));
  },
  async gone({ id }, app) {
    app.use(DropNotices).update();
    const [entry, queues] = [app.use(QueueStore).latest(id), app.use(MergeQueues)];
    if (entry?.state !== "queued" || queues.isLanding(entry)) return;
    const message = "Its worktree was removed while it waited.";
    await queues.cancel([entry], { code: "worktree_removed", message, hint: "`wts wt restore` brings it back." });
  },
};

/** Lands approved tasks in batches, with one run of the gate for many. */
export const mergeQueueFeature: Feature = {
  operations: [
    ...[landWorktrees, queueWorktrees, queueMergeRequests],
    ...[getMergeQueue, followQueueEntries, cancelQueueEntries, moveQueueEntry, resumeMergeQueue],
  ],
  migrations,
  contributions: [
    worktreeListeners.provide(entriesFollowWorktrees),
    callerNotices.provide((caller, app) => app.use(DropNotices).take(caller)),
    dropReports.provide(findDropReport),
    briefingParagraphs.provide(briefOnDrop),
    approvedTerms.provide(findOpenApproval),
    afterMergeDecision.provide((app, decision) => app.use(Decisions).add(decision)),
    afterUnmerge.provide(async (app, mergeId) => {
      await app.use(Decisions).forgetMerge(mergeId);
      const store = app.use(QueueStore);
      const undone = store.all().filter(({ id }) => id === mergeId);
      await store.addNote(undone, "It has been unmerged since.");
    }),
    commitHolders.provide((app, { id }) => {
      const entry = app.use(QueueStore).latest(id);
      // A repair is put forward as the commit that its agent leaves.
      const isHeld = entry && (!entry.closed || (entry.repair === "sent" && isRepairable(app, entry)));
      return isHeld ? "the merge queue" : undefined;
    }),
  ],
  open: (app) => app.use(QueueStore).load(),
  start(app) {
    const wake = (): void => {
      app.use(MergeQueues).wake();
      app.use(Closer).wake();
      app.use(DropNotices).update();
    };
    app.events.subscribe([{ topic: "merge-queue" }], wake);
    app.events.subscribe([{ topic: "agents" }], ({ subject }) => app.use(Repairs).check(subject));
    app.events.subscribe([{ topic: "worktrees" }], ({ subject }) => app.use(DropNotices).lookForMergesLater(subject));
    wake();
    app.use(DropNotices).lookForMergesLater();
    for (const { repairAgentId } of app.use(QueueStore).all()) if (repairAgentId) app.use(Repairs).check(repairAgentId);
  },
  async stop(app) {
    const stopped = Promise.all([app.use(MergeQueues).stop(), app.use(Closer).stop()]);
    await Promise.race([stopped, delay(STOP_WAIT_MS)]);
  },
};
