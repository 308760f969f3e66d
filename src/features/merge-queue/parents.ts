// Where a task that is stacked on another lands, and what it may take along of that parent.
import type { App } from "../../core/app.ts";
import { conflict } from "../../core/errors.ts";
import { isLastingBranch } from "../../system/git/bases.ts";
import { type Worktree, worktreeLabel } from "../../system/git/repository.ts";
import { shellWord } from "../../system/text.ts";
import type { Scope } from "../projects/index.ts";
import {
  countCommitsFrom,
  findApprovedTerms,
  findMergeRequest,
  isStackedBase,
  parentCommitsError,
  requireTaskBase,
  startingCommits,
  type TaskBase,
} from "../worktrees/index.ts";
import { findOpenApproval } from "./approvals.ts";
import type { Candidate, Checked } from "./candidate.ts";
import { landCommand, listLandFlags } from "./commands.ts";
import type { Entry } from "./tables.ts";

/** The worktree of a task's base, if that base is a task too. */
function findParentTask({ worktrees }: Scope, base: TaskBase): Worktree | undefined {
  return isStackedBase(base) ? worktrees.find(({ branch, isMain }) => branch === base.name && !isMain) : undefined;
}

function findWaiting(app: App, task: Worktree): Entry | undefined {
  const entry = findOpenApproval(app, task);
  return entry?.state === "queued" ? entry : undefined;
}

/** A parent that waits keeps its options. */
function landBothCommand(app: App, parent: Worktree, task: Worktree, into: string | false = false): string {
  const waiting = findWaiting(app, parent);
  return landCommand([parent, task], { ...(waiting && listLandFlags(waiting)), into });
}

/** The target for an agent's request. If a child's parent is on its way, that is where this goes, so that the person is shown it. */
export async function chooseRequestTarget(
  app: App,
  scope: Scope,
  { task, options, targetChosenBy }: Candidate,
  all: Candidate[],
): Promise<string> {
  if (targetChosenBy) return options.into;
  const stack = [task];
  for (const child of stack) {
    const base = await requireTaskBase(app, scope.repository, child);
    const parent = findParentTask(scope, base);
    if (!parent || stack.includes(parent)) return all.find((one) => one.task === child)?.options.into ?? base.name;
    const named = all.find((one) => one.task === parent);
    const chosen = named
      ? named.targetChosenBy && named.options
      : ((await findMergeRequest(app, parent)) ?? (await findApprovedTerms(app, scope.repository, parent)));
    if (chosen) return chosen.into;
    if (!named) return base.name;
    stack.push(parent);
  }
  return options.into;
}

/** A child goes where its queued parent goes, unless another target was chosen for it. */
export async function followParent(
  app: App,
  scope: Scope,
  candidate: Candidate,
  all: Candidate[],
): Promise<Pick<Checked, "options" | "base" | "parent">> {
  const { task, options, targetChosenBy } = candidate;
  const base = await requireTaskBase(app, scope.repository, task);
  const parent = findParentTask(scope, base);
  if (!parent) return { options, base };
  const others = all.filter((other) => other !== candidate);
  const named = others.find((other) => other.task.id === parent.id);
  const into = named ? (await followParent(app, scope, named, others)).options.into : findWaiting(app, parent)?.into;
  const [name, parentName] = [worktreeLabel(task), worktreeLabel(parent)];
  // Approved together, the child into its parent and the parent into its target, both are meant to end up there.
  const goesThroughParent = named && targetChosenBy === "approval" && options.into === base.name;
  if (into && (into === options.into || !targetChosenBy || goesThroughParent))
    return { options: { ...options, into }, base, parent };
  if (!targetChosenBy && !isLastingBranch(base.name))
    throw conflict(
      "parent_not_queued",
      `${name} is stacked on ${parentName}, which has not landed and is not queued.`,
      `Queue both with \`${landCommand([parent, task])}\`, or land it on its parent with --into ${shellWord(parentName)}.`,
    );
  if (into && targetChosenBy === "approval")
    throw conflict(
      "parent_goes_elsewhere",
      `${name} is to land on ${options.into}, but ${parentName}, which it is stacked on, goes to ${into}.`,
      `Queue both for ${into} with \`${landBothCommand(app, parent, task, into)}\`.`,
    );
  return { options, base };
}

/** A child's review leaves out its parent's commits, so each of those that lands with it needs an approval of its own. */
export async function assertParentApproved(app: App, scope: Scope, checked: Checked, all: Checked[]): Promise<void> {
  const { task, options, targetChosenBy, base, parent, source } = checked;
  // Whoever names a target past the parent has chosen to take its commits along.
  if (!isStackedBase(base) || base.name === options.into || (targetChosenBy === "caller" && !parent)) return;
  const earlier = findOpenApproval(app, task);
  const approved = [
    ...source.target.base.tips,
    parent && (all.find((other) => other.task.id === parent.id)?.source ?? findWaiting(app, parent))?.head,
    earlier?.into === options.into && !earlier.parentId ? earlier.head : undefined,
  ].filter((commit) => commit !== undefined);
  // Behind its parent, a child lands without the commits that the parent has replaced.
  const ofParent = parent ? base.tips : startingCommits(base);
  if ((await countCommitsFrom(scope.repository, source.head, ofParent, approved)) === 0) return;
  throw await parentCommitsError(
    scope.repository,
    task,
    base.name,
    options.into,
    parent && landBothCommand(app, parent, task),
  );
}
