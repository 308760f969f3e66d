// A branch as something to build on: the local one together with its upstream, of which either may be the newer.
import { join } from "node:path";
import { askOnce } from "../one-look.ts";
import {
  type Branches,
  parseRemoteBranch,
  type RemoteBranch,
  readBranches,
  remoteBranch,
  shortRefName,
} from "./branches.ts";
import { readCheckedOutBranch } from "./repository.ts";
import { tryGit } from "./run.ts";
import { filesStamp, refsStamp, StampedAnswers } from "./stamps.ts";

export interface Base {
  /** The local branch's name, also where only a remote has it. */
  name: string;
  isDefault: boolean;
  /** The local branch's tip. */
  local?: string;
  /** `head` is unset if it has not been fetched, or is gone. */
  upstream?: RemoteBranch & { head?: string };
  /** How the local branch stands to its upstream. `current` includes being ahead, and having none. */
  standing: "current" | "behind" | "diverged";
  /** The newest known commit: the upstream's if the local branch is behind, else the local one. */
  head: string;
  /** Whose commit `head` is, as people name it: `main` or `origin/main`. */
  label: string;
  /** `head`, and the upstream's too where the default branch has diverged: all that they hold belongs to the base. */
  tips: string[];
}

/** An upstream that has commits which its local branch lacks. */
export interface UpstreamLead {
  name: string;
  upstream: string;
  standing: Exclude<Base["standing"], "current">;
}

const LASTING_NAMES = /^(dev|development|next|stable|staging|prod|production|gh-pages|releases?([/-].*)?)$/;

/** By its name, such a branch is merged again and again, and is meant to stay. */
export function isLastingBranch(name: string): boolean {
  return USUAL_DEFAULT_BRANCHES.includes(name) || LASTING_NAMES.test(name);
}

/** What a branch's settings say it was started from. Git renames and deletes them with the branch. */
export interface RememberedBase {
  /** A branch's full ref. Unset for the default branch. */
  ref?: string;
  /** A commit of its parent, at or after the last one that the branch took in. */
  commit?: string;
  /** A commit of its parent that we know to have been squashed or rebased since. */
  replaced?: string;
  /** Such commits that it keeps for good, since it has merged what replaced them. Separated by spaces. */
  superseded?: string;
  /** The parent that it had until that landed, for the case that the merge is undone. */
  former?: string;
  /** What a forge merged its parent as, before that was removed here. The parent has landed once this is fetched. */
  mergeCommit?: string;
  /** Its own last commit that a forge has merged, a space, and the commit that this became. */
  ownMerge?: string;
}

export const BASE_SETTINGS = {
  ref: "wts-base",
  commit: "wts-base-commit",
  replaced: "wts-base-replaced",
  superseded: "wts-base-superseded",
  former: "wts-former-base",
  mergeCommit: "wts-base-merge-commit",
  ownMerge: "wts-merged",
} as const;

/** The key of a commit that a branch has from a remote although no remote branch shows it, as a pull request's. */
export function publishedSetting(branch: string): string {
  return `branch.${branch}.wts-published`;
}

export const USUAL_DEFAULT_BRANCHES: string[] = ["main", "master", "trunk", "develop"];

const COMMIT_ID = /^[0-9a-f]{40,64}$/;

interface Pair {
  name: string;
  upstream?: RemoteBranch;
}

const checkedOutBranches = new StampedAnswers<string | undefined>(refsStamp);
/** By repository and two commits. A shallow clone gains ancestors when it is deepened. */
const mergeBases = new StampedAnswers<string | undefined>((key) =>
  filesStamp([join(key.split("\0")[0] ?? "", "shallow")]),
);

function findNamesake({ remotes, tips }: Branches, name: string): RemoteBranch | undefined {
  return remotes.map((remote) => remoteBranch(remote, name)).find(({ ref }) => tips.has(ref));
}

async function findDefaultPair(commonDir: string, branches: Branches): Promise<Pair | undefined> {
  const { tips, tracked, remotes, remoteHeads } = branches;
  const isLocal = (name: string | undefined): name is string => tips.has(`refs/heads/${name}`);
  const checkedOut = (): Promise<string | undefined> =>
    checkedOutBranches.get(commonDir, () => readCheckedOutBranch(commonDir));
  const pair = (name: string, fallback = findNamesake(branches, name)): Pair => ({
    name,
    // A bare clone has no remote branches until one is fetched.
    upstream: tracked.get(name) ?? fallback ?? (remotes[0] ? remoteBranch(remotes[0], name) : undefined),
  });
  for (const remote of remotes) {
    const named = parseRemoteBranch(branches, shortRefName(remoteHeads.get(`refs/remotes/${remote}/HEAD`) ?? ""));
    if (!named) continue;
    const tracksIt = (name: string | undefined): boolean => tracked.get(name ?? "")?.ref === named.ref;
    // Tasks can track it too, so not any branch that does is taken for it.
    const local = isLocal(named.branch) ? named.branch : [...USUAL_DEFAULT_BRANCHES, await checkedOut()].find(tracksIt);
    // A remote that was only added to borrow from has no say.
    if (remote === "origin" || tracksIt(local) || !USUAL_DEFAULT_BRANCHES.some(isLocal))
      return pair(local ?? named.branch, named);
  }
  const name = USUAL_DEFAULT_BRANCHES.find(isLocal) ?? (await checkedOut());
  return isLocal(name) ? pair(name) : undefined;
}

async function compare(commonDir: string, local: string, theirs: string): Promise<Base["standing"]> {
  if (local === theirs) return "current";
  const ask = (): Promise<string | undefined> => tryGit(commonDir, ["merge-base", local, theirs]);
  const shared = await mergeBases.get([commonDir, local, theirs].join("\0"), ask);
  return shared === local ? "behind" : shared === theirs || !shared ? "current" : "diverged";
}

async function describe(commonDir: string, all: Branches, pair: Pair, isDefault: boolean): Promise<Base | undefined> {
  const { name } = pair;
  const local = all.tips.get(`refs/heads/${name}`);
  const upstream = pair.upstream && { ...pair.upstream, head: all.tips.get(pair.upstream.ref) };
  const theirs = upstream?.head;
  const standing = !theirs ? "current" : local ? await compare(commonDir, local, theirs) : "behind";
  const head = standing === "behind" ? theirs : local;
  if (!head) return undefined;
  const label = upstream && standing === "behind" ? shortRefName(upstream.ref) : name;
  // Any other branch has most likely diverged by a rebase, and its upstream then holds the old copies.
  const tips = isDefault && theirs && standing === "diverged" ? [head, theirs] : [head];
  return { name, isDefault, local, upstream, standing, head, label, tips };
}

/** What a remote's HEAD names, else a usual name, else what the main checkout is on. Undefined with no commits. */
export function findDefaultBranch(commonDir: string): Promise<Base | undefined> {
  return askOnce(`default branch of ${commonDir}`, async () => {
    const branches = await readBranches(commonDir);
    const pair = await findDefaultPair(commonDir, branches);
    return pair && describe(commonDir, branches, pair, true);
  });
}

/** The branch with this full ref, local or remote, as a base. Undefined if it is neither here nor fetched. */
export async function findBranchAsBase(commonDir: string, ref: string): Promise<Base | undefined> {
  const branches = await readBranches(commonDir);
  const usual = await findDefaultBranch(commonDir);
  const remote = ref.startsWith("refs/remotes/") ? parseRemoteBranch(branches, shortRefName(ref)) : undefined;
  const name = remote?.branch ?? shortRefName(ref);
  if (usual && (name === usual.name || ref === usual.upstream?.ref)) return usual;
  // `git switch -c task origin/main` makes a task track what it started from, which is no copy of it.
  const tracked = branches.tracked.get(name);
  const isCopy = tracked && tracked.branch !== usual?.upstream?.branch;
  const upstream = remote ?? (isCopy ? tracked : findNamesake(branches, name));
  return describe(commonDir, branches, { name, upstream }, false);
}

/** Git does not tell our settings of a remote's new name, so another remote's branch of the same name stands in. */
function followRenamedRemote(branches: Branches, ref: string | undefined): string | undefined {
  if (!ref?.startsWith("refs/remotes/") || parseRemoteBranch(branches, shortRefName(ref))) return ref;
  const name = shortRefName(ref).replace(/^[^/]+\//, "");
  return findNamesake(branches, name)?.ref ?? ref;
}

export function readRememberedBase(branches: Branches, branch: string | null): RememberedBase {
  const { settings } = branches;
  const read = (key: string, form: RegExp): string | undefined =>
    branch === null ? undefined : settings.get(`branch.${branch}.${key}`)?.match(form)?.[0];
  return {
    ref: followRenamedRemote(branches, read(BASE_SETTINGS.ref, /^refs\/(heads|remotes)\/.+/)),
    commit: read(BASE_SETTINGS.commit, COMMIT_ID),
    replaced: read(BASE_SETTINGS.replaced, COMMIT_ID),
    superseded: read(BASE_SETTINGS.superseded, /^[0-9a-f]{40,64}( [0-9a-f]{40,64})*$/),
    former: read(BASE_SETTINGS.former, /.+/),
    mergeCommit: read(BASE_SETTINGS.mergeCommit, COMMIT_ID),
    ownMerge: read(BASE_SETTINGS.ownMerge, /^[0-9a-f]{40,64} [0-9a-f]{40,64}$/),
  };
}

/** The base that a branch remembers, if that is still there, else the default branch. */
export async function findRememberedBase(commonDir: string, branch: string | null): Promise<Base | undefined> {
  const { ref } = readRememberedBase(await readBranches(commonDir), branch);
  return (ref ? await findBranchAsBase(commonDir, ref) : undefined) ?? findDefaultBranch(commonDir);
}

/** Set where a result goes by something other than the local branch alone. */
export function findUpstreamLead({ name, local, upstream, standing }: Base): UpstreamLead | undefined {
  if (!upstream || !local || standing === "current") return undefined;
  return { name, upstream: shortRefName(upstream.ref), standing };
}

export function describeStanding(base: Base): string | undefined {
  const lead = findUpstreamLead(base);
  if (!lead) return undefined;
  const { name, upstream: theirs, standing } = lead;
  return standing === "behind"
    ? `Going by ${theirs}, which is ahead of your ${name}.`
    : `${name} and ${theirs} each have commits that the other lacks. \`git pull\` on ${name} joins them.`;
}
