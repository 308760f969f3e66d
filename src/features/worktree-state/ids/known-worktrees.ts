import type { App } from "../../../core/app.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import type { Awaitable } from "../../../core/operations/operation.ts";
import { report } from "../../../system/diagnostics.ts";
import { outsideAnyCall } from "../../../system/environment.ts";
import { isDirectory } from "../../../system/files.ts";
import { findRepository, listWorktrees, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { aliasWorktreeId, listLinkedGitDirs, readWorktreeId } from "../../../system/git/worktree-id.ts";
import { askOnce } from "../../../system/one-look.ts";
import { type KnownWorktree, knownWorktrees } from "../tables.ts";
import { type WorktreeListener, worktreeListeners } from "./lifecycle.ts";
import { WorktreeNames } from "./names.ts";
import { idFromPath, replacePathsWithIds } from "./older-rows.ts";

interface Change {
  row: KnownWorktree;
  tell(listener: WorktreeListener): Awaitable<void>;
}

/** Where each worktree is, by its id. Comparing that with Git's list shows which have come, moved and gone. */
export class KnownWorktrees {
  private readonly byId = new Map<string, KnownWorktree>();
  /** Those that are not gone, by repository and id. */
  private readonly current = new Map<string, Map<string, KnownWorktree>>();
  /** By path, while a run lasts. Runs take turns at one path, and must share nothing that is named after an id. */
  readonly workspaceIds: Map<string, string> = new Map();
  readonly names: WorktreeNames = new WorktreeNames();
  private readonly refreshes = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    await replacePathsWithIds(this.app);
    for (const row of await this.app.db.select().from(knownWorktrees)) this.remember(row);
  }

  /** Finds what happened while no controller ran. It waits only for the worktrees that are still known by path. */
  async catchUp(): Promise<void> {
    for (const repository of this.current.keys()) void this.refreshIfPossible(repository);
    for (const { id, path } of [...this.byId.values()]) {
      const repository = this.byId.get(id)?.repository ? undefined : await findRepository(path).catch(() => undefined);
      if (repository && !this.current.has(repository)) await this.refreshIfPossible(repository);
    }
  }

  /** Where it is, or where it last was. */
  findPath(id: string): string | undefined {
    return this.byId.get(id)?.path;
  }

  /** The repository of a worktree's id or path, also of one that is gone. A repository's path gives itself. */
  findOwner(idOrPath: string): string | undefined {
    if (this.current.has(idOrPath)) return idOrPath;
    const atPath = (): KnownWorktree | undefined => {
      const rows = [...this.byId.values()].filter(({ path }) => path === idOrPath);
      return rows.find(({ gone }) => !gone) ?? rows.at(-1);
    };
    return (this.byId.get(idOrPath) ?? atPath())?.repository ?? undefined;
  }

  hasRepository(repository: string): boolean {
    return this.current.has(repository);
  }

  listRepositories(): string[] {
    return [...this.current.keys()];
  }

  /** Those that have more than their main checkout. */
  listRepositoriesWithTasks(): string[] {
    return [...this.current].flatMap(([repository, worktrees]) => (worktrees.size > 1 ? repository : []));
  }

  isGone(id: string): boolean {
    return this.byId.get(id)?.gone ?? false;
  }

  /** The id of the worktree at a path as of the last refresh. Any other folder, such as a run's workspace, has one too. */
  idByPath(repository: string, path: string): string {
    const worktree = [...(this.current.get(repository)?.values() ?? [])].find((row) => row.path === path);
    return worktree?.id ?? this.workspaceIds.get(path) ?? idFromPath(path);
  }

  refresh(repository: string): Promise<Worktree[]> {
    return askOnce(`refresh of ${repository}`, () => this.compare(repository));
  }

  private compare(repository: string): Promise<Worktree[]> {
    return this.refreshes.share(repository, async () => {
      const listed = await listWorktrees(repository);
      const worktrees = this.current.has(repository) ? listed : await this.keepOlderIds(repository, listed);
      const changes = [...this.findGone(repository, worktrees), ...this.findNewAndMoved(repository, worktrees)];
      // All at once, since two worktrees may have traded places.
      for (const { row } of changes) this.remember(row);
      for (const worktree of worktrees) this.names.set(worktree.path, worktreeLabel(worktree));
      for (const change of changes) await outsideAnyCall(() => this.announce(change));
      await this.store(changes.map(({ row }) => row));
      return worktrees;
    });
  }

  /** For work that goes on whether or not the repository can be read. */
  async refreshIfPossible(repository: string): Promise<void> {
    if (!isDirectory(repository)) return;
    await this.refresh(repository).catch((error: unknown) => report(`could not read ${repository}`, error));
  }

  private remember(row: KnownWorktree): void {
    const { id, repository, recordedId } = row;
    this.names.follow(this.byId.get(id), row);
    this.byId.set(id, row);
    if (recordedId) aliasWorktreeId(recordedId, id);
    if (!repository) return;
    const siblings = this.current.get(repository) ?? new Map<string, KnownWorktree>();
    this.current.set(repository, siblings);
    if (row.gone) siblings.delete(id);
    else siblings.set(id, row);
  }

  /** Only at the first sight of a repository: a worktree that appears later at such a path is a new one. */
  private async keepOlderIds(repository: string, listed: Worktree[]): Promise<Worktree[]> {
    const rows = listed.flatMap(({ id: recordedId, path }) => {
      const older = this.byId.get(idFromPath(path));
      return older && !older.repository ? { ...older, repository, recordedId } : [];
    });
    if (rows.length === 0) return listed;
    for (const row of rows) this.remember(row);
    await this.store(rows);
    return listWorktrees(repository);
  }

  private findGone(repository: string, worktrees: Worktree[]): Change[] {
    const listed = new Set(worktrees.map(({ id }) => id));
    const unlisted = [...(this.current.get(repository)?.values() ?? [])].filter(({ id }) => !listed.has(id));
    if (unlisted.length === 0) return [];
    // Git leaves a worktree out of its list while it writes down a move.
    const recorded = listLinkedGitDirs(repository).map((dir) => readWorktreeId(repository, dir, { mayWrite: false }));
    return unlisted
      .filter(({ id }) => !recorded.includes(id))
      .map((known) => ({
        row: { ...known, gone: true },
        tell: (listener) => listener.gone?.({ id: known.id, repository, path: known.path }, this.app),
      }));
  }

  private findNewAndMoved(repository: string, worktrees: Worktree[]): Change[] {
    return worktrees.flatMap(({ id, path, branch }): Change | [] => {
      const known = this.byId.get(id);
      const row = { id, repository, path, gone: false, recordedId: known?.recordedId ?? null };
      const event = { id, repository, path };
      if (!known || known.gone) return { row, tell: (listener) => listener.created?.(event, this.app) };
      if (known.path === path) return [];
      return { row, tell: (listener) => listener.moved?.({ ...event, from: known.path, branch }, this.app) };
    });
  }

  /** One feature's failure, such as on a full disk, must not keep the event from the others or fail a listing. */
  private async announce({ row: { path }, tell }: Change): Promise<void> {
    for (const listener of this.app.contributions(worktreeListeners))
      await Promise.try(tell, listener).catch((error: unknown) => report(`could not follow ${path}`, error));
    this.app.events.publish({ topic: "worktrees", subject: path });
  }

  /** After the listeners, so that the next controller repeats what a crash cut short. */
  private async store(rows: KnownWorktree[]): Promise<void> {
    const { db } = this.app;
    const [first, ...rest] = rows.map((row) =>
      db.insert(knownWorktrees).values(row).onConflictDoUpdate({ target: knownWorktrees.id, set: row }),
    );
    if (first) await db.batch([first, ...rest]).catch((error: unknown) => report("could not record worktrees", error));
  }
}

/**
 * Lists a repository's worktrees, and first lets every feature follow those that have come, moved or gone. Each command
 * does this, and a watcher calls it whenever the list may have changed. With no change it starts no Git process.
 */
export function refreshWorktrees(app: App, repository: string): Promise<Worktree[]> {
  return app.use(KnownWorktrees).refresh(repository);
}
