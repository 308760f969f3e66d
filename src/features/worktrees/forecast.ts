import { lstatSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { errorCode } from "../../core/errors.ts";
import { type DefaultBranch, findDefaultBranch, listWorktrees, worktreeLabel } from "../../system/repository.ts";
import { digest } from "../../system/secrets.ts";
import { takeSnapshot } from "../../system/snapshot.ts";
import { commitSnapshot } from "../../system/snapshot-merge.ts";
import { Footprint } from "./footprint.ts";
import { History } from "./history.ts";
import { Memo } from "./memo.ts";
import { type Surveyed, survey } from "./status.ts";

export const forecastConflict = z.object({ a: z.string(), b: z.string(), files: z.array(z.string()) });

export type ForecastConflict = z.output<typeof forecastConflict>;
export const conflictWith = z.object({ with: z.string(), files: z.array(z.string()) });
export type ConflictWith = z.output<typeof conflictWith>;

/** One worktree's work: its commits since the default branch, and what is not committed. */
interface Side {
  name: string;
  footprint: Footprint;
  /** Takes a snapshot, so it is asked for only once footprints meet. */
  commit(): Promise<string>;
  /** The files in which it conflicts with the default branch. */
  againstBase: string[];
}

/** Changes when the snapshot would. Undefined where a folder hides its files, or a file is too new to go by its time. */
function stampOf({ worktree, changes }: Surveyed): string | undefined {
  const stamps = [];
  for (const { code, path } of changes) {
    const stats = code.includes("D") ? undefined : lstatSync(join(worktree.path, path), { throwIfNoEntry: false });
    if (stats ? stats.isDirectory() || Date.now() - stats.ctimeMs < 50 : !code.includes("D")) return undefined;
    stamps.push([code, path, stats?.ino, stats?.size, stats?.ctimeMs]);
  }
  return digest([worktree.path, worktree.head, stamps]);
}

/** Merges worktrees in memory to see which will conflict. */
export class Forecast {
  private readonly snapshots = new Memo<string>(1_000);
  private readonly history: History;

  constructor(app: App) {
    this.history = app.use(History);
  }

  /** With `only`, a worktree's path, it leaves out the pairs which that worktree is not in. */
  async of(repository: string, base: DefaultBranch, all: Surveyed[], only?: string): Promise<ForecastConflict[]> {
    try {
      return await this.compute(repository, base, all, only);
    } catch (error) {
      if (errorCode(error) !== "git_failed") throw error;
      // `git gc` may have pruned a snapshot that we remember.
      this.snapshots.clear();
      return this.compute(repository, base, all, only);
    }
  }

  private async compute(
    repository: string,
    base: DefaultBranch,
    all: Surveyed[],
    only: string | undefined,
  ): Promise<ForecastConflict[]> {
    const found = await Promise.all(all.map((surveyed) => this.side(repository, base, surveyed)));
    const chosen = all.find(({ worktree }) => worktree.path === only)?.worktree;
    const isWanted = (...names: string[]): boolean => !chosen || names.includes(worktreeLabel(chosen));
    const sides = found.filter((side) => side !== undefined);
    const tasks = sides.filter(({ name }) => name !== base.name);
    const localWork = sides.find(({ name }) => name === base.name);

    const conflicts: Promise<ForecastConflict>[] = [];
    for (const [index, task] of tasks.entries()) {
      const add = (b: string, other: Side | undefined, known: string[]): void => {
        const mayConflict = other && task.footprint.meets(other.footprint);
        if (!isWanted(task.name, b) || (!mayConflict && known.length === 0)) return;
        const between = mayConflict ? this.between(repository, task, other) : Promise.resolve([]);
        conflicts.push(between.then((files) => ({ a: task.name, b, files: [...new Set([...known, ...files])] })));
      };
      add(base.name, localWork, task.againstBase);
      for (const other of tasks.slice(index + 1)) add(other.name, other, []);
    }
    return (await Promise.all(conflicts)).filter(({ files }) => files.length > 0);
  }

  private async side(repository: string, base: DefaultBranch, surveyed: Surveyed): Promise<Side | undefined> {
    const { worktree, changes } = surveyed;
    const { head } = worktree;
    const fork =
      head && !worktree.missing && !surveyed.problem && (await this.history.mergeBase(repository, base.head, head));
    if (!head || !fork) return undefined;
    if (changes.length === 0 && (await this.history.hasLanded(repository, head, base.head))) return undefined;

    const [own, theirs] = await Promise.all([
      this.history.changed(repository, fork, head),
      this.history.changed(repository, fork, base.head),
    ]);
    const footprint =
      changes.length > 0 ? new Footprint([...own.footprint.paths, ...changes.map(({ path }) => path)]) : own.footprint;
    let snapshot: Promise<string> | undefined;
    const commit = (): Promise<string> => {
      snapshot ??= changes.length > 0 ? this.snapshot(repository, surveyed) : Promise.resolve(head);
      return snapshot;
    };
    const merged =
      footprint.meets(theirs.footprint) && (await this.history.merge(repository, base.head, await commit()));
    return { name: worktreeLabel(worktree), footprint, commit, againstBase: merged ? filesOf(merged.conflicts) : [] };
  }

  private snapshot(repository: string, surveyed: Surveyed): Promise<string> {
    const take = async (): Promise<string> => commitSnapshot(repository, await takeSnapshot(surveyed.worktree.path));
    const stamp = stampOf(surveyed);
    return stamp ? this.snapshots.get(stamp, take) : take();
  }

  /** One of the two may hold newer commits of the default branch. A conflict with those is not that one's doing. */
  private async between(repository: string, a: Side, b: Side): Promise<string[]> {
    const [ours, theirs] = await Promise.all([a.commit(), b.commit()]);
    const { conflicts } = await this.history.merge(repository, ours, theirs);
    const inherited = new Set([...a.againstBase, ...b.againstBase]);
    return filesOf(conflicts).filter(
      (file) => !inherited.has(file) || (a.footprint.touches(file) && b.footprint.touches(file)),
    );
  }
}

/** Where a file meets a folder, Git names the file with a commit's id added. */
export function filesOf(conflicts: string[]): string[] {
  return [...new Set(conflicts.map((file) => file.replace(/~[0-9a-f]{40,64}(_\d+)?$/, "")))];
}

export function conflictsOf(name: string, conflicts: ForecastConflict[]): ConflictWith[] {
  return conflicts.flatMap(({ a, b, files }) => (a === name || b === name ? { with: a === name ? b : a, files } : []));
}

/** The forecast conflicts of one worktree: with the default branch, and with each other worktree. */
export async function worktreeConflicts(app: App, repository: string, path: string): Promise<ConflictWith[]> {
  const [worktrees, base] = await Promise.all([listWorktrees(repository), findDefaultBranch(repository)]);
  const worktree = worktrees.find((candidate) => candidate.path === path);
  if (!base || !worktree) return [];
  return conflictsOf(
    worktreeLabel(worktree),
    await app.use(Forecast).of(repository, base, await survey(worktrees), path),
  );
}
