import { MCP_PAGE_BYTES, shortenPage } from "../../../core/operations/paging.ts";
import { summarizePullRequest } from "../../../presentation/pull-request-text.ts";
import { clip, shortList } from "../../../system/text.ts";
import type { WorktreeRow } from "./row.ts";

interface Listing {
  worktrees: WorktreeRow[];
}

/** A result holds its JSON twice, and so stays under 20 KB. */
const COMPACT_BYTES = 8_600;
const FILES_NAMED = 5;
const HINT = "Rows are compact. Give limit for whole rows, a page at a time. check_conflicts names the pairs.";

function summarize(row: WorktreeRow): string {
  const { changes, ahead, behind, inProgress, conflicts, setup, receipts = [], agents = [] } = row;
  const facts = [
    row.current && "you are here",
    row.missing && "missing",
    row.problem && "unreadable",
    changes > 0 && `${changes} changed`,
    ahead > 0 && `${ahead} ahead`,
    behind > 0 && `${behind} behind`,
    inProgress && `in a ${inProgress}`,
    row.needsSync && (row.moveObstacle ? `needs sync (${row.moveObstacle.code})` : "needs sync"),
    row.keptCopies && `a save was kept as ${shortList(row.keptCopies, 3)}`,
    row.merged && "merged",
    row.untrusted && "untrusted",
    row.pullRequest && summarizePullRequest(row.pullRequest),
    row.pushRequested && "push requested",
    row.mergeRequested && "merge requested",
    (setup === "running" || setup === "failed") && `set-up ${setup}`,
    conflicts ? conflicts.length > 0 && `conflicts with ${conflicts.length}` : "conflicts not known yet",
    ...receipts.map(({ preset, state }) => `${preset} ${state}`),
    ...agents.map(({ type, state }) => `${type} ${state}`),
  ];
  return facts.filter(Boolean).join(", ") || "clean";
}

/** Whole rows if they fit or a page of them was asked for. Otherwise every worktree, in brief. */
export function shortenListing(listing: Listing, input: { offset: number; limit?: number }): Record<string, unknown> {
  const { worktrees } = listing;
  const fits = Buffer.byteLength(JSON.stringify(worktrees)) <= MCP_PAGE_BYTES;
  if (fits || input.limit !== undefined) return shortenPage("worktrees", listing, input);
  const files = new Set(worktrees.flatMap(({ conflicts }) => conflicts?.flatMap((other) => other.files) ?? []));
  const compact = {
    ...listing,
    worktrees: worktrees.map((row) => ({ path: row.path, branch: row.branch, summary: summarize(row) })),
    conflictFiles: [...files].slice(0, FILES_NAMED).map((file) => clip(file, 80)),
    compact: true,
    hint: HINT,
  };
  return shortenPage("worktrees", compact, input, COMPACT_BYTES);
}
