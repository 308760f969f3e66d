import { type Command, Option } from "commander";
import { invalid } from "../../../core/errors.ts";
import type * as worktrees from "../../../features/worktrees/index.ts";
import { shellWord } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { paint, show } from "../../output.ts";
import { table } from "../../table.ts";
import { formatTime } from "../../time-text.ts";
import { describeKeptCopies } from "./base-notes.ts";

interface RestoreOptions extends ProjectOption {
  dir?: string;
  forget?: boolean;
}

async function listRemoved(projectId: string | undefined): Promise<void> {
  const removed = await call<typeof worktrees.listRemovedWorktrees>("list_removed_worktrees", { projectId });
  await show(removed.worktrees, () =>
    removed.worktrees.length === 0
      ? "No worktree was removed in the last 30 days."
      : table(removed.worktrees, [
          { title: "ID", cell: ({ removalId }) => paint("dim", removalId) },
          { title: "BRANCH", cell: ({ branch }) => paint("bold", branch ?? "(detached)"), minWidth: 14 },
          { title: "REMOVED", cell: ({ removedAt }) => formatTime(removedAt) },
          { title: "BY", cell: ({ removedBy }) => paint(undefined, removedBy), keep: 1 },
          { title: "PATH", cell: ({ path }) => paint(undefined, path || "(only a branch)"), minWidth: 20, keep: 2 },
        ]),
  );
}

async function restore(name: string | undefined, { project: projectId, dir, forget }: RestoreOptions): Promise<void> {
  if (!name && (dir || forget)) throw invalid("usage", "Name the removed worktree.", "`wts wt restore` lists them.");
  if (!name) return listRemoved(projectId);
  if (forget) {
    const gone = await call<typeof worktrees.forgetRemovedWorktree>("forget_removed_worktree", { projectId, name });
    return show(gone, () => `What was saved of ${paint("bold", gone.branch ?? gone.path)} is deleted.`);
  }
  const restored = await call<typeof worktrees.restoreWorktree>("restore_worktree", { projectId, name, dir });
  const { path, branch, formerBranch, untrusted, keptFromTeardown } = restored;
  await show(restored, () =>
    [
      `Restored ${paint("bold", branch ?? "a detached HEAD")}${path ? ` in ${paint(undefined, path)}` : ", a branch with no worktree."}`,
      formerBranch && paint("yellow", `${formerBranch} has moved on or is in use, so this is a new branch.`),
      keptFromTeardown &&
        paint("yellow", `The teardown changed files. What they held before is in ${keptFromTeardown}`),
      path && !untrusted && paint("dim", `Dependencies are not kept: wts wt setup ${shellWord(branch ?? path)}`),
    ]
      .filter(Boolean)
      .join("\n"),
  );
}

async function listMerges(projectId: string | undefined): Promise<void> {
  const { merges } = await call<typeof worktrees.listMerges>("list_merges", { projectId });
  await show(merges, () =>
    merges.length === 0
      ? "No task was merged in the last 30 days."
      : table(merges, [
          { title: "ID", cell: ({ mergeId }) => paint("dim", mergeId) },
          { title: "BRANCH", cell: ({ branch }) => paint("bold", branch ?? "(detached)"), minWidth: 14 },
          { title: "INTO", cell: ({ into }) => paint(undefined, into), minWidth: 10 },
          { title: "MERGED", cell: ({ mergedAt }) => formatTime(mergedAt) },
          { title: "BY", cell: ({ mergedBy }) => paint(undefined, mergedBy), keep: 1 },
        ]),
  );
}

async function unmerge(name: string | undefined, { project: projectId, dir }: RestoreOptions): Promise<void> {
  if (!name && dir) throw invalid("usage", "Name the merged task.", "`wts wt unmerge` lists them.");
  if (!name) return listMerges(projectId);
  const undone = await call<typeof worktrees.unmergeWorktree>("unmerge_worktree", { projectId, name, dir });
  const { method, head, path, branch, restored } = undone;
  const [target, task] = [undone.target, branch ?? "The task"].map((text) => paint("bold", text));
  const reason = undone.mayBePushed
    ? "it may have been pushed: this clone has no record of that"
    : "it was pushed, built upon or rewritten";
  const outcomes = {
    moved_back: `Moved ${target} back to ${head.slice(0, 7)}.`,
    reverted: `Reverted the merge on ${target} with ${head.slice(0, 7)}, since ${reason}.`,
    already_gone: `${target} no longer had the merge.`,
  };
  await show(undone, () =>
    [
      outcomes[method],
      ...describeKeptCopies(undone.keptCopies),
      `${task} is ${restored ? "back " : ""}in ${paint(undefined, path)}, and can be merged again.`,
      ...(restored ? [paint("dim", `Dependencies are not kept: wts wt setup ${shellWord(branch ?? path)}`)] : []),
    ].join("\n"),
  );
}

export function addUndoCommands(wt: Command): void {
  withProject(
    command(
      wt,
      "restore [name]",
      "Undo a removal; with no name, list those that can be undone",
      "wt restore add-login",
    ),
  )
    .option("--dir <name>", "into another folder, if its own is taken")
    .addOption(new Option("--forget", "instead, delete what was saved, for good").conflicts("dir"))
    .action(restore);

  withProject(
    command(
      wt,
      "unmerge [name]",
      "Undo a merge and bring its task back; with no name, list those that can be undone",
      "wt unmerge add-login",
    ),
  )
    .option("--dir <name>", "into another folder, if the task's own is taken")
    .action(unmerge);
}
