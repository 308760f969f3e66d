import type { Command } from "commander";
import type {
  listAllWorktrees,
  listWorktrees,
  WorktreeListing,
  WorktreeRow,
} from "../../../features/worktrees/index.ts";
import { describeKeptCopy } from "../../../presentation/kept-copy-text.ts";
import { describeRequestedTerms } from "../../../presentation/merge-request-text.ts";
import { summarizePullRequest } from "../../../presentation/pull-request-text.ts";
import { inStackOrder } from "../../../presentation/stack-order.ts";
import { wtsCommand } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { paint, paintState, print, show, showProgress } from "../../output.ts";
import { type Column, table } from "../../table.ts";
import { isOutsideRepository } from "../../whereabouts.ts";

function describeChanges({ missing, problem, locked, inProgress, changes, head }: WorktreeRow): string {
  const notes = [inProgress && `${inProgress} in progress`, locked && "locked", !head && "no commits"].filter(Boolean);
  if (missing || problem) return paint("red", [missing ? "missing" : "unreadable", ...notes].join(", "));
  return paint(
    changes > 0 || inProgress ? "yellow" : "dim",
    [changes > 0 ? `${changes} changed` : "clean", ...notes].join(", "),
  );
}

function describeServers({ servers = [] }: WorktreeRow): string {
  return servers
    .filter(({ state, active }) => state !== "stopped" || active)
    .map(
      ({ project, state, active }) =>
        `${active ? paint("green", "● ") : ""}${servers.length > 1 ? paint(undefined, `${project} `) : ""}${paintState(state)}`,
    )
    .join(", ");
}

function describeState({ merged, needsSync, mergeRequest, untrusted, setup }: WorktreeRow): string {
  const states = [
    mergeRequest && paint("cyan", `merge requested (${describeRequestedTerms(mergeRequest)})`),
    merged && paint("green", "merged"),
    needsSync && paint("yellow", "needs sync"),
    untrusted && paint("yellow", "untrusted"),
    setup === "running" && paint("yellow", "setting up"),
    setup === "failed" && paint("red", "set-up failed"),
  ];
  return states.filter(Boolean).join(", ");
}

const RECEIPT_STYLES = { passed: "green", failed: "red", unverified: "yellow", stale: "dim" } as const;

function describeReceipts({ receipts = [] }: WorktreeRow): string {
  return receipts
    .flatMap(({ preset, state }) => (state === "none" ? [] : paint(RECEIPT_STYLES[state], `${preset} ${state}`)))
    .join(", ");
}

function describeAgents({ agents = [] }: WorktreeRow): string {
  return agents
    .map(({ type, state }) => `${paint(undefined, type)} ${paintState(state.replaceAll("_", " "))}`)
    .join(", ");
}

function describeConflicts({ conflicts }: WorktreeRow): string {
  if (!conflicts) return paint("dim", "not known yet");
  return conflicts.length > 0 ? paint("red", conflicts.map((other) => other.with).join(", ")) : "";
}

function describePullRequest({ pullRequest, pushRequested }: WorktreeRow): string {
  const asked = pushRequested
    ? [paint("cyan", `${pushRequested === "push" ? "push" : "pull request"} to approve`)]
    : [];
  if (!pullRequest) return asked.join();
  const { state, checks, review } = pullRequest;
  const needsWork = state !== "closed" && (checks === "failing" || review === "changes_requested");
  const style = state === "merged" ? "green" : needsWork ? "red" : undefined;
  return [...asked, paint(style, summarizePullRequest(pullRequest))].join(", ");
}

/** `otherBase` is a base that is neither the default branch nor drawn above it. */
type ListedRow = WorktreeRow & { lines: string; otherBase?: string };

function describeBranch({ branch, head, lines, otherBase }: ListedRow): string {
  const name = paint("bold", branch ?? `(detached at ${head?.slice(0, 7)})`);
  return lines + name + (otherBase ? paint("dim", ` on ${otherBase}`) : "");
}

function drawStacks(worktrees: WorktreeRow[], defaultBranch: string | null): ListedRow[] {
  return inStackOrder(worktrees).map(({ row, lines }) => ({
    ...row,
    lines,
    otherBase: lines || row.base === defaultBranch ? undefined : (row.base ?? undefined),
  }));
}

const COLUMNS: Column<ListedRow>[] = [
  { title: "", cell: ({ current }) => (current ? "*" : "") },
  {
    title: "BRANCH",
    cell: describeBranch,
    minWidth: 14,
  },
  { title: "CHANGES", cell: describeChanges, minWidth: 10 },
  {
    title: "±",
    cell: ({ ahead, behind }) => [ahead && `↑${ahead}`, behind && `↓${behind}`].filter(Boolean).join(" "),
    keep: 7,
  },
  { title: "STATE", cell: describeState, minWidth: 9, keep: 9 },
  { title: "PULL REQUEST", cell: describePullRequest, minWidth: 14, keep: 7 },
  { title: "SERVER", cell: describeServers, minWidth: 9, keep: 4 },
  { title: "RECEIPT", cell: describeReceipts, minWidth: 11, keep: 5 },
  { title: "AGENT", cell: describeAgents, minWidth: 10, keep: 6 },
  { title: "CONFLICTS", cell: describeConflicts, minWidth: 9, keep: 8 },
  {
    title: "PREVIEW",
    cell: ({ servers: [first] = [] }) => (first && !first.noPreview ? first.previewUrl : ""),
    keep: 2,
  },
  {
    title: "LAST COMMIT",
    cell: ({ head, subject }) => (head ? `${paint("dim", head.slice(0, 7))} ${paint(undefined, subject ?? "")}` : ""),
    minWidth: 14,
    keep: 3,
  },
];

function describeListing({ worktrees, defaultBranch }: WorktreeListing): Promise<string> | string {
  if (worktrees.length === 0) return "This repository has no worktree yet.";
  return table(drawStacks(worktrees, defaultBranch), COLUMNS);
}

function describeMove({ branch, base, moveObstacle, moveUnpushed, pullRequest }: WorktreeRow): string[] {
  if (moveObstacle) return [`${branch} has not moved onto ${base} yet. ${moveObstacle.message} ${moveObstacle.hint}`];
  const push = wtsCommand(pullRequest ? "wt pr" : "wt push", [branch ?? ""]);
  return moveUnpushed
    ? [`${branch} has moved onto ${base}, since its parent has landed. \`${push}\` publishes that.`]
    : [];
}

function listNotes({ baseNote, notices = [], worktrees }: WorktreeListing): string[] {
  const copies = worktrees.flatMap(({ keptCopies = [] }) => keptCopies.map(describeKeptCopy));
  return [
    ...(baseNote ? [baseNote] : []),
    ...worktrees.flatMap(describeMove),
    ...copies,
    ...notices.map(({ text }) => text),
  ];
}

async function listEverywhere(): Promise<void> {
  const { repositories, unreadable } = await call<typeof listAllWorktrees>("list_all_worktrees", {});
  const rows = repositories.flatMap(({ repository, worktrees }) => worktrees.map((row) => ({ ...row, repository })));
  const describe = async (listing: (typeof repositories)[number]): Promise<string> =>
    [
      `${paint("bold", listing.name)}  ${paint("dim", listing.worktrees[0]?.path ?? listing.repository)}`,
      await describeListing(listing),
      ...listNotes(listing).map((note) => paint("dim", note)),
    ].join("\n");
  await show(rows, async () => {
    const sections = await Promise.all(repositories.map(describe));
    return sections.join("\n\n") || "There is no repository to list. Run `wts up` or `wts wt start NAME` in one.";
  });
  for (const { message, hint } of unreadable) print(paint("yellow", `${message} ${hint}`), process.stderr);
  if (unreadable.length > 0) process.exitCode = 1;
}

async function list({ project }: ProjectOption): Promise<void> {
  if (!project && (await isOutsideRepository())) return listEverywhere();
  const listing = await call<typeof listWorktrees>("list_worktrees", { projectId: project });
  await show(listing.worktrees, () => describeListing(listing));
  for (const note of listNotes(listing)) showProgress(note);
}

export function addListCommand(wt: Command): void {
  withProject(
    command(wt, "list", "List every worktree of the repository; outside one, of all", "wt list --json"),
  ).action(list);
}
