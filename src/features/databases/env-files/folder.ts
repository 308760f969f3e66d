import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Assignment, parseAssignments } from "../../../system/env-file.ts";
import { isDirectory, readTextFile } from "../../../system/files.ts";

/** A later one overrides those before it, as in Next.js, Vite and Symfony. */
export const ENV_FILES = [".env", ".env.development", ".env.local", ".env.development.local"];

/** `.env` may also be a virtual environment's folder. */
export function listEnvFiles(folder: string): string[] {
  return ENV_FILES.map((name) => join(folder, name)).filter((file) => existsSync(file) && !isDirectory(file));
}

export function readAssignments(folder: string): Assignment[] {
  return listEnvFiles(folder).flatMap((file) => parseAssignments(readTextFile(file) ?? ""));
}
