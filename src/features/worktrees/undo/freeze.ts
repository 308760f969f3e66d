import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { App } from "../../../core/app.ts";
import { listSettings } from "../../../system/git/config.ts";
import { listNotes } from "../../../system/git/push-records.ts";
import { readGitDir } from "../../../system/git/repository.ts";
import { listSubmodules } from "../../../system/git/submodules.ts";
import { isInside } from "../../../system/paths.ts";
import type { Removal } from "../tables.ts";
import { Trust } from "../trust.ts";
import { type Archive, type ArchiveManifest, PARTS } from "./archive.ts";
import { listRegenerableFolders } from "./inventory.ts";

/** Git prints this to a program that is still in the folder. The real link could come to point at a new worktree. */
export const DEAD_LINK = "gitdir: /this worktree was removed, and `wts wt restore` brings it back\n";

async function readBranchSettings({ repository, branch }: Removal): Promise<ArchiveManifest["branchSettings"]> {
  return (await listSettings(repository, "^branch\\.", "--local")).flatMap(({ key, value }) => {
    const [, name, setting = ""] = key.match(/^branch\.(.+)\.([^.]+)$/) ?? [];
    return name === branch ? [[setting, value]] : [];
  });
}

/** What Git can tell only while the worktree is in its place. No file's survival depends on its being up to date. */
export async function describeWorktree(app: App, removal: Removal, hasFolder: boolean): Promise<ArchiveManifest> {
  const submodules = hasFolder ? await listSubmodules(removal.path) : [];
  return {
    items: hasFolder ? [] : undefined,
    gitItems: [],
    submodules: submodules
      .map((path) => ({ path, gitDir: readGitDir(join(removal.path, path)) }))
      .filter(({ gitDir }) => isInside(removal.gitDir, gitDir))
      .map(({ path, gitDir }) => ({ path, gitDir: relative(removal.gitDir, gitDir) })),
    branchSettings: await readBranchSettings(removal),
    recordNotes: removal.branch ? await listNotes(removal.repository, removal.branch) : undefined,
    stranger: app.use(Trust).findUntrusted(removal.repository, { id: removal.worktreeId, branch: removal.branch }),
    regenerable: hasFolder ? await listRegenerableFolders(removal.path, submodules) : [],
    needsCompacting: true,
  };
}

export function isFrozen({ aside }: Archive): boolean {
  return PARTS.some((part) => existsSync(aside[part]));
}

/** Takes the worktree's folders out of reach of their paths and of Git. It can be repeated, without `movesFolder`. */
export function freeze({ removal, aside }: Archive, movesFolder: boolean): void {
  if (movesFolder) renameSync(removal.path, aside.path);
  if (existsSync(aside.path)) writeFileSync(join(aside.path, ".git"), DEAD_LINK);
  const isReplaced = existsSync(join(removal.path, ".git"));
  if (!existsSync(aside.gitDir) && existsSync(removal.gitDir) && !isReplaced) renameSync(removal.gitDir, aside.gitDir);
  if (existsSync(aside.gitDir)) writeFileSync(join(aside.gitDir, "commondir"), `${removal.repository}\n`);
}
