import { rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import pLimit from "p-limit";
import { randomId } from "../../../../system/secrets.ts";
import { readFileTree } from "./file-tree.ts";
import { copyEntry } from "./mirror.ts";

const COPIES_AT_ONCE = 8;

/** Puts a copy in place of each file that has another name too, as in a package store, which a write would reach. */
export async function replaceHardLinks(folder: string): Promise<void> {
  const tree = await readFileTree(folder, (path) => basename(path) !== ".git");
  const limit = pLimit(COPIES_AT_ONCE);
  const copies = [...tree]
    .filter(([, stats]) => stats.isFile() && stats.nlink > 1)
    .map(([path, stats]) =>
      limit(async () => {
        const draft = join(folder, dirname(path), `.wts-copy-${randomId(8)}`);
        await copyEntry(join(folder, path), draft, stats);
        await rename(draft, join(folder, path));
      }),
    );
  // None may still be writing when the caller clears up after a failure.
  await Promise.allSettled(copies);
  await Promise.all(copies);
}
