import { readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isDirectory } from "../../../system/files.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import { collectFolders } from "../../../system/snapshot/take.ts";
import { CONFIG_FILE } from "../../projects/index.ts";
import { isEnvFile } from "../../runs/index.ts";
import { FolderWatches } from "../../worktree-state/index.ts";
import { isLoadable, listIgnoredEnvFiles, listUnignoredEnvFiles } from "./find.ts";

/** In the common Git folder: what changes as a worktree comes, moves or goes. */
const WORKTREE_RECORD = /^worktrees(\/[^/]+(\/(gitdir|commondir|locked))?)?$/s;
const POLL_MS = 1_000;

/** Tells when a .env may have come into a repository's worktrees. It watches only folders where the main checkout has one. */
export class EnvFileWatch {
  private readonly gitWatches: FolderWatches;
  private readonly byCheckout = new Map<string, FolderWatches>();
  /** From a checkout's root. */
  private folders = new Set<string>();
  private mainsFolders?: Promise<string[]>;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    repository: string,
    private readonly onChange: () => void,
  ) {
    this.gitWatches = new FolderWatches(repository, (path) => {
      if (path === null || WORKTREE_RECORD.test(path)) this.report();
    });
  }

  /** Call it after each change, and before reading the files. `dirs` are watched even if they have no .env. */
  async cover(main: Worktree, others: Worktree[], dirs: string[]): Promise<void> {
    this.mainsFolders ??= Promise.all([listIgnoredEnvFiles(main.path), listUnignoredEnvFiles(main.path)]).then(
      (files) => files.flat().map((file) => relative(main.path, dirname(file))),
      () => [],
    );
    const wanted = [...dirs, ...(await this.mainsFolders)];
    this.folders = new Set(["", ...collectFolders(wanted), ...wanted]);
    const roots = [main, ...others].map(({ path }) => path);
    for (const [root, watches] of this.byCheckout) {
      if (roots.includes(root)) continue;
      watches.end();
      this.byCheckout.delete(root);
    }
    const added = await Promise.all([
      this.gitWatches.cover((folder) => WORKTREE_RECORD.test(folder)),
      ...roots.map((root) => this.getWatches(root).cover((folder) => this.folders.has(folder))),
    ]);
    if (added.includes(undefined)) this.lookAgainLater();
    // A worktree that came between the caller's list and these watches has had no event.
    else if (added[0] !== 0) this.onChange();
  }

  listFiles({ path }: Worktree): string[] {
    const folders = [...this.folders].map((folder) => join(path, folder)).filter(isDirectory);
    return folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name))).filter(isLoadable);
  }

  /** For what no event will tell of. */
  lookAgainLater(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.onChange();
    }, POLL_MS).unref();
  }

  end(): void {
    clearTimeout(this.timer);
    for (const watches of [this.gitWatches, ...this.byCheckout.values()]) watches.end();
  }

  private report(): void {
    this.mainsFolders = undefined;
    this.onChange();
  }

  private getWatches(root: string): FolderWatches {
    const watches =
      this.byCheckout.get(root) ??
      new FolderWatches(root, (path) => {
        if (path === null || isEnvFile(path) || this.folders.has(path) || [".git", CONFIG_FILE].includes(path))
          this.report();
      });
    this.byCheckout.set(root, watches);
    return watches;
  }
}
