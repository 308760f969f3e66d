import { lstatSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { copyInclude } from "../../../system/disk/includes.ts";
import { EnvValues } from "../../../system/env-file.ts";
import { neutralEnvironment } from "../../../system/environment.ts";
import { isDirectory, leadsOutside, readTextFile, realPath } from "../../../system/files.ts";
import { isIgnored } from "../copies/checkout-file.ts";
import { namesSource, type Source } from "../source/source.ts";
import { fileNamesSource, listIgnoredEnvFiles } from "./find.ts";
import { listEnvFiles, readAssignments } from "./folder.ts";
import { addVariable, awayFromSource, type ChangeRule, readAssignmentsAround, rewriteEnvFile } from "./rewrite.ts";

export function readBytes(file: string): string {
  return readFileSync(file, "latin1");
}

/** A rename puts a file of the checkout's own in place of any link. An edit made in the meantime is taken in. */
export function replaceFile(file: string, change: (content: string) => string): void {
  const draft = join(dirname(file), ".wts-copy-env");
  try {
    for (let before: string | undefined, now = readBytes(file); now !== before; now = readBytes(file)) {
      before = now;
      rmSync(draft, { force: true });
      writeFileSync(draft, change(now), { encoding: "latin1", mode: statSync(file).mode, flush: true });
    }
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Changes a file only where Git ignores it. One that a link in the checkout leads to is changed where it is. */
async function editIfIgnored(root: string, named: string, change: (content: string) => string): Promise<void> {
  const file = leadsOutside(root, named) ? named : (realPath(named) ?? named);
  const content = readBytes(file);
  if (change(content) !== content && (await isIgnored(root, relative(root, file)))) replaceFile(file, change);
}

/** A worktree that plain Git made has none yet. */
async function bringEnvFiles(source: Source, database: string, root: string, rule: ChangeRule): Promise<void> {
  const { checkout, config } = source;
  if (readAssignments(join(root, config.dir)).some(({ name }) => name === config.variable)) return;
  for (const file of listEnvFiles(join(checkout.path, config.dir))) {
    const path = relative(checkout.path, file);
    if (await isIgnored(root, path))
      await copyInclude(checkout.path, root, path, (from) => pointingAt(source, database, from, rule));
  }
}

/** The .env file, from the checkout's root, that leads a tool to the source. */
function findFileNamingSource(source: Source, root: string): string | undefined {
  const found = listEnvFiles(join(root, source.config.dir)).find((file) => fileNamesSource(source, file));
  return found && relative(root, found);
}

function readVariable(folder: string, variable: string): string | undefined {
  return new EnvValues(readAssignments(folder), neutralEnvironment()).get(variable);
}

/** Says so if a tool that reads the checkout's .env by itself would not find the copy. `database` is unset if there is none yet. */
export function findEnvProblem(source: Source, database: string | undefined, root: string): string | undefined {
  const { variable, dir } = source.config;
  const file = findFileNamingSource(source, root);
  if (file)
    return `This worktree's ${file} still names the main checkout's database. \`wts wt setup\` gives it its own.`;
  const value = variable && !source.pathInCheckout ? readVariable(join(root, dir), variable) : undefined;
  if (!database || value === undefined || value.includes(database)) return undefined;
  return `${variable} in this worktree's ${join(dir, ".env")} does not name its own database. Run tools through \`wts exec\`.`;
}

export function pointingAt(
  source: Source,
  database: string,
  file: string,
  rule: ChangeRule,
): (content: string) => string {
  // This refuses a file that is too large.
  readTextFile(file);
  const around = readAssignmentsAround(file);
  return (content) => rewriteEnvFile(content, around, source, database, rule);
}

/** Changes the files that are there, and adds none. */
export async function pointIgnoredEnvFiles(
  source: Source,
  database: string,
  root: string,
  rule: ChangeRule,
): Promise<void> {
  const folder = join(root, source.config.dir);
  const own = isDirectory(folder) && !leadsOutside(root, folder) ? listEnvFiles(folder) : [];
  for (const file of new Set([...own, ...(await listIgnoredEnvFiles(root))]))
    await editIfIgnored(root, file, pointingAt(source, database, file, rule));
}

/** Puts the variable where it wins, which is in a new file if the last one is tracked. */
async function addVariableLast(root: string, folder: string, variable: string, value: string): Promise<void> {
  const last = listEnvFiles(folder).at(-1);
  if (!last) return;
  const add = (content: string): string => addVariable(content, variable, value);
  const local = join(folder, ".env.local");
  if (await isIgnored(root, relative(root, last))) await editIfIgnored(root, last, add);
  else if (!lstatSync(local, { throwIfNoEntry: false }) && (await isIgnored(root, relative(root, local))))
    writeFileSync(local, add(""), { encoding: "latin1", mode: 0o600, flag: "wx" });
}

/** Makes a checkout's own .env files name its copy where they named the source. Returns what it could not mend. */
export async function pointEnvFiles(
  source: Source,
  database: string,
  root: string,
  rule: ChangeRule = awayFromSource,
): Promise<string[]> {
  const { variable, dir } = source.config;
  const folder = join(root, dir);
  if (!isDirectory(folder) || leadsOutside(root, folder)) return [];
  if (variable) await bringEnvFiles(source, database, root, rule);
  await pointIgnoredEnvFiles(source, database, root, rule);
  if (source.pathInCheckout) return [];
  const value = variable && readVariable(folder, variable);
  if (variable && (value === undefined || namesSource(source, variable, value)))
    await addVariableLast(root, folder, variable, source.variables(database)[variable] ?? "");
  return [findEnvProblem(source, database, root)].filter((problem) => problem !== undefined);
}
