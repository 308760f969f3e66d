import { PassThrough } from "node:stream";
import { type AppError, conflict, failed } from "../../core/errors.ts";
import { clip } from "../text.ts";
import { type GitOptions, runGit } from "./run.ts";

export interface HeadMove {
  from: string;
  to: string;
  reason: string;
  /** Options that come before Git's command. */
  settings: string[];
  /** Moves HEAD itself, and leaves its branch where it is. */
  detaches?: boolean;
}

/** A Git that a killed controller left behind lets go of its locks in a moment. */
const WAIT_FOR_LOCKS = ["-c", "core.filesRefLockTimeout=2000", "-c", "reftable.lockTimeout=2000"];

export function moveRefusedError(checkout: string, reason: string): AppError {
  const message = `Git would not move ${checkout}: ${clip(reason, 1_000)}`;
  return failed("merge_refused", message, "Follow Git's advice, and try again.");
}

/**
 * Moves what a checkout's HEAD names, after `work`, and holds Git's own lock on it throughout. So a commit that another
 * program makes there either comes first and stops the move, or is refused by Git. If `work` throws, or this process
 * dies, HEAD stays where it was.
 */
export async function moveHeadAfter(
  checkout: string,
  { from, to, reason, settings, detaches }: HeadMove,
  options: GitOptions,
  work: () => Promise<void>,
): Promise<void> {
  const input = new PassThrough();
  const locked = Promise.withResolvers<"locked">();
  let said = "";
  const onOutput = (chunk: Buffer): void => {
    said += chunk.toString();
    if (said.includes("prepare: ok")) locked.resolve("locked");
  };
  // Hooks and people read ORIG_HEAD to see what has changed.
  input.write(`start\nupdate HEAD ${to} ${from}\nupdate ORIG_HEAD ${from}\nprepare\n`);
  const args = [
    ...settings,
    ...WAIT_FOR_LOCKS,
    "update-ref",
    ...(detaches ? ["--no-deref"] : []),
    "-m",
    reason,
    "--stdin",
  ];
  const ended = runGit(checkout, args, { ...options, input, onOutput });
  try {
    if ((await Promise.race([locked.promise, ended])) === "locked") {
      await work();
      // A move to the same commit would still be noted in the reflog.
      input.write(from === to ? "abort\n" : "commit\n");
    }
  } finally {
    input.end();
    await ended;
  }
  const { exitCode, stderr } = await ended;
  if (exitCode === 0) return;
  if (!stderr.includes(`but expected ${from}`)) throw moveRefusedError(checkout, stderr);
  throw conflict("worktree_changed", `Git would not move ${checkout}: ${clip(stderr, 500)}`, "Try again.");
}
