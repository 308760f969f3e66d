import { appendFileSync, lstatSync } from "node:fs";
import { extname, join } from "node:path";
import { errorCode } from "../../../core/errors.ts";
import { copyInclude, listIncludes, readIncludePatterns } from "../../../system/disk/includes.ts";
import { parseAssignments } from "../../../system/env-file.ts";
import { readTextFile } from "../../../system/files.ts";
import { CODE_EXTENSIONS } from "../surroundings/imports.ts";
import { classifyIncludes } from "../surroundings/inputs.ts";
import { isEnvFile } from "../surroundings/outside-files.ts";

/** An included file that a workspace got from its task: whole, or only some of its variables. */
export interface Addition {
  path: string;
  variables?: string[];
}

/** Each variable of an .env file, with the text that sets it. */
function readAssignments(file: string): Map<string, string> {
  return new Map(parseAssignments(readTextFile(file) ?? "").map(({ name, text }) => [name, text]));
}

function appendMissingVariables(from: string, to: string): string[] {
  const present = readAssignments(to);
  const missing = [...readAssignments(from)].filter(([name]) => !present.has(name));
  if (missing.length > 0) appendFileSync(to, `\n${missing.map(([, text]) => text).join("\n")}\n`);
  return missing.map(([name]) => name);
}

/** A task whose folder has gone has none, and its commits can be tested all the same. */
function listTaskIncludes(task: string, root: string): Promise<string[]> {
  return listIncludes(task, readIncludePatterns(root, task)).catch((error: unknown) => {
    if (errorCode(error) === "folder_missing") return [];
    throw error;
  });
}

/**
 * Adds the settings that only the task has to a workspace that was given the files in `copied`. The task replaces no
 * value and brings no code, since nobody reviews its ignored files.
 */
export async function addTaskIncludes(task: string, root: string, copied: string[]): Promise<Addition[]> {
  const { included } = classifyIncludes(task, await listTaskIncludes(task, root));
  const additions: Addition[] = [];
  for (const path of included.filter((path) => !CODE_EXTENSIONS.includes(extname(path)))) {
    if (await copyInclude(task, root, path)) additions.push({ path });
    else if (isEnvFile(path) && copied.includes(path) && lstatSync(join(root, path)).isFile()) {
      const variables = appendMissingVariables(join(task, path), join(root, path));
      if (variables.length > 0) additions.push({ path, variables });
    }
  }
  return additions;
}

export function describeAddition({ path, variables }: Addition): string {
  return variables ? `${variables.join(", ")} in ${path}` : path;
}
