import { join } from "node:path";
import type { App } from "../../core/app.ts";
import { type Caller, clientKey } from "../../core/callers/caller.ts";
import { type AppError, conflict } from "../../core/errors.ts";
import type { Call } from "../../core/operations/operation.ts";
import { retryRemedy } from "../../core/remedies.ts";
import { type Worktree, type WorktreeRef, worktreeLabel } from "../../system/git/repository.ts";
import { git, tryGit } from "../../system/git/run.ts";
import { COPIED_REF } from "../../system/git/submodules.ts";
import { unfinishedOperation } from "../../system/git/unfinished-operation.ts";
import { isInside } from "../../system/paths.ts";
import { clip, shellWord, shortList } from "../../system/text.ts";
import { type Occupant, occupantFinders, Projects, type Scope } from "../projects/index.ts";
import { type Reservation, Reservations, reservedError } from "../reservations/index.ts";
import { readStatus } from "../worktree-state/index.ts";
import { showChangesRemedy } from "./remedies.ts";

export function worktreeName(worktree: Pick<Worktree, "branch" | "path">): string {
  return shellWord(worktreeLabel(worktree));
}

/** Throws for the obstacles that no flag overrides. */
export function assertRemovable({ repository, worktrees }: Scope, worktree: Worktree): void {
  const { path } = worktree;
  if (worktree.isMain || isInside(path, repository)) {
    const hint = "Name a linked worktree. To merge without removing, add --keep.";
    throw conflict("main_worktree", `${path} is the main checkout, which is never removed.`, hint).offering(
      retryRemedy("keep_worktree", { keep: true }),
    );
  }
  if (worktree.locked) {
    const hint = `If that is no longer needed, run \`git worktree unlock ${shellWord(path)}\`.`;
    throw conflict("worktree_locked", `${path} is locked with \`git worktree lock\`.`, hint);
  }
  const nested = worktrees.find((other) => other.path !== path && !other.missing && isInside(path, other.path));
  if (nested) {
    const hint = `Remove that one first: \`wts wt clean ${worktreeName(nested)}\`.`;
    throw conflict("worktree_nested", `${path} holds another worktree, ${nested.path}.`, hint);
  }
}

/** Returns the caller's own reservations of the worktree. `excused` lists the owners whose claims do not count. */
export function assertNotReserved(
  app: App,
  caller: Caller,
  worktreeId: string,
  excused: (string | undefined)[] = [],
): Reservation[] {
  const reservations = app.use(Reservations);
  const held = reservations.listByWorktree(worktreeId);
  for (const reservation of held) {
    const project = app.use(Projects).byId(reservation.projectId);
    const isExcused = reservation.ownerId !== null && excused.includes(reservation.ownerId);
    if (project && !isExcused && !reservations.isHeldBy(reservation, { caller }))
      throw reservedError(project, reservation);
  }
  return held;
}

/**
 * Everyone who works there, other than the caller. An MCP client, or an agent that we did not start, is recognised only
 * by its working directory.
 */
export async function findOtherOccupants(
  app: App,
  caller: Caller,
  { here }: Scope,
  worktree: WorktreeRef,
  { withClients } = { withClients: false },
): Promise<Occupant[]> {
  const found = await Promise.all(app.contributions(occupantFinders).map((find) => find(worktree, app, withClients)));
  const all = found.flat();
  const isInside = caller.role === "agent" && here?.id === worktree.id;
  const self =
    all.find(({ kind, callerId }) => kind === "agent" && callerId === caller.id) ??
    all.find(({ kind, callerId, stop }) => isInside && kind !== "run" && !callerId && !stop);
  return all.filter((occupant) => occupant !== self && !(occupant.isResting && occupant.isControlledBy?.(caller)));
}

/** A person may stop all that we started. An agent may stop the agents that it started, and its and their runs. */
export function stoppableBy(caller: Caller, occupants: Occupant[]): Occupant[] {
  const agents = occupants.filter(({ isControlledBy }) => isControlledBy?.(caller));
  const owners = [clientKey(caller) ?? caller.id, ...agents.map(({ callerId }) => callerId)];
  return occupants.filter(({ stop, callerId }) => stop && (caller.role === "person" || owners.includes(callerId)));
}

export function busyError(worktree: Worktree, occupants: Occupant[], hint: string): AppError {
  const message = `${worktreeLabel(worktree)} is in use by ${shortList(occupants.map(({ name }) => name))}.`;
  return conflict("worktree_busy", message, hint, { occupants: occupants.map(({ kind, name }) => ({ kind, name })) });
}

/** For work that changes a worktree's files under whoever is there. */
export async function assertNobodyWorks(
  { app, caller }: Pick<Call, "app" | "caller">,
  scope: Scope,
  task: Worktree,
  hint: string,
): Promise<void> {
  assertNotReserved(app, caller, task.id);
  const agents = (await findOtherOccupants(app, caller, scope, task)).filter(({ kind }) => kind === "agent");
  if (agents.length > 0) throw busyError(task, agents, hint);
}

export async function assertSettled({ path }: Worktree): Promise<void> {
  const operation = await unfinishedOperation(path);
  if (operation) {
    const hint = `Finish it there, or run \`git ${operation} ${operation === "bisect" ? "reset" : "--abort"}\`.`;
    throw conflict("operation_in_progress", `A \`git ${operation}\` is in progress in ${path}.`, hint);
  }
  // A stash or a squash leaves conflicts behind with no operation in progress.
  const unmerged = await git(path, ["ls-files", "-z", "--unmerged"]);
  const files = [...new Set(unmerged.split("\0").flatMap((row) => row.match(/\t(.*)/s)?.[1] ?? []))];
  if (files.length === 0) return;
  const message = `${path} has unresolved conflicts in ${clip(shortList(files), 1_000)}.`;
  throw conflict("operation_in_progress", message, "Resolve them, then `git add` the files.", {
    files: files.slice(0, 50),
  });
}

/** A linked worktree has its own clones of its submodules, so commits that were never pushed exist only there. */
export async function unpushedSubmodules(worktree: string, submodules: string[]): Promise<string[]> {
  const args = [
    "rev-list",
    "--max-count=1",
    "--ignore-missing",
    "HEAD",
    "refs/stash",
    "--branches",
    "--not",
    "--remotes",
    "--tags",
    COPIED_REF,
    "--",
  ];
  const unpushed = await Promise.all(submodules.map((path) => tryGit(join(worktree, path), args)));
  return submodules.filter((_, index) => unpushed[index] !== "");
}

/** Names each untracked file, and also looks into submodules that the repository's settings tell Git to overlook. */
export async function uncommittedPaths(worktree: string): Promise<string[]> {
  const { changes } = await readStatus(worktree, ["--untracked-files=all", "--ignore-submodules=none"]);
  return changes.map(({ path }) => path);
}

export function uncommittedError(worktree: Worktree, paths: string[], hint: string): AppError {
  const message = `${worktreeLabel(worktree)} has uncommitted work: ${clip(shortList(paths), 1_000)}.`;
  return conflict("uncommitted_work", message, hint, { files: paths.slice(0, 50) }).offering(
    showChangesRemedy(worktree),
  );
}

export function assertPushed(worktree: Worktree, unpushed: string[], hint: string): void {
  if (unpushed.length === 0) return;
  const message = `${worktreeLabel(worktree)} has commits in submodules that no remote has: ${shortList(unpushed)}.`;
  throw conflict("unpushed_submodule", message, hint, { files: unpushed });
}
