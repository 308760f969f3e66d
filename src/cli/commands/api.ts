import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { invalid, notFound } from "../../core/errors.ts";
import { parseJsonInput } from "../../core/operations/json-input.ts";
import type { Operation } from "../../core/operations/operation.ts";
import { readTextFile } from "../../system/files.ts";
import { call } from "../call.ts";
import { group } from "../command.ts";
import { printJson, useJson } from "../output.ts";

export interface InputOptions {
  json?: string | true;
  inputFile?: string;
}

/** For commands whose input is JSON and whose output always is. */
export function withJsonInput(target: Command): Command {
  return target
    .option("--json [input]", "the input, as JSON")
    .option("--input-file <file>", "read the input from a file")
    .hook("preAction", () => useJson(true));
}

export function readJsonInput({ json, inputFile }: InputOptions): Record<string, unknown> {
  if (inputFile && typeof json === "string")
    throw invalid("usage", "The input was given twice.", "Use --json or --input-file.");
  const text = inputFile ? readTextFile(inputFile) : typeof json === "string" ? json : "";
  if (text === undefined) throw notFound("file_missing", `${inputFile} does not exist.`, "Check the path.");
  // Some records can never be deleted, so input that lost characters in decoding is refused.
  if (inputFile && !isUtf8(readFileSync(inputFile)))
    throw invalid("not_utf8", `${inputFile} is not UTF-8 text.`, "Save it as UTF-8.");
  return parseJsonInput(text) as Record<string, unknown>;
}

export function addApiCommands(program: Command): void {
  const example = `api get_runtime_logs --json '{"lines":20}'`;
  withJsonInput(group(program, "api [operation]", "Call any operation; with none, list them", example)).action(
    async (name: string | undefined, options: InputOptions) => {
      if (name) return printJson(await call<Operation>(name, readJsonInput(options)));
      const operations = (await import("../../features/index.ts")).FEATURES.flatMap((feature) => feature.operations);
      printJson(
        operations.map(({ name, summary, effect, input }) => ({
          name,
          summary,
          effect,
          input: Object.keys(input.shape),
        })),
      );
    },
  );
}
