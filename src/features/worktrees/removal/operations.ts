import { z } from "zod";
import { conflict, invalid, toAppError } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { measureDisk } from "../../../system/disk/usage.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { projectField, resolveScope, type Scope, type Target } from "../../projects/index.ts";
import { movedChild, removeParent } from "../bases/children.ts";
import { isTaskMerged } from "../bases/merged.ts";
import { RepositoryLocks } from "../locks.ts";
import { asOneStep } from "../scripts.ts";
import { rereadWorktree, resolveTask } from "../start/names.ts";
import { worktreeNamed } from "../start/operations.ts";
import { listMergedBranches, mergedBranch, type PrunedBranch, pruneBranch, prunedBranch } from "./branches.ts";
import { checkRemoval, type RemovalOptions } from "./checks.ts";
import { dropExpired } from "./recovery.ts";
import { removedWorktree, removeWorktree } from "./removal.ts";

export const lossFields = {
  acceptLoss: z
    .boolean()
    .optional()
    .describe("Run the teardown although some files cannot be kept from it. Only from a person."),
  loseLargeFiles: z.boolean().optional().describe("Has no effect: files of any size are saved."),
};

const removedTask = removedWorktree.extend({
  /** The tasks that were stacked on it, if it had landed. */
  children: z.array(movedChild).optional(),
});

export type RemovedTask = z.output<typeof removedTask>;

async function removeNamed(call: Call, target: Target, options: RemovalOptions): Promise<RemovedTask> {
  const { app } = call;
  const scope = await resolveScope(app, target, call.caller);
  const task = resolveTask(scope, target.worktreePath);
  const { path } = task;
  call.about(path);
  await dropExpired(app);
  return removeParent(call, scope.repository, task, () =>
    app.use(RepositoryLocks).worktree.run(path, () => removeWorktree(call, scope, path, options), call.signal),
  );
}

export const cleanupWorktree = defineOperation({
  name: "cleanup_worktree",
  summary: "Remove a worktree without merging it. Its work is saved first: the user can restore it for 30 days.",
  input: z.strictObject({
    ...projectField,
    worktree_name: line(4096).describe("Branch, folder name or path."),
    force: z.boolean().default(false).describe("Go on despite uncommitted work. Stops your agents there."),
    remove_branch: z.boolean().default(false),
    kill_agents: z.boolean().default(false).describe("First stop the agents that you spawned there."),
  }),
  output: removedTask,
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  toolset: "default",
  job: true,
  handler: ({ projectId, worktree_name, force, remove_branch, kill_agents }, call) =>
    removeNamed(
      call,
      { projectId, worktreePath: worktree_name },
      {
        force,
        deleteBranch: remove_branch,
        stopAgents: kill_agents,
      },
    ),
});

export const discardWorktree = defineOperation({
  name: "discard_worktree",
  summary:
    "Remove a worktree and its branch without merging. Uncommitted or unmerged work needs `force`, and is saved.",
  input: z.strictObject({
    ...projectField,
    worktreePath: line(4096),
    force: z.boolean().default(false),
    ...lossFields,
    killAgents: z.boolean().default(false),
  }),
  output: removedTask,
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  job: true,
  handler: ({ force, acceptLoss, killAgents, ...target }, call) =>
    removeNamed(call, target, {
      force,
      acceptsLoss: acceptLoss,
      deleteBranch: true,
      stopAgents: killAgents,
      onlyIfMerged: true,
    }),
});

const prunable = z.object({
  ...worktreeNamed,
  reason: z.enum(["merged", "missing"]),
  bytes: z.int(),
  /** Why it will stay. */
  blocked: z.string().optional(),
});

export type Prunable = z.output<typeof prunable>;

/** A missing worktree's branch stays, unless it is merged. */
async function pruneOptions(
  { app }: Call,
  { repository }: Scope,
  worktree: Worktree,
): Promise<RemovalOptions | undefined> {
  if (!worktree.isMain && (await isTaskMerged(app, repository, worktree)))
    return { deleteBranch: true, onlyIfMerged: true };
  return worktree.missing ? {} : undefined;
}

export const listPrunableWorktrees = defineOperation({
  name: "list_prunable_worktrees",
  summary:
    "List the worktrees that are merged or missing, with the disk that they hold, and merged branches that have no worktree.",
  input: z.strictObject(projectField),
  output: z.object({ repository: z.string(), worktrees: z.array(prunable), branches: z.array(mergedBranch) }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  job: true,
  async handler(input, call) {
    const scope = await resolveScope(call.app, input, call.caller);
    const worktrees: Prunable[] = [];
    for (const worktree of scope.worktrees) {
      call.signal.throwIfAborted();
      const { path, branch, missing } = worktree;
      const options = await pruneOptions(call, scope, worktree);
      if (!options) continue;
      const [blocked, disk] = await Promise.all([
        checkRemoval(call, scope, worktree, options).then(
          () => undefined,
          (error: unknown) => toAppError(error).message,
        ),
        missing ? {} : measureDisk(path),
      ]);
      const bytes = Object.values<number>({ ...disk }).reduce((sum, part) => sum + part, 0);
      worktrees.push({ path, branch, reason: missing ? "missing" : "merged", bytes, blocked });
    }
    return { repository: scope.repository, worktrees, branches: await listMergedBranches(call, scope.repository) };
  },
});

export const pruneWorktrees = defineOperation({
  name: "prune_worktrees",
  summary: "Remove these worktrees and branches, each only if it is still merged or missing and holds no other work.",
  input: z.strictObject({
    ...projectField,
    paths: z.array(z.string().min(1).max(4096)).max(1_000),
    branches: z.array(line(4096)).max(1_000).default([]).describe("Merged branches that have no worktree."),
  }),
  output: z.object({
    removed: z.array(removedTask),
    removedBranches: z.array(prunedBranch),
    keptBranches: z.array(z.object({ branch: z.string(), reason: z.string() })),
    /** Set when exactly one was removed. */
    removalId: z.string().optional(),
    /** For restore_worktrees. Unset when nothing was removed. */
    removalIds: z.array(z.string()).optional(),
    kept: z.array(z.object({ path: z.string(), reason: z.string() })),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "destructive",
  job: true,
  async handler({ projectId, paths, branches }, call) {
    if (paths.length + branches.length === 0)
      throw invalid(
        "invalid_input",
        "There is nothing in `paths` or `branches`.",
        "Name what list_prunable_worktrees gives.",
      );
    const known = await resolveScope(call.app, { projectId, worktreePath: paths[0] }, call.caller);
    const removed: RemovedTask[] = [];
    const kept: { path: string; reason: string }[] = [];
    const removeIfPrunable = async (path: string): Promise<RemovedTask> => {
      const [scope, worktree] = await rereadWorktree(known, path);
      const options = await pruneOptions(call, scope, worktree);
      if (options) return removeWorktree(asOneStep(call), scope, path, options);
      throw conflict("unmerged_work", "It is neither merged nor missing.", "See `wts wt list`.");
    };
    for (const path of paths) {
      const prune = (): Promise<RemovedTask> =>
        call.app.use(RepositoryLocks).worktree.run(path, () => removeIfPrunable(path), call.signal);
      try {
        const [, task] = await rereadWorktree(known, path);
        removed.push(await removeParent(call, known.repository, task, prune));
      } catch (error) {
        kept.push({ path, reason: toAppError(error).message });
      }
    }
    const removedBranches: PrunedBranch[] = [];
    const keptBranches: { branch: string; reason: string }[] = [];
    for (const branch of branches) {
      try {
        removedBranches.push(await pruneBranch(call, known.repository, branch));
      } catch (error) {
        keptBranches.push({ branch, reason: toAppError(error).message });
      }
    }
    const removalIds = [...removed, ...removedBranches].map(({ removalId }) => removalId);
    if (removalIds.length === 0) call.signal.throwIfAborted();
    call.about([...removed.map(({ path }) => path), ...removedBranches.map(({ branch }) => branch)].join(", "));
    const removalId = removalIds.length === 1 ? removalIds[0] : undefined;
    return {
      removed,
      kept,
      removedBranches,
      keptBranches,
      removalId,
      removalIds: removalIds.length > 0 ? removalIds : undefined,
    };
  },
});
