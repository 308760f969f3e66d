import { z } from "zod";
import { worktreeFacts } from "../../projects/index.ts";
import { moveFacts } from "../bases/moves.ts";
import { conflictWith } from "../forecast/conflicts.ts";
import { requestedTerms } from "../merge/requests.ts";
import { setupReport } from "../start/setup.ts";
import { gitFacts } from "./git-facts.ts";

export const worktreeRow = z.object({
  /** Stays the same when the worktree moves. It names the worktree wherever a branch or a path does. */
  id: z.string(),
  path: z.string(),
  branch: z.string().nullable(),
  head: z.string().nullable(),
  isMain: z.boolean(),
  /** The caller is in it. */
  current: z.boolean(),
  locked: z.boolean(),
  missing: z.boolean(),
  ...gitFacts.shape,
  /** The branch that it started from and goes back to. Null for the default branch itself. */
  base: z.string().nullable(),
  /** It still builds on commits of its parent that were replaced, or could not follow its landing. A sync moves it. */
  needsSync: z.boolean(),
  ...moveFacts.shape,
  /** Its commits have reached its base, also by a squash or a rebase. False for one with none of its own. */
  merged: z.boolean(),
  /** With the first few files of each. Null while a long forecast is still being made, or if it failed. */
  conflicts: z.array(conflictWith.extend({ fileCount: z.int() })).nullable(),
  setup: setupReport.shape.setup,
  /** A pull request that no person has trusted yet. */
  untrusted: z.boolean(),
  /** An agent has asked to merge it, and waits for a person. */
  mergeRequested: z.boolean(),
  /** Where and how it has asked for that. */
  mergeRequest: requestedTerms.optional(),
  ...worktreeFacts.shape,
});

export type WorktreeRow = z.output<typeof worktreeRow>;
