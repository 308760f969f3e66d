import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { makePrivateFolder } from "../../../../system/files.ts";
import { digest, randomId } from "../../../../system/secrets.ts";
import { type Kept, listFolders, removeFolder, Workspace } from "./workspace.ts";

const KEEP_UNUSED_MS = 7 * 86_400_000;
const WORKSPACE_NAME = /^[0-9a-f]{24}-[0-9a-f]{8}$/;

/** The workspaces of all repositories. All that it knows is in its folder, so it needs no controller. */
export class WorkspacePool {
  /** Give a real path. */
  constructor(readonly folder: string) {}

  /** A workspace whose `root` does not exist yet: the repository's free one that was used last, or else a new one. */
  take(repository: string): Workspace {
    makePrivateFolder(this.folder);
    const kept = this.listInstalls(repository).find(({ workspace }) => workspace.take())?.workspace;
    if (kept) return kept;
    // No name is used twice: a process from a discarded workspace may still know its path.
    const workspace = new Workspace(join(this.folder, `${digest(repository)}-${randomId()}`));
    workspace.take();
    return workspace;
  }

  /** The room that a repository's kept installs take. */
  countBytes(repository: string): number {
    return this.listInstalls(repository).reduce((sum, { install }) => sum + install.record.bytes, 0);
  }

  /** Deletes the installs that are old, those of repositories that are gone, and the oldest of those past `maxBytes`. */
  async trim(maxBytes: number, isWanted: (repository: string) => boolean = existsSync): Promise<void> {
    // A run reaches this folder as `../..`, and tools look upwards for packages and settings.
    for (const path of listFolders(this.folder)) if (!WORKSPACE_NAME.test(basename(path))) await removeFolder(path);
    let room = maxBytes;
    for (const { workspace, install } of this.listInstalls()) {
      const { repository, usedAt, bytes } = install.record;
      if (bytes <= room && Date.now() - usedAt < KEEP_UNUSED_MS && isWanted(repository)) room -= bytes;
      else if (existsSync(install.folder) && workspace.take()) {
        await removeFolder(install.folder);
        await workspace.release();
      }
    }
  }

  /** Deletes the workspaces that were in use at a crash. Call it before any is taken. */
  async removeLeftovers(): Promise<void> {
    for (const workspace of listFolders(this.folder).map((folder) => new Workspace(folder)))
      if (workspace.isTaken || workspace.listInstalls().length === 0) await workspace.discard();
  }

  private listInstalls(repository?: string): { workspace: Workspace; install: Kept }[] {
    return listFolders(this.folder)
      .filter((folder) => !repository || basename(folder).startsWith(digest(repository)))
      .map((folder) => new Workspace(folder))
      .flatMap((workspace) => workspace.listInstalls().map((install) => ({ workspace, install })))
      .sort((a, b) => b.install.record.usedAt - a.install.record.usedAt);
  }
}
