// Works out, in memory, the commit that brings a task up to its base. Nothing here moves a ref.
import { type AppError, conflict, errorCode } from "../../../core/errors.ts";
import { publishedSetting } from "../../../system/git/bases.ts";
import { shortRefName } from "../../../system/git/branches.ts";
import { git, tryGit } from "../../../system/git/run.ts";
import { findUnrecordedPush, type Published, type RemoteAnswers } from "../../../system/git/unrecorded-pushes.ts";
import { shellWord } from "../../../system/text.ts";
import { afterCommitting, buildMergeCommit, type NamedCommit } from "../merge/combine.ts";
import { foreignCommits, type TaskBase } from "./task-base.ts";

export interface CatchUp {
  cwd: string;
  task: NamedCommit;
  base: TaskBase;
  /** Asked for by the user. A task that has inherited commits is rebased without being asked, to leave those behind. */
  rebase?: boolean;
  /** What the remotes have said, if the user asked for a fetch. */
  answers?: RemoteAnswers;
  rehearsal?: boolean;
}

export const NOT_REBASED = ["pushed", "may_be_pushed"] as const;

export interface CaughtUp {
  commit: string;
  method: "merge" | "rebase";
  /** Why it was merged although a rebase was called for. */
  notRebased?: (typeof NOT_REBASED)[number];
  /** That reason in words. */
  note?: string;
  /** Only the remote's answer showed that it is pushed. */
  wasPushedUnrecorded?: boolean;
}

function nameTips({ tips, label, upstream }: TaskBase): NamedCommit[] {
  return tips.map((commit, index) => ({ name: index > 0 && upstream ? shortRefName(upstream.ref) : label, commit }));
}

export function divergedError({ name, upstream }: TaskBase): AppError {
  const message = `${name} and ${shortRefName(upstream?.ref ?? "")} have diverged, so this would repeat commits that are already published.`;
  return conflict(
    "base_diverged",
    message,
    `Run \`git pull\` on ${name} first, or merge without --squash and --rebase.`,
  );
}

function conflictHint(how: CatchUp, onto: string, command: "merge" | "rebase"): () => Promise<string> {
  const { cwd, base } = how;
  return async () => {
    const run =
      base.inherited && !(await findPublished(how))
        ? `git rebase --onto ${shellWord(onto)} ${base.inherited.slice(0, 12)}`
        : `git ${command} ${shellWord(onto)}`;
    return afterCommitting(cwd, `To resolve them, run \`${run}\` in ${cwd}.`);
  };
}

export async function hasOwnMerges(cwd: string, head: string, base: TaskBase): Promise<boolean> {
  return (await git(cwd, ["rev-list", "--merges", "-1", head, "--not", ...foreignCommits(base), "--"])) !== "";
}

interface Found extends Published {
  isRecorded?: boolean;
}

/** Set if a remote has any of the task's own commits, or may have. */
export async function findPublished({ cwd, task, base, answers }: CatchUp): Promise<Found | undefined> {
  const own = [task.commit, ...foreignCommits(base).map((commit) => `^${commit}`)];
  const count = (...more: string[]): Promise<string> => git(cwd, ["rev-list", "--count", ...own, ...more, "--"]);
  const noted = (await tryGit(cwd, ["config", publishedSetting(task.name)]))?.match(/^[0-9a-f]+$/) ?? [];
  const [all, unpublished] = await Promise.all([count(), count("--not", "--remotes", "--ignore-missing", ...noted)]);
  if (all !== unpublished) return { isRecorded: true };
  return all === "0" ? undefined : findUnrecordedPush(cwd, task.name, own, { answers });
}

function explainMerge({ task: { name }, answers }: CatchUp, { unsureOf, isRecorded }: Found): Partial<CaughtUp> {
  if (!unsureOf) {
    const note = `${name} has commits that are already pushed, so they were not rebased.`;
    return { notRebased: "pushed", wasPushedUnrecorded: !isRecorded, note };
  }
  const note = answers
    ? `${name} was not rebased: this clone has no record of its earlier pushes, and ${unsureOf} did not answer.`
    : `${name} was not rebased: this clone has no record of its earlier pushes. \`wts wt sync ${shellWord(name)} --rebase --fetch\` asks ${unsureOf} first.`;
  return { notRebased: "may_be_pushed", note };
}

async function mergeBaseIntoTask(how: CatchUp): Promise<string> {
  const { cwd, task, base, rehearsal } = how;
  let { commit } = task;
  for (const source of nameTips(base)) {
    const target = { name: task.name, commit };
    const hint = conflictHint(how, source.name, "merge");
    commit = await buildMergeCommit({
      cwd,
      target,
      source,
      strategy: "merge",
      hint,
      rehearsal,
      inherited: base.inherited,
    });
  }
  return commit;
}

function rebaseOntoBase(how: CatchUp): Promise<string> {
  const { cwd, task: source, base, rehearsal } = how;
  if (base.tips.length > 1) return Promise.reject(divergedError(base));
  const target = { name: base.label, commit: base.head };
  const hint = conflictHint(how, base.label, "rebase");
  const { inherited, superseded } = base;
  return buildMergeCommit({ cwd, target, source, strategy: "rebase", hint, rehearsal, inherited, superseded });
}

/** Whether a rebase failed on the task's history. Its commits may conflict one by one, and yet not as a whole. */
export function stopsOnlyRebase(error: unknown): boolean {
  return ["merge_conflict", "rebase_drops_changes", "base_diverged"].includes(errorCode(error) ?? "");
}

/** A commit with the task's work on top of all that its base has. Commits that a remote has are never rewritten. */
export async function buildCatchUp(how: CatchUp): Promise<CaughtUp> {
  const merge = async (): Promise<CaughtUp> => ({ commit: await mergeBaseIntoTask(how), method: "merge" });
  if (!how.rebase && !how.base.inherited) return merge();
  const published = await findPublished(how);
  if (published) return { ...(await merge()), ...explainMerge(how, published) };
  try {
    return { commit: await rebaseOntoBase(how), method: "rebase" };
  } catch (error) {
    if (how.rebase || !stopsOnlyRebase(error)) throw error;
    return merge();
  }
}
