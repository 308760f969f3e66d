// What to do about a task that conflicts with its target, so that the next try does not meet the same conflict.
import { mergeCommits } from "../../../system/snapshot/merge.ts";
import { shellWord } from "../../../system/text.ts";
import { findPublished, hasOwnMerges } from "../bases/catch-up.ts";
import type { TaskBase } from "../bases/task-base.ts";
import type { Strategy } from "../tables.ts";
import { afterCommitting, type NamedCommit, withInherited } from "./combine.ts";

export interface ConflictingTask {
  /** Where Git is asked. */
  cwd: string;
  /** The task's worktree, which may have gone. */
  path: string;
  target: { commit: string; base: TaskBase };
  source: NamedCommit;
  strategy: Strategy;
  /** A sentence on what to do once the conflict is resolved. */
  next: string;
}

async function conflictsAsAWhole({ cwd, source, target }: ConflictingTask): Promise<boolean> {
  const ours = await withInherited(cwd, target.commit, target.base.inherited);
  return (await mergeCommits(cwd, ours, source.commit)).conflicts.length > 0;
}

/** A task with superseded commits was synced by a merge, as a pushed one is, and Git would copy those too. */
async function mayRewrite({ cwd, source, target: { base } }: ConflictingTask): Promise<boolean> {
  return !base.superseded?.length && !(await findPublished({ cwd, task: source, base }));
}

async function chooseAdvice(task: ConflictingTask): Promise<string> {
  const { cwd, path, source, strategy, target, next } = task;
  const { label, inherited } = target.base;
  if ((strategy === "rebase" || inherited) && (await mayRewrite(task))) {
    const onto = inherited ? `--onto ${shellWord(label)} ${inherited.slice(0, 12)}` : shellWord(label);
    const rebase = `Run \`git rebase ${onto}\` in ${path}, resolve the conflicts, and finish with \`git rebase --continue\`.`;
    const redo = "That leaves out its merge commits, so make again any change that only they have.";
    return (await hasOwnMerges(cwd, source.commit, target.base)) ? `${rebase} ${redo} ${next}` : `${rebase} ${next}`;
  }
  const merge = `Run \`git merge ${shellWord(label)}\` in ${path}, resolve the conflicts and commit.`;
  if (strategy !== "rebase") return `${merge} ${next}`;
  // A rebase copies the commits one by one, so it meets their conflict even if a later merge has resolved it.
  const why = "A rebase would meet this conflict every time, and commits that may be pushed must not be rewritten.";
  const instead = "Merge it with --squash, or with neither option.";
  return (await conflictsAsAWhole(task)) ? `${why} ${merge} ${instead}` : `${why} ${instead}`;
}

export async function adviseOnConflict(task: ConflictingTask): Promise<string> {
  const advice = await chooseAdvice(task);
  // The conflict stands even if the worktree has gone.
  return afterCommitting(task.path, advice).catch(() => advice);
}
