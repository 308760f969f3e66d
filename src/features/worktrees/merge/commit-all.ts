import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { failed } from "../../../core/errors.ts";
import { writeAtomically } from "../../../system/files.ts";
import { runGit } from "../../../system/git.ts";
import { gitDirOf } from "../../../system/repository.ts";
import { plainText } from "../../../system/text.ts";
import { PATIENT } from "../refs.ts";

/** Commits as the user would, hooks included. If that fails, what was staged before is staged again. */
export async function commitAll(worktree: string, message: string, searchPath: string | undefined): Promise<void> {
  const index = join(gitDirOf(worktree), "index");
  const before = existsSync(index) ? readFileSync(index) : undefined;
  const options = { ...PATIENT, env: searchPath ? { PATH: searchPath } : undefined };
  const added = await runGit(worktree, ["add", "--all"], options);
  const { exitCode, stdout, stderr } =
    added.exitCode === 0
      ? await runGit(worktree, ["commit", "--quiet", "--file=-"], { ...options, input: message })
      : added;
  if (exitCode === 0) return;
  if (added.exitCode === 0 && before) writeAtomically(index, before, 0o644);
  const log = plainText(`${stdout}\n${stderr}`).split("\n").filter(Boolean).slice(-20);
  throw failed(
    "commit_failed",
    `Git did not commit in ${worktree}, so nothing was merged.`,
    "Mend the cause, and try again.",
    { log },
  );
}
