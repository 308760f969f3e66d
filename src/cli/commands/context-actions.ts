import { type AppError, invalid, notFound } from "../../core/errors.ts";
import type { promoteBranchContext } from "../../features/context/index.ts";
import { retireNote, versionsOf } from "../../system/notes/history.ts";
import { listNotes, type NoteEntry, orphanedNotes, readNote } from "../../system/notes/read.ts";
import { localBranches } from "../../system/notes/renames.ts";
import { MAX_NOTE_CHARACTERS, noteTooLong, saveNote } from "../../system/notes/save.ts";
import { noBranchHere, type Place, placeOf, repositoryAround } from "../../system/notes/status.ts";
import { type Note, previewOf } from "../../system/notes/store.ts";
import { plainText, shellWord } from "../../system/text.ts";
import { call } from "../call.ts";
import { confirm, paint, print, show, usesJson } from "../output.ts";
import { table } from "../table.ts";
import { formatTime } from "./context-status.ts";
import { knowledgeCredential } from "./identity-credential.ts";

export interface ContextOptions {
  save?: string;
  history?: boolean;
  restore?: number;
  promote?: boolean;
  prune?: boolean;
  yes?: boolean;
}

/** Four bytes a character, and a BOM. */
const MAX_INPUT_BYTES = 4 * MAX_NOTE_CHARACTERS + 3;

async function readStandardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_INPUT_BYTES) throw noteTooLong();
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw invalid("not_utf8", "The input is not UTF-8 text.", "Convert it, for example with `iconv -t utf-8`.");
  }
}

function noteTable(notes: NoteEntry[]): Promise<string> {
  return table(notes, [
    { title: "BRANCH", cell: ({ branch }) => paint("bold", branch), minWidth: 16 },
    { title: "UPDATED", cell: ({ updatedAt }) => formatTime(updatedAt), keep: 1 },
    { title: "NOTE", cell: ({ preview }) => paint(undefined, preview), minWidth: 20 },
  ]);
}

export async function showNotes(): Promise<void> {
  const notes = await listNotes(await repositoryAround(process.cwd()));
  await show(notes, () =>
    notes.length > 0 ? noteTable(notes) : "No branch has a note yet. `wts context --save TEXT` saves one.",
  );
}

/** The folder of a bare layout has no HEAD of its own to be detached. */
function noBranchAt({ here }: Place): AppError {
  if (here) return noBranchHere();
  const message = "This folder is in no worktree, and a note belongs to a branch.";
  return invalid("worktree_required", message, "Go to a worktree, or name the branch: `wts context BRANCH`.");
}

async function showNote(place: Place, branch: string | null): Promise<void> {
  const note = branch === null ? undefined : await readNote(place.repository, branch);
  await show(note ?? { branch, content: null, updatedAt: null }, () => {
    if (note) return plainText(note.content).trimEnd();
    return branch === null ? noBranchAt(place).message : `No context is saved for ${paint("bold", branch)} yet.`;
  });
}

async function save({ repository, worktrees }: Place, branch: string, text: string): Promise<void> {
  const note = await saveNote(repository, branch, text);
  await show(note, async () => {
    const exists = worktrees.some((one) => one.branch === branch) || (await localBranches(repository)).has(branch);
    const warning = exists ? "" : paint("yellow", " There is no branch of that name.");
    return `Saved the context of ${paint("bold", branch)}.${warning}`;
  });
}

/** Those before the present one, newest first, numbered from 1. */
async function earlierVersions({ repository }: Place, branch: string): Promise<(Note & { number: number })[]> {
  const present = await readNote(repository, branch);
  // Saves at the same moment may each keep the same text.
  const seen = new Set([present?.content]);
  return [...versionsOf(repository, branch)]
    .filter(({ content }) => !seen.has(content) && seen.add(content))
    .map(({ content, updatedAt }, index) => ({ number: index + 1, branch, content, updatedAt }));
}

async function showHistory(place: Place, branch: string): Promise<void> {
  const versions = await earlierVersions(place, branch);
  await show(versions, () =>
    versions.length === 0
      ? `The note of ${paint("bold", branch)} has no earlier version.`
      : table(versions, [
          { title: "#", cell: ({ number }) => String(number) },
          { title: "SAVED", cell: ({ updatedAt }) => formatTime(updatedAt) },
          { title: "NOTE", cell: ({ content }) => previewOf(content), minWidth: 20 },
        ]),
  );
}

async function restore(place: Place, branch: string, number: number): Promise<void> {
  const version = (await earlierVersions(place, branch))[number - 1];
  if (version) return save(place, branch, version.content);
  const hint = `\`wts context ${shellWord(branch)} --history\` lists them.`;
  throw notFound("version_not_found", `The note of ${branch} has no version ${number}.`, hint);
}

async function promote(branch: string): Promise<void> {
  const credential = knowledgeCredential();
  const proposed = await call<typeof promoteBranchContext>("promote_branch_context", { branch }, { credential });
  await show(proposed, () => `The note of ${paint("bold", branch)} is now a proposed memory: ${proposed.url}`);
}

async function prune({ repository }: Place, yes: boolean): Promise<void> {
  const notes = await orphanedNotes(repository);
  if (notes.length === 0) return show({ notes, removed: false }, () => "Every note has its branch.");
  if (!usesJson()) print(await noteTable(notes));
  const removed = yes || (await confirm("The branches of these notes are gone. Put the notes away?"));
  if (removed) for (const { branch } of notes) retireNote(repository, branch);
  await show({ notes, removed }, () =>
    removed
      ? "They are put away. `wts context BRANCH --restore 1` brings one back."
      : "Nothing was changed. `wts context --prune --yes` puts them away, and `wts context BRANCH --promote` proposes one as a memory.",
  );
}

export async function runContext(named: string | undefined, options: ContextOptions): Promise<void> {
  if (options.prune && named) throw invalid("usage", "--prune looks at every note.", "Leave out the branch.");
  if (options.yes && !options.prune) throw invalid("usage", "--yes belongs to --prune.", "Leave it out.");
  const place = await placeOf(process.cwd());
  if (options.prune) return prune(place, options.yes ?? false);
  const branch = named ?? place.here?.branch ?? null;
  if (options.save === undefined && !options.history && !options.restore && !options.promote) {
    return showNote(place, branch);
  }
  if (branch === null) throw noBranchAt(place);
  if (options.history) return showHistory(place, branch);
  if (options.restore) return restore(place, branch, options.restore);
  if (options.save === undefined) return promote(branch);
  return save(place, branch, options.save === "-" ? await readStandardInput() : options.save);
}
