import { conflict, invalid, notFound } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { type Base, describeStanding, findBranchAsBase, type RememberedBase } from "../../../system/git/bases.ts";
import {
  type Branches,
  parseRemoteBranch,
  type RemoteBranch,
  readBranches,
  remoteBranch,
  shortRefName,
} from "../../../system/git/branches.ts";
import { fetchBranch, fetchRefs } from "../../../system/git/fetch.ts";
import { findBranchRef, findCommit } from "../../../system/git/revisions.ts";
import { git, tryGit } from "../../../system/git/run.ts";
import { randomId } from "../../../system/secrets.ts";
import { shellWord } from "../../../system/text.ts";
import type { Scope } from "../../projects/index.ts";
import { baseRef, toRemembered } from "../bases/remember.ts";
import { isAncestor, requireDefaultBranch } from "../refs.ts";
import { pullRequestBases } from "../slots.ts";
import { assertBranchName, parsePullRequestNumber } from "./names.ts";

/** The branch that a new worktree checks out. */
export interface StartPoint {
  branch: string;
  commit: string;
  /** Unset when the branch exists. Otherwise what it starts from, as people name it. */
  from?: string;
  /** The branch exists, and moves forward to `commit` first. */
  isBehind?: boolean;
  /** The remote branch that it will track. */
  upstream?: RemoteBranch;
  base?: RememberedBase;
  baseNote?: string;
  pullRequest?: number;
}

type StartCall = Pick<Call, "app" | "progress" | "signal">;

/** GitHub and Gitea, then GitLab. */
const PULL_REQUEST_REFS = ["pull", "merge-requests"];

/** Every branch that `findStartPoint` may choose. */
export async function candidateBranches(repository: string, name: string, branches: string[]): Promise<string[]> {
  // `origin/fix` also means the branch `fix`.
  const named = name.includes("/") ? parseRemoteBranch(await readBranches(repository), name) : undefined;
  return named ? [...branches, named.branch] : branches;
}

/** In a fork's clone, pull requests belong to the repository that was forked. */
export function choosePullRequestRemote(remotes: string[]): string | undefined {
  return remotes.includes("upstream") ? "upstream" : remotes[0];
}

async function fetchPullRequest(
  repository: string,
  remote: string,
  number: number,
  signal: AbortSignal,
): Promise<string> {
  const holder = `refs/worktree-switcher/fetched/${randomId()}`;
  for (const kind of PULL_REQUEST_REFS) {
    const refspec = `+refs/${kind}/${number}/head:${holder}`;
    if (!(await fetchRefs(repository, remote, [refspec], signal))) continue;
    const commit = await git(repository, ["rev-parse", `${holder}^{commit}`]);
    await git(repository, ["update-ref", "-d", holder]);
    return commit;
  }
  throw notFound("pull_request_not_found", `${remote} has no pull request ${number}.`, "Check its number.");
}

async function fromPullRequest(
  repository: string,
  all: Branches,
  number: number,
  call: StartCall,
): Promise<Pick<StartPoint, "commit" | "base">> {
  const { app, signal } = call;
  const remote = choosePullRequestRemote(all.remotes);
  if (!remote) {
    const hint = "Add one with `git remote add origin URL`.";
    throw notFound("no_remote", `There is no remote to fetch pull request ${number} from.`, hint);
  }
  const commit = await fetchPullRequest(repository, remote, number, signal);
  const [name] = await Promise.all(
    app.contributions(pullRequestBases).map((find) => find(app, repository, remote, number, signal)),
  );
  if (!name) return { commit };
  const target = remoteBranch(remote, name);
  // It may have been deleted since the pull request was merged.
  const base = (await fetchBranch(repository, target, signal))
    ? await findBranchAsBase(repository, target.ref)
    : undefined;
  return { commit, base: base && { ref: baseRef(base) } };
}

/** Git keeps branches as files, so `fix` and `fix/login` cannot both exist. */
function assertNoClash(branch: string, tips: Map<string, string>): void {
  const ref = `refs/heads/${branch}`;
  const other = [...tips.keys()].find((known) => known.startsWith(`${ref}/`) || ref.startsWith(`${known}/`));
  if (!other) return;
  const message = `${shellWord(branch)} cannot name a branch while the branch ${other.slice("refs/heads/".length)} exists.`;
  throw conflict("invalid_name", message, "Choose another name.");
}

/** Fetches a remote's branch that is not known yet. One that is known needs no network. */
async function requireRemoteTip(repository: string, wanted: RemoteBranch, call: StartCall): Promise<string> {
  const { remote, branch, ref } = wanted;
  const known = await findCommit(repository, ref);
  if (known) return known;
  assertBranchName(branch);
  call.progress(`Fetching ${remote}/${branch}`);
  const fetched = (await fetchBranch(repository, wanted, call.signal)) && (await findCommit(repository, ref));
  if (fetched) return fetched;
  const hint = `Check the name with \`git ls-remote --heads ${shellWord(remote)}\`. A new branch needs one that does not start with ${remote}/.`;
  throw notFound("branch_not_found", `${remote} has no branch ${shellWord(branch)}.`, hint);
}

/** A bare clone begins with a copy of each branch. It tracks nothing, and has no reflog until it is worked on. */
async function isCopyOf(repository: string, { tracked }: Branches, { branch, ref }: RemoteBranch): Promise<boolean> {
  if (tracked.has(branch)) return tracked.get(branch)?.ref === ref;
  return (await tryGit(repository, ["reflog", "exists", `refs/heads/${branch}`])) === undefined;
}

async function fromRemoteBranch(
  repository: string,
  all: Branches,
  upstream: RemoteBranch,
  call: StartCall,
): Promise<StartPoint> {
  const { branch, ref } = upstream;
  const from = shortRefName(ref);
  const commit = await requireRemoteTip(repository, upstream, call);
  const local = all.tips.get(`refs/heads/${branch}`);
  if (!local) {
    assertNoClash(branch, all.tips);
    return { branch, commit, from, upstream };
  }
  if ((await isCopyOf(repository, all, upstream)) && (await isAncestor(repository, local, commit))) {
    const isBehind = local !== commit;
    return {
      branch,
      commit,
      upstream,
      isBehind,
      baseNote: isBehind ? `Moved your ${branch} forward to ${from}.` : undefined,
    };
  }
  if (all.tracked.get(branch)?.ref === ref || (await isAncestor(repository, commit, local)))
    return { branch, commit: local };
  const hint = `Start theirs under another name: \`wts wt start NAME --base ${shellWord(from)}\`.`;
  throw conflict("branch_exists", `You have a branch ${branch} of your own, which is not ${from}.`, hint);
}

type Origin = Pick<StartPoint, "commit" | "from" | "base" | "baseNote">;

function fromNewest(base: Base): Origin {
  return { commit: base.head, from: base.label, base: toRemembered(base, base.head), baseNote: describeStanding(base) };
}

/** A branch's name means its newest known commit. Any other revision means just that commit. */
async function fromNamedBase(
  { repository, here }: Scope,
  all: Branches,
  name: string,
  call: StartCall,
): Promise<Origin> {
  const cwd = here?.path ?? repository;
  const remote = parseRemoteBranch(all, name);
  const commit = (await findCommit(cwd, name)) ?? (remote && (await requireRemoteTip(repository, remote, call)));
  const ref = commit ? await findBranchRef(cwd, name) : `refs/heads/${name}`;
  const base = ref ? await findBranchAsBase(repository, ref) : undefined;
  if (base && ref === `refs/heads/${name}`) return fromNewest(base);
  if (commit) return { commit, from: name, base: base && toRemembered(base, commit) };
  const hint = "Name a branch, tag or commit. `git fetch` brings in a remote's new ones.";
  throw notFound("base_not_found", `There is no commit ${shellWord(name)} to start from.`, hint);
}

/** An existing branch, else a pull request, else a remote's branch of that name, else a new branch. That starts from `base`, else from `implied`, else from the default branch. */
export async function findStartPoint(
  scope: Scope,
  { name, base, implied }: { name: string; base?: string; implied?: string },
  branches: string[],
  call: StartCall,
): Promise<StartPoint> {
  const { repository } = scope;
  const pullRequest = parsePullRequestNumber(name);
  const all = await readBranches(repository);
  for (const branch of branches) {
    const commit = all.tips.get(`refs/heads/${branch}`);
    if (commit) return { branch, commit, pullRequest };
  }
  const branch = branches.at(-1) ?? name;
  assertBranchName(branch);
  const named = parseRemoteBranch(all, name);
  if (!named && name.startsWith("origin/")) {
    const hint = "`git remote` lists those that there are. A new branch needs a name that does not start with origin/.";
    throw notFound("no_remote", `${shellWord(name)} names a branch of origin, and there is no such remote.`, hint);
  }
  if (base && (named || pullRequest))
    throw invalid(
      "invalid_input",
      `${named ? "A remote's branch" : "A pull request"} has a base of its own.`,
      "Leave out --base.",
    );
  if (named) return fromRemoteBranch(repository, all, named, call);
  assertNoClash(branch, all.tips);
  if (pullRequest) {
    call.progress(`Fetching pull request ${pullRequest}`);
    return { branch, ...(await fromPullRequest(repository, all, pullRequest, call)), from: name, pullRequest };
  }
  if (base) return { branch, ...(await fromNamedBase(scope, all, base, call)) };
  const namesake = all.remotes
    .flatMap((remote) => branches.map((candidate) => remoteBranch(remote, candidate)))
    .find(({ ref }) => all.tips.has(ref));
  if (namesake) return fromRemoteBranch(repository, all, namesake, call);
  if (implied) return { branch, ...(await fromNamedBase(scope, all, implied, call)) };
  return { branch, ...fromNewest(await requireDefaultBranch(repository)) };
}
