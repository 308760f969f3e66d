// Notices for whichever agent works in a worktree, also one that the user started. A hook finds them by its folder.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDirectory, makePrivateFolder, realPath } from "../../system/files.ts";
import type { Paths } from "../../system/paths.ts";
import { digest } from "../../system/secrets.ts";
import { markAsTold, replaceNotices } from "./notices.ts";

/** `--state-dir` does not move it, or hooks could not find it. */
function locateAll(paths: Paths): string {
  return join(dirname(paths.controllerRecord), "worktree-notices");
}

/** Makes these the notices that wait: by a worktree's path, and then by subject. */
export function replaceWorktreeNotices(paths: Paths, notices: Map<string, Map<string, string>>): void {
  const all = locateAll(paths);
  const wanted = new Map([...notices].map(([worktree, texts]) => [digest(realPath(worktree) ?? worktree), texts]));
  for (const name of isDirectory(all) ? readdirSync(all) : [])
    if (!wanted.has(name)) rmSync(join(all, name), { recursive: true, force: true });
  for (const [name, texts] of wanted) {
    makePrivateFolder(join(all, name));
    replaceNotices(join(all, name), texts);
  }
}

/** Those of the worktree that a folder lies in. The caller must pass them on. */
export function takeWorktreeNotices(paths: Paths, directory: string): string[] {
  for (let folder = realPath(directory); folder && folder !== dirname(folder); folder = dirname(folder))
    if (existsSync(join(folder, ".git"))) return markAsTold(join(locateAll(paths), digest(folder)));
  return [];
}
