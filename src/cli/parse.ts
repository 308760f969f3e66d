import { type Command, CommanderError } from "commander";
import { AppError, invalid, toAppError } from "../core/errors.ts";
import { debug } from "../system/diagnostics.ts";
import { INTERRUPTED_EXIT_CODE, wasInterrupted } from "./interrupt.ts";
import { showError, useJson } from "./output.ts";
import { createProgram } from "./program.ts";
import { type CommandLine, withCommands } from "./remedies.ts";

/** The commands that the first arguments name, the outermost first. */
function listNamed(parent: Command, [name, ...rest]: string[]): Command[] {
  const named = parent.commands.find((command) => command.name() === name);
  return named ? [named, ...listNamed(named, rest)] : [];
}

function fail(thrown: unknown, line: CommandLine): never {
  if (!(thrown instanceof AppError)) debug(thrown instanceof Error ? (thrown.stack ?? "") : String(thrown));
  const error = toAppError(thrown);
  showError(withCommands(error, line));
  if (wasInterrupted()) process.exit(INTERRUPTED_EXIT_CODE);
  process.exit(["usage", "invalid_input", "unknown_operation"].includes(error.code) ? 2 : 1);
}

/** Ends a command that ran without the parser, as it would have ended with it. */
export async function failUnparsed(args: string[], thrown: unknown): Promise<never> {
  const program = await createProgram(args[0]);
  fail(thrown, { args, action: listNamed(program, args).at(-1) ?? program });
}

export async function parseAndRun(args: string[]): Promise<void> {
  const program = await createProgram(args[0]);
  let action = program;
  program.hook("preAction", (_, named) => {
    action = named;
    useJson(action.opts().json !== undefined);
  });
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (thrown) {
    if (!(thrown instanceof CommanderError)) fail(thrown, { args, action });
    if (thrown.exitCode === 0) return;
    const message = thrown.code === "commander.help" ? "Name a command." : thrown.message.replace(/^error: /, "");
    const names = [program, ...listNamed(program, args)].map((command) => command.name());
    showError(invalid("usage", message, `See \`${names.join(" ")} --help\`.`));
    process.exit(2);
  }
}
