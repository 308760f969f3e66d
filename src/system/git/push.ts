import { conflict, failed } from "../../core/errors.ts";
import { plainText, shellWord } from "../text.ts";
import { noPromptHint } from "./fetch.ts";
import { NO_PROMPTS, runGit } from "./run.ts";

export interface Push {
  remote: string;
  commit: string;
  /** The branch's name on the remote. */
  branch: string;
  /** Replaces the remote's branch if it is at exactly this commit. Without it, the branch only moves forward. */
  replacing?: string;
  signal?: AbortSignal;
}

/** A `pre-push` hook may run a whole test suite. */
const PUSH_TIMEOUT_MS = 15 * 60_000;

/** The first is Git's own finding, and the second the remote's, of a branch that moved during the push. */
const HAS_MOVED = /\[rejected\] \((stale info|fetch first|non-fast-forward)\)|cannot lock ref .* but expected/;

/** The remote was reached, and a hook or a branch's protection there said no. */
const DECLINED = /\[remote rejected\] \((.*declined.*)\)/;

/** The user's settings could otherwise publish tags, or all branches, along with the one commit. */
function pushArguments({ remote, commit, branch, replacing }: Push): string[] {
  const ref = `refs/heads/${branch}`;
  return [
    ...["-c", `remote.${remote}.mirror=false`, "push", "--porcelain", "--no-follow-tags"],
    ...(replacing ? [`--force-with-lease=${ref}:${replacing}`] : []),
    ...["--", remote, `${commit}:${ref}`],
  ];
}

/**
 * Pushes one commit to one branch, and never prompts. Git's hooks run in `cwd`. Throws `push_rejected` if the remote's
 * branch has moved, and `push_failed` for anything else.
 */
export async function pushCommit(cwd: string, push: Push): Promise<void> {
  const { remote, branch, signal } = push;
  const { exitCode, stdout, stderr } = await runGit(cwd, pushArguments(push), {
    signal,
    env: NO_PROMPTS,
    timeoutMs: PUSH_TIMEOUT_MS,
  });
  if (exitCode === 0) return;
  const output = stdout.toString();
  if (HAS_MOVED.test(output + stderr)) {
    const message = `${remote}/${branch} has commits that this push would overwrite, so nothing was pushed.`;
    throw conflict("push_rejected", message, `Run \`git fetch ${shellWord(remote)}\`, and take those commits in.`);
  }
  const declined = output.match(DECLINED)?.[1];
  const lines = declined ? [declined, ...(stderr.match(/^remote: .*\S/gm) ?? [])] : [output, stderr];
  const said = plainText(lines.join("\n").slice(-2_000)).trim();
  const hint = declined
    ? "The remote's own rules refuse this push. A protected branch takes work only through a pull request."
    : noPromptHint(`git push --dry-run ${shellWord(remote)}`);
  throw failed("push_failed", `Could not push to ${remote}/${branch}: ${said}`, hint);
}
