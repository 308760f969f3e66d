import type { App } from "../../../core/app.ts";
import { conflict, failed, notFound } from "../../../core/errors.ts";
import type { Call } from "../../../core/operations/operation.ts";
import { readBranches, remoteBranch } from "../../../system/git/branches.ts";
import { noPromptHint, withoutProgress } from "../../../system/git/fetch.ts";
import { pushCommit } from "../../../system/git/push.ts";
import { git, NO_PROMPTS, runGit } from "../../../system/git/run.ts";
import { shellWord } from "../../../system/text.ts";
import { assertMayExecute } from "../../projects/index.ts";
import { isAncestor, RepositoryLocks, recordPushes, uncommittedPaths } from "../../worktrees/index.ts";
import { type Destination, findDestination, findRemoteForge, listBaseNames } from "../remotes.ts";
import { lookUpPullRequest, type Task } from "../task.ts";
import { assertMayReplace } from "./lease.ts";

export interface PushPlan extends Destination {
  commit: string;
  /** Where the remote pushes to, without credentials. */
  remoteUrl: string;
  /** The remote's commit that is replaced, as after a rebase. */
  replacing?: string;
  isUpToDate: boolean;
}

/** The commit of a branch on a remote, asked for now. What was last fetched may be old, or be a colleague's. */
export async function readRemoteTip(
  cwd: string,
  remote: string,
  branch: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const { exitCode, stdout, stderr } = await runGit(cwd, ["ls-remote", "--", remote, ref], { signal, env: NO_PROMPTS });
  if (exitCode !== 0) {
    const hint = noPromptHint("git fetch");
    throw failed("push_failed", `Could not reach the remote: ${withoutProgress(stderr)}`, hint);
  }
  const rows = stdout.toString().split("\n");
  return rows.map((row) => row.split("\t")).find(([, name]) => name === ref)?.[0];
}

/** A pull request that was checked out goes back to its own branch, through the remote that has it. */
async function findCheckoutDestination(app: App, task: Task, signal: AbortSignal): Promise<Destination> {
  const { repository, settings, remotes, search, branch } = task;
  const pullRequest = search && (await lookUpPullRequest(app, task, signal));
  const remote = (await readBranches(repository)).remotes.find((name) => {
    const forge = findRemoteForge(settings, remotes, name);
    return forge && forge.url === search?.forge.url && forge.path.toLowerCase() === pullRequest?.source?.toLowerCase();
  });
  if (remote && pullRequest) return { remote, branch: pullRequest.branch };
  const message = `${branch} holds a pull request from ${pullRequest?.source ?? "a repository that is not known"}, and no remote leads there.`;
  throw notFound("no_remote", message, "Add that repository with `git remote add NAME URL`, or use `git push`.");
}

/** Throws for what must never be pushed. It needs no network, unless the task is a pull request's checkout. */
export async function chooseDestination(app: App, task: Task, signal: AbortSignal): Promise<Destination> {
  const { repository, remotes, branch, base, checkedOutNumber } = task;
  const destination = checkedOutNumber
    ? await findCheckoutDestination(app, task, signal)
    : await findDestination(repository, remotes, branch, base);
  if (!destination)
    throw notFound("no_remote", "There is no remote to push to.", "Add one with `git remote add origin URL`.");
  if (!(await listBaseNames(repository, base)).includes(destination.branch)) return destination;
  const message = `${branch} would be pushed onto ${destination.remote}/${destination.branch}, which is a base and no task's branch.`;
  throw conflict("push_to_base", message, "Name a task. To publish a base, use `git push` or `wts wt land --push`.");
}

function describeRemoteUrl({ remotes }: Task, remote: string): string {
  return (remotes.pushUrls.get(remote) ?? []).map((url) => url.replace(/(?<=^https?:\/\/)[^/]*@/, "")).join(", ");
}

function count(amount: number, thing: string): string {
  return `${amount} ${thing}${amount === 1 ? "" : "s"}`;
}

/** Says where a push holds more or less than the task's work. Tasks that were merged here may not be published yet. */
export async function describeContent({ repository, worktree, head, base }: Task): Promise<string[]> {
  const { name, local, upstream } = base;
  const countBeyond = async (...tips: string[]): Promise<number> =>
    Number(await git(repository, ["rev-list", "--count", head, "--not", ...tips, "--"]));
  const extra =
    local && upstream?.head ? (await countBeyond(upstream.head)) - (await countBeyond(upstream.head, local)) : 0;
  const left = (await uncommittedPaths(worktree.path)).length;
  return [
    ...(extra > 0
      ? [`It includes ${count(extra, "commit")} of your ${name} that ${upstream?.remote}/${upstream?.branch} lacks.`]
      : []),
    ...(left > 0 ? [`Uncommitted work is left out: ${count(left, "file")}.`] : []),
  ];
}

/** Says, without the network, that a push would not simply add to what was last fetched. */
export async function describeRewrite({ repository, head }: Task, { remote, branch }: Destination): Promise<string[]> {
  const theirs = (await readBranches(repository)).tips.get(remoteBranch(remote, branch).ref);
  if (!theirs || (await isAncestor(repository, theirs, head))) return [];
  return [`It replaces ${theirs.slice(0, 7)} on ${remote}/${branch}, unless that would lose somebody's work.`];
}

/** Works out a push, and changes nothing. */
export async function planPush({ app, signal }: Call, task: Task): Promise<PushPlan> {
  const { repository, worktree, branch, head, base, remotes } = task;
  const cwd = worktree.path;
  // A `pre-push` hook may be one of the worktree's own files.
  await assertMayExecute(app, cwd);
  const destination = await chooseDestination(app, task, signal);
  const { remote } = destination;
  const [pushUrl = remote] = remotes.pushUrls.get(remote) ?? [];
  const theirs = await readRemoteTip(
    cwd,
    pushUrl === remotes.fetchUrls.get(remote) ? remote : pushUrl,
    destination.branch,
    signal,
  );
  const replacing = theirs && !(await isAncestor(repository, theirs, head)) ? theirs : undefined;
  if (replacing)
    await assertMayReplace(app, { cwd, repository, branch, head, destination, theirs: replacing, baseTips: base.tips });
  return {
    ...destination,
    commit: head,
    remoteUrl: describeRemoteUrl(task, remote),
    replacing,
    isUpToDate: theirs === head,
  };
}

/** Pushes if there is anything to push, and makes the remote's branch the task's upstream. */
export async function carryOutPush({ app, signal, progress }: Call, task: Task, plan: PushPlan): Promise<void> {
  const { repository, worktree, branch } = task;
  const { remote, commit } = plan;
  await recordPushes(app, repository, branch);
  if (!plan.isUpToDate) {
    progress(`Pushing ${shellWord(branch)} to ${remote}`);
    await pushCommit(worktree.path, { ...plan, signal });
  }
  const { tips, settings } = await readBranches(repository);
  const { ref } = remoteBranch(remote, plan.branch);
  // Git leaves it out if there was nothing to push, and it is how others here know what is published.
  if (tips.get(ref) !== commit) await git(repository, ["update-ref", "-m", "update by push", ref, commit]);
  const upstream = { [`branch.${branch}.remote`]: remote, [`branch.${branch}.merge`]: `refs/heads/${plan.branch}` };
  await app.use(RepositoryLocks).repository.run(repository, async () => {
    for (const [key, value] of Object.entries(upstream))
      if (settings.get(key) !== value) await git(repository, ["config", "--replace-all", "--", key, value]);
  });
  // An upstream resolves only through a refspec.
  if (plan.branch !== branch) await recordPushes(app, repository, branch);
  app.events.publish({ topic: "worktrees", subject: worktree.path });
}
