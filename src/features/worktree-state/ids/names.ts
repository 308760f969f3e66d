import { worktreeLabel } from "../../../system/git/repository.ts";
import type { KnownWorktree } from "../tables.ts";

/** Messages may speak of a worktree that has just gone or moved. Older ones show its path. */
export const MAX_FORMER_PATHS = 200;

type Place = Pick<KnownWorktree, "id" | "path" | "gone">;

/** What the worktree at each path is called, for pages. */
export class WorktreeNames {
  readonly byPath: Map<string, string> = new Map();
  /** The id of the worktree that is at each path now. */
  private readonly holders = new Map<string, string>();
  /** The oldest first. */
  private readonly formerPaths = new Set<string>();

  set(path: string, name: string): void {
    this.byPath.set(path, name);
  }

  /** For a worktree that has come, moved or gone. Until `set` is called, it goes by its folder. */
  follow(before: Place | undefined, { id, path, gone }: Place): void {
    if (before && this.holders.get(before.path) === id) this.holders.delete(before.path);
    if (!gone) this.holders.set(path, id);
    if (!this.byPath.has(path)) this.byPath.set(path, worktreeLabel({ branch: null, path }));
    for (const touched of [before?.path ?? path, path]) {
      this.formerPaths.delete(touched);
      if (!this.holders.has(touched)) this.formerPaths.add(touched);
    }
    for (const oldest of this.formerPaths) {
      if (this.formerPaths.size <= MAX_FORMER_PATHS) break;
      this.formerPaths.delete(oldest);
      this.byPath.delete(oldest);
    }
  }
}
