import { type Command, InvalidArgumentError } from "commander";

function withExample(command: Command, summary: string, example: string): Command {
  return command.description(summary).addHelpText("after", `\nExample:\n  wts ${example}`);
}

/** A command that only holds others. */
export function group(parent: Command, name: string, summary: string, example: string): Command {
  return withExample(parent.command(name), summary, example);
}

/** A command with an example in its help, and with `--json`. Print its result with `show`. */
export function command(parent: Command, usage: string, summary: string, example: string): Command {
  return group(parent, usage, summary, example).option("--json", "print one JSON document");
}

export interface ProjectOption {
  project?: string;
}

export function withProject(target: Command): Command {
  return target.option("-p, --project <project>", "the project's name or id (default: the one you are in)");
}

/** A parser for an option that takes a whole number. */
export function integer(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${min} to ${max}.`);
  };
}
