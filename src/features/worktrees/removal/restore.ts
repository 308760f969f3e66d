import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { notFound } from "../../../core/errors.ts";
import { report } from "../../../system/diagnostics.ts";
import { isGitCryptLocked, lockGitCrypt } from "../../../system/git/git-crypt.ts";
import { listWorktrees, readCheckedOutBranch, type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { git, runGit } from "../../../system/git/run.ts";
import { readWorktreeId } from "../../../system/git/worktree-id.ts";
import { pathBytes } from "../../../system/snapshot/scan.ts";
import { refreshWorktrees } from "../../worktree-state/index.ts";
import { recordPushes } from "../bases/pushes.ts";
import { type GuardedWorktree, guardFiles } from "../file-guards.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { branchTip, NO_HOOKS, RESTORED, SLOW_GIT_TIMEOUT } from "../refs.ts";
import type { ScriptCall } from "../scripts.ts";
import { assertFolderFree, hideIfNested, renameFolder } from "../start/folder.ts";
import { Setups } from "../start/setup.ts";
import { type Removal, removals } from "../tables.ts";
import { Trust } from "../trust.ts";
import { Archive, type ArchiveManifest, PARTS } from "../undo/archive.ts";
import { compactWhenIdle } from "../undo/compactor.ts";
import { extract } from "../undo/extract.ts";
import { moveFolder } from "../undo/folders.ts";
import { DEAD_LINK } from "../undo/freeze.ts";
import { listItems, onDisk } from "../undo/items.ts";
import { unpackObjects } from "../undo/objects.ts";

/** Its own branch, unless that has moved on or is in use: then a new one, so that neither version is lost. */
async function chooseBranch({ repository, branch, head }: Removal, worktrees: Worktree[]): Promise<string | null> {
  if (!branch) return null;
  // Git cannot have both the branches `a` and `a/b`.
  const others = (await git(repository, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])).split("\n");
  const stem = others.some((other) => branch.startsWith(`${other}/`)) ? branch.replaceAll("/", "-") : branch;
  for (let attempt = stem === branch ? 0 : 1; ; attempt++) {
    const name = attempt === 0 ? branch : `${stem}-restored${attempt > 1 ? `-${attempt}` : ""}`;
    if (others.some((other) => other.startsWith(`${name}/`))) continue;
    const tip = await branchTip(repository, name);
    if ((!tip || tip === head) && !worktrees.some((worktree) => worktree.branch === name)) return name;
  }
}

function chooseGitDir({ gitDir }: Removal): string {
  let free = gitDir;
  for (let suffix = 1; existsSync(free); suffix++) free = `${gitDir}${suffix}`;
  return free;
}

/** Points the set-aside Git folder at the worktree's future path and at its branch. */
async function linkGitDir({ removal, aside }: Archive, { submodules }: ArchiveManifest): Promise<void> {
  const { repository, path, gitDir, branch } = removal;
  // Left by Git commands that the removal cut short.
  for (const lock of (await listItems(aside.gitDir)).filter(
    (item) => item.kind === "file" && item.path.endsWith(".lock"),
  ))
    rmSync(onDisk(aside.gitDir, lock.path));
  writeFileSync(join(aside.gitDir, "gitdir"), `${join(path, ".git")}\n`);
  writeFileSync(join(aside.gitDir, "commondir"), `${repository}\n`);
  for (const submodule of submodules) {
    const config = join(aside.gitDir, submodule.gitDir, "config");
    const checkout = relative(join(gitDir, submodule.gitDir), join(path, submodule.path));
    await runGit(repository, ["config", "--file", config, "core.worktree", checkout]);
  }
  const rebasing = ["rebase-merge", "rebase-apply"]
    .map((name) => join(aside.gitDir, name, "head-name"))
    .find(existsSync);
  if (branch && rebasing) writeFileSync(rebasing, `refs/heads/${branch}\n`);
  else if (branch && branch !== (await readCheckedOutBranch(aside.gitDir)))
    await git(repository, [...NO_HOOKS, `--git-dir=${aside.gitDir}`, "symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  writeFileSync(join(aside.gitDir, "commondir"), "../..\n");
}

/** Both renames come at once, so that nobody sees the worktree without its Git folder. */
function moveIntoPlace({ removal: { path, gitDir }, aside }: Archive, { submodules }: ArchiveManifest): void {
  mkdirSync(dirname(gitDir), { recursive: true });
  if (existsSync(aside.path)) renameSync(aside.path, path);
  if (existsSync(aside.gitDir)) renameSync(aside.gitDir, gitDir);
  writeFileSync(join(path, ".git"), `gitdir: ${gitDir}\n`);
  for (const submodule of submodules.filter((submodule) => existsSync(join(path, submodule.path)))) {
    const link = relative(join(path, submodule.path), join(gitDir, submodule.gitDir));
    writeFileSync(join(path, submodule.path, ".git"), `gitdir: ${link}\n`);
  }
}

async function restoreBranch(
  app: App,
  { repository, branch, head }: Removal,
  { branchSettings, recordNotes }: ArchiveManifest,
): Promise<void> {
  if (!branch || !head || (await branchTip(repository, branch))) return;
  await app.use(RepositoryLocks).repository.run(repository, async () => {
    // A key may have several values, and a restore that is repeated adds none of them twice.
    for (const [key, value] of branchSettings)
      await git(repository, ["config", "--replace-all", "--fixed-value", `branch.${branch}.${key}`, value, value]);
  });
  await git(repository, ["update-ref", "--create-reflog", "-m", RESTORED, `refs/heads/${branch}`, head, ""]);
  await recordPushes(app, repository, branch, recordNotes);
}

async function checkOutUnsaved({ path }: Removal, { items }: ArchiveManifest): Promise<void> {
  const filtered = items?.filter(({ source }) => source === "checkout");
  const input = pathBytes((filtered ?? []).map((item) => `${item.path}\0`).join(""));
  const which = filtered ? ["-z", "--stdin"] : ["--all"];
  // Without --force, a file that has been written since is left alone.
  if (filtered?.length !== 0)
    await runGit(path, [...NO_HOOKS, "checkout-index", ...which], { ...SLOW_GIT_TIMEOUT, input });
  // Most files are new to the index, and each `git status` would read them all.
  await runGit(path, [...NO_HOOKS, "update-index", "-q", "--unmerged", "--refresh"], SLOW_GIT_TIMEOUT);
}

async function putInPlace(app: App, archive: Archive): Promise<void> {
  const manifest = archive.read();
  try {
    if (existsSync(archive.aside.gitDir)) await linkGitDir(archive, manifest);
    moveIntoPlace(archive, manifest);
  } catch (error) {
    // Something has taken its place, so it stays removed.
    if (existsSync(archive.aside.path))
      await app.db.update(removals).set({ state: "removed" }).where(eq(removals.id, archive.removal.id));
    throw error;
  }
}

/** A file that cannot be rewritten must not keep the work from coming back. */
function guardRestoredFiles(app: App, repository: string, worktree: GuardedWorktree): Promise<void> {
  return guardFiles(app, repository, worktree).catch((error: unknown) =>
    report(`could not rewrite the files of ${worktree.path}`, error),
  );
}

async function completeInPlace(app: App, archive: Archive): Promise<void> {
  const placed = archive.removal;
  const { repository, gitDir } = placed;
  // Its Git folder may have come back under another name.
  if (isGitCryptLocked(gitDir))
    await app.use(RepositoryLocks).repository.run(repository, () => lockGitCrypt(repository, gitDir));
  if (archive.exists()) await checkOutUnsaved(placed, archive.read());
  await refreshWorktrees(app, repository);
  const worktree = { id: readWorktreeId(repository, gitDir), path: placed.path, branch: placed.branch };
  await guardRestoredFiles(app, repository, worktree);
  await app.use(Setups).set(worktree, "skipped");
  await archive.drop();
  announceWorktreeChange(app, placed.path);
}

/** For a restore that a crash cut short. Each of its steps can be repeated. */
export async function finishRestore(app: App, placed: Removal): Promise<void> {
  const archive = new Archive(app, placed);
  if (archive.exists()) await putInPlace(app, archive);
  await completeInPlace(app, archive);
}

/** One that stands aside is in a folder of the user's, who may have moved or deleted it. */
function assertFolderKept(archive: Archive, { items, regenerable }: ArchiveManifest): void {
  // Version 0.1.0 kept no folder, and did not list the regenerable ones.
  if (!items || !regenerable || archive.locate("path")) return;
  throw notFound(
    "saved_folder_missing",
    `The files of ${worktreeLabel(archive.removal)} were kept in ${archive.aside.path}, which is not there.`,
    "Put it back. If it is gone, make an empty folder of that name: the commits and the index then come back.",
  );
}

/** Rebuilds both folders in their set-aside places. */
async function unpack(archive: Archive, manifest: ArchiveManifest): Promise<void> {
  const { removal, aside, stored } = archive;
  assertFolderKept(archive, manifest);
  archive.update({ needsCompacting: true });
  await unpackObjects(removal.repository, archive.objects);
  mkdirSync(dirname(aside.path), { recursive: true });
  for (const part of PARTS) {
    await archive.keepInOnePlace(part);
    if (existsSync(stored[part])) await moveFolder(stored[part], aside[part]);
  }
  await extract(removal.repository, archive, manifest.items ?? [], aside.path);
  await extract(removal.repository, archive, manifest.gitItems, aside.gitDir);
}

/** Its files are as they were at the removal, and the config may have changed since. Git must work there meanwhile. */
async function guardFilesAside(app: App, { removal, aside }: Archive, id: string): Promise<void> {
  const link = join(aside.path, ".git");
  writeFileSync(join(aside.gitDir, "commondir"), `${removal.repository}\n`);
  writeFileSync(link, `gitdir: ${aside.gitDir}\n`);
  await guardRestoredFiles(app, removal.repository, { id, path: aside.path, branch: removal.branch });
  writeFileSync(link, DEAD_LINK);
}

/** It may have been restored or forgotten while a call waited for the lock. */
export async function assertStillRemoved(app: App, removal: Removal): Promise<void> {
  const [row] = await app.db.select().from(removals).where(eq(removals.id, removal.id));
  if (row?.state === "removed") return;
  const message = `${worktreeLabel(removal)} was restored or forgotten in the meantime.`;
  throw notFound("removal_not_found", message, "`wts wt restore` lists removed worktrees.");
}

/** The caller holds the locks of the branch, the folder and the archive. */
async function restoreWhileLocked(call: ScriptCall, saved: Removal, path: string): Promise<Removal> {
  const { app } = call;
  const { repository } = saved;
  assertFolderFree(await listWorktrees(repository), path);
  call.progress(`Restoring ${worktreeLabel(saved)}`);
  const manifest = new Archive(app, saved).read();
  await unpack(new Archive(app, saved), manifest);

  const worktrees = await listWorktrees(repository);
  assertFolderFree(worktrees, path);
  const named: Removal = { ...saved, path, branch: await chooseBranch(saved, worktrees), state: "restoring" };
  call.pointOfNoReturn();
  await hideIfNested(repository, worktrees, { path });
  const id = readWorktreeId(repository, new Archive(app, saved).aside.gitDir);
  await app.use(Trust).record(repository, { id, branch: named.branch }, manifest.stranger);
  await guardFilesAside(app, new Archive(app, saved), id);
  await restoreBranch(app, named, manifest);
  // A start could otherwise take the name of the Git folder before it stands there.
  const archive = await app.use(RepositoryLocks).repository.run(repository, async () => {
    const placed = new Archive(app, { ...named, gitDir: chooseGitDir(saved) });
    await app.db.update(removals).set(placed.removal).where(eq(removals.id, saved.id));
    await putInPlace(app, placed);
    return placed;
  });
  await completeInPlace(app, archive);
  return archive.removal;
}

/** For a branch that was pruned with no worktree. The caller holds the locks of the branch and the archive. */
async function restoreBranchAlone(call: ScriptCall, saved: Removal): Promise<Removal> {
  const { app } = call;
  const archive = new Archive(app, saved);
  await assertStillRemoved(app, saved);
  await unpackObjects(saved.repository, archive.objects);
  const named = { ...saved, branch: await chooseBranch(saved, []) };
  call.pointOfNoReturn();
  await restoreBranch(app, named, archive.read());
  await archive.drop();
  announceWorktreeChange(app, saved.repository);
  return named;
}

/** Brings a removed worktree back, and returns where and on which branch. */
export function restoreRemoval(call: ScriptCall, saved: Removal, dir: string | undefined): Promise<Removal> {
  const { app, signal } = call;
  const locks = app.use(RepositoryLocks);
  const branches = saved.branch ? [saved.branch, `${saved.branch}-restored`] : [];
  if (!saved.path) {
    const alone = (): Promise<Removal> => locks.archive.run(saved.id, () => restoreBranchAlone(call, saved), signal);
    return locks.forBranchNames(saved.repository, branches, alone, signal);
  }
  const path = renameFolder(saved.repository, saved.path, dir);
  const restore = async (): Promise<Removal> => {
    await assertStillRemoved(app, saved);
    return restoreWhileLocked(call, saved, path).catch((error: unknown) => {
      void compactWhenIdle(app, saved);
      throw error;
    });
  };
  const inFolder = (): Promise<Removal> =>
    locks.folder.run(path, () => locks.archive.run(saved.id, restore, signal), signal);
  return locks.forBranchNames(saved.repository, branches, inFolder, signal);
}
