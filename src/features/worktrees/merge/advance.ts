import type { App } from "../../../core/app.ts";
import { conflict } from "../../../core/errors.ts";
import { moveHeadAfter } from "../../../system/git/ref-lock.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { git, runGit } from "../../../system/git/run.ts";
import type { SubmoduleProblem } from "../../../system/git/submodules.ts";
import { readable } from "../../../system/snapshot/scan.ts";
import { changedPaths } from "../../../system/snapshot/take.ts";
import { findFilesInTheWay, listChanges, localChangesError } from "../checkout/changes.ts";
import { updateCheckout } from "../checkout/update.ts";
import { guardCheckout } from "../file-guards.ts";
import { Footprint } from "../forecast/footprint.ts";
import { assertSettled, uncommittedPaths } from "../guards.ts";
import { branchTip, isAncestor, NO_HOOKS, SLOW_GIT_TIMEOUT } from "../refs.ts";
import { replaceableFiles, runAfterStart } from "../slots.ts";
import { checkOutSubmodules } from "../submodules.ts";
import { Trust } from "../trust.ts";

export interface Moved {
  submoduleProblems: SubmoduleProblem[];
  keptCopies?: string[];
}

function findOurFiles(app: App, path: string, inTheWay: string[]): string[] {
  return app.contributions(replaceableFiles).flatMap((find) => find(app, path, inTheWay));
}

/** Throws if moving a checkout from one commit to another would touch its local changes, or an ignored file. */
export async function assertUndisturbed(app: App, checkout: Worktree, from: string, to: string): Promise<void> {
  const { path } = checkout;
  await assertSettled(checkout);
  const [changed, local, changes] = await Promise.all([
    changedPaths(path, from, to),
    uncommittedPaths(path),
    listChanges(path, from, to),
  ]);
  const footprint = new Footprint(changed);
  const inTheWay = (await findFilesInTheWay(path, changes)).map(readable);
  const files = new Set(inTheWay).difference(new Set(findOurFiles(app, path, inTheWay)));
  for (const file of local) if (footprint.touches(file)) files.add(file);
  if (files.size > 0) throw localChangesError(path, [...files]);
}

/** Waits for any Git that is moving a checkout's branch, and throws unless that is then at `commit`. */
export function assertAtRest({ path }: Worktree, commit: string): Promise<void> {
  const stay = { from: commit, to: commit, reason: "stay", settings: NO_HOOKS };
  return moveHeadAfter(path, stay, SLOW_GIT_TIMEOUT, async () => {});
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

/** Takes a worktree from one commit to any other, and then its submodules. Nothing of an untrusted one is run. */
export async function moveWorktree(
  app: App,
  repository: string,
  worktree: Worktree,
  from: string,
  to: string,
  reason: string,
): Promise<Moved> {
  const { path, branch } = worktree;
  const isTrusted = !app.use(Trust).findUntrusted(repository, worktree);
  const [isForward] = await Promise.all([isAncestor(repository, from, to), assertSettled(worktree)]);
  await guardCheckout(app, repository, to, worktree);
  let ours: string[] = [];
  const findReplaceable = (inTheWay: string[]): string[] => {
    ours = findOurFiles(app, path, inTheWay);
    return ours;
  };
  const move = { branch, from, to, reason, settings: isTrusted ? [] : NO_HOOKS };
  const copies = await updateCheckout(app, { worktree: path, checkout: path, ...move, findReplaceable });
  // Git too goes on whatever this hook answers.
  if (isTrusted && isForward)
    await runGit(path, ["hook", "run", "--ignore-missing", "post-merge", "--", "0"], SLOW_GIT_TIMEOUT);
  if (ours.length > 0) await runAfterStart({ app, repository, path, branch, created: false });
  const onKept = (more: string[]): void => void copies.push(...more);
  const submoduleProblems = isTrusted ? await checkOutSubmodules(app, repository, path, { from, onKept }) : [];
  return { submoduleProblems, keptCopies: copies.length > 0 ? copies : undefined };
}

/** Moves a branch, with its checkout if it has one, and only if it is still at `from`. */
export async function moveBranch(
  app: App,
  repository: string,
  branch: string,
  from: string,
  to: string,
  reason: string,
): Promise<Moved> {
  const checkout = await findCheckout(repository, branch);
  if (checkout && checkout.head !== from)
    throw conflict("target_moved", `${branch} moved while the merge was being prepared.`, "Try again.");
  if (checkout) return moveWorktree(app, repository, checkout, from, to, reason);
  // A base that only a remote has gets its local branch here.
  const expected = (await branchTip(repository, branch)) ? from : "";
  await git(repository, ["update-ref", "-m", reason, `refs/heads/${branch}`, to, expected]);
  return { submoduleProblems: [] };
}
