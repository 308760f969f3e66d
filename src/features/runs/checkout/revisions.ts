import type { App } from "../../../core/app.ts";
import { conflict, invalid, notFound } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { findDefaultBranch } from "../../../system/git/bases.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { findCommit } from "../../../system/git/revisions.ts";
import { git, runGit, tryGit } from "../../../system/git/run.ts";
import { randomId } from "../../../system/secrets.ts";
import { commitSnapshot, commitTree, mergeCommits } from "../../../system/snapshot/merge.ts";
import { takeSnapshot } from "../../../system/snapshot/take.ts";
import { clip } from "../../../system/text.ts";
import { assertMayExecute } from "../../projects/index.ts";
import type { RepositoryWorktrees } from "../presets/presets.ts";

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
const FETCH_TIMEOUT = { timeoutMs: 10 * 60_000 };
/** A branch, a tag or an id. Anything else would be read as a refspec. */
const FETCHABLE = /^[^\s:+*^~-][^\s:*^~]*$/;

async function fetchByName(cwd: string, remote: string, name: string): Promise<string | undefined> {
  const ref = `refs/worktree-switcher/fetched/${randomId()}`;
  await runGit(cwd, [...FETCH, "--refmap=", "--", remote, `${name}:${ref}`], FETCH_TIMEOUT);
  const commit = await findCommit(cwd, ref);
  await git(cwd, ["update-ref", "-d", ref]);
  return commit;
}

/** The commit that a revision means in a worktree. One that is not here is fetched from the repository's remotes. */
export async function findOrFetchCommit(
  worktree: string,
  revision: string,
  { caller, progress }: Call,
): Promise<string> {
  const local = await findCommit(worktree, revision);
  if (local) return local;
  const remotes = (await git(worktree, ["remote"])).split("\n").filter(Boolean);
  const named = remotes.filter((remote) => revision.startsWith(`${remote}/`));
  let problem = "";
  for (const remote of named.length > 0 ? named : remotes) {
    const name = named.length > 0 ? revision.slice(remote.length + 1) : revision;
    if (!FETCHABLE.test(name)) continue;
    progress(`Fetching ${name} from ${remote}`);
    // Anyone can put code under refs/pull, so an agent gets only what is on the remote's branches and tags.
    for (const source of caller.role === "person" ? [name] : [`refs/heads/${name}`, `refs/tags/${name}`]) {
      const commit = await fetchByName(worktree, remote, source);
      if (commit) return commit;
    }
    // A remote cannot be asked for a short id, and some refuse a whole one.
    const { stderr } = await runGit(worktree, [...FETCH, "--", remote], FETCH_TIMEOUT);
    const fetched = await findCommit(worktree, revision);
    if (fetched) return fetched;
    if (stderr) problem = ` Fetching from ${remote} said: ${clip(stderr, 300)}`;
  }
  const where = remotes.length > 0 ? `here or at ${remotes.join(", ")}` : "here, and there is no remote";
  throw notFound(
    "commit_not_found",
    `There is no commit ${revision} ${where}.${problem}`,
    "Give a commit id, a branch or a tag.",
  );
}

/** A commit that only an untrusted worktree brought in must not be run by naming it instead. */
export async function assertMayRunCommit(
  app: App,
  { repository, worktrees }: RepositoryWorktrees,
  commit: string,
): Promise<void> {
  for (const { path, head } of worktrees) {
    try {
      await assertMayExecute(app, path);
    } catch (refusal) {
      const shared = head && (await tryGit(repository, ["merge-base", commit, head]));
      const base = (await findDefaultBranch(repository))?.head;
      const isVetted =
        shared && base && (await tryGit(repository, ["merge-base", "--is-ancestor", shared, base])) === "";
      if (shared && !isVetted) throw refusal;
    }
  }
}

async function commitWorktreeContent(repository: string, worktree: Worktree): Promise<string> {
  const snapshot = await takeSnapshot(worktree.path);
  const [unknown] = snapshot.uncertain;
  if (!unknown) return commitSnapshot(repository, snapshot);
  const message = `${worktreeLabel(worktree)} cannot be combined: its ${unknown.path} is not known for sure (${unknown.reason}).`;
  throw conflict("snapshot_uncertain", message, "Commit, ignore or remove that file.");
}

/** A commit with the content of all these worktrees merged, uncommitted work included. No ref holds it. */
export async function combineWorktrees(app: App, repository: string, worktrees: Worktree[]): Promise<string> {
  if (new Set(worktrees).size < worktrees.length) {
    throw invalid("invalid_input", "A worktree cannot be combined with itself.", "Name each other worktree once.");
  }
  for (const { path } of worktrees) await assertMayExecute(app, path);
  const [first = "", ...others] = await Promise.all(
    worktrees.map((worktree) => commitWorktreeContent(repository, worktree)),
  );
  const labels = worktrees.map(worktreeLabel);
  let merged = first;
  for (const [index, other] of others.entries()) {
    const { tree, conflicts } = await mergeCommits(repository, merged, other);
    if (conflicts.length > 0) {
      const message = `${labels[index + 1]} conflicts with ${labels.slice(0, index + 1).join(" + ")} in ${clip(conflicts.join(", "), 400)}.`;
      throw conflict("merge_conflict", message, "Resolve that first: see `wts wt conflicts`.", { files: conflicts });
    }
    merged = await commitTree(repository, tree, [...new Set([merged, other])]);
  }
  return merged;
}
