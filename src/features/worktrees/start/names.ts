import { basename, resolve } from "node:path";
import { invalid, notFound } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { shellWord } from "../../../system/text.ts";
import { readRepositoryConfig, resolveWorktree, type Scope } from "../../projects/index.ts";
import { branchTip } from "../refs.ts";

/** The rules of `git check-ref-format --branch`, which does not say which one a name breaks. */
const BRANCH_RULES: [RegExp, string][] = [
  [/^-/, "it starts with a dash"],
  [/ /, "it has a space"],
  [/[~^:?*[\\]/, "it has one of ~ ^ : ? * [ \\"],
  [/\.\./, "it has two dots in a row"],
  [/@\{/, "it has @{"],
  [/^(@|HEAD)$/, "Git keeps that name for the current commit"],
  [/^refs\//, "it would be mistaken for a full ref name"],
  [/^\/|\/\/|\/$/, "it has a slash at an end, or two in a row"],
  [/(^|\/)\./, "a part of it starts with a dot"],
  [/\.$/, "it ends with a dot"],
  [/\.lock(\/|$)/, "a part of it ends with .lock"],
];

const MAX_NAME_BYTES = 200;

export const nameField = line(MAX_NAME_BYTES);

export function assertBranchName(name: string): void {
  const reason =
    Buffer.byteLength(name) > MAX_NAME_BYTES
      ? `it is longer than ${MAX_NAME_BYTES} bytes`
      : BRANCH_RULES.find(([broken]) => broken.test(name))?.[1];
  if (!reason) return;
  const plain = name.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/^-|-$/g, "");
  const example = plain !== name && plain.length > 0 && plain.length < 60 ? plain : "add-login";
  throw invalid("invalid_name", `${shellWord(name)} cannot name a branch: ${reason}.`, `Try a name like ${example}.`);
}

export function parsePullRequestNumber(name: string): number | undefined {
  if (!name.startsWith("pr:")) return undefined;
  if (/^pr:[1-9]\d{0,8}$/.test(name)) return Number(name.slice(3));
  throw invalid("invalid_name", `${shellWord(name)} does not name a pull request.`, "Give its number, as in pr:123.");
}

/** The branches that a typed name may mean. A new branch gets the last one. */
export function possibleBranchNames({ worktrees }: Scope, name: string, source: Worktree | undefined): string[] {
  const pullRequest = parsePullRequestNumber(name);
  if (pullRequest) return [`pr-${pullRequest}`];
  const prefix = source ? readRepositoryConfig(source.path, worktrees).worktrees.prefix : "";
  return name.startsWith(prefix) ? [name] : [name, prefix + name];
}

/** The local branch that a typed name means, with or without the prefix. Any other name comes back as it is. */
export async function resolveBranchName(scope: Scope, name: string, source: Worktree | undefined): Promise<string> {
  for (const branch of possibleBranchNames(scope, name, source))
    if (await branchTip(scope.repository, branch)) return branch;
  return name;
}

/** As `resolveWorktree`, and a pull request's worktree also goes by the name that it was started with. */
export function resolveTask(scope: Scope, name: string | undefined): Worktree {
  return resolveWorktree(scope, name?.replace(/^pr:(?=\d+$)/, "pr-"));
}

/** Reads the list of worktrees again: it may have changed while an operation waited for a lock. */
export async function rereadWorktree(scope: Scope, path: string): Promise<[Scope, Worktree]> {
  const worktrees = await listWorktrees(scope.repository);
  const worktree = worktrees.find((candidate) => candidate.path === path);
  if (worktree) return [{ ...scope, worktrees }, worktree];
  throw notFound(
    "worktree_not_found",
    `${path} was removed in the meantime.`,
    "`wts wt restore` lists removed worktrees.",
  );
}

/** The first of these records that a typed name means: by its id, or as `findWorktree` goes for a worktree that is there. */
export function findRecordNamed<
  T extends { id: string; worktreeId: string | null; path: string; branch: string | null },
>(scope: Scope, records: T[], name: string, source: Worktree | undefined): T | undefined {
  const path = resolve(scope.directory ?? "/", name);
  const exact = records.find(
    (one) => [one.id, one.worktreeId, one.branch, basename(one.path)].includes(name) || one.path === path,
  );
  const meant = exact ? [] : possibleBranchNames(scope, name, source);
  return exact ?? records.find(({ branch }) => meant.includes(branch ?? ""));
}
