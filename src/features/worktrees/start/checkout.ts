// A worktree appears under its name with all its files or not at all, so a start that is cut short leaves nothing
// that someone could have begun to work in.

import { existsSync, rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { type AppError, conflict, failed, toAppError } from "../../../core/errors.ts";
import { report } from "../../../system/diagnostics.ts";
import { publishedSetting } from "../../../system/git/bases.ts";
import { ONLY_THESE_REFS } from "../../../system/git/fetch.ts";
import { copyGitCryptKeys, isGitCryptLocked, lockGitCrypt } from "../../../system/git/git-crypt.ts";
import { DRAFT_FOLDER_PREFIX, listWorktrees, readGitDir, type Worktree } from "../../../system/git/repository.ts";
import { type GitOptions, git, NO_PROMPTS, runGit } from "../../../system/git/run.ts";
import type { SubmoduleProblem } from "../../../system/git/submodules.ts";
import { readWorktreeId } from "../../../system/git/worktree-id.ts";
import { MARK_VARIABLE, ProcessTree } from "../../../system/processes/tree.ts";
import { randomId } from "../../../system/secrets.ts";
import { clip, shellWord } from "../../../system/text.ts";
import type { Scope } from "../../projects/index.ts";
import { KnownWorktrees, refreshWorktrees } from "../../worktree-state/index.ts";
import { recordPushes } from "../bases/pushes.ts";
import { rememberBase } from "../bases/remember.ts";
import { deleteBranchIfUnmoved } from "../branch-deletion.ts";
import { fileGuards, guardCheckout, guardFiles } from "../file-guards.ts";
import { RepositoryLocks } from "../locks.ts";
import { NO_HOOKS, SLOW_GIT_TIMEOUT } from "../refs.ts";
import { removeWorktree } from "../removal/removal.ts";
import type { ScriptCall } from "../scripts.ts";
import { checkOutSubmodules } from "../submodules.ts";
import { type Start, starts } from "../tables.ts";
import { Trust } from "../trust.ts";
import { deleteFolder } from "../undo/folders.ts";
import type { Carry } from "./carry.ts";
import { assertFolderFree, type Folder, hideIfNested, unhideFolder } from "./folder.ts";
import { Setups } from "./setup.ts";
import type { StartPoint } from "./start-point.ts";

/** It ends in the worktree's own name, which Git gives to its record. */
function draftPath({ id, path }: Start): string {
  return join(dirname(path), DRAFT_FOLDER_PREFIX + id, basename(path));
}

/** Git outlives a controller that is killed. The mark lets the next one find it. */
function markedGitOptions({ id }: Start, signal?: AbortSignal): GitOptions {
  return { ...SLOW_GIT_TIMEOUT, signal, env: { ...NO_PROMPTS, [MARK_VARIABLE]: id } };
}

function startFailure(error: unknown, { path }: Start, signal: AbortSignal, outcome: string): AppError {
  if (signal.aborted) return toAppError(signal.reason);
  const message = `Could not create ${path}. ${clip(toAppError(error).message, 1_000)}`;
  return failed("create_failed", message, `${outcome} Mend the cause and try again.`);
}

async function removeDraft(app: App, start: Start): Promise<void> {
  const { id, repository, branch, commit, createsBranch } = start;
  const draft = draftPath(start);
  await app.use(Setups).forget(readWorktreeId(repository, readGitDir(draft), { mayWrite: false }));
  await deleteFolder(dirname(draft));
  const remove = ["worktree", "remove", "--force", "--force", "--", draft];
  await app.use(RepositoryLocks).repository.run(repository, () => runGit(repository, remove, SLOW_GIT_TIMEOUT));
  await unhideFolder(repository, start.path);
  if (createsBranch) await deleteBranchIfUnmoved(app, repository, branch, commit);
  await app.db.delete(starts).where(eq(starts.id, id));
}

/** Git itself, and version 0.1.0, check out in place. Until that ends the worktree is locked, and has no index. */
export function isBeingCheckedOut({ path, locked }: Worktree): boolean {
  return Boolean(locked) && !existsSync(join(readGitDir(path), "index"));
}

export function assertCheckedOut(worktree: Worktree): void {
  if (!isBeingCheckedOut(worktree)) return;
  const { path } = worktree;
  throw conflict(
    "checkout_unfinished",
    `Git has not finished checking out ${path}, so files are missing there.`,
    `Wait if it still runs. Otherwise move that folder away, run \`git worktree unlock ${shellWord(path)}\`, and start again.`,
  );
}

/**
 * Makes a worktree with all its files. The caller holds the locks of its branch and folder, and then calls
 * `finishCheckout`.
 */
export async function createCheckout(
  call: ScriptCall,
  repository: string,
  folder: Folder,
  point: StartPoint,
  carry?: Carry,
): Promise<void> {
  const { app, signal } = call;
  const { path } = folder;
  const { branch, commit, from, upstream, pullRequest } = point;
  const trust = app.use(Trust);
  const untrustedCode = pullRequest ? { pullRequest, commit } : await trust.findUntrustedAncestor(repository, commit);
  const start: Start = { id: randomId(8), repository, path, branch, commit, createsBranch: from !== undefined };
  await app.db.batch([app.db.delete(starts).where(eq(starts.path, path)), app.db.insert(starts).values(start)]);
  await trust.record(repository, { id: null, branch }, untrustedCode);

  const draft = draftPath(start);
  const hooks = untrustedCode ? NO_HOOKS : [];
  const inRepositoryTurn = (args: string[]): Promise<string> =>
    app
      .use(RepositoryLocks)
      .repository.run(repository, () => git(repository, [...NO_HOOKS, ...args], markedGitOptions(start)));
  let refusal: unknown;
  try {
    await hideIfNested(repository, await listWorktrees(repository), folder);
    // The branch is made by itself, because that runs a hook, which must not hold up other starts.
    // Only its reflog tells a new branch from a merged one, and a bare repository keeps none unless asked.
    if (from)
      await git(
        repository,
        [...hooks, "branch", "--create-reflog", "--no-track", "--", branch, upstream?.ref ?? commit],
        markedGitOptions(start, signal),
      );
    // Unlike `update-ref`, a fetch only moves a branch forward, and leaves one alone that is being rebased.
    if (point.isBehind)
      await git(
        repository,
        [...hooks, "fetch", ...ONLY_THESE_REFS, ".", `${commit}:refs/heads/${branch}`],
        markedGitOptions(start, signal),
      );
    if (upstream) {
      // `--set-upstream-to` refuses a branch that a bare or single-branch clone does not fetch by itself.
      await inRepositoryTurn(["config", `branch.${branch}.remote`, upstream.remote]);
      await inRepositoryTurn(["config", `branch.${branch}.merge`, `refs/heads/${upstream.branch}`]);
    }
    if (from && pullRequest) await inRepositoryTurn(["config", publishedSetting(branch), commit]);
    if (from) await rememberBase(app, repository, branch, point.base ?? {});
    await recordPushes(app, repository, branch);
    await inRepositoryTurn(["worktree", "add", "--quiet", "--no-checkout", "--", draft, branch]);
    const id = readWorktreeId(repository, readGitDir(draft));
    await trust.tieToWorktree(repository, { id, branch });
    await app.use(Setups).begin(id, call.caller);
    const gitDir = readGitDir(draft);
    if (untrustedCode)
      await app.use(RepositoryLocks).repository.run(repository, () => lockGitCrypt(repository, gitDir));
    else copyGitCryptKeys(repository, gitDir);
    if (carry && isGitCryptLocked(gitDir))
      throw new Error(
        "git-crypt is off in an untrusted worktree, so carried secrets would be committed as plain text.",
      );
    await guardCheckout(app, repository, commit);
    await git(
      draft,
      [...hooks, "reset", "--quiet", "--hard", "--no-recurse-submodules"],
      markedGitOptions(start, signal),
    );
    await carry?.copyInto(draft, signal);
    const drafted = { id, branch, path: draft };
    await guardFiles(app, repository, drafted);
    for (const guard of app.contributions(fileGuards))
      await guard.assertSafe(app, repository, drafted).catch((error: unknown) => {
        refusal = error;
        throw error;
      });
    assertFolderFree([], path);
    // Git would move the draft into an empty folder.
    if (existsSync(path)) rmdirSync(path);
    await inRepositoryTurn(["worktree", "move", "--", draft, path]);
  } catch (error) {
    await removeDraft(app, start);
    throw refusal ?? startFailure(error, start, signal, "Nothing was left behind.");
  }
  await deleteFolder(dirname(draft));
  await refreshWorktrees(app, repository);
}

/**
 * Gives a new worktree its submodules, with which Git would not have moved it, and runs Git's `post-checkout` hook. It
 * goes again if the hook fails. Undefined if it was not new.
 */
export async function finishCheckout(
  call: ScriptCall,
  scope: Scope,
  path: string,
): Promise<SubmoduleProblem[] | undefined> {
  const { app, signal } = call;
  const findStart = async (): Promise<Start | undefined> =>
    (await app.db.select().from(starts).where(eq(starts.path, path)))[0];
  const runHook = async (): Promise<SubmoduleProblem[] | undefined> => {
    const start = await findStart();
    if (!start) return undefined;
    const { id, repository, branch, commit, createsBranch } = start;
    const worktree = { id: app.use(KnownWorktrees).idByPath(repository, path), branch };
    const hook = ["hook", "run", "--ignore-missing", "post-checkout", "--", "0".repeat(commit.length), commit, "1"];
    const options = markedGitOptions(start, signal);
    let problems: SubmoduleProblem[] = [];
    try {
      if (!app.use(Trust).findUntrusted(repository, worktree)) {
        problems = await checkOutSubmodules(app, repository, path, { options });
        await git(path, hook, options);
      }
    } catch (error) {
      // Someone may have written there already, so it is removed like any other.
      const uncancellable = { ...call, signal: new AbortController().signal, pointOfNoReturn: (): void => {} };
      await removeWorktree(uncancellable, scope, path, {
        force: true,
        skipsTeardown: true,
        deleteBranch: createsBranch,
      });
      throw startFailure(error, start, signal, "The worktree was removed again.");
    }
    await app.db.delete(starts).where(eq(starts.id, id));
    return problems;
  };
  return (await findStart()) ? app.use(RepositoryLocks).worktree.run(path, runHook, signal) : undefined;
}

async function recoverStart(app: App, start: Start): Promise<void> {
  await new ProcessTree(start.id).end();
  const draft = draftPath(start);
  const wasMoved = !existsSync(draft) && existsSync(join(start.path, ".git"));
  if (!wasMoved) return removeDraft(app, start);
  // Git renames the folder first, and then records where it is. The hook runs when the start is repeated.
  await runGit(start.repository, ["worktree", "repair", "--", start.path]);
  await deleteFolder(dirname(draft));
}

/** Ends the checkouts that a crash left running, and removes the drafts that had not become worktrees yet. */
export async function recoverStarts(app: App): Promise<void> {
  for (const start of await app.db.select().from(starts))
    await recoverStart(app, start).catch((error: unknown) => report(`could not recover ${start.path}`, error));
}
