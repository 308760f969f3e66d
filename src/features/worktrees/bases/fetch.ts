import type { App } from "../../../core/app.ts";
import { findBranchAsBase, findDefaultBranch } from "../../../system/git/bases.ts";
import { type RemoteBranch, readBranches } from "../../../system/git/branches.ts";
import { fetchBranch } from "../../../system/git/fetch.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { CommitHistory } from "../history.ts";
import { announceWorktreeChange } from "../locks.ts";
import type { ScriptCall } from "../scripts.ts";
import { Moves } from "./moves.ts";
import { recallBase } from "./remember.ts";

/** The upstreams of these tasks' bases, of those bases' own, and so on: a parent may have landed further down. */
async function listUpstreams(repository: string, tasks: Worktree[]): Promise<RemoteBranch[]> {
  const upstreams = [(await findDefaultBranch(repository))?.upstream];
  const names = new Set(tasks.map(({ branch }) => branch));
  for (const name of names) {
    const { ref } = await recallBase(repository, name);
    const base = ref ? await findBranchAsBase(repository, ref) : undefined;
    if (base) names.add(base.name);
    upstreams.push(base?.upstream);
  }
  return [...new Map(upstreams.flatMap((upstream) => (upstream ? [[upstream.ref, upstream]] : []))).values()];
}

/** For a branch that its remote has deleted. Its ref stays unless the default branch has all of its commits. */
async function forgetIfMerged(app: App, repository: string, { ref }: RemoteBranch): Promise<void> {
  const tip = (await readBranches(repository)).tips.get(ref);
  const usual = await findDefaultBranch(repository);
  if (tip && usual && (await app.use(CommitHistory).holds(repository, usual.tips, tip)))
    await git(repository, ["update-ref", "-d", ref, tip]);
}

/** Brings what is known of these tasks' bases up to date. Returns the default branch's upstream if the remote lacks it. */
export async function fetchBases(
  call: Pick<ScriptCall, "app" | "signal" | "progress">,
  repository: string,
  tasks: Worktree[],
): Promise<RemoteBranch | undefined> {
  const usual = (await findDefaultBranch(repository))?.upstream;
  let missing: RemoteBranch | undefined;
  for (const upstream of await listUpstreams(repository, tasks)) {
    call.progress(`Fetching ${upstream.remote}/${upstream.branch}`);
    if (await fetchBranch(repository, upstream, call.signal)) continue;
    if (upstream.ref === usual?.ref) missing = upstream;
    else await forgetIfMerged(call.app, repository, upstream);
  }
  announceWorktreeChange(call.app, repository);
  call.app.use(Moves).checkSoon(repository);
  return missing;
}
