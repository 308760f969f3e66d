import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  linkSync,
  lstatSync,
  openSync,
  readlinkSync,
  readSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { errorCode } from "../../../core/errors.ts";

/** How a file system says that it has no hard links, or that a folder is another one's. */
const CANNOT_LINK = ["EPERM", "ENOTSUP", "EOPNOTSUPP", "ENOSYS", "EXDEV"];
const CHUNK_BYTES = 1024 * 1024;

/** It only appends, so it overwrites nothing that another program writes to the new file meanwhile. */
function copyToNewFile(source: Buffer, target: Buffer): void {
  const input = openSync(source, "r");
  let output: number | undefined;
  try {
    output = openSync(target, "ax", lstatSync(source).mode);
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let bytes = readSync(input, chunk); bytes > 0; bytes = readSync(input, chunk))
      writeFileSync(output, chunk.subarray(0, bytes));
  } finally {
    closeSync(input);
    if (output !== undefined) closeSync(output);
  }
}

/** A new link only tells watchers that a name has come. Many wait for a change, or for a writer to close the file. */
function tellWatchers(path: Buffer): void {
  let file: number | undefined;
  try {
    file = openSync(path, constants.O_WRONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    fchmodSync(file, fstatSync(file).mode);
  } catch {
    // It is a link, read-only, running or already gone.
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function moveOrCopy(source: Buffer, target: Buffer): void {
  try {
    // On macOS, a hard link to a link would lead to the file behind it.
    if (lstatSync(source).isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), target);
    else linkSync(source, target);
  } catch (error) {
    if (!CANNOT_LINK.includes(errorCode(error) ?? "")) throw error;
    copyToNewFile(source, target);
    return;
  }
  unlinkSync(source);
  tellWatchers(target);
}

/** Puts a file or link at `target`, by calls that fail if something is there. False if so. `source` stays only if it was copied. */
export function placeIfFree(source: Buffer, target: Buffer): boolean {
  try {
    moveOrCopy(source, target);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}
