import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { hasRole } from "../../../core/callers/caller.ts";
import { toAppError } from "../../../core/errors.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate } from "../../../core/operations/paging.ts";
import { unlessAborted } from "../../../system/abort.ts";
import { report } from "../../../system/diagnostics.ts";
import { isDirectory } from "../../../system/files.ts";
import { describeStanding, findDefaultBranch, findUpstreamLead } from "../../../system/git/bases.ts";
import { repositoryName, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { inOneLook } from "../../../system/one-look.ts";
import {
  factsProviders,
  listingNotice,
  listingNotices,
  Projects,
  projectField,
  resolveScope,
  type Scope,
  type Target,
} from "../../projects/index.ts";
import { freshnessField, KnownWorktrees, type WorktreeState, WorktreeStates } from "../../worktree-state/index.ts";
import { isTaskMerged } from "../bases/merged.ts";
import { Moves } from "../bases/moves.ts";
import { findTaskBases } from "../bases/task-base.ts";
import { type ConflictWith, groupConflicts } from "../forecast/conflicts.ts";
import { Forecasts } from "../forecast/forecasts.ts";
import { listRequestedTerms } from "../merge/requests.ts";
import { readSetupState } from "../start/manual-install.ts";
import { Trust } from "../trust.ts";
import { ChangeCounts } from "./change-counts.ts";
import { CommitFacts } from "./git-facts.ts";
import { type WorktreeRow, worktreeRow } from "./row.ts";
import { shortenListing } from "./summary.ts";

const FILES_PER_CONFLICT = 3;
const FORECAST_WAIT_MS = { exact: 5_000, recent: 200 };

/** A list does not wait for a long forecast. That goes on, and its answers are there for the next list. */
async function forecastSoon(
  app: App,
  repository: string,
  states: WorktreeState[],
  freshness: keyof typeof FORECAST_WAIT_MS,
): Promise<Map<string, ConflictWith[]> | undefined> {
  const forecast = app
    .use(Forecasts)
    .read(repository, { freshness, states })
    .then(groupConflicts, (error: unknown) => void report("could not forecast conflicts", error));
  return unlessAborted(forecast, AbortSignal.timeout(FORECAST_WAIT_MS[freshness])).catch(() => undefined);
}

function conflictColumn(worktree: Worktree, all: Map<string, ConflictWith[]> | undefined): WorktreeRow["conflicts"] {
  if (!all) return null;
  return (all.get(worktreeLabel(worktree)) ?? []).map(({ files, with: other }) => ({
    with: other,
    files: files.slice(0, FILES_PER_CONFLICT),
    fileCount: files.length,
  }));
}

const listInput = z.strictObject({ ...projectField, ...pageInput, ...freshnessField });

const listing = z.object({
  repository: z.string(),
  defaultBranch: z.string().nullable(),
  /** Says so if the default branch's upstream has commits that the local branch lacks. */
  baseNote: z.string().optional(),
  /** The same, as data. */
  upstreamLead: z
    .object({ name: z.string(), upstream: z.string(), standing: z.enum(["behind", "diverged"]) })
    .optional(),
  /** Why something is missing from the rows, or old. */
  notices: z.array(listingNotice).optional(),
  worktrees: z.array(worktreeRow),
  ...pageOutput,
});

export type WorktreeListing = z.output<typeof listing>;

async function describeWorktrees(app: App, known: Scope, input: z.output<typeof listInput>): Promise<WorktreeListing> {
  const { freshness } = input;
  const moves = app.use(Moves);
  if (freshness === "recent") moves.checkSoon(known.repository);
  const scope = freshness === "recent" ? known : await moves.settleScope(known);
  const { repository, project, here, worktrees: all } = scope;
  const [base, allStates] = await Promise.all([
    findDefaultBranch(repository),
    app.use(WorktreeStates).read(repository, all, freshness),
  ]);
  const { items: states, ...paging } = paginate(allStates, input);
  const worktrees = states.map(({ worktree }) => worktree);
  const bases = await findTaskBases(app, repository, worktrees);
  const isMerged = (worktree: Worktree, index: number): Promise<boolean> =>
    isTaskMerged(app, repository, worktree, bases[index]).catch(() => false);
  const [commits, changeCounts, merged, conflicts, requests, ...fromFeatures] = await Promise.all([
    app.use(CommitFacts).read(repository, worktrees, bases),
    Promise.all(states.map((state) => app.use(ChangeCounts).read(repository, state))),
    Promise.all(worktrees.map(isMerged)),
    forecastSoon(app, repository, allStates, freshness),
    listRequestedTerms(app),
    ...app
      .contributions(factsProviders)
      .map((provide) => provide({ app, repository, worktrees, allWorktrees: all, states, freshness, project })),
  ]);
  const setups = await Promise.all(worktrees.map((worktree) => readSetupState(app, scope, worktree)));
  const moved = await Promise.all(worktrees.map((worktree) => moves.describe(repository, worktree)));
  const rows: WorktreeRow[] = states.map(({ worktree, changes, inProgress, problem }, index) =>
    Object.assign(
      {
        ...worktree,
        ...{ dirty: changes.length > 0, changes: changeCounts[index], inProgress, problem },
        current: worktree === here,
        base: bases[index]?.name === worktree.branch ? null : (bases[index]?.name ?? null),
        needsSync: (bases[index]?.inherited ?? moved[index]?.moveObstacle) !== undefined && !merged[index],
        merged: merged[index],
        conflicts: conflictColumn(worktree, conflicts),
        mergeRequested: requests.has(worktree.id),
        mergeRequest: requests.get(worktree.id),
        setup: setups[index] ?? null,
        untrusted: app.use(Trust).findUntrusted(repository, worktree) !== undefined,
      },
      commits[index],
      moved[index],
      ...fromFeatures.map((facts) => facts.get(worktree.path)),
    ),
  );
  const notices = app.contributions(listingNotices).flatMap((find) => find(app, repository) ?? []);
  return {
    repository,
    defaultBranch: base?.name ?? null,
    baseNote: base && describeStanding(base),
    upstreamLead: base && findUpstreamLead(base),
    notices: notices.length > 0 ? notices : undefined,
    worktrees: rows,
    ...paging,
  };
}

export const listWorktrees = defineOperation({
  name: "list_worktrees",
  summary:
    "List a repository's worktrees with branch, changes, ahead and behind, conflicts, receipts, agents and preview URL.",
  input: listInput,
  output: listing,
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  handler: (input, { app, caller }) =>
    inOneLook(async () => describeWorktrees(app, await resolveScope(app, input, caller), input)),
  shorten: shortenListing,
});

/** Those with a project, and for a person also those that only have tasks. An agent reaches only registered ones. */
function listVisibleRepositories({ app, caller }: Call): Map<string, Target> {
  const withTasks = caller.role === "person" ? app.use(KnownWorktrees).listRepositoriesWithTasks() : [];
  return new Map<string, Target>([
    ...withTasks
      .filter((repository) => hasRole(caller, repository, "viewer") && isDirectory(repository))
      .map((repository): [string, Target] => [repository, { worktreePath: repository }]),
    ...app
      .use(Projects)
      .listFor(caller)
      .map(({ repository, id }): [string, Target] => [repository, { projectId: id }]),
  ]);
}

export const listAllWorktrees = defineOperation({
  name: "list_all_worktrees",
  summary: "List the worktrees of every repository that the caller may see.",
  input: z.strictObject(freshnessField),
  output: z.object({
    repositories: z.array(listing.extend({ name: z.string() })),
    /** Those that could not be read. They do not hide the rest. */
    unreadable: z.array(z.object({ repository: z.string(), message: z.string(), hint: z.string() })),
  }),
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  async handler(input, call) {
    const { app, caller } = call;
    const repositories = [];
    const unreadable = [];
    // In turn, since each repository gives the call its own variables.
    for (const [repository, target] of listVisibleRepositories(call)) {
      try {
        const scope = { ...(await resolveScope(app, target, caller)), project: undefined };
        const listed = await describeWorktrees(app, scope, { ...input, offset: 0 });
        repositories.push({ name: repositoryName(repository), ...listed });
      } catch (error) {
        const { message, hint } = toAppError(error);
        unreadable.push({ repository, message, hint });
      }
    }
    return { repositories: repositories.sort((a, b) => a.name.localeCompare(b.name)), unreadable };
  },
});
