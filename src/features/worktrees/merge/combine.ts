import { type AppError, conflict, failed } from "../../../core/errors.ts";
import type { Environment } from "../../../system/environment.ts";
import { git, runGit, tryGit } from "../../../system/git/run.ts";
import { commitTree, mergeCommits } from "../../../system/snapshot/merge.ts";
import { clip, shortList } from "../../../system/text.ts";
import { conflictedFiles } from "../forecast/conflicts.ts";
import { uncommittedPaths } from "../guards.ts";
import { isAncestor, SLOW_GIT_TIMEOUT } from "../refs.ts";
import type { Strategy } from "../tables.ts";
import { traceWork } from "./reapplied.ts";

export interface NamedCommit {
  name: string;
  commit: string;
}

export interface Combination {
  /** A checkout, since Git's settings can differ between worktrees. */
  cwd: string;
  target: NamedCommit;
  source: NamedCommit;
  strategy: Strategy;
  /** A commit of one side whose work the other side has taken in as other commits, by a squash or a rebase. */
  inherited?: string;
  /** Such commits of the source, which has already merged what replaced them. */
  superseded?: string[];
  /** Of a squashed commit. */
  message?: string;
  /** Makes commits to look at, without the user's name or signature. */
  rehearsal?: boolean;
  /** What to do about a conflict. It is asked only when there is one. */
  hint(): Promise<string>;
}

/** Git refuses to merge or rebase over uncommitted work, which may be the very work that conflicts. */
export async function afterCommitting(cwd: string, hint: string): Promise<string> {
  const isClean = (await uncommittedPaths(cwd)).length === 0;
  return isClean ? hint : `First commit the uncommitted work in ${cwd}: \`git add -A && git commit\`. ${hint}`;
}

async function conflictError({ source, target, hint }: Combination, conflicts: string[]): Promise<AppError> {
  const files = conflictedFiles(conflicts);
  const message = `${source.name} conflicts with ${target.name} in ${clip(shortList(files, 20), 2_000)}. Nothing was changed.`;
  return conflict("merge_conflict", message, await hint(), { files: files.slice(0, 200) });
}

/** A commit for the user's history, with their name and signature. It passes no hook, and no ref holds it yet. */
export async function makeCommit(
  cwd: string,
  tree: string,
  parents: string[],
  message: string,
  env?: Environment,
): Promise<string> {
  const signs = (await tryGit(cwd, ["config", "--type=bool", "commit.gpgSign"])) === "true";
  const args = ["commit-tree", ...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent]), tree];
  const { exitCode, stdout, stderr } = await runGit(cwd, args, {
    ...SLOW_GIT_TIMEOUT,
    env,
    input: `${message.trimEnd()}\n`,
  });
  if (exitCode === 0) return stdout.toString().trim();
  const hint =
    "Check that `git commit` works there: it needs user.name and user.email, and the signing key if one is set.";
  throw failed("commit_failed", `Git could not make a commit in ${cwd}: ${clip(stderr, 1_000)}`, hint);
}

function commit(
  how: Combination,
  tree: string,
  parents: string[],
  message: string,
  env?: Environment,
): Promise<string> {
  return how.rehearsal ? commitTree(how.cwd, tree, parents) : makeCommit(how.cwd, tree, parents, message, env);
}

export function readTreeId(cwd: string, commit: string): Promise<string> {
  return git(cwd, ["rev-parse", `${commit}^{tree}`]);
}

/** A stand-in for a commit, which makes Git take the inherited commit for an ancestor of it. */
export async function withInherited(cwd: string, commit: string, inherited: string | undefined): Promise<string> {
  if (!inherited || (await isAncestor(cwd, inherited, commit))) return commit;
  return commitTree(cwd, `${commit}^{tree}`, [commit, inherited]);
}

async function mergedTree(how: Combination, ours: string, theirs: string): Promise<string> {
  const { tree, conflicts } = await mergeCommits(how.cwd, ours, theirs);
  if (conflicts.length > 0) throw await conflictError(how, conflicts);
  return tree;
}

async function mergeBothSides(how: Combination): Promise<string> {
  const { cwd, target, source, inherited } = how;
  const ours = await withInherited(cwd, target.commit, inherited);
  return mergedTree(how, ours, await withInherited(cwd, source.commit, inherited));
}

async function readCommitDetails(
  cwd: string,
  id: string,
): Promise<{ parent: string; author: Environment; message: string }> {
  const format = ["--max-count=1", "--no-commit-header", "--date=raw", "--format=%P%x00%an%x00%ae%x00%ad%x00%B"];
  const [parent = "", name = "", email = "", date = "", message = ""] = (
    await git(cwd, ["rev-list", ...format, id])
  ).split("\0");
  return { parent, message, author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` } };
}

async function ownCommits(how: Combination, ...options: string[]): Promise<string[]> {
  const { cwd, target, source, inherited = [], superseded = [] } = how;
  const range = ["--reverse", "--topo-order", "--right-only", `${target.commit}...${source.commit}`];
  return (await git(cwd, ["rev-list", ...options, ...range, "--not", ...superseded.concat(inherited)]))
    .split("\n")
    .filter(Boolean);
}

function listSubjects(cwd: string, commits: string[]): Promise<string> {
  const list = ["rev-list", "--no-walk=unsorted", "--no-commit-header", "--format=* %s", "--stdin"];
  return git(cwd, list, { input: `${commits.join("\n")}\n` });
}

async function squash(how: Combination): Promise<string> {
  const { cwd, target, source } = how;
  const tree = await mergeBothSides(how);
  if (tree === (await readTreeId(cwd, target.commit))) return target.commit;
  const work = await traceWork(cwd, await ownCommits(how, "--no-merges"));
  const oldest = await readCommitDetails(cwd, work[0] ?? source.commit);
  const listed =
    work.length > 1 ? `Squash branch '${source.name}'\n\n${await listSubjects(cwd, work)}` : oldest.message;
  const { GIT_AUTHOR_DATE: _, ...author } = oldest.author;
  return commit(how, tree, [target.commit], how.message ?? listed, author);
}

/** Copies each commit onto the target, leaving out merges and what the target already has, as `git rebase` does. */
async function rebase(how: Combination): Promise<string> {
  const { cwd, target, source } = how;
  const hasMerges = (await ownCommits(how, "--merges")).length > 0;
  if (!hasMerges && (await isAncestor(cwd, target.commit, source.commit))) return source.commit;
  let tip = target.commit;
  let tree = await readTreeId(cwd, tip);
  for (const id of await ownCommits(how, "--no-merges", "--cherry-pick")) {
    const { parent, author, message } = await readCommitDetails(cwd, id);
    // A stand-in with the commit's own parent makes that parent the merge base, which is what a cherry-pick is.
    const next = await mergedTree(how, await commitTree(cwd, tree, parent ? [parent] : []), id);
    if (next !== tree) tip = await commit(how, next, [tip], message, author);
    tree = next;
  }
  if (!hasMerges || tree === (await mergeBothSides(how))) return tip;
  const message = `${source.name} has merge commits with changes of their own, which a rebase would drop.`;
  throw conflict("rebase_drops_changes", message, "Merge it with --squash, or with neither option.");
}

/** Makes, in memory, the commit that the target moves to. It moves no ref and touches no checkout. */
export async function buildMergeCommit(how: Combination): Promise<string> {
  const { cwd, target, source, strategy } = how;
  if (await isAncestor(cwd, source.commit, target.commit)) return target.commit;
  if (strategy === "squash") return squash(how);
  if (strategy === "rebase") return rebase(how);
  if (await isAncestor(cwd, target.commit, source.commit)) return source.commit;
  const tree = await mergeBothSides(how);
  return commit(how, tree, [target.commit, source.commit], `Merge branch '${source.name}' into ${target.name}`);
}
