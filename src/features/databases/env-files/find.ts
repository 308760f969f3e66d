// Every package's files count, since each may name the database again.
import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Assignment, EnvValues, parseAssignments } from "../../../system/env-file.ts";
import { neutralEnvironment } from "../../../system/environment.ts";
import { readTextFile } from "../../../system/files.ts";
import { git } from "../../../system/git/run.ts";
import { isEnvFile } from "../../runs/index.ts";
import { namesSource, type Source } from "../source/source.ts";
import { ENV_FILES, readAssignments } from "./folder.ts";

/** People copy these, and no loader reads them. */
const EXAMPLE = /[._-](example|sample|template|dist)$/;

/** Tools read these without being told to. */
export const READ_UNASKED: string[] = [...ENV_FILES, ".env.test", ".env.test.local", ".env.testing"];

export function isReadUnasked(path: string): boolean {
  return READ_UNASKED.includes(basename(path));
}

export function isLoadableName(path: string): boolean {
  return isEnvFile(path) && !EXAMPLE.test(path);
}

/** `around` are the assignments of the folder's other files, which the text may refer to. */
export function textNamesSource(source: Source, text: string, around: Assignment[]): boolean {
  const own = parseAssignments(text);
  const values = new EnvValues([...own, ...around], neutralEnvironment());
  return own.some((one) => namesSource(source, one.name, values.expand(one)));
}

export function fileNamesSource(source: Source, file: string): boolean {
  return textNamesSource(source, readTextFile(file) ?? "", readAssignments(dirname(file)));
}

/** `.env` may also be a virtual environment's folder. */
export function isLoadable(file: string): boolean {
  return isLoadableName(file) && Boolean(statSync(file, { throwIfNoEntry: false })?.isFile());
}

async function askGitForEnvFiles(root: string, options: string[]): Promise<string[]> {
  const paths = (await git(root, ["ls-files", "-z", ...options])).split("\0").filter(Boolean);
  return paths.map((path) => join(root, path)).filter(isLoadable);
}

export function listIgnoredEnvFiles(root: string): Promise<string[]> {
  return askGitForEnvFiles(root, ["--others", "--ignored", "--exclude-standard", "--directory"]);
}

/** Those that are part of the checkout's work, whether they are committed yet or not. */
export function listUnignoredEnvFiles(root: string): Promise<string[]> {
  return askGitForEnvFiles(root, ["--cached", "--others", "--exclude-standard", "--", ":(glob)**/.env*"]);
}
