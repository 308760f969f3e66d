import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, Option } from "commander";
import { invalid } from "../../core/errors.ts";
import type * as worktrees from "../../features/worktrees/index.ts";
import { shellWord } from "../../system/text.ts";
import { call } from "../call.ts";
import { command, type ProjectOption, withProject } from "../command.ts";
import { paint, show, showProgress } from "../output.ts";
import { changeShellDirectory } from "./shell-init.ts";
import { counted } from "./wt-review.ts";

interface MergeOptions extends ProjectOption {
  squash?: boolean;
  rebase?: boolean;
  into?: string;
  commit?: string;
  keep?: boolean;
  force?: boolean;
}

interface CleanOptions extends MergeOptions {
  discard?: boolean;
  killAgents?: boolean;
}

export function describeRemoved({
  path,
  branch,
  branchDeleted,
  lost = [],
  vacatedUrls = [],
  removalId,
}: Partial<worktrees.RemovedWorktree>): string {
  return [
    `Removed ${paint(undefined, path ?? "")}${branchDeleted ? " and its branch" : ""}.`,
    ...(lost.length > 0 ? [paint("red", `Too large to save, and gone: ${lost.join(", ")}`)] : []),
    ...vacatedUrls.map((url) => `${url} has no active worktree now. Choose one: wts server switch NAME`),
    paint("dim", `Undo within 30 days: wts wt restore ${shellWord(branch ?? removalId ?? "")}`),
  ].join("\n");
}

/** Does work that may remove the folder that the user stands in, and then leads their shell out of it. */
export async function leavingIfRemoved<T>(work: () => Promise<T>): Promise<T> {
  const here = process.cwd();
  const { findRepository, listWorktrees } = await import("../../system/repository.ts");
  const repository = await findRepository(here);
  const result = await work();
  if (!repository || existsSync(here)) return result;
  const home = (await listWorktrees(repository)).find(({ missing }) => !missing)?.path ?? dirname(repository);
  if (!changeShellDirectory(home)) showProgress(`This folder is gone: cd ${shellWord(home)}`);
  return result;
}

function describeMerge(result: worktrees.MergeResult): string {
  const { state, commit, verified = [], removed, hint } = result;
  const [name, into] = [result.branch ?? result.path, result.into].map((text) => paint("bold", text));
  const checked = verified.length > 0 ? `, verified by ${paint("green", verified.join(", "))}` : "";
  const outcomes = {
    requested: `Asked to merge ${name} into ${into}.`,
    up_to_date: `${into} already has all of ${name}.`,
    merged: `Merged ${name} into ${into} at ${commit?.slice(0, 7)}${checked}.`,
  };
  return [outcomes[state], removed && describeRemoved(result), hint].filter(Boolean).join("\n");
}

async function merge(worktreePath: string | undefined, options: MergeOptions, removeBranch?: boolean): Promise<void> {
  const { project, squash, rebase, into, commit, keep, force } = options;
  const result = await leavingIfRemoved(() =>
    call<typeof worktrees.finishWorktree>("finish_worktree", {
      ...{ projectId: project, worktreePath, into, keep, removeBranch },
      strategy: squash ? "squash" : rebase ? "rebase" : undefined,
      commitMessage: commit,
      loseLargeFiles: force,
    }),
  );
  await show(result, () => describeMerge(result));
}

export async function clean(worktreePath: string, options: CleanOptions): Promise<void> {
  const { project, discard, force, killAgents } = options;
  if (killAgents && !discard)
    throw invalid("usage", "--kill-agents goes with --discard.", "To merge, first run `wts agent stop`.");
  if (!discard) return merge(worktreePath, { ...options, keep: false }, true);
  const input = { projectId: project, worktreePath, force, loseLargeFiles: force, killAgents };
  const removed = await leavingIfRemoved(() => call<typeof worktrees.discardWorktree>("discard_worktree", input));
  await show(removed, () => describeRemoved(removed));
}

function withMergeOptions(target: Command): Command {
  return withProject(target)
    .addOption(new Option("--squash", "as one commit").conflicts("rebase"))
    .option("--rebase", "as copies of its commits, with no merge commit")
    .option("--into <branch>", "default: the branch checked out here; in the task's own worktree, the default branch")
    .option("--commit <message>", "commit uncommitted work first; also the message of a squash");
}

export function addFinishCommands(wt: Command): void {
  withProject(
    command(wt, "sync [name]", "Bring the default branch's new commits into a task", "wt sync add-login"),
  ).action(async (worktreePath: string | undefined, { project }: ProjectOption) => {
    const synced = await call<typeof worktrees.syncWorktree>("sync_worktree", { projectId: project, worktreePath });
    const [name, from] = [synced.branch ?? synced.path, synced.from].map((text) => paint("bold", text));
    await show(synced, () =>
      synced.commits > 0
        ? `Brought ${counted(synced.commits, "commit")} of ${from} into ${name}.`
        : `${name} already has all of ${from}.`,
    );
  });

  withMergeOptions(
    command(
      wt,
      "merge [name]",
      "Merge a task and remove its worktree; approves an agent's request",
      "wt merge add-login --squash",
    ),
  )
    .option("--keep", "keep the worktree")
    .option("--force", "delete files that are too large to save")
    .action((name: string | undefined, options: MergeOptions) => merge(name, options));

  withMergeOptions(
    command(
      wt,
      "clean <name>",
      "Merge a task, then remove its worktree and branch",
      "wt clean old-idea --discard --force",
    ),
  )
    .addOption(new Option("--discard", "do not merge").conflicts(["squash", "rebase", "into", "commit"]))
    .option("--force", "delete files too large to save; with --discard, go on despite unmerged work or agents")
    .option("--kill-agents", "with --discard, first stop the agents that wts started there")
    .action(clean);
}
