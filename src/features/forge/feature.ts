import { changeDetectors } from "../../core/events/change-detectors.ts";
import type { Feature } from "../../core/feature.ts";
import { briefingParagraphs } from "../agents/index.ts";
import { factsProviders, listingNotices } from "../projects/index.ts";
import { worktreeListeners } from "../worktree-state/index.ts";
import { commitHolders, mergedElsewhere, pullRequestBases } from "../worktrees/index.ts";
import { briefOnPullRequest, findPullRequestBase, pullRequestFacts, recordsFollowWorktrees } from "./contributions.ts";
import { KnownPullRequests } from "./known.ts";
import { migrations } from "./migrations/index.ts";
import { getPullRequest, refreshPullRequests, sendPullRequestFeedback } from "./operations.ts";
import * as pushing from "./push-operations.ts";
import { pullRequestChanges, Refreshes } from "./refresh.ts";
import { pushApprovals } from "./requests.ts";

/** Pushes tasks, opens their pull requests, and knows how those stand. */
export const forgeFeature: Feature = {
  operations: [...Object.values(pushing), getPullRequest, sendPullRequestFeedback, refreshPullRequests],
  migrations,
  contributions: [
    factsProviders.provide(pullRequestFacts),
    listingNotices.provide((app, repository) => app.use(Refreshes).findNotice(repository)),
    mergedElsewhere.provide((app, task) => app.use(KnownPullRequests).findMerge(task)),
    commitHolders.provide(async (app, task) => (await pushApprovals.find(app, task)) && "a request to push it"),
    pullRequestBases.provide(findPullRequestBase),
    briefingParagraphs.provide(briefOnPullRequest),
    worktreeListeners.provide(recordsFollowWorktrees),
    changeDetectors.provide(pullRequestChanges),
  ],
  open: (app) => app.use(KnownPullRequests).load(),
  stop: (app) => app.use(Refreshes).stop(),
};
