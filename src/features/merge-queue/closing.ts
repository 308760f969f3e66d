// What follows the end of an entry. The queue goes on meanwhile, and a restart takes up what was left.
import pLimit from "p-limit";
import type { App } from "../../core/app.ts";
import { Environments } from "../../core/callers/environments.ts";
import { toAppError } from "../../core/errors.ts";
import { audit } from "../../core/operations/audit.ts";
import { report } from "../../system/diagnostics.ts";
import { listWorktrees } from "../../system/git/repository.ts";
import {
  announceWorktreeChange,
  findMergeRecord,
  forgetMerge,
  leaveMergedWorktree,
  moveChildren,
  RepositoryLocks,
  removeWorktree,
  type ScriptCall,
} from "../worktrees/index.ts";
import { unpinEntry } from "./pins.ts";
import { MergeQueues } from "./queues.ts";
import { sendBack } from "./repairs.ts";
import { QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";

const AT_ONCE = 6;

async function wasUndone(app: App, { outcome: { mergeId } }: Entry): Promise<boolean> {
  return mergeId !== undefined && (await findMergeRecord(app, mergeId))?.undoneTo !== null;
}

/** Work that was written after the approval keeps the worktree, and so does anyone who works there. */
async function removeLanded(call: ScriptCall, entry: Entry): Promise<void> {
  const { app } = call;
  const store = app.use(QueueStore);
  const { repository, worktreeId, path, branch, head, removeBranch, onBehalfOf } = entry;
  const remove = async (): Promise<void> => {
    if (await wasUndone(app, entry)) return;
    const worktrees = await listWorktrees(repository);
    const task = worktrees.find(({ id }) => id === worktreeId);
    if (task && task.branch !== branch)
      return store.addNote([entry], "Its worktree stays: it is on another branch now.");
    if (task?.missing) return store.addNote([entry], `Its worktree stays: ${task.path} cannot be found.`);
    const options = {
      deleteBranch: removeBranch,
      onlyAt: head,
      mergedInto: entry.into,
      onBehalfOf: onBehalfOf ?? undefined,
    };
    if (task) await removeWorktree(call, { repository, worktrees }, task.path, { ...options, freesRoomLater: true });
    await store.addToOutcome([entry], () => ({ removed: true }));
  };
  await app
    .use(RepositoryLocks)
    .worktree.run(path, remove, call.signal)
    .catch((error: unknown) => {
      call.signal.throwIfAborted();
      return store.addNote([entry], `Its worktree stays. ${toAppError(error).message}`);
    });
}

async function cleanUp(call: ScriptCall, entry: Entry): Promise<void> {
  const { app } = call;
  announceWorktreeChange(app, entry.path);
  if (!entry.keep) await removeLanded(call, entry);
  if (await wasUndone(app, entry)) return;
  for (const { branch, obstacle } of await moveChildren(call, entry.repository, entry))
    if (obstacle) await app.use(QueueStore).addNote([entry], `${branch} is not synced yet. ${obstacle.message}`);
  const { portNote } = await leaveMergedWorktree(call, entry.repository, entry.worktreeId, entry.into);
  if (portNote) await app.use(QueueStore).addNote([entry], portNote);
}

export class Closer {
  private readonly closing = new Map<Entry, Promise<void>>();
  private readonly limit = pLimit(AT_ONCE);
  private readonly abort = new AbortController();

  constructor(private readonly app: App) {}

  /** Begins to close each entry that is ready for it. */
  wake(): void {
    const open = this.app
      .use(QueueStore)
      .all()
      .filter(({ closed }) => !closed);
    for (const entry of open) {
      if (entry.state === "queued" || this.closing.has(entry) || this.abort.signal.aborted) continue;
      // A landed parent's children are synced, which must not change one that is still to land.
      const isAwaited = ({ parentId, state }: Entry): boolean => parentId === entry.worktreeId && state !== "cancelled";
      // Later runs of its batch still use its settings.
      const isInRound = this.app.use(MergeQueues).findRound(entry)?.batch.includes(entry);
      if (entry.state === "landed" && (isInRound || open.some(isAwaited))) continue;
      const closed = this.limit(() => this.close(entry)).then(
        () => void this.closing.delete(entry),
        // It stays in the map, so that only a restart tries again.
        (error: unknown) =>
          void (this.abort.signal.aborted || report(`could not close the entry of ${entry.path}`, error)),
      );
      this.closing.set(entry, closed);
    }
  }

  async stop(): Promise<void> {
    this.abort.abort();
    await Promise.all(this.closing.values());
  }

  private close(entry: Entry): Promise<void> {
    const { app } = this;
    const { signal } = this.abort;
    const store = app.use(QueueStore);
    const caller = store.callerFor(entry);
    const call = { app, caller, signal, progress: () => {}, pointOfNoReturn: () => signal.throwIfAborted() };
    return app.use(Environments).run(entry.repository, caller, async () => {
      signal.throwIfAborted();
      try {
        await unpinEntry(entry);
        if (entry.state === "landed") await cleanUp(call, entry);
        else await forgetMerge(app, entry.id).then(() => sendBack(app, entry));
      } catch (error) {
        signal.throwIfAborted();
        await store.addNote([entry], toAppError(error).message);
      }
      await audit(app, caller, "land_task", `${entry.path} on ${entry.into}`, entry.reason?.code);
      await store.update([entry], () => ({ closed: true }));
    });
  }
}
