import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { eq } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import { git, runGit } from "../../system/git.ts";
import { listWorktrees, type Worktree } from "../../system/repository.ts";
import { bytesOf } from "../../system/snapshot-scan.ts";
import { assertFolderName } from "./names.ts";
import { branchTip, NO_HOOKS, PATIENT, RESTORED } from "./refs.ts";
import { Setups } from "./setup.ts";
import { assertFolderFree } from "./start.ts";
import { type Removal, removals } from "./tables.ts";
import { Trust } from "./trust.ts";
import { announce } from "./turns.ts";
import { Archive, type Manifest } from "./undo/archive.ts";
import { extract } from "./undo/extract.ts";
import { asideOf, deleteFolder } from "./undo/folders.ts";
import { unpackObjects } from "./undo/objects.ts";

/** Its own branch, unless that has moved on or is in use: then a new one, so that neither version is lost. */
async function chooseBranch({ repository, branch, head }: Removal, worktrees: Worktree[]): Promise<string | null> {
  if (!branch) return null;
  for (let attempt = 0; ; attempt++) {
    const name = attempt === 0 ? branch : `${branch}-restored${attempt > 1 ? `-${attempt}` : ""}`;
    const tip = await branchTip(repository, name);
    if ((!tip || tip === head) && !worktrees.some((worktree) => worktree.branch === name)) return name;
  }
}

function chooseGitDir({ gitDir }: Removal): string {
  let free = gitDir;
  for (let suffix = 1; existsSync(free); suffix++) free = `${gitDir}${suffix}`;
  return free;
}

/** Points the drafts at the places where they will stand, and at the branch. */
async function link(saved: Removal, placed: Removal, { submodules }: Manifest): Promise<void> {
  const { repository, path, gitDir, branch } = placed;
  const draft = asideOf(placed, "restoring");
  writeFileSync(join(draft.path, ".git"), `gitdir: ${gitDir}\n`);
  writeFileSync(join(draft.gitDir, "gitdir"), `${join(path, ".git")}\n`);
  if (path !== saved.path || gitDir !== saved.gitDir) {
    for (const submodule of submodules) {
      writeFileSync(join(draft.path, submodule.path, ".git"), `gitdir: ${join(gitDir, submodule.gitDir)}\n`);
      const config = join(draft.gitDir, submodule.gitDir, "config");
      await git(repository, ["config", "--file", config, "core.worktree", join(path, submodule.path)]);
    }
  }
  if (branch === saved.branch) return;
  const rebasing = ["rebase-merge", "rebase-apply"]
    .map((name) => join(draft.gitDir, name, "head-name"))
    .find(existsSync);
  const env = { GIT_DIR: draft.gitDir, GIT_COMMON_DIR: repository };
  if (rebasing) writeFileSync(rebasing, `refs/heads/${branch}\n`);
  else await git(repository, ["symbolic-ref", "HEAD", `refs/heads/${branch}`], { env });
}

export async function dropDrafts(removal: Removal): Promise<void> {
  for (const folder of Object.values(asideOf(removal, "restoring"))) await deleteFolder(folder);
}

async function restoreBranch({ repository, branch, head }: Removal, { branchSettings }: Manifest): Promise<void> {
  if (!branch || !head || (await branchTip(repository, branch))) return;
  for (const [key, value] of branchSettings) await git(repository, ["config", `branch.${branch}.${key}`, value]);
  await git(repository, ["update-ref", "-m", RESTORED, `refs/heads/${branch}`, head, ""]);
}

/** Moves finished drafts into place. Each step can be repeated, so a restart runs it again. */
export async function finishRestore(app: App, placed: Removal): Promise<void> {
  const { path, gitDir } = placed;
  const archive = new Archive(app, placed);
  const draft = asideOf(placed, "restoring");
  // Without it, the archive was already being dropped.
  const manifest = existsSync(join(archive.folder, "manifest.json")) ? archive.read() : undefined;
  if (manifest) {
    mkdirSync(dirname(gitDir), { recursive: true });
    if (existsSync(draft.path)) renameSync(draft.path, path);
    if (existsSync(draft.gitDir)) renameSync(draft.gitDir, gitDir);

    const filtered = manifest.items?.filter(({ source }) => source === "checkout");
    const input = bytesOf((filtered ?? []).map((item) => `${item.path}\0`).join(""));
    const which = filtered ? ["-z", "--stdin"] : ["--all"];
    if (filtered?.length !== 0)
      await git(path, [...NO_HOOKS, "checkout-index", "--force", ...which], { ...PATIENT, input });
    // Every file is new to the index, and each `git status` would read them all.
    await runGit(path, [...NO_HOOKS, "update-index", "-q", "--unmerged", "--refresh"], PATIENT);
  }
  await app.use(Setups).set(path, "skipped");
  await archive.drop();
  announce(app, path);
}

/** Brings a removed worktree back, and returns where and on which branch. The caller holds the repository's turn. */
export async function restoreRemoval(app: App, saved: Removal, dir: string | undefined): Promise<Removal> {
  const { repository } = saved;
  if (dir) assertFolderName(dir);
  const worktrees = await listWorktrees(repository);
  const path = dir ? join(dirname(saved.path), basename(dir)) : saved.path;
  assertFolderFree({ worktrees }, path);
  const branch = await chooseBranch(saved, worktrees);
  const placed: Removal = { ...saved, path, branch, gitDir: chooseGitDir(saved), state: "restoring" };

  const archive = new Archive(app, saved);
  const manifest = archive.read();
  const draft = asideOf(placed, "restoring");
  const row = eq(removals.id, saved.id);
  try {
    await dropDrafts(placed);
    await unpackObjects(repository, archive.objects);
    await extract(repository, archive, manifest.items ?? [], draft.path);
    await extract(repository, archive, manifest.gitItems, draft.gitDir);
    await link(saved, placed, manifest);
    await app.use(Trust).record(repository, placed, manifest.stranger);
    await restoreBranch(placed, manifest);
    await app.db.update(removals).set(placed).where(row);
  } catch (error) {
    await dropDrafts(placed);
    throw error;
  }
  await finishRestore(app, placed);
  return placed;
}
