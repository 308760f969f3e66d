import { Slot } from "../../../core/feature.ts";
import type { WorktreeRef } from "../../../system/git/repository.ts";
import type { Scope } from "../../projects/index.ts";
import type { ScriptCall } from "../scripts.ts";

/** A feature's part of a trusted worktree's set-up. Throwing fails the set-up. */
export interface SetupStep {
  /** Once the included files are there, even if the commands are skipped. */
  beforeCommands(call: ScriptCall, scope: Scope, worktree: WorktreeRef): Promise<void>;
  afterCommands(call: ScriptCall, scope: Scope, worktree: WorktreeRef): Promise<void>;
}

export const setupSteps: Slot<SetupStep> = new Slot();
