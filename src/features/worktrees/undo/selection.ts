import { createHash } from "node:crypto";
import { open } from "node:fs/promises";
import pLimit from "p-limit";
import { tryGit } from "../../../system/git.ts";
import { bytesOf, readable } from "../../../system/snapshot-scan.ts";
import { type Item, listWorktreeItems, onDisk } from "./inventory.ts";

const MIB = 1024 * 1024;
export const SAVE_LIMITS = { fileBytes: 25 * MIB, totalBytes: 250 * MIB, files: 20_000 } as const;
const CHUNK_BYTES = 256 * 1024;

export interface SavedItem extends Item {
  /** Where a file's bytes come back from: its blob as it is, its blob through Git's filters, or a copy of ours. */
  source?: "blob" | "checkout" | "copy";
  /** The copy's name in the archive. */
  copy?: string;
}

export interface Selection {
  items: SavedItem[];
  submodules: string[];
  tooLarge: { path: string; bytes: number }[];
}

/** Compares bytes, because Git also calls a file unchanged that differs in line endings or by a clean filter. */
export async function equalsBlob(worktree: string, { path, bytes, indexed }: Item): Promise<boolean> {
  if (!indexed) return false;
  const hash = createHash(indexed.length === 40 ? "sha1" : "sha256").update(`blob ${bytes}\0`);
  const chunk = Buffer.allocUnsafe(Math.min(bytes + 1, CHUNK_BYTES));
  const file = await open(onDisk(worktree, path));
  try {
    for (;;) {
      const { bytesRead } = await file.read(chunk, 0, chunk.length, null);
      if (bytesRead === 0) return hash.digest("hex") === indexed;
      hash.update(chunk.subarray(0, bytesRead));
    }
  } finally {
    await file.close();
  }
}

async function sourceOf(worktree: string, item: Item): Promise<SavedItem["source"]> {
  if (item.bytes <= SAVE_LIMITS.fileBytes || item.inSubmodule) return "copy";
  if (await equalsBlob(worktree, item)) return "blob";
  // A large file that Git LFS keeps.
  const input = bytesOf(`./${item.path}\n`);
  const isFiltered =
    item.indexed && (await tryGit(worktree, ["hash-object", "--stdin-paths"], { input })) === item.indexed;
  return isFiltered ? "checkout" : undefined;
}

/** Decides which files of a worktree can be saved, the smallest untracked ones first. It reads only the large ones. */
export async function selectForSaving(worktree: string): Promise<Selection> {
  const inventory = await listWorktreeItems(worktree);
  const items: SavedItem[] = inventory.items;
  const files = items.filter(({ kind }) => kind === "file");
  await pLimit(8).map(files, async (file) => {
    file.source = await sourceOf(worktree, file);
  });

  let total = 0;
  const untracked = files.filter(({ indexed, inSubmodule }) => !indexed && !inSubmodule);
  for (const [index, file] of untracked.sort((a, b) => a.bytes - b.bytes).entries()) {
    total += file.bytes;
    if (total > SAVE_LIMITS.totalBytes || index >= SAVE_LIMITS.files) file.source = undefined;
  }
  const unsaved = files.filter(({ source }) => !source).sort((a, b) => b.bytes - a.bytes);
  return {
    items: items.filter(({ kind, source }) => kind !== "file" || source),
    submodules: inventory.submodules,
    tooLarge: unsaved.map(({ path, bytes }) => ({ path: readable(path), bytes })),
  };
}
