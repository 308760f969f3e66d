import type { App } from "../../core/app.ts";
import { stopRecordingDeleted } from "../../system/git/push-records.ts";
import { listWorktrees } from "../../system/git/repository.ts";
import { runGit } from "../../system/git/run.ts";
import { RepositoryLocks } from "./locks.ts";
import { branchTip } from "./refs.ts";

/**
 * Deletes a branch and its settings, unless it has moved on or is checked out. The caller holds the lock of its name.
 */
export async function deleteBranchIfUnmoved(app: App, repository: string, branch: string, tip: string): Promise<void> {
  if ((await listWorktrees(repository)).some((worktree) => worktree.branch === branch)) return;
  await runGit(repository, ["update-ref", "-d", `refs/heads/${branch}`, tip]);
  if (await branchTip(repository, branch)) return;
  await app.use(RepositoryLocks).repository.run(repository, async () => {
    await runGit(repository, ["config", "--remove-section", `branch.${branch}`]);
    await stopRecordingDeleted(repository);
  });
}
