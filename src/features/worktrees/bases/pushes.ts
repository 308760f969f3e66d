import type { App } from "../../../core/app.ts";
import { findDefaultBranch } from "../../../system/git/bases.ts";
import { readBranches } from "../../../system/git/branches.ts";
import { type RecordNote, startRecording } from "../../../system/git/push-records.ts";
import { RepositoryLocks } from "../locks.ts";

/** Has Git record the pushes of this branch and of the default one. In a usual clone it does, and nothing is written. */
export async function recordPushes(
  app: App,
  repository: string,
  branch: string,
  earlier: RecordNote[] = [],
): Promise<void> {
  if ((await readBranches(repository)).remotes.length === 0) return;
  const branches = [...new Set([(await findDefaultBranch(repository))?.name ?? branch, branch])];
  await app.use(RepositoryLocks).repository.run(repository, () => startRecording(repository, branches, earlier));
}
