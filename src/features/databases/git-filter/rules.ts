// What the filter goes by. It is kept in Git's folders, since Git runs the filter whether or not a controller runs.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Assignment } from "../../../system/env-file.ts";
import { readTextFile, writeAtomically } from "../../../system/files.ts";
import { awayFromSource, type ChangeRule, rewriteEnvFile, toBytes } from "../env-files/rewrite.ts";
import type { Address } from "../source/address.ts";
import type { Source } from "../source/source.ts";

/** A source, and the database that is written in its place. */
export interface Redirect {
  /** Without its password. */
  address: Address;
  variable?: string;
  otherVariables: string[];
  database: string;
}

export interface FilterRules {
  /** It keeps the source. In a bare layout, so does whichever worktree has its branch. */
  sourceCheckout: { path: string; branch?: string };
  /** For the worktrees that have none of their own. */
  redirects: Redirect[];
  /** Git's patterns for the files that are filtered. */
  patterns: string[];
  /** Each name that a file may have been given, and what it stands for in a commit. */
  originals: Record<string, string>;
}

const MAX_RULES_BYTES = 64 * 1024 * 1024;

export function rulesFile(repository: string): string {
  return join(repository, "wts-env/rules.json");
}

export function ownRedirectsFile(gitDir: string): string {
  return join(gitDir, "wts-env.json");
}

export function writeIfChanged(file: string, content: string | Buffer): void {
  if (!existsSync(file) || !readFileSync(file).equals(Buffer.from(content))) writeAtomically(file, content, 0o644);
}

/** Undefined in a repository that has never needed the filter. */
export function readRules(repository: string): FilterRules | undefined {
  const text = readTextFile(rulesFile(repository), MAX_RULES_BYTES);
  return text ? JSON.parse(text) : undefined;
}

export function readOwnRedirects(gitDir: string): Redirect[] {
  return JSON.parse(readTextFile(ownRedirectsFile(gitDir)) ?? "[]");
}

export function toRedirect({ address, config, otherVariables }: Source, database: string): Redirect {
  return { address: { ...address, password: undefined }, variable: config.variable, otherVariables, database };
}

export function toCommittedName({ writtenAs, database }: Address): string {
  return writtenAs ?? database;
}

export function listOriginals(redirects: Redirect[]): FilterRules["originals"] {
  return Object.fromEntries(redirects.map(({ address, database }) => [database, toCommittedName(address)]));
}

const onlyTheName: ChangeRule = (...asked) => {
  const change = awayFromSource(...asked);
  return change?.part ? change : undefined;
};

/** Leaves the text as it is, unless Git can turn the result back into it. The texts have one character for each byte. */
export function applyRedirect(
  content: string,
  around: Assignment[],
  redirect: Redirect,
  known: FilterRules["originals"] = {},
): string {
  const { address, variable = "", otherVariables, database } = redirect;
  const source = { address, config: { variable }, otherVariables, variables: () => ({ [variable]: database }) };
  const changed = rewriteEnvFile(content, around, source, database, onlyTheName);
  const originals = Object.entries({ ...known, ...listOriginals([redirect]) });
  const asCommitted = (text: string): string =>
    originals.reduce((rest, [name, original]) => rest.replaceAll(toBytes(name), () => toBytes(original)), text);
  return asCommitted(changed) === asCommitted(content) ? changed : content;
}
