// Merged branches that have no worktree any more. Each is saved as a removal is, so the same restore brings it back.
import { eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { conflict } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { findBranchAsBase, isLastingBranch } from "../../../system/git/bases.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { inOneLook } from "../../../system/one-look.ts";
import { randomId } from "../../../system/secrets.ts";
import { listBranchesWithBases, listChildren, recordLastCommit } from "../bases/forks.ts";
import { isTaskMerged } from "../bases/merged.ts";
import { deleteBranchIfUnmoved } from "../branch-deletion.ts";
import { CommitHistory } from "../history.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { branchTip } from "../refs.ts";
import { type Removal, removals } from "../tables.ts";
import { Archive } from "../undo/archive.ts";
import { describeWorktree } from "../undo/freeze.ts";
import { holdBase, packObjects } from "../undo/objects.ts";

export const mergedBranch = z.object({ branch: z.string(), head: z.string() });
export const prunedBranch = mergedBranch.extend({ removalId: z.string() });

export type MergedBranch = z.output<typeof mergedBranch>;
export type PrunedBranch = z.output<typeof prunedBranch>;

function asTask({ branch, head }: MergedBranch): Worktree {
  return { id: "", path: "", branch, head, isMain: false, locked: false, missing: true };
}

async function isLeftOver(app: App, repository: string, candidate: MergedBranch): Promise<boolean> {
  const { branch } = candidate;
  if (isLastingBranch(branch)) return false;
  const checkedOut = new Set((await listWorktrees(repository)).map((worktree) => worktree.branch));
  if (checkedOut.has(branch) || !(await isTaskMerged(app, repository, asTask(candidate)))) return false;
  if ((await listChildren(repository, branch)).some((child) => checkedOut.has(child.branch))) return false;
  // A copy of a branch that its remote still has was never a task here.
  const isOnRemote = (await findBranchAsBase(repository, `refs/heads/${branch}`))?.upstream?.head !== undefined;
  return !isOnRemote || (await app.use(CommitHistory).findOrigin(repository, asTask(candidate), false)) !== "fetched";
}

export function listMergedBranches({ app, signal }: Call, repository: string): Promise<MergedBranch[]> {
  return inOneLook(async () => {
    const merged: MergedBranch[] = [];
    for (const { branch, head } of await listBranchesWithBases(repository)) {
      signal.throwIfAborted();
      if (await isLeftOver(app, repository, { branch, head })) merged.push({ branch, head });
    }
    return merged;
  });
}

async function saveBranch(app: App, archive: Archive): Promise<void> {
  const { removal } = archive;
  await app.db.insert(removals).values(removal);
  archive.write({ ...(await describeWorktree(app, removal, false)), needsCompacting: false });
  await holdBase(removal);
  await packObjects(removal, removal.gitDir, archive.objects, new Set());
  await app.db.update(removals).set({ state: "removed" }).where(eq(removals.id, removal.id));
}

/** Deletes a branch, if it is still merged and still has no worktree. */
export function pruneBranch(call: Call, repository: string, branch: string): Promise<PrunedBranch> {
  const { app } = call;
  const prune = async (): Promise<PrunedBranch> => {
    const head = await branchTip(repository, branch);
    if (!head || !(await isLeftOver(app, repository, { branch, head })))
      throw conflict("unmerged_work", "It is not a merged branch that nothing uses.", "See `wts wt prune --dry-run`.");
    const removal: Removal = {
      ...{ id: randomId(6), repository, worktreeId: null, path: "", gitDir: "", branch, head, deletesBranch: true },
      ...{ state: "saving", removedBy: call.caller.name, removedAt: Date.now() },
    };
    const archive = new Archive(app, removal);
    try {
      await saveBranch(app, archive);
      await recordLastCommit(app, repository, asTask({ branch, head }));
      call.pointOfNoReturn();
      await deleteBranchIfUnmoved(app, repository, branch, head);
      if (await branchTip(repository, branch))
        throw conflict("worktree_changed", "It changed, or was checked out, while it was being saved.", "Try again.");
    } catch (error) {
      if (await branchTip(repository, branch)) await archive.drop();
      throw error;
    }
    announceWorktreeChange(app, repository);
    return { branch, head, removalId: removal.id };
  };
  return app.use(RepositoryLocks).forBranchNames(repository, [branch], prune, call.signal);
}
