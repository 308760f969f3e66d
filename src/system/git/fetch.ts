import { errorCode, failed } from "../../core/errors.ts";
import { clip, plainText, shellWord } from "../text.ts";
import { NO_PROMPTS, runGit } from "./run.ts";

/** A fetch that reports no progress for this long is taken to wait for a person, or for a network that is not there. */
export const SILENCE_MS = 30_000;
/** Git reports progress while it keeps a pack, and not while it unpacks one. */
const FETCH = ["-c", "fetch.unpackLimit=1", "fetch", "--progress"];
export const ONLY_THESE_REFS: string[] = [
  "--no-tags",
  "--no-prune",
  "--no-recurse-submodules",
  "--no-auto-gc",
  "--no-write-fetch-head",
];
const MAX_TRIES = 3;

/** Git's complaint, without its progress lines. */
export function withoutProgress(stderr: string): string {
  const lines = stderr.split(/[\r\n]+/).filter((line) => !/\d+% \(|objects: \d|^remote: Total /.test(line));
  return clip(plainText(lines.join("\n")).trim(), 500);
}

/** For a command that reaches a remote, and may have failed only because it could not ask. */
export function noPromptHint(command: string): string {
  return `Check that \`${command}\` works and asks nothing. A new host's key must be accepted there, a passphrase needs \`ssh-add\`, and a password a credential helper.`;
}

/** Fetches these refspecs, and never prompts. False if the remote has no such ref; any other failure throws. */
export async function fetchRefs(
  repository: string,
  remote: string,
  refspecs: string[],
  signal?: AbortSignal,
): Promise<boolean> {
  const args = [...FETCH, ...ONLY_THESE_REFS, "--", remote, ...refspecs];
  for (let tries = 1; ; tries++) {
    const { exitCode, stderr } = await runGit(repository, args, {
      signal,
      env: NO_PROMPTS,
      silenceMs: SILENCE_MS,
    }).catch((error: unknown) => {
      if (errorCode(error) !== "git_timeout") throw error;
      return { exitCode: 1, stderr: `there was no answer for ${SILENCE_MS / 1000} s.` };
    });
    if (exitCode === 0) return true;
    if (stderr.includes("couldn't find remote ref")) return false;
    // Another fetch was moving the same ref.
    if (tries < MAX_TRIES && /cannot lock ref|incorrect old value/.test(stderr)) continue;
    const hint = noPromptHint(`git fetch ${shellWord(remote)}`);
    throw failed("fetch_failed", `Could not fetch from ${remote}: ${withoutProgress(stderr)}`, hint);
  }
}

/** Brings what is known of one remote branch up to date. False if the remote does not have it. */
export function fetchBranch(
  repository: string,
  { remote, branch, ref }: { remote: string; branch: string; ref: string },
  signal?: AbortSignal,
): Promise<boolean> {
  return fetchRefs(repository, remote, [`+refs/heads/${branch}:${ref}`], signal);
}
