import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { invalid } from "../../core/errors.ts";
import type { callKnowledge } from "../../features/knowledge/index.ts";
import { readTextFile } from "../../system/files.ts";
import { call } from "../call.ts";
import { group } from "../command.ts";
import { printJson } from "../output.ts";
import { type InputOptions, readJsonInput, withJsonInput } from "./api.ts";
import { addAuthCommands } from "./auth.ts";
import { addIdentityCommands } from "./identity.ts";
import { knowledgeCredential } from "./identity-credential.ts";

async function listOperations(): Promise<void> {
  const { KNOWLEDGE_OPERATIONS } = await import("../../features/knowledge/index.ts");
  printJson(
    [...KNOWLEDGE_OPERATIONS].map(([name, { summary, input }]) => ({ name, summary, input: Object.keys(input.shape) })),
  );
}

/** Nothing in knowledge can be deleted, so text that lost characters on the way must not get in. */
function assertUtf8(file: string): void {
  if (readTextFile(file) === undefined || isUtf8(readFileSync(file))) return;
  throw invalid("not_utf8", `${file} is not UTF-8 text.`, "Save it as UTF-8, or convert it with `iconv -t utf-8`.");
}

export function addKnowledgeCommands(program: Command): void {
  const summary = "Use discussions, backlog and memory; with no operation, list them";
  const example = `knowledge search --json '{"projectId":"shop","query":"cache"}'`;
  withJsonInput(group(program, "knowledge [operation]", summary, example)).action(
    async (operation: string | undefined, options: InputOptions) => {
      if (!operation) return listOperations();
      if (options.inputFile) assertUtf8(options.inputFile);
      const request = { operation, input: readJsonInput(options) };
      printJson(await call<typeof callKnowledge>("knowledge", request, { credential: knowledgeCredential() }));
    },
  );
  addIdentityCommands(program);
  addAuthCommands(program);
}
