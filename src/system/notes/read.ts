import { toAppError } from "../../core/errors.ts";
import { listWorktrees } from "../repository.ts";
import { followRenames, localBranches } from "./renames.ts";
import { branchesWithNotes, type Note, noteTime, previewOf, storedNote } from "./store.ts";

export interface NoteEntry {
  branch: string;
  updatedAt: string;
  preview: string;
}

/** A branch's note, which may have been saved under an earlier name. `repository` is the common dir. */
export async function readNote(repository: string, branch: string): Promise<Note | undefined> {
  await followRenames(repository, [branch]);
  return storedNote(repository, branch);
}

/** A note's text, or why it cannot be read: in a list, one bad file must not hide the others. */
export function contentOrProblem(repository: string, branch: string): string | undefined {
  try {
    return storedNote(repository, branch)?.content;
  } catch (error) {
    return `(unreadable: ${toAppError(error).message})`;
  }
}

/** Newest first. */
export async function listNotes(repository: string): Promise<NoteEntry[]> {
  await followRenames(repository, branchesWithNotes(repository));
  const entries = branchesWithNotes(repository).flatMap((branch) => {
    const updatedAt = noteTime(repository, branch)?.toISOString();
    return updatedAt ? { branch, updatedAt, preview: previewOf(contentOrProblem(repository, branch) ?? "") } : [];
  });
  return entries.sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt));
}

/** The notes whose branch is gone. A branch with no commit yet has no ref, and lives in its worktree. */
export async function orphanedNotes(repository: string): Promise<NoteEntry[]> {
  const [notes, living, worktrees] = await Promise.all([
    listNotes(repository),
    localBranches(repository),
    listWorktrees(repository),
  ]);
  for (const { branch } of worktrees) if (branch) living.add(branch);
  return notes.filter(({ branch }) => !living.has(branch));
}
