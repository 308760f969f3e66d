import { z } from "zod";
import { conflict } from "../../../core/errors.ts";
import { describeKeptCopy } from "../../../presentation/kept-copy-text.ts";
import { describeStanding, publishedSetting } from "../../../system/git/bases.ts";
import { type RemoteBranch, shortRefName } from "../../../system/git/branches.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { git } from "../../../system/git/run.ts";
import type { RemoteAnswers } from "../../../system/git/unrecorded-pushes.ts";
import { shellWord } from "../../../system/text.ts";
import { assertPresent, type Scope } from "../../projects/index.ts";
import { keptCopies } from "../checkout/kept-copies.ts";
import { assertNobodyWorks, assertSettled } from "../guards.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { assertUndisturbed, moveWorktree } from "../merge/advance.ts";
import { isAncestor, SYNCED_WITH } from "../refs.ts";
import type { ScriptCall } from "../scripts.ts";
import { rereadWorktree } from "../start/names.ts";
import { submoduleProblems } from "../submodules.ts";
import { buildCatchUp, type CaughtUp, hasOwnMerges, NOT_REBASED, stopsOnlyRebase } from "./catch-up.ts";
import { recordForks } from "./forks.ts";
import { recordPushes } from "./pushes.ts";
import { rememberBase, toRemembered } from "./remember.ts";
import { requireTaskBase, type TaskBase } from "./task-base.ts";

export const syncedWorktree = z.object({
  path: z.string(),
  branch: z.string().nullable(),
  /** Whose commits it took: its base, or that base's upstream. */
  from: z.string(),
  /** How many it lacked. */
  commits: z.int(),
  head: z.string(),
  /** Unset if it already had everything. */
  method: z.enum(["merge", "rebase"]).optional(),
  /** Why its commits were not rebased, although that was called for. */
  notRebased: z.enum(NOT_REBASED).optional(),
  /** The default branch's upstream, if a fetch did not find it on the remote. */
  missingUpstream: z.string().optional(),
  notes: z.array(z.string()),
  submoduleProblems,
  keptCopies,
});

export type SyncedWorktree = z.output<typeof syncedWorktree>;

export interface SyncOptions {
  rebase?: boolean;
  answers?: RemoteAnswers;
  /** What the fetch before it did not find on the remote. */
  missing?: RemoteBranch;
}

const ASK_THE_AGENT = "Ask that agent to run `wts wt sync`, or end it: with `wts agent stop` or in its own terminal.";

/** The default branch itself has only its upstream to catch up with. */
async function findSource({ app }: ScriptCall, repository: string, task: Worktree): Promise<TaskBase> {
  const base = await requireTaskBase(app, repository, task);
  const { name, upstream } = base;
  if (task.branch !== name || !upstream?.head) return base;
  return {
    ...base,
    head: upstream.head,
    tips: [upstream.head],
    label: shortRefName(upstream.ref),
    standing: "current",
  };
}

function describeMissingDefault({ remote, branch }: RemoteBranch): string {
  const word = shellWord(remote);
  return `${remote} has no branch ${branch}, so nothing was fetched for it. If it was renamed, run \`git fetch ${word} && git remote set-head ${word} --auto\`.`;
}

export async function syncWhileLocked(
  call: ScriptCall,
  known: Scope,
  path: string,
  { rebase, answers, missing }: SyncOptions,
): Promise<SyncedWorktree> {
  const { app } = call;
  const [scope, task] = await rereadWorktree(known, path);
  const { repository } = scope;
  const { branch, head } = assertPresent(task);
  const base = await findSource(call, repository, task);
  if (!head) throw conflict("no_commits", `${worktreeLabel(task)} has no commits yet.`, "Make the first one there.");
  await assertSettled(task);
  // For a worktree that we did not make.
  if (branch) await recordPushes(app, repository, branch);
  const commits = Number(await git(path, ["rev-list", "--count", ...base.tips, `^${head}`, "--"]));
  const baseNotes = [describeStanding(base) ?? [], missing ? describeMissingDefault(missing) : []].flat();
  const missingUpstream = missing && shortRefName(missing.ref);
  const synced = { path, branch, from: base.label, commits, head, notes: baseNotes, missingUpstream };
  const remember = async (keepsOldCommits: boolean): Promise<void> => {
    if (!branch || branch === base.name) return;
    const kept = keepsOldCommits ? [base.superseded ?? [], base.inherited ?? []].flat() : [];
    const superseded = kept.join(" ") || undefined;
    await rememberBase(app, repository, branch, { ...toRemembered(base, base.head), superseded });
  };
  // An earlier sync may have merged only because it could not tell what was pushed.
  const straightens = commits === 0 && rebase && branch !== base.name && (await hasOwnMerges(path, head, base));
  if (commits === 0 && !straightens) {
    await remember(true);
    return synced;
  }

  const how = { cwd: path, task: { name: worktreeLabel(task), commit: head }, base, rebase, answers };
  const caughtUp = await buildCatchUp(how).catch((error: unknown): CaughtUp => {
    // It lacks nothing, so a conflict that one of its merges has resolved is no reason to fail.
    if (!straightens || !stopsOnlyRebase(error)) throw error;
    const note = `${how.task.name} keeps its merge commits, since it cannot be rebased cleanly.`;
    return { commit: head, method: "merge", note };
  });
  const { commit, method, notRebased, note } = caughtUp;
  // The next sync may have nobody to ask.
  if (caughtUp.wasPushedUnrecorded && branch) {
    const remark = (): Promise<string> => git(repository, ["config", "--replace-all", publishedSetting(branch), head]);
    await app.use(RepositoryLocks).repository.run(repository, remark);
  }
  const notes = synced.notes.concat(note ?? []);
  if (commit === head) {
    await remember(true);
    return { ...synced, notRebased, notes };
  }
  await assertNobodyWorks(call, scope, task, ASK_THE_AGENT);
  call.pointOfNoReturn();
  await assertUndisturbed(app, task, head, commit);
  const isRewritten = !(await isAncestor(repository, head, commit));
  if (isRewritten && branch) await recordForks(app, repository, branch, head);
  const reason = `${isRewritten ? "sync onto" : SYNCED_WITH} ${base.label}`;
  const moved = await moveWorktree(app, repository, task, head, commit, reason);
  await remember(method === "merge");
  announceWorktreeChange(app, path);
  const copies = moved.keptCopies?.map(describeKeptCopy) ?? [];
  return { ...synced, head: commit, method, notRebased, ...moved, notes: [...notes, ...copies] };
}

/** Brings a task up to its base, or changes nothing and throws the reason. It takes the worktree's lock. */
export function syncTask(call: ScriptCall, scope: Scope, path: string, options: SyncOptions): Promise<SyncedWorktree> {
  const sync = (): Promise<SyncedWorktree> => syncWhileLocked(call, scope, path, options);
  return call.app.use(RepositoryLocks).worktree.run(path, sync, call.signal);
}
