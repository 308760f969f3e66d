import type { App } from "../../../core/app.ts";
import { conflict, errorCode, invalid, notFound } from "../../../core/errors.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { listSubmodules } from "../../../system/git/submodules.ts";
import { commitSnapshot } from "../../../system/snapshot/merge.ts";
import { takeSnapshot } from "../../../system/snapshot/take.ts";
import { shellWord, shortList } from "../../../system/text.ts";
import { assertMayExecute, assertPresent, type Occupant, type Scope } from "../../projects/index.ts";
import { buildCatchUp, divergedError } from "../bases/catch-up.ts";
import { findMergeTarget, type TaskBase } from "../bases/task-base.ts";
import { MigrationCollisions } from "../forecast/collisions/collisions.ts";
import type { MigrationCollision } from "../forecast/collisions/model.ts";
import * as guards from "../guards.ts";
import { CommitHistory } from "../history.ts";
import { isAncestor } from "../refs.ts";
import { assertEverRemovable } from "../removal/checks.ts";
import type { ScriptCall } from "../scripts.ts";
import type { Strategy } from "../tables.ts";
import { assertUndisturbed, findCheckout } from "./advance.ts";
import { buildMergeCommit, type NamedCommit } from "./combine.ts";
import { adviseOnConflict } from "./conflict-advice.ts";
import { assertAsSeen, type SeenVersion } from "./seen.ts";

export interface MergeOptions {
  into: string;
  strategy: Strategy;
  /** Commits uncommitted work first. It is also the message of a squash. */
  commitMessage?: string;
  keep: boolean;
  removeBranch: boolean;
  seen: SeenVersion;
  /** These two are consents, which only a person can give. */
  acceptsGateChange?: boolean;
  acceptsLoss?: boolean;
  /** The agent whose request this is: that it still runs, or holds a claim, does not stop the merge. */
  onBehalfOf?: string;
}

/** `commit` is the branch's newest known one, which the merge builds on. It may be its upstream's. */
export interface MergeTarget extends NamedCommit {
  /** Where the local branch is, and so moves from. One that only a remote has is made by the merge. */
  local: string;
  base: TaskBase;
}

export interface MergePlan {
  target: MergeTarget;
  /** The task's commit. */
  head: string;
  /** The worktree's content. */
  tree: string;
  /** It has work to commit first, so `result` is only a rehearsal. */
  dirty: boolean;
  /** Where the target moves to. */
  result: string;
  /** Who is still at work there, so that the worktree must stay. */
  staying: Occupant[];
  migrationCollisions: MigrationCollision[];
}

export async function resolveTarget(
  app: App,
  { repository }: Scope,
  task: Worktree,
  name: string,
): Promise<MergeTarget> {
  if (task.branch === name) {
    const hint = "Name the task's worktree, or another branch with --into.";
    throw invalid("same_branch", `${name} cannot be merged into itself.`, hint);
  }
  const base = await findMergeTarget(app, repository, task, name);
  if (base?.name === name) return { name, commit: base.head, local: base.local ?? base.head, base };
  const words = [name, ...(base ? [base.label] : [])].map(shellWord).join(" ");
  const hint = `Create it with \`git branch ${words}\`, or name another with --into.`;
  throw notFound("branch_not_found", `There is no local branch ${name} to merge into.`, hint);
}

async function assertFree(call: ScriptCall, scope: Scope, task: Worktree, options: MergeOptions): Promise<Occupant[]> {
  const { app, caller } = call;
  const { keep, onBehalfOf } = options;
  guards.assertNotReserved(app, caller, task.id, [onBehalfOf]);
  const others = await guards.findOtherOccupants(app, caller, scope, task);
  const agents = others.filter(({ kind }) => kind === "agent");
  // An agent that we did not start calls under its client's name, so it can be recognised only by having no caller id.
  const asker = onBehalfOf
    ? (agents.find(({ callerId }) => callerId === onBehalfOf) ??
      agents.find(({ callerId, stop }) => !callerId && !stop))
    : undefined;
  const blocking = (keep ? agents : others).filter((occupant) => occupant !== asker);
  if (blocking.length > 0)
    throw guards.busyError(
      task,
      blocking,
      "Wait for that, or end it: with `wts test cancel`, `wts agent stop` or in its own terminal.",
    );
  if (!keep) await assertEverRemovable(scope, task);
  return asker ? [asker] : [];
}

/** The commit to merge: the worktree's own, or one that stands for what `--commit` will make. */
async function resolveSource(
  app: App,
  scope: Scope,
  task: Worktree,
  options: MergeOptions,
): Promise<Pick<MergePlan, "head" | "tree" | "dirty"> & NamedCommit> {
  const [paths, snapshot, submodules] = await Promise.all([
    guards.uncommittedPaths(task.path),
    takeSnapshot(task.path),
    listSubmodules(task.path),
  ]);
  const { head, tree } = snapshot;
  if (!head) throw conflict("no_commits", `${worktreeLabel(task)} has no commits yet.`, "Make the first one there.");
  await assertAsSeen(app, task, options.seen, { tree, head });
  if (paths.length > 0 && !options.commitMessage)
    throw guards.uncommittedError(task, paths, "Commit it, or add --commit MESSAGE (MCP: commitMessage).");
  for (const submodule of submodules) {
    const inside = (await guards.uncommittedPaths(`${task.path}/${submodule}`)).map((path) => `${submodule}/${path}`);
    if (inside.length > 0) throw guards.uncommittedError(task, inside, "Commit and push it in the submodule first.");
  }
  const unpushed = options.keep ? [] : await guards.unpushedSubmodules(task.path, submodules);
  guards.assertPushed(task, unpushed, "Push them first, or add --keep.");
  const dirty = paths.length > 0;
  if (dirty && snapshot.uncertain.length > 0) {
    const doubts = shortList(snapshot.uncertain.map(({ path, reason }) => `${path} (${reason})`));
    throw conflict(
      "uncertain_work",
      `Not all of the work can be checked first: ${doubts}.`,
      "Commit it yourself, or ignore those files.",
    );
  }
  return {
    name: worktreeLabel(task),
    head,
    tree,
    dirty,
    commit: dirty ? await commitSnapshot(scope.repository, snapshot) : head,
  };
}

/** A squash or a rebase onto a branch that lacks some of its upstream's commits would copy those that the task has. */
async function assertRepeatsNothing(app: App, repository: string, base: TaskBase, source: string): Promise<void> {
  const [, theirs] = base.tips;
  const shared = theirs && (await app.use(CommitHistory).mergeBase(repository, theirs, source));
  if (shared && !(await isAncestor(repository, shared, base.head))) throw divergedError(base);
}

export interface Landing {
  task: Worktree;
  /** The folder whose Git settings and attributes apply. By default it is the task's. */
  cwd?: string;
  /** It may be built upon already, by tasks that land before this one. */
  target: Pick<MergeTarget, "name" | "commit" | "base">;
  source: NamedCommit;
  strategy: Strategy;
  message?: string;
  rehearsal?: boolean;
  /** A sentence on what to do once a conflict is resolved. */
  next?: string;
}

/** The commit that a task's work takes its target to, in memory. It leaves out what a squashed parent had brought. */
export async function buildLanding(app: App, repository: string, landing: Landing): Promise<string> {
  const { task, target, source, strategy, message, rehearsal, cwd = task.path } = landing;
  const { base } = target;
  const { inherited, superseded } = base;
  if (strategy !== "merge") await assertRepeatsNothing(app, repository, base, source.commit);
  const { next = "Then merge again." } = landing;
  const hint = (): Promise<string> => adviseOnConflict({ cwd, path: task.path, target, source, strategy, next });
  const how = { cwd, target, source, strategy, message, hint, rehearsal, inherited, superseded };
  try {
    if (!inherited || strategy !== "merge") return await buildMergeCommit(how);
    // A merge commit would bring the parent's old commits along.
    const { commit } = await buildCatchUp({ cwd, task: source, base: { ...base, tips: [base.head] }, rehearsal });
    return await buildMergeCommit({ ...how, source: { ...source, commit }, inherited: undefined });
  } catch (error) {
    // Squashed earlier, and the target has since changed the same lines.
    const hasLanded =
      errorCode(error) === "merge_conflict" &&
      (await app.use(CommitHistory).hasLanded(repository, source.commit, target.commit, inherited));
    if (hasLanded) return target.commit;
    throw error;
  }
}

export type InspectedTask = Omit<MergePlan, "result" | "migrationCollisions"> & { source: NamedCommit };

/** Checks all that could stop a merge on the task's side. It changes nothing. */
export async function inspectTask(
  call: ScriptCall,
  scope: Scope,
  task: Worktree,
  options: MergeOptions,
): Promise<InspectedTask> {
  const { app } = call;
  assertPresent(task);
  const target = await resolveTarget(app, scope, task, options.into);
  await assertMayExecute(app, task.path);
  await guards.assertSettled(task);
  const staying = await assertFree(call, scope, task, options);
  const { head, tree, dirty, ...source } = await resolveSource(app, scope, task, options);
  return { target, head, tree, dirty, staying, source };
}

/** Checks all that could stop a merge, and works out its result. It changes nothing that a user can see. */
export async function planMerge(
  call: ScriptCall,
  scope: Scope,
  task: Worktree,
  options: MergeOptions,
  rehearsal = false,
): Promise<MergePlan> {
  const { app } = call;
  const { target, head, tree, dirty, staying, source } = await inspectTask(call, scope, task, options);
  const { strategy, commitMessage: message } = options;
  const landing = { task, target, source, strategy, message, rehearsal: rehearsal || dirty };
  const result = await buildLanding(app, scope.repository, landing);
  const checkout = result !== target.commit && (await findCheckout(scope.repository, target.name));
  if (checkout) await assertUndisturbed(app, checkout, target.local, result);
  const migrationCollisions = await app
    .use(MigrationCollisions)
    .between(scope.repository, source.commit, target.commit, target.base.inherited);
  return { target, head, tree, dirty, result, staying, migrationCollisions };
}
