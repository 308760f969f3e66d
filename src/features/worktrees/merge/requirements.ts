import { join } from "node:path";
import { conflict } from "../../../core/errors.ts";
import { runGit } from "../../../system/git.ts";
import { type Worktree, worktreeLabel } from "../../../system/repository.ts";
import { readTomlFile, readTomlText } from "../../../system/toml.ts";
import { CONFIG_FILE, repositoryConfig, type Scope } from "../../projects/index.ts";
import { ensureVerified } from "../../runs/index.ts";
import type { ScriptCall } from "../scripts.ts";
import type { Side } from "./combine.ts";

/** `merge_requires` of the target: as committed, and as it stands in its checkout. The task has no say. */
export async function requiredPresets(
  { repository, worktrees }: Scope,
  task: Worktree,
  target: Side,
): Promise<string[]> {
  const name = `${target.commit}:${CONFIG_FILE}`;
  const { exitCode, stdout } = await runGit(repository, ["cat-file", "blob", name], { maxBytes: 1024 * 1024 });
  const text = exitCode === 0 ? new TextDecoder().decode(stdout) : undefined;
  const others = worktrees.filter(({ path, missing }) => path !== task.path && !missing);
  // A file that is not committed serves every branch from the main checkout.
  const checkouts = others.filter(({ branch, isMain }) => branch === target.name || (isMain && text === undefined));
  const configs = [
    readTomlText(`${CONFIG_FILE} on ${target.name}`, text ?? "", repositoryConfig),
    ...checkouts.map(({ path }) => readTomlFile(join(path, CONFIG_FILE), repositoryConfig)),
  ];
  return [...new Set(configs.flatMap((config) => config.worktrees.merge_requires))];
}

/** Runs the presets that have no verified receipt for this content, and throws unless all then have one. */
export async function assertVerified(
  { app, caller, progress }: ScriptCall,
  { repository }: Scope,
  task: Worktree,
  merged: Side,
  presets: string[],
): Promise<void> {
  if (presets.length === 0) return;
  const label = `${worktreeLabel(task)} into ${merged.name}`;
  const request = { repository, worktree: task.path, commit: merged.commit, label, presets, caller, progress };
  const { failed } = await ensureVerified(app, request);
  if (!failed) return;
  throw conflict(
    "merge_not_verified",
    `${merged.name} requires ${failed.preset} to pass on the merged content, so nothing was merged. ${failed.summary}`,
    `See \`wts test logs ${failed.id.slice(0, 8)}\`. \`wts wt sync\` brings the other side's commits into the worktree.`,
    { runId: failed.id, preset: failed.preset, log: failed.failure },
  );
}
