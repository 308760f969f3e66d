// Which children have to move because their parent has landed on the remote, and what must keep them where they are.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { CONTROLLER } from "../../../core/callers/caller.ts";
import { findBranchAsBase } from "../../../system/git/bases.ts";
import { readGitDir, type Worktree } from "../../../system/git/repository.ts";
import { processTable } from "../../../system/processes/table.ts";
import { shellWord } from "../../../system/text.ts";
import type { Scope } from "../../projects/index.ts";
import { ClientsAtWork } from "../clients-at-work.ts";
import { listCommitHolders } from "../commit-holders.ts";
import { assertNotReserved, busyError, findOtherOccupants } from "../guards.ts";
import { CommitHistory } from "../history.ts";
import { closeStaleRequest } from "../merge/stale-requests.ts";
import { mergeRequests } from "../tables.ts";
import { recallBase } from "./remember.ts";
import { hasParentLanded, type TaskBase } from "./task-base.ts";

/** The name of the task's parent, if the base's upstream has that and the task has not taken in the base since. */
export async function findLandedParent(
  app: App,
  repository: string,
  { branch, head }: Worktree,
  base: TaskBase,
): Promise<string | undefined> {
  const { ref } = await recallBase(repository, branch);
  const published = base.upstream?.head;
  if (!ref || !head || !published) return undefined;
  const parent = await findBranchAsBase(repository, ref);
  if (parent?.name === base.name) return undefined;
  // Of a parent that was removed here, only the child's own notes may tell.
  if (!parent?.local && base.inherited) return ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
  // A merge that was made here moves the children itself.
  const onRemote = { ...base, tips: [published], inherited: undefined };
  if (!parent || !(await hasParentLanded(app, repository, parent, onRemote))) return undefined;
  if (base.inherited) return parent.name;
  // The user may have moved it with Git.
  const history = app.use(CommitHistory);
  const fork = await history.forkPoint(repository, base.tips, head);
  const lacksBase = fork && fork !== base.head && (await history.holds(repository, [parent.head], fork));
  return lacksBase ? parent.name : undefined;
}

/** Approved now, such a request would put the child on a branch that goes nowhere. */
export async function closeRequestInto(app: App, task: Worktree, parent: string): Promise<void> {
  const [request] = await app.db.select().from(mergeRequests).where(eq(mergeRequests.worktreeId, task.id));
  if (request?.into === parent) await closeStaleRequest(app, request, parent);
}

/** These read the branch's commit, and count on it after their hooks, their editor or the network. */
const SLOW_GIT_COMMANDS = ["push", "pull", "commit"];

/** Git works from the worktree's root, wherever it was started. */
async function findGitAtWork({ path }: Worktree): Promise<string | undefined> {
  const table = await processTable();
  for (const [pid, [program = "", ...args]] of await table.commandLines()) {
    const command = basename(program) === "git" && args.find((word) => SLOW_GIT_COMMANDS.includes(word));
    if (command && (await table.directory(pid)) === path) return `git ${command} (pid ${pid})`;
  }
  const lock = join(readGitDir(path), "index.lock");
  return existsSync(lock) ? `whatever holds ${lock}` : undefined;
}

/** Nobody has asked for this move, so it gives way to more than a sync does: it spoils no run and voids no approval. */
export async function assertLeftAlone(app: App, scope: Scope, task: Worktree): Promise<void> {
  assertNotReserved(app, CONTROLLER, task.id);
  const occupants = await findOtherOccupants(app, CONTROLLER, scope, task, { withClients: true });
  const holders = [
    app.use(ClientsAtWork).findOther(CONTROLLER, task.id),
    ...(await listCommitHolders(app, task)),
    await findGitAtWork(task),
  ];
  const all = [...occupants, ...holders.flatMap((name) => (name ? { kind: "client" as const, name } : []))];
  const hint = `It moves when that ends. An agent at work there can run \`wts wt sync ${shellWord(task.branch ?? "")}\` itself.`;
  if (all.length > 0) throw busyError(task, all, hint);
}
