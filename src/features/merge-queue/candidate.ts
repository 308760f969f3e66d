import type { Worktree } from "../../system/git/repository.ts";
import type { InspectedTask, MergeOptions, TaskBase } from "../worktrees/index.ts";

/** A task that someone wants queued. */
export interface Candidate {
  task: Worktree;
  options: MergeOptions;
  push: boolean;
  /** `approval` is a request or an earlier entry. Nobody chose `options.into` if it is merely the task's base. */
  targetChosenBy?: "caller" | "approval";
}

export interface Checked extends Candidate {
  base: TaskBase;
  /** The queued task that it follows. */
  parent?: Worktree;
  source: InspectedTask;
  acceptedGateChanges: string[];
  rewritten?: string[];
}
