import { createHash, type Hash } from "node:crypto";
import { closeSync, constants, openSync, readlinkSync, readSync } from "node:fs";
import { errorCode } from "../../../core/errors.ts";
import { createPacer } from "../../../system/pacing.ts";
import type { RawPath } from "../../../system/snapshot/scan.ts";
import { onDisk } from "../undo/items.ts";
import { statInside } from "./changes.ts";

/** A write changes it, and a rename does not. */
export interface Stamp {
  /** A digest of the mode and the bytes. The time alone would miss two writes within one tick of the clock. */
  content: string;
  mtimeMs: number;
}

const CHUNK_BYTES = 1024 * 1024;
/** What reading says if something else has taken the file's place a moment ago. */
const REPLACED = ["ENOENT", "ENOTDIR", "EINVAL", "EISDIR", "ELOOP"];

const pace = createPacer();

/** It reads in this thread, which for many small files is several times faster. */
async function addBytes(hash: Hash, path: Buffer, size: number): Promise<void> {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const chunk = Buffer.allocUnsafe(Math.min(size + 1, CHUNK_BYTES));
    for (let bytes = readSync(file, chunk); bytes > 0; bytes = readSync(file, chunk)) {
      hash.update(chunk.subarray(0, bytes));
      await pace();
    }
  } finally {
    closeSync(file);
  }
}

/** Of a file or a link. */
export async function readStamp(root: string, path: RawPath): Promise<Stamp | undefined> {
  const stats = statInside(root, path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  const hash = createHash("sha256").update(`${stats.mode} `);
  try {
    if (stats.isSymbolicLink()) hash.update(readlinkSync(onDisk(root, path), "buffer"));
    else await addBytes(hash, onDisk(root, path), stats.size);
  } catch (error) {
    if (REPLACED.includes(errorCode(error) ?? "")) return undefined;
    if (errorCode(error) !== "EACCES") throw error;
    hash.update(`${stats.ino} ${stats.size}`);
  }
  return { content: hash.digest("base64"), mtimeMs: stats.mtimeMs };
}
