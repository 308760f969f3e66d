import { appendFileSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { z } from "zod";
import { readTextFile } from "../../../system/files.ts";
import { readGitDir } from "../../../system/git/repository.ts";
import { type RawPath, readable } from "../../../system/snapshot/scan.ts";
import { onDisk } from "../undo/items.ts";
import { isFileInside, listParents, statInside } from "./changes.ts";

/** What was saved to a file while we replaced it, by full path. Unset if there is none. */
export const keptCopies = z.array(z.string()).optional();

/** In the worktree's Git folder, so that a list can name a copy that no command was there to announce. */
const RECORD = "wts-kept-copies";
/** Leaves room for the ending within the 255 bytes of a name. */
const MAX_NAME_BYTES = 200;
const MAX_RECORD_BYTES = 64 * 1024 * 1024;

/** The copies in a worktree that nobody has deleted yet. */
export function listKeptCopies(worktree: string): string[] | undefined {
  const recorded = readTextFile(join(readGitDir(worktree), RECORD), MAX_RECORD_BYTES)?.split("\0") ?? [];
  const copies = [...new Set(recorded)].filter((copy) => copy && statInside(worktree, copy));
  return copies.length > 0 ? copies.map((copy) => join(worktree, readable(copy))) : undefined;
}

/** Keeps the saves that one update comes across, each beside its file as `NAME.before-COMMIT`. */
export class KeptCopies {
  readonly paths: string[] = [];

  /** `checkout` is the worktree or one of its submodules. */
  constructor(
    private readonly worktree: string,
    private readonly checkout: string,
    private readonly commit: string,
  ) {}

  private findFreeName(path: RawPath): RawPath {
    // Its folder may have become a file.
    const folder = dirname(listParents(path).find((parent) => isFileInside(this.checkout, parent)) ?? path);
    const name = join(folder, `${basename(path).slice(0, MAX_NAME_BYTES)}.before-${this.commit.slice(0, 7)}`);
    let free = name;
    for (let count = 2; statInside(this.checkout, free); count++) free = `${name}-${count}`;
    return free;
  }

  /** `source` is where the save of `path` is now. Both are relative to the checkout. */
  keep(path: RawPath, source: RawPath = path): void {
    const { worktree, checkout } = this;
    const copy = this.findFreeName(path);
    const inWorktree = join(Buffer.from(relative(worktree, checkout)).toString("latin1"), copy);
    appendFileSync(join(readGitDir(worktree), RECORD), `${inWorktree}\0`);
    mkdirSync(onDisk(checkout, dirname(copy)), { recursive: true });
    renameSync(onDisk(checkout, source), onDisk(checkout, copy));
    this.paths.push(join(checkout, readable(copy)));
  }
}
