import type { App } from "../../../core/app.ts";
import { AppError, conflict, notFound } from "../../../core/errors.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import type { Scope } from "../../projects/index.ts";
import {
  buildLanding,
  findTaskBase,
  type Gate,
  gateChangedError,
  isAncestor,
  MigrationCollisions,
  readGate,
  stopsOnlyRebase,
} from "../../worktrees/index.ts";
import { chooseCatchUpCommand } from "../catch-up.ts";
import { landAgainCommand, landStackAgainCommand, mergeCommand } from "../commands.ts";
import type { Entry } from "../tables.ts";
import type { Target } from "../target.ts";

/** A task that is queued again keeps its --rebase, which may be the very thing that cannot work. */
function withWayPastRebase(entry: Entry, error: unknown): unknown {
  if (!(error instanceof AppError) || !stopsOnlyRebase(error)) return error;
  const [same, plain] = [landAgainCommand(entry), landStackAgainCommand([{ ...entry, strategy: "merge" }])];
  const hint = `${error.hint} \`${same}\` queues it as before, and \`${plain}\` without the rebase.`;
  return new AppError(error.kind, error.code, error.message, hint, error.details);
}

/** Merges entries onto one commit of the target, in memory. The same entries always give the same commits. */
export class BatchContent {
  private readonly commits = new Map<string, string>();
  private readonly gates = new Map<string, Promise<Gate>>();

  constructor(
    private readonly app: App,
    readonly scope: Scope,
    readonly target: Target,
  ) {}

  findTask(entry: Entry): Worktree {
    const task = this.scope.worktrees.find(({ id }) => id === entry.worktreeId);
    // Another branch may have been checked out there since the approval.
    if (task) return { ...task, branch: entry.branch };
    throw notFound("worktree_not_found", `${entry.path} is no longer a worktree.`, "See `wts wt restore`.");
  }

  /** The target's tip once these have landed, in this order. */
  async build(entries: Entry[]): Promise<string> {
    let tip = this.target.head;
    for (const entry of entries) {
      const key = `${tip} ${entry.id}`;
      tip = this.commits.get(key) ?? (await this.buildStep(tip, entry));
      this.commits.set(key, tip);
    }
    return tip;
  }

  /** The target's gate, compared with that of the content with these entries. `task` is one of the batch. */
  async readGate(entries: Entry[], task: Entry): Promise<Gate> {
    const commit = await this.build(entries);
    const { name, head } = this.target;
    const gate = this.gates.get(commit) ?? readGate(this.scope, this.findTask(task), { name, commit: head }, commit);
    this.gates.set(commit, gate);
    return gate;
  }

  /** As `readGate`, but throws if the gate is changed in a way that no person has accepted. */
  async readAcceptedGate(entries: Entry[], task: Entry): Promise<Gate> {
    const gate = await this.readGate(entries, task);
    const accepted = entries.flatMap(({ acceptedGateChanges }) => acceptedGateChanges);
    if (gate.changes.every((change) => accepted.includes(change))) return gate;
    throw gateChangedError(this.findTask(task), this.target.name, gate.changes, landAgainCommand(task));
  }

  /** As for `git merge`, the target's checkout. What was approved does not depend on what becomes of a task's folder. */
  private chooseFolder(): string {
    const present = this.scope.worktrees.filter(({ missing }) => !missing);
    const checkout = present.find(({ branch }) => branch === this.target.name) ?? present.find(({ isMain }) => isMain);
    return checkout?.path ?? this.scope.repository;
  }

  private async buildStep(tip: string, entry: Entry): Promise<string> {
    const { repository, into, head, strategy, commitMessage } = entry;
    const wasReplaced = entry.inherited && !(await isAncestor(repository, entry.inherited, tip));
    const superseded = (await findTaskBase(this.app, repository, entry))?.superseded;
    const base = { ...this.target, head: tip, inherited: (wasReplaced && entry.inherited) || undefined, superseded };
    const [collision] = await this.app.use(MigrationCollisions).between(repository, head, tip, base.inherited);
    if (collision) {
      // A merge only warns of this, but here nobody would read a warning in time.
      const catchUp = await chooseCatchUpCommand(this.app, entry);
      const hint = `${collision.hint} \`${catchUp}\` brings in ${into}. If they do work together, \`${mergeCommand(entry)}\` merges the task.`;
      throw conflict("migration_collision", collision.message, hint, { files: collision.files });
    }
    return buildLanding(this.app, repository, {
      task: this.findTask(entry),
      cwd: this.chooseFolder(),
      target: { name: into, commit: tip, base },
      source: { name: worktreeLabel(entry), commit: head },
      strategy,
      next: "Then it can be queued again.",
      message: commitMessage ?? undefined,
    }).catch((error: unknown) => {
      throw strategy === "rebase" ? withWayPastRebase(entry, error) : error;
    });
  }
}
