import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { CONTROLLER } from "../../../core/callers/caller.ts";
import { Environments } from "../../../core/callers/environments.ts";
import { shuttingDown, toAppError } from "../../../core/errors.ts";
import { audit } from "../../../core/operations/audit.ts";
import { unlessAborted } from "../../../system/abort.ts";
import { debug } from "../../../system/diagnostics.ts";
import { outsideAnyCall } from "../../../system/environment.ts";
import { findBranchAsBase } from "../../../system/git/bases.ts";
import { readBranches } from "../../../system/git/branches.ts";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { inOneLook } from "../../../system/one-look.ts";
import { digest } from "../../../system/secrets.ts";
import type { Scope } from "../../projects/index.ts";
import { WorktreeStates } from "../../worktree-state/index.ts";
import { keptCopies, listKeptCopies } from "../checkout/kept-copies.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { rereadWorktree } from "../start/names.ts";
import { Trust } from "../trust.ts";
import { describeObstacle, obstacle } from "./children.ts";
import { listChildren } from "./forks.ts";
import { assertLeftAlone, closeRequestInto, findLandedParent } from "./landed-remotely.ts";
import { isTaskMerged } from "./merged.ts";
import { recallBase, rememberBase } from "./remember.ts";
import { syncWhileLocked } from "./sync.ts";
import { findTaskBase, type TaskBase } from "./task-base.ts";

export const moveFacts = z.object({
  /** Its parent has landed on the remote, and this keeps it from moving onto its base. */
  moveObstacle: obstacle.optional(),
  /** It has made that move, and its branch on the remote has not. */
  moveUnpushed: z.boolean().optional(),
  keptCopies,
});

type MoveFacts = z.output<typeof moveFacts>;

interface Waiting {
  repository: string;
  path: string;
  head: string | null;
  obstacle?: MoveFacts["moveObstacle"];
  /** Of all that the failure came from. It is not tried again until that changes. */
  fingerprint?: string;
}

/** A fetch is often the first half of a `git pull`, which should not find Git's locks taken. */
const GATHER_MS = 1_000;
const WAIT_MS = 5_000;
const PASSING_OBSTACLES = ["worktree_busy", "reserved"];
/** How Git names a lock that another program, such as an editor, held at that moment. */
const TAKEN_LOCK = /\/(index|HEAD)\.lock\b/;

/** Moves children onto their new base once their parent has landed on the remote, where no command of ours is there to. */
export class Moves {
  /** These three are by worktree id. */
  private readonly waiting = new Map<string, Waiting>();
  private readonly movedTo = new Map<string, string>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly planned = new Set<string>();
  private readonly stopping = new AbortController();

  constructor(private readonly app: App) {}

  start(): void {
    const { app } = this;
    app.events.subscribe([{ topic: "worktrees" }], ({ subject }) => {
      if (app.use(WorktreeStates).knowsRepository(subject)) this.checkSoon(subject);
      for (const { repository, path } of this.waiting.values()) if (path === subject) this.checkSoon(repository);
    });
    // What was in the way may have ended.
    const topics = ["agents", "external-agents", "runs", "reservations", "merge-queue"] as const;
    app.events.subscribe(
      topics.map((topic) => ({ topic })),
      () => {
        for (const { repository } of this.waiting.values()) this.checkSoon(repository);
      },
    );
  }

  async stop(): Promise<void> {
    this.stopping.abort(shuttingDown());
    // A hook may hang. A move that is cut short can be repeated.
    await unlessAborted(Promise.all(this.running.values()), AbortSignal.timeout(WAIT_MS)).catch(() => {});
  }

  checkSoon(repository: string): void {
    if (this.planned.has(repository)) return;
    this.planned.add(repository);
    setTimeout(() => {
      this.planned.delete(repository);
      void this.check(repository);
    }, GATHER_MS).unref();
  }

  /** Gives the moves that are due a few seconds, so that an answer shows them or their obstacles. */
  async settle(repository: string): Promise<void> {
    await unlessAborted(this.check(repository), AbortSignal.timeout(WAIT_MS)).catch(() => {});
  }

  /** As `settle`, with the worktrees as they then are. */
  async settleScope(scope: Scope): Promise<Scope> {
    await this.settle(scope.repository);
    if (!scope.worktrees.some(({ id, head }) => (this.movedTo.get(id) ?? head) !== head)) return scope;
    const worktrees = await listWorktrees(scope.repository);
    return { ...scope, worktrees, here: worktrees.find(({ id }) => id === scope.here?.id) };
  }

  findObstacle(worktreeId: string): MoveFacts["moveObstacle"] {
    return this.waiting.get(worktreeId)?.obstacle;
  }

  async describe(repository: string, worktree: Worktree): Promise<MoveFacts> {
    return { ...(await this.describeLastMove(repository, worktree)), keptCopies: listKeptCopies(worktree.path) };
  }

  private async describeLastMove(repository: string, task: Worktree): Promise<MoveFacts> {
    const { id, head, branch } = task;
    if (this.waiting.get(id)?.head === head) return { moveObstacle: this.findObstacle(id) };
    if (this.movedTo.get(id) !== head || (await isTaskMerged(this.app, repository, task))) return {};
    const pushed = (await findBranchAsBase(repository, `refs/heads/${branch}`))?.upstream?.head;
    return pushed && pushed !== head ? { moveUnpushed: true } : {};
  }

  private async check(repository: string): Promise<void> {
    const moveAll = async (): Promise<void> => {
      if (this.stopping.signal.aborted || (await readBranches(repository)).remotes.length === 0) return;
      const scope = { repository, worktrees: await listWorktrees(repository) };
      const due = await inOneLook(() => Promise.all(scope.worktrees.map((task) => this.findDue(repository, task))));
      const tasks = scope.worktrees.filter((_, index) => due[index]);
      for (const [id, one] of this.waiting)
        if (one.repository === repository && !this.running.has(id) && !tasks.some((task) => task.id === id))
          this.waiting.delete(id);
      await Promise.all(tasks.map((task) => this.move(scope, task)));
    };
    await outsideAnyCall(() => this.app.use(Environments).run(repository, undefined, moveAll)).catch((error: unknown) =>
      debug(`the stacks of ${repository} were not moved: ${toAppError(error).message}`),
    );
  }

  /** One that waits stays due when its parent is pruned. A grandchild has no landed parent: it only waits. */
  private async findDue(repository: string, task: Worktree): Promise<{ base: TaskBase; parent?: string } | undefined> {
    const { app } = this;
    const waits = this.waiting.has(task.id);
    if (task.missing || !(waits || (await recallBase(repository, task.branch)).ref)) return undefined;
    const base = await findTaskBase(app, repository, task);
    const parent = base && (await findLandedParent(app, repository, task, base));
    if (!base || !(parent || (waits && base.inherited))) return undefined;
    const isPassedOver =
      app.use(Trust).findUntrusted(repository, task) || (await isTaskMerged(app, repository, task, base));
    return isPassedOver ? undefined : { base, parent };
  }

  private move(scope: Scope, { id, path }: Worktree): Promise<void> {
    const work = async (): Promise<void> => {
      const { worktree: locks } = this.app.use(RepositoryLocks);
      const leftBehind = await locks.run(path, () => this.moveWhileLocked(scope, path), this.stopping.signal);
      await Promise.all(leftBehind.map((child) => this.move(scope, child)));
    };
    const running = this.running.get(id) ?? work().finally(() => this.running.delete(id));
    this.running.set(id, running);
    return running;
  }

  /** Returns its own children, which may have to follow. */
  private async moveWhileLocked(known: Scope, path: string): Promise<Worktree[]> {
    const { app } = this;
    const { signal } = this.stopping;
    const [scope, task] = await rereadWorktree(known, path);
    const { repository } = scope;
    const { id, head, branch } = task;
    const due = await this.findDue(repository, task);
    if (!due || !branch) return [];
    const { base, parent } = due;
    const { changes, inProgress } = await app.use(WorktreeStates).readWorktree(repository, task, "background");
    // A file that is in the way may be an ignored one, which the changes leave out.
    const fingerprint = ({ files = [] }: NonNullable<Waiting["obstacle"]>): string =>
      digest([head, base.tips, changes, inProgress, files.map((file) => existsSync(join(path, file)))]);
    const before = this.waiting.get(id);
    if (before?.obstacle && before.fingerprint === fingerprint(before.obstacle)) return [];
    try {
      if (parent) await closeRequestInto(app, task, parent);
      await assertLeftAlone(app, scope, task);
      const pointOfNoReturn = (): void => signal.throwIfAborted();
      const call = { app, caller: CONTROLLER, signal, progress: () => {}, pointOfNoReturn };
      this.movedTo.set(id, (await syncWhileLocked(call, scope, path, {})).head);
    } catch (error) {
      const obstacle = describeObstacle(error);
      const lasts = !PASSING_OBSTACLES.includes(obstacle.code) && !TAKEN_LOCK.test(obstacle.message);
      this.waiting.set(id, {
        repository,
        path,
        head,
        obstacle,
        fingerprint: lasts ? fingerprint(obstacle) : undefined,
      });
      if (before?.obstacle?.message !== obstacle.message) announceWorktreeChange(app, path);
      return [];
    }
    this.waiting.delete(id);
    if (parent)
      await rememberBase(app, repository, branch, { ...(await recallBase(repository, branch)), former: parent });
    await audit(app, CONTROLLER, "sync_worktree", `${path} onto ${base.label}`);
    announceWorktreeChange(app, path);
    const names = (await listChildren(repository, branch)).map((child) => child.branch);
    const children = scope.worktrees.filter((child) => names.includes(child.branch ?? ""));
    for (const child of children) this.waiting.set(child.id, { repository, path: child.path, head: child.head });
    return children;
  }
}
