import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { type Command, Option } from "commander";
import { invalid } from "../../../core/errors.ts";
import type { InputOf } from "../../../core/operations/operation.ts";
import type * as worktrees from "../../../features/worktrees/index.ts";
import { shellWord } from "../../../system/text.ts";
import { call } from "../../call.ts";
import { command, type ProjectOption, withProject } from "../../command.ts";
import { paint, show, showProgress } from "../../output.ts";
import { changeShellDirectory } from "../setup/shell-init.ts";
import { describeChildren, describeKeptCopies, describeNotes, describeSubmodules } from "./base-notes.ts";
import { describeCollision } from "./review.ts";

export interface MergeOptions extends ProjectOption {
  squash?: boolean;
  rebase?: boolean;
  into?: string;
  commit?: string;
  keep?: boolean;
  force?: boolean;
  snapshot?: string;
  acceptGateChange?: boolean;
  acceptLoss?: boolean;
}

interface CleanOptions extends MergeOptions {
  discard?: boolean;
  killAgents?: boolean;
}

function describeFallbacks(fellBack: worktrees.MergeResult["fellBack"] = []): string[] {
  return fellBack.map(
    ({ url, worktree, serving }) =>
      `${url} now leads to ${paint("bold", worktree)}${serving ? "" : ", whose server is stopped"}.`,
  );
}

export function describeRemoved(
  {
    path,
    branch,
    branchDeleted,
    lost = [],
    vacatedUrls = [],
    fellBack,
    stillRunning = [],
    removalId,
    children,
  }: Partial<worktrees.RemovedTask>,
  isUndoneWithMerge = false,
): string {
  return [
    `Removed ${paint(undefined, path ?? "")}${branchDeleted ? " and its branch" : ""}.`,
    ...(lost.length > 0 ? [paint("red", `Deleted or overwritten by the teardown, and gone: ${lost.join(", ")}`)] : []),
    ...stillRunning.map((name) => paint("yellow", `${name} still runs. What it writes in that folder is saved too.`)),
    ...describeFallbacks(fellBack),
    ...vacatedUrls.map((url) => `${url} has no active worktree now. Choose one: wts server switch NAME`),
    ...describeChildren(children),
    ...(isUndoneWithMerge
      ? []
      : [paint("dim", `Undo within 30 days: wts wt restore ${shellWord(branch ?? removalId ?? "")}`)]),
  ].join("\n");
}

/** Runs work that may remove the user's current folder, and then moves their shell out of it. */
export async function leavingIfRemoved<T>(work: () => Promise<T>): Promise<T> {
  const here = process.cwd();
  const { findRepository, listWorktrees } = await import("../../../system/git/repository.ts");
  const repository = await findRepository(here);
  const result = await work();
  if (!repository || existsSync(here)) return result;
  const home = (await listWorktrees(repository)).find(({ missing }) => !missing)?.path ?? dirname(repository);
  // A command may have more calls to make, and each names its folder.
  process.chdir(home);
  if (!changeShellDirectory(home)) showProgress(`This folder is gone: cd ${shellWord(home)}`);
  return result;
}

/** Lists both what was checked and what was not. */
function describeChecks(result: worktrees.MergeResult): string[] {
  const {
    state,
    into,
    verified = [],
    gateChanges = [],
    failing = [],
    rewrittenByHook = [],
    settingsFromTask = [],
    migrationCollisions = [],
  } = result;
  const isUntested = state === "merged" && verified.length === 0 && gateChanges.length === 0;
  const changedGate = `${state === "merged" ? "Not verified: it" : "It"} changes the checks that ${into} requires.`;
  return [
    ...(isUntested
      ? [paint(undefined, `Checked for conflicts only. No test was run: ${into} has no merge_requires.`)]
      : []),
    ...(gateChanges.length > 0 ? [changedGate, ...gateChanges.map((change) => `  ${change}`)] : []).map((line) =>
      paint("yellow", line),
    ),
    ...failing.map(({ preset, runId }) =>
      paint("red", `Warning: ${preset} failed on this content. See \`wts test logs ${runId.slice(0, 8)}\`.`),
    ),
    ...migrationCollisions.flatMap((collision) => describeCollision(collision, "Warning: ")),
    ...settingsFromTask.map((setting) =>
      paint("yellow", `The checks had the task's ${setting}, which the main checkout lacks.`),
    ),
    ...(rewrittenByHook.length > 0 ? [paint("yellow", `A commit hook changed ${rewrittenByHook.join(", ")}.`)] : []),
  ];
}

function describeMerge(result: worktrees.MergeResult): string {
  const { state, commit, verified = [], removed, hint, branch, mergeId } = result;
  const [name, into] = [branch ?? result.path, result.into].map((text) => paint("bold", text));
  const checked = verified.length > 0 ? `, verified by ${paint("green", verified.join(", "))}` : "";
  const outcomes = {
    requested: `Asked to merge ${name} into ${into}.`,
    up_to_date: `${into} already has all of ${name}.`,
    merged: `Merged ${name} into ${into} at ${commit?.slice(0, 7)}${checked}.`,
  };
  return [
    outcomes[state],
    ...describeNotes([result.baseNote]),
    ...describeChecks(result),
    ...describeSubmodules(result.submoduleProblems),
    ...describeKeptCopies(result.keptCopies),
    ...(removed
      ? [describeRemoved(result, state === "merged")]
      : [...describeFallbacks(result.fellBack), ...describeChildren(result.children)]),
    result.portNote && paint("yellow", result.portNote),
    hint,
    mergeId && paint("dim", `Undo within 30 days: wts wt unmerge ${shellWord(branch ?? mergeId)}`),
  ]
    .filter(Boolean)
    .join("\n");
}

export function mergeInputFromOptions(
  options: MergeOptions,
): Omit<InputOf<typeof worktrees.finishWorktree>, "worktreePath" | "acceptLoss"> {
  const { project, squash, rebase, into, commit, keep, snapshot, acceptGateChange } = options;
  return {
    ...{ projectId: project, into, keep, acceptGateChange, expectedSnapshot: snapshot, commitMessage: commit },
    strategy: squash ? "squash" : rebase ? "rebase" : undefined,
  };
}

async function merge(worktreePath: string | undefined, options: MergeOptions, removeBranch?: boolean): Promise<void> {
  const input = { ...mergeInputFromOptions(options), worktreePath, removeBranch, acceptLoss: options.acceptLoss };
  const result = await leavingIfRemoved(() => call<typeof worktrees.finishWorktree>("finish_worktree", input));
  await show(result, () => describeMerge(result));
}

async function remove(worktreePath: string, { project, force, acceptLoss, killAgents }: CleanOptions): Promise<void> {
  const input = { projectId: project, worktreePath, force, acceptLoss, killAgents };
  const removed = await leavingIfRemoved(() => call<typeof worktrees.discardWorktree>("discard_worktree", input));
  await show(removed, () => describeRemoved(removed));
}

export async function clean(worktreePath: string, options: CleanOptions): Promise<void> {
  if (options.discard) return remove(worktreePath, options);
  if (options.killAgents)
    throw invalid("usage", "--kill-agents goes with --discard.", "To merge, first run `wts agent stop`.");
  return merge(worktreePath, { ...options, keep: false }, true);
}

function withAcceptLoss(target: Command): Command {
  return target.option("--accept-loss", "run the teardown although some files cannot be kept from it");
}

export function withMergeChoices(target: Command): Command {
  return target
    .addOption(new Option("--squash", "as one commit").conflicts("rebase"))
    .option("--rebase", "as copies of its commits, with no merge commit")
    .option(
      "--into <branch>",
      "default: the task's base; for a task of the default branch, the branch of the checkout that you are in",
    )
    .option("--commit <message>", "commit uncommitted work first; also the message of a squash")
    .option("--snapshot <id>", "only if the task is still as `wt review` showed it")
    .option("--accept-gate-change", "although the task changes the checks that the target requires");
}

function withMergeOptions(target: Command): Command {
  return withMergeChoices(withAcceptLoss(withProject(target)));
}

export function addFinishCommands(wt: Command): void {
  withMergeOptions(
    command(
      wt,
      "merge [name]",
      "Merge a task and remove its worktree; approves an agent's request",
      "wt merge add-login --squash",
    ),
  )
    .option("--keep", "keep the worktree")
    .option("--force", "has no effect: files of any size are saved")
    .action((name: string | undefined, options: MergeOptions) => merge(name, options));

  withMergeOptions(
    command(
      wt,
      "clean <name>",
      "Merge a task, then remove its worktree and branch",
      "wt clean old-idea --discard --force",
    ),
  )
    .addOption(
      new Option("--discard", "do not merge").conflicts([
        "squash",
        "rebase",
        "into",
        "commit",
        "snapshot",
        "acceptGateChange",
      ]),
    )
    .option("--force", "with --discard, go on despite unmerged work, and stop the agents that wts started")
    .option("--kill-agents", "with --discard, first stop the agents that wts started there")
    .action(clean);

  withAcceptLoss(
    withProject(
      command(wt, "remove <name>", "Remove a worktree and its branch without merging", "wt remove old-idea --force"),
    ),
  )
    .option("--force", "go on despite unmerged work, which is saved, and stop the agents that wts started")
    .option("--kill-agents", "first stop the agents that wts started there")
    .action(remove);
}
