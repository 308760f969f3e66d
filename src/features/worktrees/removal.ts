import { existsSync, renameSync } from "node:fs";
import { rm } from "node:fs/promises";
import { eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { conflict } from "../../core/errors.ts";
import { report } from "../../system/diagnostics.ts";
import { runGit } from "../../system/git.ts";
import { findDefaultBranch, listWorktrees, type Worktree, worktreeLabel } from "../../system/repository.ts";
import { randomId } from "../../system/secrets.ts";
import { readRepositoryConfig, type Scope } from "../projects/index.ts";
import { Reservations } from "../reservations/index.ts";
import { discardServersIn } from "../servers/index.ts";
import * as guards from "./guards.ts";
import { refreshed } from "./names.ts";
import { branchTip } from "./refs.ts";
import { checkRemoval, type RemovalOptions } from "./removal-checks.ts";
import { runScripts, type ScriptCall, scriptLogFile } from "./scripts.ts";
import { Setups } from "./setup.ts";
import { mergeRequests, type Removal, removals } from "./tables.ts";
import { Trust } from "./trust.ts";
import { announce, Turns } from "./turns.ts";
import { Archive, KEEP_MS } from "./undo/archive.ts";
import { asideOf, deleteFolder, findGitDir } from "./undo/folders.ts";
import type { Selection } from "./undo/selection.ts";

export const removedWorktree = z.object({
  /** Names this removal to `restore_worktree`. */
  removalId: z.string(),
  path: z.string(),
  branch: z.string().nullable(),
  branchDeleted: z.boolean(),
  restorableUntil: z.string(),
  /** Files that were too large to save; the first fifty. */
  lost: z.array(z.string()),
  /** Stable URLs that led to it, and now have no active worktree. */
  vacatedUrls: z.array(z.string()),
});

export type RemovedWorktree = z.output<typeof removedWorktree>;

async function deleteBranch({ repository, branch, head }: Removal): Promise<void> {
  if (!head || (await listWorktrees(repository)).some((worktree) => worktree.branch === branch)) return;
  // Only at the tip that was saved.
  await runGit(repository, ["update-ref", "-d", `refs/heads/${branch}`, head]);
  if (!(await branchTip(repository, branch ?? "")))
    await runGit(repository, ["config", "--remove-section", `branch.${branch}`]);
}

/** All that follows the first rename. Each step can be repeated, so a restart runs it again. */
export async function finishRemoval(app: App, removal: Removal): Promise<void> {
  const aside = asideOf(removal, "removing");
  if (existsSync(aside.path) && !existsSync(aside.gitDir) && !existsSync(removal.path) && existsSync(removal.gitDir))
    renameSync(removal.gitDir, aside.gitDir);
  if (removal.deletesBranch) await app.use(Turns).repository.run(removal.repository, () => deleteBranch(removal));
  await app.use(Setups).forget(removal.path);
  await app.db.batch([
    app.db.delete(mergeRequests).where(eq(mergeRequests.path, removal.path)),
    app.db.update(removals).set({ state: "removed" }).where(eq(removals.id, removal.id)),
  ]);
  announce(app, removal.path);
  await emptyTrash(app, removal);
}

export async function emptyTrash(app: App, removal: Removal): Promise<void> {
  for (const folder of Object.values(asideOf(removal, "removing")))
    await deleteFolder(folder).catch((error: unknown) => report(`could not delete ${folder}`, error));
  if (!existsSync(removal.path)) await rm(scriptLogFile(app.paths, removal.path), { force: true });
}

async function tearDown(call: ScriptCall, scope: Scope, worktree: Worktree, force = false): Promise<boolean> {
  if (worktree.missing || call.app.use(Trust).strangerIn(scope.repository, worktree)) return false;
  try {
    const { teardown } = readRepositoryConfig(worktree.path, scope.worktrees).worktrees;
    const hint = `The worktree is kept. Mend the cause, or go on with \`wts wt clean ${guards.nameOf(worktree)} --discard --force\`.`;
    await runScripts(call, "teardown", worktree.path, teardown, hint);
    return teardown.length > 0;
  } catch (error) {
    if (!force) throw error;
    call.progress("The teardown failed; going on");
    return true;
  }
}

/** Saves the worktree, runs its teardown, and moves it out of its place. Until that last step, it can be taken back. */
async function saveAndMoveAside(
  call: ScriptCall,
  known: Scope,
  removal: Removal,
  options: RemovalOptions,
): Promise<Selection | undefined> {
  const { app, progress } = call;
  const archive = new Archive(app, removal);
  const [scope, worktree] = await refreshed(known, removal.path);
  progress(`Saving ${worktreeLabel(worktree)}`);
  // Again, now that its servers and agents have stopped writing.
  let selection = await checkRemoval(call, scope, worktree, options);
  const saved = await archive.save(worktree, selection);
  if (await tearDown(call, scope, worktree, options.force)) {
    const [, after] = await refreshed(scope, removal.path);
    selection = await checkRemoval(call, scope, after, { ...options, force: true });
    await archive.save(after, selection, saved);
  }
  await app.db.update(removals).set({ state: "removing" }).where(eq(removals.id, removal.id));
  await app.use(Turns).repository.run(scope.repository, async () => {
    const [current, last] = await refreshed(scope, removal.path);
    guards.assertRemovable(current, last);
    if (last.head !== worktree.head || last.branch !== worktree.branch || last.missing !== worktree.missing)
      throw conflict("worktree_changed", `${removal.path} changed while it was being saved.`, "Try again.");
    const aside = asideOf(removal, "removing");
    if (!worktree.missing) renameSync(removal.path, aside.path);
    renameSync(removal.gitDir, aside.gitDir);
  });
  return selection;
}

export function wasMovedAside(removal: Removal): boolean {
  return Object.values(asideOf(removal, "removing")).some(existsSync);
}

/** Removes a worktree so that it can be restored. The caller holds the worktree's turn. */
export async function removeWorktree(
  call: ScriptCall,
  known: Scope,
  path: string,
  options: RemovalOptions,
): Promise<RemovedWorktree> {
  const { app, caller } = call;
  const [scope, worktree] = await refreshed(known, path);
  const { repository } = scope;
  const { branch } = worktree;
  await checkRemoval(call, scope, worktree, options);
  for (const { kind, name, stop } of await guards.othersIn(app, caller, scope, path)) {
    if (!stop || !(options.stopAgents || kind === "run")) continue;
    call.progress(`Stopping ${name}`);
    await stop();
  }
  const vacatedUrls = await discardServersIn(app, path);

  const removal: Removal = {
    id: randomId(6),
    repository,
    path,
    gitDir: findGitDir(repository, worktree),
    branch,
    head: (branch && (await branchTip(repository, branch))) ?? worktree.head,
    deletesBranch: Boolean(options.deleteBranch && branch && branch !== (await findDefaultBranch(repository))?.name),
    state: "saving",
    removedBy: caller.name,
    removedAt: Date.now(),
  };
  await app.db.insert(removals).values(removal);
  const selection = await saveAndMoveAside(call, scope, removal, options).catch(async (error: unknown) => {
    if (!wasMovedAside(removal)) await new Archive(app, removal).drop();
    throw error;
  });
  const reservations = app.use(Reservations);
  for (const held of reservations.all().filter(({ worktree }) => worktree === path))
    await reservations.release(held, "released", caller);
  await discardServersIn(app, path);
  call.progress(`Deleting ${path}`);
  await finishRemoval(app, removal);
  return {
    removalId: removal.id,
    path,
    branch,
    branchDeleted: removal.deletesBranch && !(await branchTip(repository, branch ?? "")),
    restorableUntil: new Date(removal.removedAt + KEEP_MS).toISOString(),
    lost: (selection?.tooLarge ?? []).slice(0, 50).map((file) => file.path),
    vacatedUrls,
  };
}
