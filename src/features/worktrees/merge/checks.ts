import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { type AppError, conflict } from "../../../core/errors.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { clip } from "../../../system/text.ts";
import type { Scope } from "../../projects/index.ts";
import { failedPresets } from "../../runs/index.ts";
import { worktreeName } from "../guards.ts";
import type { Gate } from "./gate.ts";

export type GateSummary = Pick<Gate, "presets" | "changes">;

export const NO_GATE: GateSummary = { presets: [], changes: [] };

export const failingPreset = z.object({ preset: z.string(), runId: z.string() });

export type FailingPreset = z.output<typeof failingPreset>;

/** The presets that failed on the task's present content, and that the gate will not run again. */
export async function findFailing(
  app: App,
  scope: Scope,
  task: Worktree,
  { presets }: GateSummary,
): Promise<FailingPreset[]> {
  const failed = await failedPresets(app, {
    repository: scope.repository,
    worktrees: scope.worktrees,
    root: task.path,
  });
  return failed.filter(({ preset }) => !presets.includes(preset));
}

export function gateChangedError(
  task: Worktree,
  into: string,
  changes: string[],
  command: string = `wts wt merge ${worktreeName(task)}`,
): AppError {
  return conflict(
    "gate_changed",
    `${worktreeLabel(task)} changes the checks that ${into} requires, so nothing was merged. ${clip(changes.join(" "), 2_000)}`,
    `If that is meant, a person runs \`${command} --accept-gate-change\`.`,
    { changes },
  );
}
