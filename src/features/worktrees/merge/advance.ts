import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../../core/app.ts";
import { conflict, failed } from "../../../core/errors.ts";
import { report } from "../../../system/diagnostics.ts";
import { writeIndexTree } from "../../../system/git/index-tree.ts";
import { moveHeadAfter } from "../../../system/git/ref-lock.ts";
import { listWorktrees, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { git, runGit } from "../../../system/git/run.ts";
import type { SubmoduleProblem } from "../../../system/git/submodules.ts";
import { changedPaths } from "../../../system/snapshot/take.ts";
import { clip, shortList } from "../../../system/text.ts";
import { guardCheckout } from "../file-guards.ts";
import { Footprint } from "../forecast/footprint.ts";
import { assertSettled, uncommittedPaths } from "../guards.ts";
import { branchTip, NO_HOOKS, SLOW_GIT_TIMEOUT } from "../refs.ts";
import { replaceableFiles, runAfterStart } from "../slots.ts";
import { checkOutSubmodules } from "../submodules.ts";

function isFile(path: string): boolean {
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The files on disk at paths that the later commit adds, and those among them that are ours and may be replaced. */
async function findFilesInTheWay(
  app: App,
  path: string,
  from: string,
  to: string,
): Promise<{ all: string[]; ours: string[] }> {
  const added = await git(path, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", from, to]);
  const all = added.split("\0").filter((file) => file && isFile(join(path, file)));
  return { all, ours: app.contributions(replaceableFiles).flatMap((find) => find(app, path, all)) };
}

/** Throws if moving a checkout from one commit to another would touch its local changes, or an ignored file. */
export async function assertUndisturbed(app: App, checkout: Worktree, from: string, to: string): Promise<void> {
  const { path } = checkout;
  await assertSettled(checkout);
  const [changed, local, { all, ours }] = await Promise.all([
    changedPaths(path, from, to),
    uncommittedPaths(path),
    findFilesInTheWay(app, path, from, to),
  ]);
  const footprint = new Footprint(changed);
  const inTheWay = all.filter((file) => !ours.includes(file));
  const files = [...new Set([...local.filter((file) => footprint.touches(file)), ...inTheWay])];
  if (files.length === 0) return;
  const message = `${path} has local changes in ${clip(shortList(files), 1_000)}, which this would overwrite. Nothing was changed.`;
  throw conflict("local_changes", message, "Commit, stash or move them first.", { files: files.slice(0, 200) });
}

/** Where a branch is checked out. A checkout that did not move with it would show the move undone, and staged. */
export async function findCheckout(repository: string, branch: string): Promise<Worktree | undefined> {
  const [checkout, another] = (await listWorktrees(repository)).filter((worktree) => worktree.branch === branch);
  if (checkout && another) {
    const message = `${branch} is checked out in both ${checkout.path} and ${another.path}.`;
    throw conflict("checkout_unreachable", message, "Switch one of them to another branch.");
  }
  if (!checkout?.missing) return checkout;
  const hint = checkout.isMain
    ? "Git does not record where it is. Run `wts wt list` in it once, and try again."
    : "Put it back, or forget it with `wts wt prune`.";
  const place = checkout.isMain ? "the main checkout" : checkout.path;
  throw conflict("checkout_unreachable", `${branch} is checked out in ${place}, which cannot be found.`, hint);
}

/** Git changes the files before it moves the branch, and leaves them staged if a lock or a hook then stops it. */
async function takeBackUnfinishedMove(checkout: string, from: string, to: string): Promise<void> {
  const isUnmoved = (await git(checkout, ["rev-parse", "HEAD"])) === from;
  if (isUnmoved && (await hasSwitchedFiles(checkout, from, to))) await switchFiles(checkout, to, from, NO_HOOKS);
}

/** Whether all that differs between the two commits is staged as in the second. */
async function hasSwitchedFiles(checkout: string, from: string, to: string): Promise<boolean> {
  const [changed, toSwitch] = await Promise.all([
    changedPaths(checkout, from, to),
    changedPaths(checkout, await writeIndexTree(checkout), to),
  ]);
  return new Set(changed).isDisjointFrom(new Set(toSwitch));
}

/** The one step that changes a checkout. Git does it whole or not at all, also if the controller dies meanwhile. Its submodules then follow. */
export async function advanceCheckout(
  app: App,
  repository: string,
  checkout: Worktree,
  to: string,
  reason: string,
  runsHooks = true,
): Promise<SubmoduleProblem[]> {
  const { path, branch, head } = checkout;
  await guardCheckout(app, repository, to, checkout);
  const ours = head ? (await findFilesInTheWay(app, path, head, to)).ours : [];
  for (const file of ours) rmSync(join(path, file));
  const careful = [
    "--ff-only",
    "--quiet",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-squash",
    "--no-verify-signatures",
  ];
  const args = [...(runsHooks ? [] : NO_HOOKS), "merge", ...careful, to];
  const { exitCode, stderr } = await runGit(path, args, { ...SLOW_GIT_TIMEOUT, env: { GIT_REFLOG_ACTION: reason } });
  if (exitCode !== 0 && head)
    await takeBackUnfinishedMove(path, head, to).catch((error: unknown) =>
      report(`could not put back the files of ${path}`, error),
    );
  if (ours.length > 0) await runAfterStart({ app, repository, path, branch, created: false });
  if (exitCode === 0) return runsHooks ? checkOutSubmodules(app, repository, path, { from: head ?? undefined }) : [];
  const message = `Git would not move ${worktreeLabel(checkout)} in ${checkout.path}: ${clip(stderr, 1_000)}`;
  throw failed("merge_refused", message, "Follow Git's advice, and try again.");
}

export async function advanceBranch(
  app: App,
  repository: string,
  branch: string,
  from: string,
  to: string,
  reason: string,
): Promise<SubmoduleProblem[]> {
  const checkout = await findCheckout(repository, branch);
  if (checkout && checkout.head !== from)
    throw conflict("target_moved", `${branch} moved while the merge was being prepared.`, "Try again.");
  if (checkout) return advanceCheckout(app, repository, checkout, to, reason);
  // A base that only a remote has gets its local branch here.
  const expected = (await branchTip(repository, branch)) ? from : "";
  await git(repository, ["update-ref", "-m", reason, `refs/heads/${branch}`, to, expected]);
  return [];
}

/** Takes a checkout's files and index from one commit to another around its local changes. It can be repeated. */
export async function switchFiles(checkout: string, from: string, to: string, settings: string[] = []): Promise<void> {
  await runGit(checkout, [...settings, "update-index", "-q", "--refresh"], SLOW_GIT_TIMEOUT);
  await git(checkout, [...settings, "read-tree", "-m", "-u", "--no-recurse-submodules", from, to], SLOW_GIT_TIMEOUT);
}

/**
 * As `advanceCheckout`, to a commit that does not build on the checkout's own. If it is cut short, the branch has not
 * moved, and it can be repeated.
 */
export async function replaceCommits(
  app: App,
  repository: string,
  checkout: Worktree,
  to: string,
  reason: string,
  runsHooks: boolean,
): Promise<SubmoduleProblem[]> {
  const { path, branch } = checkout;
  const from = checkout.head ?? to;
  // An earlier try that switched the files and was then cut short has left them looking like local changes.
  if (!(await hasSwitchedFiles(path, from, to))) await assertUndisturbed(app, checkout, from, to);
  await guardCheckout(app, repository, to, checkout);
  const { ours } = await findFilesInTheWay(app, path, from, to);
  const settings = runsHooks ? [] : NO_HOOKS;
  try {
    await moveHeadAfter(path, { from, to, reason, settings }, SLOW_GIT_TIMEOUT, async () => {
      for (const file of ours) rmSync(join(path, file));
      await switchFiles(path, from, to, settings);
    });
  } finally {
    if (ours.length > 0) await runAfterStart({ app, repository, path, branch, created: false });
  }
  return runsHooks ? checkOutSubmodules(app, repository, path, { from }) : [];
}

/** Moves a branch back, only if it is still at `from`. `git reset` would also drop a commit made a moment ago. */
export async function rewindBranch(
  app: App,
  repository: string,
  branch: string,
  from: string,
  to: string,
  reason: string,
): Promise<void> {
  const checkout = await findCheckout(repository, branch);
  const move = (next: string, current: string): Promise<string> =>
    git(checkout?.path ?? repository, ["update-ref", "-m", reason, `refs/heads/${branch}`, next, current]);
  if (checkout) await guardCheckout(app, repository, to, checkout);
  await move(to, from);
  if (!checkout) return;
  await switchFiles(checkout.path, from, to).catch(async (error: unknown) => {
    await move(from, to);
    throw error;
  });
  await checkOutSubmodules(app, repository, checkout.path, { from });
}
