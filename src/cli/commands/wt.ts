import type { Command } from "commander";
import type { listWorktrees, WorktreeRow } from "../../features/worktrees/index.ts";
import { call } from "../call.ts";
import { command, type ProjectOption, withProject } from "../command.ts";
import { paint, paintState, show } from "../output.ts";
import { type Column, table } from "../table.ts";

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

const COLUMNS: Column<WorktreeRow>[] = [
  { title: "", cell: ({ current }) => (current ? "*" : "") },
  {
    title: "BRANCH",
    cell: ({ branch, head }) => paint("bold", branch ?? `(detached at ${head?.slice(0, 7)})`),
    minWidth: 16,
  },
  { title: "CHANGES", cell: describeChanges, minWidth: 10 },
  {
    title: "±",
    cell: ({ ahead, behind }) => [ahead && `↑${ahead}`, behind && `↓${behind}`].filter(Boolean).join(" "),
    keep: 4,
  },
  { title: "SERVER", cell: describeServers, minWidth: 10, keep: 5 },
  { title: "PREVIEW", cell: ({ servers }) => servers?.[0]?.previewUrl ?? "", keep: 2 },
  {
    title: "LAST COMMIT",
    cell: ({ head, subject }) => (head ? `${paint("dim", head.slice(0, 7))} ${paint(undefined, subject ?? "")}` : ""),
    minWidth: 20,
    keep: 3,
  },
];

export function addWorktreeCommands(_program: Command, wt: Command): void {
  withProject(command(wt, "list", "List every worktree of the repository", "wt list --json")).action(
    async ({ project }: ProjectOption) => {
      const { worktrees } = await call<typeof listWorktrees>("list_worktrees", { projectId: project });
      await show(worktrees, () =>
        worktrees.length > 0 ? table(worktrees, COLUMNS) : "This repository has no worktree yet.",
      );
    },
  );
}
