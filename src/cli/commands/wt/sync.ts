import type { Command } from "commander";
import { invalid } from "../../../core/errors.ts";
import type { OutputOf } from "../../../core/operations/operation.ts";
import type * as worktrees from "../../../features/worktrees/index.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { paint, show } from "../../output.ts";
import { describeNotes, describeSubmodules } from "./base-notes.ts";
import { pluralize } from "./review.ts";

interface SyncOptions extends ProjectOption {
  fetch?: boolean;
  rebase?: boolean;
  all?: boolean;
}

type Synced = OutputOf<typeof worktrees.syncWorktree>;

function describeSynced({ branch, path, from, commits, method, submoduleProblems }: Synced): string[] {
  const [name, base] = [branch ?? path, from].map((text) => paint("bold", text));
  const count = pluralize(commits, "commit");
  const outcome =
    method === "rebase"
      ? `Rebased ${name} onto ${base}${commits > 0 ? `, which had ${count} more` : ""}.`
      : commits === 0
        ? `${name} already has all of ${base}.`
        : `Brought ${count} of ${base} into ${name}.`;
  return [outcome, ...describeSubmodules(submoduleProblems)];
}

async function syncAll({ project, fetch, rebase }: SyncOptions): Promise<void> {
  const input = { projectId: project, fetch, rebase };
  const { synced, failed } = await call<typeof worktrees.syncAllWorktrees>("sync_all_worktrees", input);
  const lines = [
    ...synced.flatMap(describeSynced),
    ...describeNotes(synced.flatMap(({ notes }) => notes)),
    ...failed.flatMap(({ branch, path, obstacle }) => [
      paint("red", `${branch ?? path} is not synced: ${obstacle.message}`),
      `  ${paint(undefined, obstacle.hint)}`,
    ]),
  ];
  await show({ synced, failed }, () => lines.join("\n") || "There is no task to sync.");
  if (failed.length > 0) process.exitCode = 1;
}

async function sync(worktreePath: string | undefined, options: SyncOptions): Promise<void> {
  const { project, fetch, rebase, all } = options;
  if (all && worktreePath) throw invalid("usage", "--all takes no name.", "Leave out one of the two.");
  if (all) return syncAll(options);
  const input = { projectId: project, worktreePath, fetch, rebase };
  const synced = await call<typeof worktrees.syncWorktree>("sync_worktree", input);
  await show(synced, () => [...describeSynced(synced), ...describeNotes(synced.notes)].join("\n"));
}

export function addSyncCommand(wt: Command): void {
  withProject(command(wt, "sync [name]", "Bring its base's new commits into a task", "wt sync add-login --fetch"))
    .option("--fetch", "fetch the base first")
    .option("--rebase", "put the task's commits on top, unless they are pushed")
    .option("--all", "every task that is not merged, parents first")
    .action(sync);
}
