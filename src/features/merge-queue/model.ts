import { z } from "zod";

export const ENDED_STATES = ["landed", "failed", "conflict", "cancelled"] as const;
export const REPAIR_STATES = ["sent", "requested", "given_up", "no_attempts_left"] as const;

/** A gate run that did not pass. */
export const failedRun = z.object({ preset: z.string(), runId: z.string() });

/** Why an entry did not land. */
export const reason = failedRun.partial().extend({
  /** A kind of `Blame`, such as `fails_alone`, or the code of the error that stopped it. */
  code: z.string(),
  message: z.string(),
  hint: z.string(),
  /** The branch that it fails with, or its parent. */
  other: z.string().optional(),
  /** Those that conflict, or have local changes. */
  files: z.array(z.string()).optional(),
  /** For one that failed the gate: the command that brings the target into the task. */
  catchUp: z.string().optional(),
  /** The failing lines of the run. */
  log: z.array(z.string()).optional(),
});

/** What happened on the way, as far as it applies. */
export const outcome = z.object({
  /** The target's tip after this task. */
  commit: z.string().optional(),
  /** Names it to `unmerge_worktree`. Unset if the target already had all of it. */
  mergeId: z.string().optional(),
  /** The presets that passed on the content that the target moved to. */
  verified: z.array(z.string()).optional(),
  gateChanges: z.array(z.string()).optional(),
  settingsFromTask: z.array(z.string()).optional(),
  rewrittenByHook: z.array(z.string()).optional(),
  /** A run that failed, and then passed on the same content. */
  flaky: failedRun.optional(),
  /** Whether its worktree was removed. */
  removed: z.boolean().optional(),
  /** What is left for a person to do. */
  notes: z.array(z.string()).optional(),
});

export type FailedRun = z.output<typeof failedRun>;
export type Reason = z.output<typeof reason>;
export type Outcome = z.output<typeof outcome>;
export type EndedState = (typeof ENDED_STATES)[number];
