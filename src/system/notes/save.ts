import { dirname } from "node:path";
import { type AppError, conflict, errorCode, failed, invalid, overLimit } from "../../core/errors.ts";
import { isDirectory, writeAtomically } from "../files.ts";
import { tryGit } from "../git.ts";
import { clip } from "../text.ts";
import { keepPresentNote, keepVersion } from "./history.ts";
import { followRenames } from "./renames.ts";
import { type Note, noteFile, noteTime } from "./store.ts";

export const MAX_NOTE_CHARACTERS = 50_000;
const MAX_FILE_NAME_BYTES = 255;

export function noteTooLong(): AppError {
  const limit = MAX_NOTE_CHARACTERS.toLocaleString("en");
  return overLimit(
    "summary_too_long",
    `The summary is longer than ${limit} characters.`,
    "Keep the goal, the decisions and what is left. Git has the diff.",
  );
}

function checkSummary(content: string): void {
  if (!content.trim()) {
    throw invalid("summary_blank", "The summary is blank.", "Say what the branch is for, and what is left to do.");
  }
  if (content.length > 2 * MAX_NOTE_CHARACTERS || [...content].length > MAX_NOTE_CHARACTERS) throw noteTooLong();
}

function nameTaken(file: string): AppError {
  const message = `The note cannot be kept at ${file}: a folder has that name, or a file has the name of its folder.`;
  return conflict("note_name_taken", message, "This happens to branches such as `a` and `a.md/b`. Rename one of them.");
}

async function checkedFile(repository: string, branch: string): Promise<string> {
  const file = noteFile(repository, branch);
  if ((await tryGit(repository, ["check-ref-format", `refs/heads/${branch}`])) === undefined) {
    throw invalid("invalid_branch", `"${clip(branch, 200)}" is not a branch name.`, "`git branch` lists them.");
  }
  if (file.split("/").some((name) => Buffer.byteLength(name) > MAX_FILE_NAME_BYTES)) {
    throw invalid("invalid_branch", "The branch's name is too long for a file name.", "Shorten it: `git branch -m`.");
  }
  if (isDirectory(file)) throw nameTaken(file);
  return file;
}

/** Replaces a branch's note. The version that it replaces is kept. */
export async function saveNote(repository: string, branch: string, summary: string): Promise<Note> {
  checkSummary(summary);
  const content = summary.toWellFormed();
  const file = await checkedFile(repository, branch);
  const [head = null] = await Promise.all([
    tryGit(repository, ["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`]),
    followRenames(repository),
  ]);
  try {
    keepPresentNote(repository, branch);
    writeAtomically(file, content);
    const note = { branch, content, updatedAt: (noteTime(repository, branch) ?? new Date()).toISOString() };
    keepVersion(repository, { ...note, head });
    return note;
  } catch (error) {
    const code = errorCode(error) ?? "";
    if (["EEXIST", "ENOTDIR"].includes(code)) throw nameTaken(file);
    if (!["EACCES", "EROFS", "EPERM"].includes(code)) throw error;
    const hint = "Check the folder's owner and mode. In a sandbox, use the MCP tool save_branch_context.";
    throw failed("note_not_writable", `The note cannot be written in ${dirname(file)} (${code}).`, hint);
  }
}
