// Notes in each child where it forked from its parent, before the parent's commits are replaced or deleted.
import type { App } from "../../../core/app.ts";
import type { RememberedBase } from "../../../system/git/bases.ts";
import { parseRemoteBranch, readBranches, shortRefName } from "../../../system/git/branches.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { inOneLook } from "../../../system/one-look.ts";
import { CommitHistory } from "../history.ts";
import { findLatestShared, listReplaced } from "./inherited.ts";
import { recallBase, rememberBase } from "./remember.ts";
import { findRemoteMerge } from "./remote-merge.ts";

export interface Child extends RememberedBase {
  branch: string;
  head: string;
}

export function listBranchesWithBases(repository: string): Promise<Child[]> {
  return inOneLook(async () => {
    const local = [...(await readBranches(repository)).tips].filter(([ref]) => ref.startsWith("refs/heads/"));
    const describe = async ([ref, head]: [string, string]): Promise<Child> => ({
      branch: shortRefName(ref),
      head,
      ...(await recallBase(repository, shortRefName(ref))),
    });
    return Promise.all(local.map(describe));
  });
}

/** The branches that remember this one as their base, with or without a worktree. */
export async function listChildren(repository: string, parent: string): Promise<Child[]> {
  const branches = await readBranches(repository);
  const isParent = (ref = ""): boolean =>
    ref === `refs/heads/${parent}` ||
    (ref.startsWith("refs/remotes/") && parseRemoteBranch(branches, shortRefName(ref))?.branch === parent);
  return (await listBranchesWithBases(repository)).filter(({ branch, ref }) => branch !== parent && isParent(ref));
}

/** The last commit of its parent that a child has. It may have merged the parent since we noted one. */
export async function findFork(
  app: App,
  repository: string,
  child: Child,
  parentTip: string,
): Promise<string | undefined> {
  const history = app.use(CommitHistory);
  const replaced = await listReplaced(history, repository, child, child.head, parentTip);
  return findLatestShared(history, repository, child.head, [], [parentTip, ...replaced]);
}

/** For a parent whose branch is about to be deleted. Its last commit tells, after a later fetch, whether it had landed. */
export async function recordLastCommit(app: App, repository: string, parent: Worktree): Promise<void> {
  const { branch, head: tip } = parent;
  if (!branch || !tip) return;
  const history = app.use(CommitHistory);
  const mergeCommit = (await findRemoteMerge(app, repository, parent))?.mergeCommit;
  for (const child of await listChildren(repository, branch)) {
    const candidates = await listReplaced(history, repository, child, child.head, tip);
    const replaced = await findLatestShared(history, repository, child.head, [tip], candidates);
    await rememberBase(app, repository, child.branch, { ref: child.ref, commit: tip, replaced, mergeCommit });
  }
}

/** For a parent that is about to be rebased. */
export async function recordForks(app: App, repository: string, parent: string, parentTip: string): Promise<void> {
  for (const child of await listChildren(repository, parent)) {
    const replaced = await findFork(app, repository, child, parentTip);
    await rememberBase(app, repository, child.branch, { ref: child.ref, replaced });
  }
}
