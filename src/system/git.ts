import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { errorCode, failed, notFound, overLimit } from "../core/errors.ts";
import { debug } from "./diagnostics.ts";
import { childEnvironment, type Environment } from "./environment.ts";
import { isDirectory } from "./files.ts";
import { clip, shellWord } from "./text.ts";

export interface GitOptions {
  env?: Environment;
  input?: string | Uint8Array;
  timeoutMs?: number;
  maxBytes?: number;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_MAX_BYTES = 64 * 1024 * 1024;
const limit = pLimit(Math.min(Math.max(availableParallelism(), 4), 8));

/** Without GIT_OPTIONAL_LOCKS=0, `git status` takes `index.lock` and can break an agent's rebase. */
const QUIET_GIT: Environment = { GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };
let baseEnvironment: Environment | undefined;

function execute(cwd: string, args: string[], options: GitOptions): Promise<GitResult> {
  const { input, timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = DEFAULT_MAX_BYTES } = options;
  const what = `\`git ${clip(args.join(" "), 120)}\` in ${cwd}`;
  debug(`git ${args.map(shellWord).join(" ")} (in ${cwd})`);
  baseEnvironment ??= { ...childEnvironment(), ...QUIET_GIT };
  return new Promise((resolve, reject) => {
    const child = spawn("git", args, {
      cwd,
      env: { ...baseEnvironment, ...options.env },
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
      // Its own group, so that giving up also ends its hooks and filters.
      detached: true,
    });
    const giveUp = (error: Error): void => {
      clearTimeout(timer);
      if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGTERM");
      child.stdout?.destroy();
      reject(error);
    };
    const timer = setTimeout(() => {
      const hint = "Run it yourself to see what it waits for: a network drive, a hook or a filter.";
      giveUp(failed("git_timeout", `${what} did not finish in ${timeoutMs / 1000} s.`, hint));
    }, timeoutMs);

    const chunks: Buffer[] = [];
    let bytes = 0;
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else giveUp(overLimit("git_output_too_large", `${what} printed over ${maxBytes} bytes.`, "Run it yourself."));
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-8_000)));
    // Git may exit without reading its input; its exit code tells the story.
    child.stdin?.on("error", () => {}).end(input);
    child.on("error", (error) => giveUp(explainSpawnError(error, cwd)));
    child.on("close", (exitCode) => {
      clearTimeout(timer);
      resolve({ exitCode: exitCode ?? 128, stdout: Buffer.concat(chunks), stderr: stderr.trim() });
    });
  });
}

function explainSpawnError(error: Error, cwd: string): Error {
  if (!isDirectory(cwd)) return notFound("folder_missing", `${cwd} does not exist.`, "Check the path.");
  if (errorCode(error) !== "ENOENT") return error;
  return failed("git_missing", "Git is not on the PATH.", "Install Git 2.38 or newer.");
}

/** Runs Git and leaves the exit code to the caller. */
export function runGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  return limit(() => execute(cwd, args, options));
}

function text({ stdout }: GitResult): string {
  return stdout.toString().replace(/\n$/, "");
}

/** Git's output without its last newline. Throws if Git fails. */
export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  const result = await runGit(cwd, args, options);
  if (result.exitCode === 0) return text(result);
  const hint = `To see more, run \`git ${clip(args.map(shellWord).join(" "), 200)}\` there.`;
  throw failed("git_failed", `Git failed in ${cwd}: ${result.stderr}`, hint);
}

/** As `git`, for questions where failing is an answer. */
export async function tryGit(cwd: string, args: string[], options?: GitOptions): Promise<string | undefined> {
  const result = await runGit(cwd, args, options);
  return result.exitCode === 0 ? text(result) : undefined;
}
