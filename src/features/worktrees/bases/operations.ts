import { z } from "zod";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { inStackOrder } from "../../../presentation/stack-order.ts";
import { USUAL_DEFAULT_BRANCHES } from "../../../system/git/bases.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { askRemotes } from "../../../system/git/unrecorded-pushes.ts";
import { assertPresent, projectField, resolveScope, type Scope, targetFields } from "../../projects/index.ts";
import { asOneStep } from "../scripts.ts";
import { resolveTask } from "../start/names.ts";
import { Trust } from "../trust.ts";
import { describeObstacle, obstacle } from "./children.ts";
import { fetchBases } from "./fetch.ts";
import { isTaskMerged } from "./merged.ts";
import { type SyncOptions, syncedWorktree, syncTask } from "./sync.ts";
import { findTaskBases } from "./task-base.ts";

const syncFields = {
  fetch: z.boolean().optional(),
  rebase: z.boolean().optional(),
};

/** All that a sync needs of the network. It comes before any lock is taken, so no other command waits for it. */
async function fetchIfAsked(
  call: Call,
  repository: string,
  tasks: Worktree[],
  { fetch, rebase }: { fetch?: boolean; rebase?: boolean },
): Promise<SyncOptions> {
  if (!fetch) return { rebase };
  const missing = await fetchBases(call, repository, tasks);
  // A child whose parent has landed is rebased without being told to.
  const bases = rebase ? [] : await findTaskBases(call.app, repository, tasks);
  if (!rebase && !bases.some((base) => base?.inherited)) return { missing };
  return { rebase, missing, answers: await askRemotes(repository, tasks.map(worktreeLabel), call.signal) };
}

export const syncWorktree = defineOperation({
  name: "sync_worktree",
  summary: "Bring in the base's new commits, or name the conflicts.",
  input: z.strictObject({ ...targetFields, ...syncFields }),
  output: syncedWorktree,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "default",
  job: true,
  async handler(input, call) {
    const scope = await resolveScope(call.app, input, call.caller);
    const task = assertPresent(resolveTask(scope, input.worktreePath));
    call.about(task.path);
    return syncTask(call, scope, task.path, await fetchIfAsked(call, scope.repository, [task], input));
  },
});

/** Parents first. A stranger's pull request, a detached HEAD and a branch such as `develop` are nobody's task to sync. */
async function listOpenTasks({ app }: Call, { repository, worktrees }: Scope): Promise<Scope["worktrees"]> {
  const bases = await findTaskBases(app, repository, worktrees);
  const tasks = [];
  for (const [index, worktree] of worktrees.entries()) {
    const { branch, missing } = worktree;
    const base = bases[index];
    if (!base || !branch || missing || [base.name, ...USUAL_DEFAULT_BRANCHES].includes(branch)) continue;
    if (app.use(Trust).findUntrusted(repository, worktree) || (await isTaskMerged(app, repository, worktree, base)))
      continue;
    tasks.push({ ...worktree, base: base.name });
  }
  return inStackOrder(tasks).map(({ row }) => row);
}

export const syncAllWorktrees = defineOperation({
  name: "sync_all_worktrees",
  summary: "Sync every task that is not merged, parents first. One that cannot be synced does not stop the others.",
  input: z.strictObject({ ...projectField, ...syncFields }),
  output: z.object({
    synced: z.array(syncedWorktree),
    failed: z.array(z.object({ path: z.string(), branch: z.string().nullable(), obstacle })),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const scope = await resolveScope(call.app, input, call.caller);
    call.about(scope.repository);
    const options = await fetchIfAsked(call, scope.repository, scope.worktrees, input);
    const synced = [];
    const failed = [];
    for (const { path, branch } of await listOpenTasks(call, scope)) {
      call.progress(`Syncing ${branch}`);
      try {
        synced.push(await syncTask(asOneStep(call), scope, path, options));
      } catch (error) {
        call.signal.throwIfAborted();
        failed.push({ path, branch, obstacle: describeObstacle(error) });
      }
    }
    return { synced, failed };
  },
});
