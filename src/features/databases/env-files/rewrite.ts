// The texts here have one character for each byte, so that all but the database's name stays byte for byte.
import { dirname } from "node:path";
import { type Assignment, EnvValues, parseAssignments } from "../../../system/env-file.ts";
import { neutralEnvironment } from "../../../system/environment.ts";
import { readTextFile } from "../../../system/files.ts";
import { isCopyName, MISSING_COPY_MARK } from "../copies/names.ts";
import { isSameServer, parseDatabaseUrl, urlWithDatabase } from "../source/address.ts";
import type { Source } from "../source/source.ts";
import { listEnvFiles } from "./folder.ts";

const ADDED_NOTE = "# Added by wts: this worktree's own database.";
const ADDED_LINES = /\r?\n# Added by wts: this worktree's own database\.\r?\n[^\r\n]*_wts_[^\r\n]*\r?\n/g;

export function toBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

function toText(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

/** Those of the other files in its folder, which a file may refer to. */
export function readAssignmentsAround(file: string): Assignment[] {
  const others = listEnvFiles(dirname(file)).filter((other) => other !== file);
  return others.flatMap((other) => parseAssignments(toBytes(readTextFile(other) ?? "")));
}

/** As much of a source as it takes to find it in a text. */
interface KnownSource extends Pick<Source, "address" | "pathInCheckout" | "otherVariables" | "variables"> {
  config: { variable?: string };
}

/** What a value must become, and the part of it that names the database. */
type Change = { wanted: string; part?: string };
export type ChangeRule = (name: string, value: string, source: KnownSource, database: string) => Change | undefined;

/** For a worktree: what names the source or a copy of it. Any other value is the user's own choice. */
export function awayFromSource(name: string, value: string, source: KnownSource, database: string): Change | undefined {
  const { address, config, pathInCheckout } = source;
  // A relative path already leads to the checkout's own file.
  if (pathInCheckout) return undefined;
  const url = parseDatabaseUrl(value);
  const named = url?.address.database ?? value;
  if (named === database && (!url || isSameServer(url.address, address))) return undefined;
  // The source may have been corrected since a first copy failed.
  const awaitsCopy = name === config.variable && named.includes(MISSING_COPY_MARK);
  const namesCopy = awaitsCopy || (isCopyName(address, named) && !source.otherVariables.includes(name));
  const mustChange = namesCopy || named === address.database || (url?.written ?? value) === address.writtenAs;
  if (url && isSameServer(url.address, address) && mustChange)
    return { wanted: urlWithDatabase(url, database), part: url.written };
  if (name !== config.variable || !(mustChange || value === "")) return undefined;
  return { wanted: source.variables(database)[name] ?? "", part: url ? undefined : value };
}

/** For a run: also whatever else the database's variables name. */
export function toThrowawayOnly(
  name: string,
  value: string,
  source: KnownSource,
  database: string,
): Change | undefined {
  const { address, pathInCheckout } = source;
  // The main checkout's relative path leads to the workspace's own file.
  if (pathInCheckout && (parseDatabaseUrl(value)?.written ?? value) === address.writtenAs) return undefined;
  const wanted = source.variables(database)[name];
  const isOther = wanted !== undefined && (parseDatabaseUrl(value)?.address.database ?? value) !== database;
  return awayFromSource(name, value, source, database) ?? (isOther ? { wanted } : undefined);
}

function splice(content: string, start: number, length: number, replacement: string): string {
  return content.slice(0, start) + replacement + content.slice(start + length);
}

function quoteIfNeeded(value: string): string {
  return /[\s#$"\\]/.test(value) ? `'${value}'` : value;
}

/** From the least change to the most: the name alone, the variable that the name comes from, and the whole value. */
function* listEdits(
  content: string,
  assignment: Assignment,
  part: string,
  database: string,
  wanted: string,
): Generator<string> {
  const { written, start, quote } = assignment;
  const referred = parseAssignments(content).filter(({ name }) => written.includes(name));
  for (const place of part ? [assignment, ...referred] : [])
    for (let at = place.written.indexOf(part); at >= 0; at = place.written.indexOf(part, at + 1))
      yield splice(content, place.start + at, part.length, database);
  yield splice(content, start - quote.length, written.length + 2 * quote.length, quoteIfNeeded(wanted));
}

/** Makes each variable that the rule picks name `database`. `around` are the assignments of the folder's other files. */
export function rewriteEnvFile(
  original: string,
  around: Assignment[],
  source: KnownSource,
  database: string,
  findChange: ChangeRule,
): string {
  const read = (content: string): { assignments: Assignment[]; valueAt(index: number): string } => {
    const assignments = parseAssignments(content);
    const values = new EnvValues([...around, ...assignments], neutralEnvironment());
    return { assignments, valueAt: (index) => toText(assignments[index] ? values.expand(assignments[index]) : "") };
  };
  let content = original;
  let now = read(content);
  for (const index of now.assignments.keys()) {
    const assignment = now.assignments[index] as Assignment;
    const change = findChange(assignment.name, now.valueAt(index), source, database);
    if (!change) continue;
    const { wanted, part = "" } = change;
    for (const edited of listEdits(content, assignment, toBytes(part), toBytes(database), toBytes(wanted))) {
      const after = read(edited);
      if (after.valueAt(index) !== wanted) continue;
      [content, now] = [edited, after];
      break;
    }
  }
  return content;
}

export function addVariable(content: string, name: string, value: string): string {
  const lines = ["", ADDED_NOTE, `${name}=${toBytes(quoteIfNeeded(value))}`, ""];
  return content + lines.join(content.includes("\r\n") ? "\r\n" : "\n");
}

export function withoutAddedVariables(content: string): string {
  return content.replace(ADDED_LINES, "");
}
