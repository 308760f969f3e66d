import { type Command, Option } from "commander";
import type { OutputOf } from "../../../core/operations/operation.ts";
import type { refreshPullRequests } from "../../../features/forge/index.ts";
import type * as worktrees from "../../../features/worktrees/index.ts";
import { shellWord } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { confirm, paint, print, show, showProgress, usesJson } from "../../output.ts";
import { table } from "../../table.ts";
import { describeRemoved, leavingIfRemoved } from "./finish.ts";
import { pluralize } from "./review.ts";

type Row = Partial<Omit<worktrees.Prunable, "reason">> & { reason: string };

/** Long enough to hear of a pull request that was just merged, and short enough to bear offline. */
const FORGE_WAIT_MS = 3_000;

type Options = ProjectOption & { yes?: boolean; dryRun?: boolean };

interface Found {
  candidates: worktrees.Prunable[];
  branches: worktrees.MergedBranch[];
}

type Pruned = Pick<OutputOf<typeof worktrees.pruneWorktrees>, "removed" | "kept" | "removedBranches" | "keptBranches">;

const NOTHING_FOUND: Found = { candidates: [], branches: [] };

async function findPrunable(projectId: string | undefined, shown: Found): Promise<Found> {
  const listed = await call<typeof worktrees.listPrunableWorktrees>("list_prunable_worktrees", { projectId });
  return {
    candidates: listed.worktrees.filter(({ path }) => !shown.candidates.some((one) => one.path === path)),
    branches: listed.branches.filter(({ branch }) => !shown.branches.some((one) => one.branch === branch)),
  };
}

async function printFound({ candidates, branches }: Found): Promise<void> {
  const rows: Row[] = [...candidates, ...branches.map(({ branch }) => ({ branch, reason: "merged, no worktree" }))];
  if (rows.length === 0 || usesJson()) return;
  const { default: prettyBytes } = await import("pretty-bytes");
  print(
    await table(rows, [
      { title: "BRANCH", cell: ({ branch }) => paint("bold", branch ?? "(detached)"), minWidth: 14 },
      { title: "WHY", cell: ({ reason }) => reason },
      { title: "DISK", cell: ({ bytes }) => (bytes === undefined ? "" : prettyBytes(bytes)), keep: 2 },
      { title: "PATH", cell: ({ path }) => paint(undefined, path ?? ""), minWidth: 20, keep: 1 },
      { title: "STAYS", cell: ({ blocked }) => (blocked ? paint("yellow", blocked) : ""), minWidth: 30 },
    ]),
  );
}

/** Empty if none of it can be removed. */
async function describeRemovable({ candidates, branches }: Found): Promise<string> {
  const { default: prettyBytes } = await import("pretty-bytes");
  const free = candidates.filter(({ blocked }) => !blocked);
  const freed = prettyBytes(free.reduce((sum, { bytes }) => sum + bytes, 0));
  const parts = [
    branches.length > 0 && `${branches.length} merged ${branches.length === 1 ? "branch" : "branches"}`,
    free.length > 0 && `${pluralize(free.length, "worktree")} and free ${freed}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function describePruned({ removed, kept, removedBranches, keptBranches }: Pruned): string {
  return [
    ...removed.map((worktree) => describeRemoved(worktree)),
    ...removedBranches.map(
      ({ branch }) =>
        `Deleted the branch ${paint("bold", branch)}. ${paint("dim", `Undo within 30 days: wts wt restore ${shellWord(branch)}`)}`,
    ),
    ...keptBranches.map(({ branch, reason }) => paint("yellow", `Kept ${branch}: ${reason}`)),
    ...kept.map(({ path, reason }) => paint("yellow", `Kept ${path}: ${reason}`)),
  ].join("\n");
}

/** Shows what was found, and removes it if the user agrees. */
async function offer(found: Found, { project: projectId, yes, dryRun }: Options): Promise<Pruned | undefined> {
  await printFound(found);
  const what = await describeRemovable(found);
  if (!what || dryRun || !(yes || (await confirm(`Remove ${what}?`)))) return undefined;
  const paths = found.candidates.flatMap(({ path, blocked }) => (blocked ? [] : path));
  const input = { projectId, paths, branches: found.branches.map(({ branch }) => branch) };
  const pruned = await leavingIfRemoved(() => call<typeof worktrees.pruneWorktrees>("prune_worktrees", input));
  if (!usesJson()) print(describePruned(pruned));
  return pruned;
}

/** What a forge adds to that which was found without it. */
async function findMergedOnForge(projectId: string | undefined, shown: Found): Promise<Found> {
  const input = { projectId, waitMs: FORGE_WAIT_MS, forPruning: true };
  const { notice, merged = [] } = await call<typeof refreshPullRequests>("refresh_pull_requests", input);
  if (notice) showProgress(notice);
  const hasNews = merged.some((path) => !shown.candidates.some((one) => one.path === path));
  return hasNews ? findPrunable(projectId, shown) : NOTHING_FOUND;
}

/** What needs no network is done and printed before the forge is asked. */
async function prune(options: Options): Promise<void> {
  const local = await findPrunable(options.project, NOTHING_FOUND);
  const first = await offer(local, options);
  const remote = await findMergedOnForge(options.project, local);
  const rounds = [first, await offer(remote, options)].filter((round) => round !== undefined);
  const result = {
    candidates: [...local.candidates, ...remote.candidates],
    branches: [...local.branches, ...remote.branches],
    removed: rounds.flatMap((round) => round.removed),
    kept: rounds.flatMap((round) => round.kept),
    removedBranches: rounds.flatMap((round) => round.removedBranches),
    keptBranches: rounds.flatMap((round) => round.keptBranches),
  };
  if (result.kept.length + result.keptBranches.length > 0) process.exitCode = 1;
  if (rounds.length > 0 && !usesJson()) return;
  const what = await describeRemovable(result);
  await show(result, () =>
    what ? `Nothing was removed. \`wts wt prune --yes\` would remove ${what}.` : "There is nothing to prune.",
  );
}

export function addPruneCommand(wt: Command): void {
  withProject(
    command(
      wt,
      "prune",
      "Remove merged and missing worktrees, and merged branches that have none, after asking",
      "wt prune --yes",
    ),
  )
    .addOption(new Option("-y, --yes", "do not ask").conflicts("dryRun"))
    .option("--dry-run", "only list them")
    .action(prune);
}
