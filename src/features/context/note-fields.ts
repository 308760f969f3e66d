import { z } from "zod";
import type { Caller } from "../../core/callers/caller.ts";
import { line } from "../../core/operations/fields.ts";
import { currentBranchName } from "../../notes/renames.ts";
import { noBranchHereError } from "../../notes/status.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { resolveWorktree, type Scope, targetFields } from "../projects/index.ts";

export const versionField: z.ZodString = line(64);

export const noteTargetFields = { ...targetFields, branch: line(4096).optional().describe("Default: the worktree's.") };

export const baseVersionField = {
  baseVersion: versionField.optional().describe("The version you read. Edits made since are merged in, not lost."),
};

export const savedNote = z.object({
  saved: z.literal(true),
  worktree: z.string(),
  branch: z.string(),
  updatedAt: z.string(),
  /** Someone else's edits were merged in. */
  merged: z.boolean(),
  /** The `baseVersion` for a further edit of the text that was sent. */
  sentVersion: z.string(),
});

interface NoteTarget {
  repository: string;
  worktree: Worktree;
  branch: string;
}

/** A branch that is named is followed through renames, whatever the worktree has checked out by now. */
export async function noteTarget(scope: Scope, input: { worktreePath?: string; branch?: string }): Promise<NoteTarget> {
  const { repository } = scope;
  const worktree = resolveWorktree(scope, input.worktreePath);
  const branch = input.branch ? await currentBranchName(repository, input.branch) : worktree.branch;
  if (!branch) throw noBranchHereError();
  return { repository, worktree, branch };
}

/** Only an account has a name that means something to those who read the note later. */
export function noteAuthor({ account, name }: Caller): string | undefined {
  return account && name;
}
