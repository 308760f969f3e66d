import { spawn } from "node:child_process";
import { delimiter, dirname, isAbsolute } from "node:path";
import { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { errorCode, failed, notFound, overLimit } from "../../core/errors.ts";
import { onAbort, queueUnlessAborted } from "../abort.ts";
import { debug } from "../diagnostics.ts";
import { childEnvironment, type Environment } from "../environment.ts";
import { isDirectory } from "../files.ts";
import { clip, shellWord } from "../text.ts";
import { findCommonDirOnDisk, findOwnGitDir } from "./folders.ts";
import { chooseLane, commandOf } from "./lanes.ts";
import { objectVariables } from "./objects.ts";

export interface GitOptions {
  /**
   * The folder may lie anywhere in a checkout, or in none. Otherwise it must be the top of one, or a Git folder: a program
   * may make a removed worktree's folder again, and Git would then go up and act on a repository around it.
   */
  inAnyFolder?: boolean;
  env?: Environment;
  input?: string | Uint8Array | Readable;
  /** Hears the output as it comes, for a command that answers its input line by line. */
  onOutput?(chunk: Buffer): void;
  timeoutMs?: number;
  /** In place of `timeoutMs`, for a command that reports its progress: it may take any time while it does. */
  silenceMs?: number;
  maxBytes?: number;
  /** Ends Git with its hooks and filters. The call rejects with the signal's reason once they have exited. */
  signal?: AbortSignal;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_MAX_BYTES = 64 * 1024 * 1024;
const STOP_WAIT_MS = 5_000;
const CONFIG_LOCK_WAIT_MS = 2_000;

/** How to give up on each call that is running. */
const running = new Set<(error: Error) => void>();
let stopped: Error | undefined;

/** Without GIT_OPTIONAL_LOCKS=0, `git status` takes `index.lock` and can break an agent's rebase. */
const QUIET_GIT: Environment = { GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C" };

/** Our Git has no terminal, but these would open a window that nobody expects, and wait for its answer. */
export const NO_PROMPTS: Environment = { GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never", GCM_INTERACTIVE: "never" };

/** They change what Git prints or how it reads our arguments. */
const CHANGES_GIT_OUTPUT = /^GIT_(TRACE.*|CURL_VERBOSE|\w+_PATHSPECS|EXTERNAL_DIFF|DIFF_OPTS|REFLOG_ACTION)$/;

/** As in the caller's terminal, so that hooks, filters, signing and SSH work as they do there. */
function gitEnvironment(): Environment {
  const { PATH = "", ...inherited } = childEnvironment();
  // A relative folder would let a worktree bring a `git` of its own. Ours come last, for a caller whose PATH has none.
  const folders = [PATH, process.env.PATH ?? ""].flatMap((path) => path.split(delimiter)).filter(isAbsolute);
  const kept = Object.entries(inherited).filter(([name]) => !CHANGES_GIT_OUTPUT.test(name));
  return { ...Object.fromEntries(kept), PATH: [...new Set(folders)].join(delimiter), ...QUIET_GIT };
}

function execute(cwd: string, args: string[], options: GitOptions): Promise<GitResult> {
  const {
    inAnyFolder,
    input,
    signal,
    silenceMs,
    timeoutMs = silenceMs ?? DEFAULT_TIMEOUT_MS,
    maxBytes = DEFAULT_MAX_BYTES,
  } = options;
  const what = `\`git ${clip(args.join(" "), 120)}\` in ${cwd}`;
  debug(`git ${args.map(shellWord).join(" ")} (in ${cwd})`);
  return new Promise((resolve, reject) => {
    if (stopped) throw stopped;
    assertStillThere(cwd, options);
    const child = spawn("git", args, {
      cwd,
      // The ceiling is for a removal that comes between that look and Git's own.
      env: { ...gitEnvironment(), ...(!inAnyFolder && { GIT_CEILING_DIRECTORIES: dirname(cwd) }), ...options.env },
      stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
      // Its own group, so that giving up also ends its hooks and filters.
      detached: true,
    });
    const signalGroup = (name: NodeJS.Signals): void => {
      if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, name);
    };
    const forget = (): void => {
      clearTimeout(timer);
      stopListening();
      running.delete(giveUp);
    };
    const giveUp = (error: Error): void => {
      forget();
      signalGroup("SIGTERM");
      child.stdout?.destroy();
      reject(error);
    };
    let timer = setTimeout(() => {
      const hint = "Run it yourself to see what it waits for: the network, a password, a hook or a filter.";
      giveUp(
        failed(
          "git_timeout",
          `${what} ${silenceMs ? "was silent for" : "did not finish in"} ${timeoutMs / 1000} s.`,
          hint,
        ),
      );
    }, timeoutMs);
    const stopListening = onAbort(signal, () => {
      signalGroup("SIGTERM");
      clearTimeout(timer);
      timer = setTimeout(() => {
        signalGroup("SIGKILL");
        giveUp(signal?.reason);
      }, STOP_WAIT_MS);
    });

    running.add(giveUp);

    const chunks: Buffer[] = [];
    let bytes = 0;
    let stderr = "";
    child.stdout?.on("data", (chunk: Buffer) => {
      options.onOutput?.(chunk);
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else giveUp(overLimit("git_output_too_large", `${what} printed over ${maxBytes} bytes.`, "Run it yourself."));
    });
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-8_000);
      if (silenceMs && !signal?.aborted) timer.refresh();
    });
    // Git may exit without reading its input. Its exit code reports any problem.
    const stdin = child.stdin?.on("error", () => {});
    if (stdin && input instanceof Readable) input.pipe(stdin);
    else stdin?.end(input);
    child.on("error", (error) => giveUp(explainSpawnError(error, cwd)));
    child.on("close", (exitCode) => {
      forget();
      if (signal?.aborted) reject(signal.reason);
      else resolve({ exitCode: exitCode ?? 128, stdout: Buffer.concat(chunks), stderr: stderr.trim() });
    });
  });
}

function missingFolderError(cwd: string): Error {
  return notFound("folder_missing", `${cwd} does not exist.`, "Check the path.");
}

function assertStillThere(cwd: string, { inAnyFolder }: GitOptions): void {
  if (!isDirectory(cwd)) throw missingFolderError(cwd);
  if (!inAnyFolder && !findOwnGitDir(cwd))
    throw notFound("folder_missing", `${cwd} is no longer a checkout.`, "`wts wt list` shows those that are.");
}

function explainSpawnError(error: Error, cwd: string): Error {
  if (!isDirectory(cwd)) return missingFolderError(cwd);
  if (errorCode(error) !== "ENOENT") return error;
  return failed("git_missing", "Git is not on the PATH.", "Install Git 2.38 or newer.");
}

/** Git waits for a ref's lock, but not for that of its settings, which any `git push -u` takes for a moment. */
function metConfigLock(args: string[], { exitCode, stderr }: GitResult): boolean {
  const canBeRepeated = /^(config|submodule init)( |$)/.test(commandOf(args));
  return exitCode !== 0 && canBeRepeated && /could not lock config file.*File exists/.test(stderr);
}

/** Runs Git and leaves the exit code to the caller, unless Git has failed because its folder is gone. */
export async function runGit(cwd: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const repository = findCommonDirOnDisk(cwd) ?? "";
  const enqueue = (work: () => Promise<GitResult>): Promise<GitResult> => chooseLane(args).run(repository, work);
  const env = { ...(repository && objectVariables(repository)), ...options.env };
  const run = (): Promise<GitResult> =>
    queueUnlessAborted(enqueue, () => execute(cwd, args, { ...options, env }), options.signal);
  let result = await run();
  const deadline = performance.now() + CONFIG_LOCK_WAIT_MS;
  while (metConfigLock(args, result) && performance.now() < deadline) result = await delay(20).then(run);
  // A removal may move a worktree away while Git reads it.
  if (result.exitCode !== 0) assertStillThere(cwd, options);
  return result;
}

/** For a controller that is stopping: lets the calls under way finish if they will, and ends the rest. */
export async function endGitCalls(): Promise<void> {
  const deadline = performance.now() + STOP_WAIT_MS;
  while (running.size > 0 && performance.now() < deadline) await delay(25);
  stopped = failed("controller_unavailable", "The controller is stopping.", "Try again.");
  for (const giveUp of running) giveUp(stopped);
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

/** As `git`, but returns undefined where Git fails. */
export async function tryGit(cwd: string, args: string[], options?: GitOptions): Promise<string | undefined> {
  const result = await runGit(cwd, args, options);
  return result.exitCode === 0 ? text(result) : undefined;
}
