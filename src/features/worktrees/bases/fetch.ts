import type { App } from "../../../core/app.ts";
import { findBranchAsBase, findDefaultBranch } from "../../../system/git/bases.ts";
import { type RemoteBranch, readBranches, remoteBranch } from "../../../system/git/branches.ts";
import { fetchBranch } from "../../../system/git/fetch.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import { shellWord } from "../../../system/text.ts";
import { CommitHistory } from "../history.ts";
import { announceWorktreeChange } from "../locks.ts";
import type { ScriptCall } from "../scripts.ts";
import { Moves } from "./moves.ts";
import { recallBase } from "./remember.ts";

async function findDefaultUpstream(repository: string): Promise<RemoteBranch | undefined> {
  const [remote] = (await readBranches(repository)).remotes;
  const usual = await findDefaultBranch(repository);
  // A bare clone has no remote branches until one is fetched.
  return usual?.upstream ?? (usual && remote ? remoteBranch(remote, usual.name) : undefined);
}

/** The upstreams of these tasks' bases, of those bases' own, and so on: a parent may have landed further down. */
async function listUpstreams(repository: string, tasks: Worktree[]): Promise<RemoteBranch[]> {
  const upstreams = [await findDefaultUpstream(repository)];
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

function describeMissingDefault({ remote, branch }: RemoteBranch): string {
  const word = shellWord(remote);
  return `${remote} has no branch ${branch}, so nothing was fetched for it. If it was renamed, run \`git fetch ${word} && git remote set-head ${word} --auto\`.`;
}

/** Brings what is known of these tasks' bases up to date. Returns a note if the remote lacks the default branch. */
export async function fetchBases(
  call: Pick<ScriptCall, "app" | "signal" | "progress">,
  repository: string,
  tasks: Worktree[],
): Promise<string | undefined> {
  const usual = await findDefaultUpstream(repository);
  let note: string | undefined;
  for (const upstream of await listUpstreams(repository, tasks)) {
    call.progress(`Fetching ${upstream.remote}/${upstream.branch}`);
    if (await fetchBranch(repository, upstream, call.signal)) continue;
    if (upstream.ref === usual?.ref) note = describeMissingDefault(upstream);
    else await forgetIfMerged(call.app, repository, upstream);
  }
  announceWorktreeChange(call.app, repository);
  call.app.use(Moves).checkSoon(repository);
  return note;
}
