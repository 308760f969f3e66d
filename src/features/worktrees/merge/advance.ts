import { lstatSync } from "node:fs";
import { join } from "node:path";
import { conflict, failed } from "../../../core/errors.ts";
import { git, runGit } from "../../../system/git.ts";
import { listWorktrees, type Worktree, worktreeLabel } from "../../../system/repository.ts";
import { changedPaths } from "../../../system/snapshot.ts";
import { clip } from "../../../system/text.ts";
import { Footprint } from "../footprint.ts";
import { assertSettled, uncommittedPaths } from "../guards.ts";
import { NO_HOOKS, PATIENT, some } from "../refs.ts";

function isFileAt(path: string): boolean {
  try {
    return !lstatSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Throws if moving a checkout from one commit to another would touch its local changes, or an ignored file. */
export async function assertUndisturbed(checkout: Worktree, from: string, to: string): Promise<void> {
  const { path } = checkout;
  assertSettled(checkout);
  const [changed, local, added] = await Promise.all([
    changedPaths(path, from, to),
    uncommittedPaths(path),
    git(path, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", from, to]),
  ]);
  const footprint = new Footprint(changed);
  const inTheWay = added.split("\0").filter((file) => file && isFileAt(join(path, file)));
  const files = [...new Set([...local.filter((file) => footprint.touches(file)), ...inTheWay])];
  if (files.length === 0) return;
  const message = `${path} has local changes in ${clip(some(files), 1_000)}, which this would overwrite. Nothing was changed.`;
  throw conflict("local_changes", message, "Commit, stash or move them first.", { files: files.slice(0, 200) });
}

export async function checkoutOf(repository: string, branch: string): Promise<Worktree | undefined> {
  return (await listWorktrees(repository)).find((worktree) => worktree.branch === branch && !worktree.missing);
}

/** The one step that changes a checkout. Git does it whole or not at all, also if the controller dies meanwhile. */
export async function advanceCheckout(checkout: Worktree, to: string, reason: string, runsHooks = true): Promise<void> {
  const careful = [
    "--ff-only",
    "--quiet",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-squash",
    "--no-verify-signatures",
  ];
  const args = [...(runsHooks ? [] : NO_HOOKS), "merge", ...careful, to];
  const { exitCode, stderr } = await runGit(checkout.path, args, { ...PATIENT, env: { GIT_REFLOG_ACTION: reason } });
  if (exitCode === 0) return;
  const message = `Git would not move ${worktreeLabel(checkout)} in ${checkout.path}: ${clip(stderr, 1_000)}`;
  throw failed("merge_refused", message, "Follow Git's advice, and try again.");
}

export async function advanceBranch(
  repository: string,
  branch: string,
  from: string,
  to: string,
  reason: string,
): Promise<void> {
  const checkout = await checkoutOf(repository, branch);
  if (checkout && checkout.head !== from)
    throw conflict("target_moved", `${branch} moved while the merge was being prepared.`, "Try again.");
  if (checkout) await advanceCheckout(checkout, to, reason);
  else await git(repository, ["update-ref", "-m", reason, `refs/heads/${branch}`, to, from]);
}
