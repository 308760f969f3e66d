import { z } from "zod";
import { conflict, notFound, toAppError } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { Agents, stopAgent } from "../../agents/index.ts";
import { assertPresent, findWorktree, projectField, resolveScope, type Scope } from "../../projects/index.ts";
import { cleanupWorktree, resolveTask, restoreWorktree } from "../../worktrees/index.ts";
import { callOperation } from "../dispatching.ts";
import type { Attempt } from "../tables.ts";
import { AttemptStore } from "./store.ts";
import { attemptView, describeAttempt } from "./view.ts";

const groupFields = {
  ...projectField,
  name: line(4096).optional().describe("The task's name or groupId, or one of its worktrees. Default: the latest."),
};

const obstacles = z.array(z.object({ branch: z.string(), reason: z.string() }));

function isPresent({ worktrees }: Scope, { worktreeId }: Attempt): boolean {
  return worktrees.some(({ id }) => id === worktreeId);
}

/** The attempts at one task. */
async function resolveGroup({ app }: Call, scope: Scope, name: string | undefined): Promise<[Attempt, ...Attempt[]]> {
  const all = await app.use(AttemptStore).list(scope.repository);
  const worktree = name ? findWorktree(scope, name) : scope.here;
  const member =
    all.find((one) => name === one.name || name === one.groupId) ??
    all.find(({ worktreeId, branch }) => worktreeId === worktree?.id || branch === name) ??
    (name ? undefined : all[0]);
  if (member) return all.filter(({ groupId }) => groupId === member.groupId) as [Attempt, ...Attempt[]];
  const hint = 'Start some with `wts wt agent NAME --attempts 3 --spec "PROMPT"`.';
  throw notFound("attempts_not_found", `There are no attempts${name ? ` at ${name}` : " in this repository"}.`, hint);
}

/** Goes on after one that fails, and says why it did. */
async function forEachAttempt(
  attempts: Attempt[],
  work: (attempt: Attempt) => Promise<void>,
): Promise<{ done: string[]; failed: z.output<typeof obstacles> }> {
  const done: string[] = [];
  const failed: z.output<typeof obstacles> = [];
  const errors: unknown[] = [];
  for (const attempt of attempts) {
    try {
      await work(attempt);
      done.push(attempt.branch);
    } catch (error) {
      errors.push(error);
      failed.push({ branch: attempt.branch, reason: toAppError(error).message });
    }
  }
  if (done.length === 0 && errors.length > 0) throw errors[0];
  return { done, failed };
}

export const listAttemptGroups = defineOperation({
  name: "list_attempt_groups",
  summary: "List the tasks that are tried in several worktrees, the latest first.",
  input: z.strictObject(projectField),
  output: z.object({
    groups: z.array(z.object({ groupId: z.string(), name: z.string(), paths: z.array(z.string()) })),
  }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  async handler(input, { app, caller }) {
    const scope = await resolveScope(app, input, caller);
    const paths = new Map(scope.worktrees.map(({ id, path }) => [id, path]));
    const grouped = Map.groupBy(await app.use(AttemptStore).list(scope.repository), ({ groupId }) => groupId);
    const groups = [...grouped].map(([groupId, attempts]) => ({
      groupId,
      name: attempts[0]?.name ?? "",
      paths: attempts.flatMap(({ worktreeId }) => paths.get(worktreeId) ?? []),
    }));
    return { groups: groups.filter(({ paths }) => paths.length > 0) };
  },
});

export const compareAttempts = defineOperation({
  name: "compare_attempts",
  summary: "Show the attempts at one task, each with its agent and cost, changed files, receipts and previews.",
  input: z.strictObject(groupFields),
  output: z.object({ groupId: z.string(), name: z.string(), task: z.string(), attempts: z.array(attemptView) }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  job: true,
  async handler({ projectId, name }, call) {
    const scope = await resolveScope(call.app, { projectId, worktreePath: name }, call.caller);
    const group = await resolveGroup(call, scope, name);
    await call.app.use(Agents).refresh();
    return { ...group[0], attempts: await Promise.all(group.map((one) => describeAttempt(call.app, scope, one))) };
  },
});

export const keepAttempt = defineOperation({
  name: "keep_attempt",
  summary: "Keep one attempt. The others' agents are stopped, and their worktrees and branches saved and removed.",
  input: z.strictObject({ ...projectField, worktreePath: line(4096) }),
  output: z.object({ groupId: z.string(), kept: z.string(), removed: z.array(z.string()), notRemoved: obstacles }),
  permission: "person",
  accounts: "operator",
  effect: "destructive",
  job: true,
  async handler(input, call) {
    const { app } = call;
    const scope = await resolveScope(app, input, call.caller);
    const kept = assertPresent(resolveTask(scope, input.worktreePath));
    call.about(kept.path);
    const group = await resolveGroup(call, scope, kept.path);
    const others = group.filter((one) => one.worktreeId !== kept.id && isPresent(scope, one));
    call.pointOfNoReturn();
    const { done, failed } = await forEachAttempt(others, async ({ worktreeId, branch }) => {
      call.progress(`Removing ${branch}`);
      const worktree = resolveTask(scope, worktreeId);
      // Also one between two turns, whose goal would start it again.
      const there = app
        .use(Agents)
        .all()
        .filter((agent) => agent.worktreeId === worktreeId);
      for (const { id } of there) await callOperation(call, stopAgent, { agent: id });
      const removal = { worktree_name: worktree.path, force: true, remove_branch: worktree.branch === branch };
      const { removalId } = await callOperation(call, cleanupWorktree, { projectId: input.projectId, ...removal });
      await app.use(AttemptStore).update(worktreeId, { removalId: removalId ?? null });
    });
    return { groupId: group[0].groupId, kept: worktreeLabel(kept), removed: done, notRemoved: failed };
  },
});

export const restoreAttempts = defineOperation({
  name: "restore_attempts",
  summary: "Bring back the attempts that keeping another removed.",
  input: z.strictObject(groupFields),
  output: z.object({ restored: z.array(z.string()), notRestored: obstacles }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler({ projectId, name }, call) {
    const scope = await resolveScope(call.app, { projectId, worktreePath: name }, call.caller);
    const group = await resolveGroup(call, scope, name);
    call.about(group[0].name);
    const removed = group.filter((one) => one.removalId && !isPresent(scope, one));
    if (removed.length === 0) {
      const message = `No attempt at ${group[0].name} is removed in favour of another.`;
      throw conflict("nothing_to_restore", message, "`wts wt restore` lists all removed worktrees.");
    }
    call.pointOfNoReturn();
    const { done, failed } = await forEachAttempt(removed, async ({ worktreeId, removalId, branch }) => {
      call.progress(`Restoring ${branch}`);
      await callOperation(call, restoreWorktree, { projectId, name: removalId ?? branch });
      await call.app.use(AttemptStore).update(worktreeId, { removalId: null });
    });
    return { restored: done, notRestored: failed };
  },
});
