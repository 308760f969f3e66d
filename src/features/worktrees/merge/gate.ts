import { join } from "node:path";
import { conflict } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { readTextFile } from "../../../system/files.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { readTomlFile, readTomlText } from "../../../system/settings/toml.ts";
import { CONFIG_FILE, type RepositoryConfig, repositoryConfig, type Scope } from "../../projects/index.ts";
import {
  ensureVerified,
  readCommittedFile,
  readDefinition,
  type Verdict,
  type Verification,
} from "../../runs/index.ts";
import { showRunRemedy } from "../remedies.ts";
import type { NamedCommit } from "./combine.ts";
import { describeGateChanges } from "./gate-changes.ts";

/** What a target branch asks of a merge. */
export interface Gate {
  /** The target's `merge_requires`. */
  presets: string[];
  /** A sentence for each way in which the merged content alters the gate as the target defines it. */
  changes: string[];
  /** Those of `presets` that the merged content has not done away with. */
  toRun: string[];
  /** The text of the config that applies to the merged content. */
  config: string;
  /** The pools whose passes the target accepts. */
  pools: RepositoryConfig["pools"];
}

const WHY_IT_MAY_DIFFER =
  "It ran in a clean workspace, with the main checkout's .env values and what the set-up installs. " +
  "`wts wt sync` brings the other side's commits into the worktree.";

export type GateCall = Pick<Call, "app" | "caller" | "progress"> & Partial<Pick<Call, "signal">>;

/**
 * Reads the target's gate, and compares it with the merged content's. The task cannot influence it, and nothing runs.
 */
export async function readGate(scope: Scope, task: Worktree, target: NamedCommit, mergedCommit: string): Promise<Gate> {
  const { repository, worktrees } = scope;
  const committed = await readCommittedFile(repository, target.commit, CONFIG_FILE);
  // A file that is not committed serves every branch from the main checkout.
  const files = worktrees
    .filter(({ path, missing }) => path !== task.path && !missing)
    .filter(({ branch, isMain }) => branch === target.name || (isMain && committed === undefined))
    .sort((a, b) => Number(a.branch !== target.name) - Number(b.branch !== target.name))
    .map(({ path }) => join(path, CONFIG_FILE));
  const configs = [
    readTomlText(`${CONFIG_FILE} on ${target.name}`, committed ?? "", repositoryConfig),
    ...files.map((file) => readTomlFile(file, repositoryConfig)),
  ];
  const presets = [...new Set(configs.flatMap(({ worktrees }) => worktrees.merge_requires))];
  const pools = Object.fromEntries(Object.entries(configs[0]?.pools ?? {}).filter(([, pool]) => pool.satisfies_gate));
  const uncommitted = committed === undefined ? files.map((file) => readTextFile(file)).find(Boolean) : undefined;
  const config = (await readCommittedFile(repository, mergedCommit, CONFIG_FILE)) ?? uncommitted ?? "";
  if (presets.length === 0 || mergedCommit === target.commit)
    return { presets, changes: [], toRun: presets, config, pools };

  const [before, after] = await Promise.all([
    readDefinition({
      repository,
      presets,
      commit: target.commit,
      label: target.name,
      config: committed ?? uncommitted ?? "",
    }),
    readDefinition({ repository, presets, commit: mergedCommit, label: "the merged content", config }),
  ]);
  // The target's own problem must not stop the merge that mends it.
  if (after.problem) throw after.problem;
  const toRun = presets.filter((name) => after.presets.has(name) || !before.presets.has(name));
  return { presets, changes: await describeGateChanges(presets, before, after), toRun, config, pools };
}

/** Several tasks that are tested as one. */
export interface GateBatch extends Pick<Verification, "onRun" | "ignoresReceipts"> {
  /** Empty if the target is tested by itself. */
  label: string;
  /** Their worktrees. Each may add settings, as the task of a merge does. */
  tasks: string[];
}

/**
 * Runs the gate's presets that have no receipt which counts for the merged content, until one fails. They run as that
 * content defines them, which is as the target does unless the gate has `changes`.
 */
export async function runGate(
  { app, caller, progress, signal }: GateCall,
  { repository, worktrees }: Scope,
  task: Worktree,
  merged: NamedCommit,
  { toRun: presets, config, pools }: Gate,
  batch?: GateBatch,
): Promise<Verdict> {
  if (presets.length === 0) return { fromTask: [] };
  const tasks = batch?.label ?? worktreeLabel(task);
  const content = {
    commit: merged.commit,
    label: tasks ? `${tasks} into ${merged.name}` : merged.name,
    with: worktrees.filter(({ branch, missing }) => branch === merged.name && !missing).map(({ path }) => path),
    settingsFrom: batch?.tasks,
  };
  const request = { repository, worktree: task, content, config, presets, caller, progress, signal };
  const { onRun, ignoresReceipts } = batch ?? {};
  return ensureVerified(app, { ...request, pools, isBatch: batch !== undefined, onRun, ignoresReceipts });
}

/** As `runGate`, but throws unless all pass. Returns the settings that the runs got from the task. */
export async function passGate(
  call: GateCall,
  scope: Scope,
  task: Worktree,
  merged: NamedCommit,
  gate: Gate,
): Promise<string[]> {
  const { failed, fromTask } = await runGate(call, scope, task, merged, gate);
  if (!failed) return fromTask;
  const advice = failed.reason?.hint ?? WHY_IT_MAY_DIFFER;
  throw conflict(
    "merge_not_verified",
    `${merged.name} requires ${failed.preset} to pass on the merged content, so nothing was merged. ${failed.summary}`,
    `See \`wts test logs ${failed.id.slice(0, 8)}\`. ${advice}`,
    { runId: failed.id, preset: failed.preset, log: failed.failure },
  ).offering(showRunRemedy(failed.id));
}
