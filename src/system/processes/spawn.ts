import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, resolve } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import which from "which";
import { type AppError, errorCode, failed, notFound } from "../../core/errors.ts";
import { debug } from "../diagnostics.ts";
import type { Environment } from "../environment.ts";
import { isDirectory } from "../files.ts";
import { shellWord } from "../text.ts";
import { identify } from "./identity.ts";
import { prepareLimitMark } from "./limit-mark.ts";
import { type OutputPipe, openOutputPipes } from "./output-pipe.ts";
import { MARK_VARIABLE, ProcessTree } from "./tree.ts";

/** A view of the files in which writes to some folders reach no other program. */
export interface Overlay {
  /** The command line that starts this one in there. It throws if the program is not there. */
  wrap(command: Pick<Command, "argv" | "cwd" | "env">): Promise<[string, ...string[]]>;
  /** What to do, if a failed command's output shows that the overlay was in its way. */
  explainFailure(output: string[]): string | undefined;
}

export interface Command {
  argv: string[];
  cwd: string;
  env: Environment;
  overlay?: Overlay;
  /** Keeps stdin open and silent: Vite exits when it ends. Otherwise there is none. */
  holdInput?: boolean;
  /** Its tree also takes in the daemons that have lost their environment. */
  ownsAllDaemons?: boolean;
  /** Given stdout and stderr at once, before anything can be missed. */
  capture(stream: Readable): void;
}

export interface Exit {
  code: number | null;
  signal: string | null;
}

export interface Child {
  pid: number;
  tree: ProcessTree;
  /** Settles when the command itself has exited, whatever it left running. */
  exited: Promise<Exit>;
  /** Waits until the output has been read to its end. Call it once the tree has ended. */
  drained(): Promise<void>;
  closeInput(): void;
}

export function describeExit({ code, signal }: Exit): string {
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}

/** The file that a command name means, for a process in `cwd` with this `PATH`. */
export function findProgram(name: string, cwd: string, searchPath = ""): string | undefined {
  const path = searchPath.split(delimiter).map((folder) => resolve(cwd, folder));
  const wanted = name.includes("/") ? resolve(cwd, name) : name;
  return which.sync(wanted, { path: path.join(delimiter), nothrow: true }) ?? undefined;
}

export function commandNotFound(name: string, cwd: string): AppError {
  const hint = name.includes(" ")
    ? 'No shell is used: give each word by itself, as in ["npm", "run", "dev"].'
    : "Install it or make it executable, or run this command again from a shell where it works.";
  return failed("command_not_found", `${shellWord(name)} is not an executable on the PATH or in ${cwd}.`, hint);
}

export function requireProgram(name: string, cwd: string, searchPath?: string): string {
  const program = findProgram(name, cwd, searchPath);
  if (!program) throw commandNotFound(name, cwd);
  return program;
}

/** For a "no such file" about a program that is there. */
export const INTERPRETER_HINT = "The interpreter on its #! line must exist, and that line must end in LF, not CRLF.";

export function explainSpawnError(error: unknown, program: string): AppError {
  const code = errorCode(error);
  const hints: Record<string, string> = {
    ENOENT: INTERPRETER_HINT,
    ENOEXEC: "A script must begin with a line such as #!/bin/sh, with no BOM before it.",
    E2BIG: "Its arguments or variables are too long: shorten them.",
  };
  return failed("cannot_execute", `${program} cannot be run (${code}).`, hints[code ?? ""] ?? "Try it in a shell.");
}

/** Starts a command, without a shell, as the leader of a new session. */
export async function spawnTree(command: Command, mark: string): Promise<Child> {
  const { argv, cwd, env, overlay } = command;
  const [name = "", ...args] = argv;
  if (!isDirectory(cwd)) throw notFound("folder_missing", `${cwd} does not exist.`, "See `wts wt list`.");
  const [program, ...words] = overlay ? await overlay.wrap(command) : [requireProgram(name, cwd, env.PATH), ...args];
  debug(`spawn ${argv.map(shellWord).join(" ")} (in ${cwd})`);
  using cleanup = new DisposableStack();
  const pipes = await openOutputPipes(cleanup);
  return await launch([program, ...words], command, mark, pipes).catch((error: unknown) => {
    throw explainSpawnError(error, program);
  });
}

async function launch(
  [program, ...args]: [string, ...string[]],
  command: Command,
  mark: string,
  pipes: OutputPipe[],
): Promise<Child> {
  const { cwd, env, holdInput, ownsAllDaemons, capture } = command;
  const withMark = await prepareLimitMark(ownsAllDaemons ? mark : undefined);
  // Read from the start, so that they are closed even if the spawn throws.
  const readers = pipes.map(({ reader }) => reader);
  readers.forEach(capture);
  const child: ChildProcess = withMark(() =>
    spawn(program, args, {
      cwd,
      env: { ...env, PWD: cwd, [MARK_VARIABLE]: mark },
      detached: true,
      stdio: [holdInput ? "pipe" : "ignore", pipes[0]?.writeEnd ?? "pipe", pipes[1]?.writeEnd ?? "pipe"],
    }),
  );
  const exit = new Promise<Exit>((done) => child.once("exit", (code, signal) => done({ code, signal })));
  const streams = [child.stdout, child.stderr].filter((stream) => stream !== null);
  streams.forEach(capture);
  const closed = Promise.all(
    [...readers, ...streams].map((stream) => new Promise((done) => stream.once("close", done))),
  );
  child.stdin?.on("error", () => {});
  await once(child, "spawn");

  const pid = child.pid as number;
  // A command that has already exited has no start time to read, but its session is still ours.
  const tree = new ProcessTree(mark, (await identify(pid)) ?? { bootId: "", pid, startTime: "" });
  return {
    pid,
    tree,
    exited: exit.finally(() => tree.leaderExited()),
    // A process that escaped the tree could hold the pipes for ever.
    drained: () => Promise.race([closed, delay(2_000, undefined, { ref: false })]).then(() => {}),
    closeInput: () => child.stdin?.destroy(),
  };
}
