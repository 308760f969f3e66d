import type { App } from "../../../core/app.ts";
import { type AppError, conflict } from "../../../core/errors.ts";
import { publishedSetting } from "../../../system/git/bases.ts";
import { remoteBranch } from "../../../system/git/branches.ts";
import { findCommit } from "../../../system/git/revisions.ts";
import { git, tryGit } from "../../../system/git/run.ts";
import { clip, plainLine, shellWord, shortList } from "../../../system/text.ts";
import { CommitHistory } from "../../worktrees/index.ts";
import type { Destination } from "../remotes.ts";

export interface Rewrite {
  /** The task's worktree. */
  cwd: string;
  repository: string;
  branch: string;
  head: string;
  destination: Destination;
  /** The commit that the remote's branch is at. */
  theirs: string;
  /** The base's commits are not lost with the branch. */
  baseTips: string[];
}

interface Commit {
  id: string;
  isMerge: boolean;
  email: string;
  /** A rebase keeps these, even where it has to change the patch. */
  identity: string;
  body: string;
  committedAt: number;
  label: string;
}

async function listCommits(cwd: string, options: string[], revisions: string[]): Promise<Commit[]> {
  const format = "--format=%H%x00%P%x00%ae%x00%at%x00%ct%x00%an%x00%s%x00%b%x00";
  const args = ["rev-list", "--topo-order", "--no-commit-header", format];
  const rows = await git(cwd, [...args, ...options, "--stdin"], { input: revisions.join("\n") });
  return rows.split("\0\n").flatMap((row) => {
    const [id, parents = "", email = "", time, committedAt, author, subject, body = ""] = row.split("\0");
    if (!id) return [];
    const label = clip(plainLine(`${id.slice(0, 7)} by ${author} (${subject})`), 120);
    return {
      id,
      isMerge: parents.includes(" "),
      email: email.toLowerCase(),
      identity: `${email} ${time} ${subject}`,
      body,
      committedAt: Number(committedAt),
      label,
    };
  });
}

function not(commits: string[]): string[] {
  return commits.map((commit) => `^${commit}`);
}

function toIds(commits: Commit[]): Set<string> {
  return new Set(commits.map(({ id }) => id));
}

async function listEarlierTips(cwd: string, ref: string): Promise<string[]> {
  return (await tryGit(cwd, ["rev-list", "--walk-reflogs", ref, "--"]))?.split("\n").filter(Boolean) ?? [];
}

/**
 * The remote's commits that must not be replaced: those that this branch never had, fetched or not, unless it has made
 * an exact copy; and other people's that it had and dropped.
 */
async function listLostCommits(
  app: App,
  { cwd, repository, branch, head, destination, theirs, baseTips }: Rewrite,
): Promise<Commit[]> {
  const [ourTips, theirTips, identity] = await Promise.all([
    listEarlierTips(cwd, `refs/heads/${branch}`),
    listEarlierTips(cwd, remoteBranch(destination.remote, destination.branch).ref),
    tryGit(cwd, ["var", "GIT_AUTHOR_IDENT"]),
  ]);
  const [replaced, uncopied, neverHad, present, neverPushed] = await Promise.all([
    listCommits(cwd, [], [theirs, ...not([head, ...baseTips])]),
    listCommits(cwd, ["--left-only", "--cherry-pick"], [`${theirs}...${head}`]).then(toIds),
    listCommits(cwd, ["--ignore-missing"], [theirs, ...not([head, ...ourTips])]).then(toIds),
    listCommits(cwd, [], [head, `^${theirs}`]),
    listCommits(cwd, ["--ignore-missing"], [head, ...not([theirs, ...theirTips])]),
  ]);
  const identities = new Set(present.map((one) => one.identity));
  const ownByIdentity = Map.groupBy(neverPushed, (one) => one.identity);
  // After a rebase on the forge, ours is the original and no copy: it is older, or the remote had it before.
  const isCopied = ({ id, identity, body, committedAt }: Commit): boolean =>
    !uncopied.has(id) &&
    (ownByIdentity.get(identity) ?? []).some((ours) => ours.body === body && ours.committedAt >= committedAt);
  const unseen = replaced.filter((one) => neverHad.has(one.id) && !isCopied(one));
  if (unseen.length > 0) return unseen;

  const user = identity?.match(/<(.*)>/)?.[1]?.toLowerCase();
  let dropped = replaced.filter(
    (one) => uncopied.has(one.id) && !one.isMerge && one.email !== user && !identities.has(one.identity),
  );
  // They may have been squashed, here or as part of a parent that has landed.
  while (dropped[0] && (await app.use(CommitHistory).hasLanded(repository, dropped[0].id, head))) {
    const left = toIds(await listCommits(cwd, [], [theirs, ...not([head, dropped[0].id])]));
    dropped = dropped.filter(({ id }) => left.has(id));
  }
  return dropped;
}

/** Whether a rebase onto the remote's branch would copy more than the task's own commits, as it does after a sync. */
async function wouldCopyOthers({ cwd, head, destination, theirs, baseTips }: Rewrite): Promise<boolean> {
  const pushed = not([theirs, remoteBranch(destination.remote, destination.branch).ref]);
  const count = (...more: string[]): Promise<string> =>
    git(cwd, ["rev-list", "--count", "--ignore-missing", head, ...pushed, ...more, "--"]);
  return (await count()) !== (await count("--no-merges", ...not(baseTips)));
}

async function rejectedError(rewrite: Rewrite, what: string): Promise<AppError> {
  const {
    cwd,
    destination: { remote, branch },
  } = rewrite;
  const how = (await wouldCopyOthers(rewrite)) ? "--no-rebase" : "--rebase";
  const pull = `git pull ${how} ${shellWord(remote)} ${shellWord(branch)}`;
  return conflict(
    "push_rejected",
    `${remote}/${branch} has ${what}. Nothing was pushed.`,
    `Take them in with \`${pull}\` in ${cwd}, then push again.`,
  );
}

/** Whether this clone knew of the remote's commit, as Git's own lease demands. */
async function wasSeen({ cwd, branch, destination, theirs }: Rewrite): Promise<boolean> {
  const noted = (await tryGit(cwd, ["config", publishedSetting(branch)]))?.match(/^[0-9a-f]+$/) ?? [];
  const known = [remoteBranch(destination.remote, destination.branch).ref, ...noted];
  return (await git(cwd, ["rev-list", "-1", "--ignore-missing", theirs, ...not(known), "--"])) === "";
}

function unseenError({ cwd, destination: { remote, branch }, theirs }: Rewrite): AppError {
  const force = `git push ${shellWord(`--force-with-lease=${branch}:${theirs.slice(0, 12)}`)} ${shellWord(remote)} ${shellWord(`HEAD:${branch}`)}`;
  return conflict(
    "push_rejected",
    `${remote}/${branch} has commits whose push this clone has no record of, and the task has rewritten them since. Nothing was pushed.`,
    `If nobody builds on them, replace them with \`${force}\` in ${cwd}.`,
  );
}

/** Throws unless replacing the remote's branch with the task's loses nobody's work. */
export async function assertMayReplace(app: App, rewrite: Rewrite): Promise<void> {
  if (!(await findCommit(rewrite.cwd, rewrite.theirs)))
    throw await rejectedError(rewrite, "commits that are not fetched yet");
  const lost = (await listLostCommits(app, rewrite)).map(({ label }) => label);
  if (lost.length > 0)
    throw await rejectedError(rewrite, `commits that this push would overwrite: ${shortList(lost, 5)}`);
  if (!(await wasSeen(rewrite))) throw unseenError(rewrite);
}
