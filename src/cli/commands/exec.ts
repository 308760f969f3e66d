import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { toAppError } from "../../core/errors.ts";
import { isCancelled } from "../../core/jobs/cancellation.ts";
import type { listWorktreePaths, prepareExec } from "../../features/environment/index.ts";
import { redirectsGit } from "../../system/environment.ts";
import { explainSpawnError, requireProgram } from "../../system/processes/spawn.ts";
import { findPlaceholders, replacePlaceholders } from "../../system/settings/placeholders.ts";
import { shortList } from "../../system/text.ts";
import { call } from "../call.ts";
import { INTERRUPTED_EXIT_CODE } from "../interrupt.ts";
import { paint, print, showError } from "../output.ts";

interface ExecOptions {
  project?: string;
  worktree?: string;
  all?: boolean;
}

/** The terminal sends these to the command too. */
const KEYBOARD_SIGNALS = ["SIGINT", "SIGQUIT"] as const;
const PASSED_SIGNALS = ["SIGTERM", "SIGHUP"] as const;

/** The command is our own child, so it has the caller's terminal, and its sandbox if there is one. */
export async function runInTerminal(
  [name = "", ...args]: string[],
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<{ code: number; wasInterrupted: boolean }> {
  const program = requireProgram(name, cwd, env.PATH);
  let wasInterrupted = false;
  try {
    // Before the command starts, or a signal that came in between would end us and leave it running.
    using listeners = new DisposableStack();
    for (const signal of [...KEYBOARD_SIGNALS, ...PASSED_SIGNALS]) {
      const onSignal = (): void => {
        wasInterrupted = true;
        if (!isatty(0) || PASSED_SIGNALS.some((passed) => passed === signal)) child.kill(signal);
      };
      process.on(signal, onSignal);
      listeners.defer(() => void process.off(signal, onSignal));
    }
    const child = spawn(program, args, { cwd, env, argv0: name, stdio: "inherit" });
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return { code: code ?? 128 + constants.signals[signal], wasInterrupted };
  } catch (error) {
    throw explainSpawnError(error, program);
  }
}

async function execIn(argv: string[], { project, worktree, all }: ExecOptions): ReturnType<typeof runInTerminal> {
  const { directory, variables, placeholders } = await call<typeof prepareExec>("prepare_exec", {
    projectId: project,
    worktreePath: worktree,
    placeholders: [...new Set(findPlaceholders(argv).map(({ text }) => text))].filter(({ length }) => length <= 200),
  });
  const values = new Map(Object.entries(placeholders));
  const cwd = (all && worktree) || directory;
  const inherited = Object.entries(process.env).filter(([name]) => !redirectsGit(name));
  const env = { ...Object.fromEntries(inherited), ...variables, PWD: cwd };
  return runInTerminal(
    argv.map((word) => replacePlaceholders(word, values)),
    cwd,
    env,
  );
}

/** Resolves to the command's exit code; with `all`, to the first that is not 0. */
export async function exec(argv: string[], options: ExecOptions): Promise<number> {
  if (!options.all) return (await execIn(argv, options)).code;
  const { worktrees } = await call<typeof listWorktreePaths>("list_worktree_paths", { projectId: options.project });
  const failures: { label: string; code: number }[] = [];
  for (const { label, path } of worktrees) {
    print(paint("bold", `── ${label}`), process.stderr);
    const { code, wasInterrupted } = await execIn(argv, { ...options, worktree: path }).catch((error: unknown) => {
      if (isCancelled(error)) throw error;
      showError(toAppError(error));
      return { code: 1, wasInterrupted: false };
    });
    if (wasInterrupted) return code || INTERRUPTED_EXIT_CODE;
    if (code !== 0) failures.push({ label, code });
  }
  if (failures.length > 0)
    print(paint("red", `It failed in ${shortList(failures.map(({ label }) => label))}.`), process.stderr);
  return failures[0]?.code ?? 0;
}
