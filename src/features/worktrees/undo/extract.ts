import { constants } from "node:fs";
import { chmod, copyFile, mkdir, symlink, utimes, writeFile } from "node:fs/promises";
import { failed } from "../../../core/errors.ts";
import { runGit } from "../../../system/git.ts";
import { bytesOf, readable } from "../../../system/snapshot-scan.ts";
import { PATIENT } from "../refs.ts";
import type { Archive } from "./archive.ts";
import { onDisk } from "./inventory.ts";
import type { SavedItem } from "./selection.ts";

const BATCH_BYTES = 16 * 1024 * 1024;
const HEADER_BYTES = 100;

function batchesOf(items: SavedItem[]): SavedItem[][] {
  const batches: SavedItem[][] = [];
  let room = 0;
  for (const item of items) {
    if (item.bytes > room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(item);
    room -= item.bytes + HEADER_BYTES;
  }
  return batches;
}

/** Writes blobs as they are, where a checkout would pass them through filters. */
async function writeBlobs(repository: string, root: string, batch: SavedItem[]): Promise<void> {
  const input = batch.map(({ indexed }) => `${indexed}\n`).join("");
  const maxBytes = batch.reduce((sum, { bytes }) => sum + bytes + HEADER_BYTES, 0);
  const { stdout } = await runGit(repository, ["cat-file", "--batch"], { ...PATIENT, input, maxBytes });
  let at = 0;
  for (const { path, indexed, bytes } of batch) {
    const header = `${indexed} blob ${bytes}\n`;
    if (stdout.toString("latin1", at, at + header.length) !== header) {
      const message = `${repository} no longer has the content of ${readable(path)}.`;
      throw failed("restore_failed", message, "Run `git fetch` and `git fsck` there, then try again.");
    }
    at += header.length;
    await writeFile(onDisk(root, path), stdout.subarray(at, at + bytes));
    at += bytes + 1;
  }
}

/** Makes the folder `root` with these items in it. Files that need a checkout are left to the caller. */
export async function extract(repository: string, archive: Archive, items: SavedItem[], root: string): Promise<void> {
  await mkdir(root, { recursive: true });
  for (const item of items) {
    const path = onDisk(root, item.path);
    if (item.kind === "folder") await mkdir(path);
    else if (item.kind === "link") await symlink(bytesOf(item.target ?? ""), path);
    else if (item.source === "copy") await copyFile(archive.fileOf(item), path, constants.COPYFILE_FICLONE);
  }
  for (const batch of batchesOf(items.filter(({ source }) => source === "blob")))
    await writeBlobs(repository, root, batch);
  // Children first: a folder may be read-only.
  for (const { path, kind, source, mode, mtimeMs } of items.toReversed()) {
    if (kind === "link" || source === "checkout") continue;
    await chmod(onDisk(root, path), mode);
    await utimes(onDisk(root, path), mtimeMs / 1000, mtimeMs / 1000);
  }
}
