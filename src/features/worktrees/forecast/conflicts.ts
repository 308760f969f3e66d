import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { ObjectStore, type WorktreeState } from "../../worktree-state/index.ts";
import { startingCommits, type TaskBase } from "../bases/task-base.ts";
import { CommitHistory } from "../history.ts";
import { hasMigrations, MigrationCollisions, mayCollide } from "./collisions/collisions.ts";
import { type MigrationCollision, migrationCollision } from "./collisions/model.ts";
import { Footprint } from "./footprint.ts";
import { TrialMerges } from "./trial-merges.ts";

export const forecastConflict = z.object({
  a: z.string(),
  b: z.string(),
  /** Those that Git cannot merge, and then the migrations that collide. */
  files: z.array(z.string()),
  migrations: z.array(migrationCollision).optional(),
});

export type ForecastConflict = z.output<typeof forecastConflict>;
export const conflictWith = z.object({ with: z.string(), files: z.array(z.string()) });
export type ConflictWith = z.output<typeof conflictWith> & Pick<ForecastConflict, "migrations">;

/** One worktree's work: its commits since its base, and what is not committed. */
export interface WorktreeChanges {
  name: string;
  base: TaskBase;
  footprint: Footprint;
  /** Takes a snapshot, so it is asked for only once footprints meet. */
  commit(): Promise<string>;
  /** The files in which it conflicts with its base. */
  againstBase: string[];
  collisionsWithBase: MigrationCollision[];
}

export async function readWorktreeChanges(
  app: App,
  repository: string,
  base: TaskBase | undefined,
  state: WorktreeState,
): Promise<WorktreeChanges | undefined> {
  const history = app.use(CommitHistory);
  const { worktree, changes } = state;
  const { head } = worktree;
  if (!base || !head || worktree.missing || state.problem) return undefined;
  const fork = await history.forkPoint(repository, startingCommits(base), head);
  if (!fork) return undefined;
  if (changes.length === 0 && (await history.hasLandedInAny(repository, head, base.tips, base.inherited)))
    return undefined;

  const own = await history.changed(repository, fork, head);
  const commit = async (): Promise<string> => (changes.length > 0 ? (await state.snapshot()).commit() : head);
  const uncommitted = changes.map(({ path }) => path);
  // Files that have gone and come may be a renamed folder, and only the snapshot tells whether that is gone too.
  if (changes.some(({ code }) => code.includes("D")) && changes.some(({ code }) => /[A?]/.test(code))) {
    const changed = await app.use(ObjectStore).run(async () => history.changed(repository, head, await commit()));
    for (const path of changed.footprint.paths) uncommitted.push(path);
  }
  const footprint = changes.length > 0 ? new Footprint([...own.footprint.paths, ...uncommitted]) : own.footprint;
  const againstBase: string[] = [];
  const collisionsWithBase: MigrationCollision[] = [];
  for (const tip of base.tips) {
    const gained = (await history.changed(repository, fork, tip)).footprint;
    if (hasMigrations(footprint) || mayCollide(footprint, gained))
      collisionsWithBase.push(
        ...(await app.use(MigrationCollisions).between(repository, await commit(), tip, base.inherited)),
      );
    if (!footprint.overlaps(gained)) continue;
    const { conflicts } = await app
      .use(TrialMerges)
      .mergeOverInherited(repository, tip, await commit(), base.inherited);
    againstBase.push(...conflictedFiles(conflicts));
  }
  return { name: worktreeLabel(worktree), base, footprint, commit, againstBase, collisionsWithBase };
}

/** One of the two may hold newer commits of the base, or a parent's. A conflict with those is not blamed on it. */
async function conflictsBetween(
  app: App,
  repository: string,
  a: WorktreeChanges,
  b: WorktreeChanges,
): Promise<string[]> {
  if (!a.footprint.overlaps(b.footprint)) return [];
  const { conflicts } = await app.use(TrialMerges).merge(repository, await a.commit(), await b.commit());
  const ofBases = new Set([...a.againstBase, ...b.againstBase]);
  const isStacked = [a, b].some(({ base }) => !base.isDefault || base.inherited);
  return conflictedFiles(conflicts).filter(
    (file) => !(isStacked || ofBases.has(file)) || (a.footprint.touches(file) && b.footprint.touches(file)),
  );
}

async function collisionsBetween(
  app: App,
  repository: string,
  a: WorktreeChanges,
  b: WorktreeChanges,
): Promise<MigrationCollision[]> {
  if (!mayCollide(a.footprint, b.footprint)) return [];
  const collisions = await app.use(MigrationCollisions).betweenTasks(repository, await a.commit(), await b.commit());
  // As with conflicts, the base's newer migrations are not blamed on the one that already holds them.
  const isInvolved = (side: WorktreeChanges, { files, reason }: MigrationCollision): boolean =>
    reason === "missing_parent" || files.some((file) => side.footprint.touches(file));
  return collisions.filter((collision) => isInvolved(a, collision) && isInvolved(b, collision));
}

/** A task with its base or with another task. `other` is the work in `b`, if that may be in the task's way. */
export interface Pair {
  task: WorktreeChanges;
  b: string;
  other?: WorktreeChanges;
}

/** The pairs that may conflict, told from their paths alone. */
export function listPairs(sides: WorktreeChanges[]): Pair[] {
  const tasks = sides.filter(({ name, base }) => name !== base.name);
  const byName = new Map(sides.map((side) => [side.name, side]));
  const mayConflict = ({ footprint: a }: WorktreeChanges, { footprint: b }: WorktreeChanges): boolean =>
    a.overlaps(b) || mayCollide(a, b);
  const pairs: Pair[] = [];
  for (const [index, task] of tasks.entries()) {
    const b = task.base.name;
    const inBase = byName.get(b);
    if (inBase && mayConflict(task, inBase)) pairs.push({ task, b, other: inBase });
    else if (task.againstBase.length > 0 || task.collisionsWithBase.length > 0) pairs.push({ task, b });
    for (const other of tasks.slice(index + 1))
      if (other.name !== b && other.base.name !== task.name && mayConflict(task, other))
        pairs.push({ task, b: other.name, other });
  }
  return pairs;
}

/** Merges a pair in memory. Its `files` are empty if it does not conflict. */
export async function mergePair(app: App, repository: string, { task, b, other }: Pair): Promise<ForecastConflict> {
  const [merged, between] = other
    ? await Promise.all([
        conflictsBetween(app, repository, task, other),
        collisionsBetween(app, repository, task, other),
      ])
    : [[], []];
  const isBase = b === task.base.name;
  const collisions = [...(isBase ? task.collisionsWithBase : []), ...between];
  const migrations = [...new Map(collisions.map((one) => [`${one.reason} ${one.files}`, one])).values()];
  const files = new Set([...(isBase ? task.againstBase : []), ...merged, ...migrations.flatMap((one) => one.files)]);
  return { a: task.name, b, files: [...files], ...(migrations.length > 0 && { migrations }) };
}

/** Where a file meets a folder, Git names the file with a commit's id added. */
export function conflictedFiles(conflicts: string[]): string[] {
  return [...new Set(conflicts.map((file) => file.replace(/~[0-9a-f]{40,64}(_\d+)?$/, "")))];
}

/** Each worktree's conflicts, by its label. */
export function groupConflicts(conflicts: ForecastConflict[]): Map<string, ConflictWith[]> {
  const groups = new Map<string, ConflictWith[]>();
  const add = (name: string, conflict: ConflictWith): void => {
    if (!groups.get(name)?.push(conflict)) groups.set(name, [conflict]);
  };
  for (const { a, b, ...found } of conflicts) {
    add(a, { with: b, ...found });
    add(b, { with: a, ...found });
  }
  return groups;
}
