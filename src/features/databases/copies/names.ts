import { basename, extname, isAbsolute, join } from "node:path";
import type { App } from "../../../core/app.ts";
import { digest, randomId } from "../../../system/secrets.ts";
import { asciiWords } from "../../../system/text.ts";
import type { Address } from "../source/address.ts";
import type { Copy } from "../tables.ts";

const MAX_SOURCE_LENGTH = 16;
const MAX_LABEL_LENGTH = 18;
export const MISSING_COPY_MARK = "_wts_not_copied_";

function shorten(text: string, maxLength: number): string {
  return asciiWords(text).join("_").slice(0, maxLength).replace(/_$/, "") || "db";
}

function splitName({ engine, database }: Address): { prefix: string; extension: string } {
  const extension = engine === "sqlite" ? extname(database).replace(/[^.\w]/g, "") : "";
  const stem = engine === "sqlite" ? basename(database, extension) : database;
  return { prefix: `${shorten(stem, MAX_SOURCE_LENGTH)}_wts_`, extension };
}

/**
 * The random end keeps like branches apart, and means that the name is no one else's. It has at most 50 bytes, which
 * leaves room under the engines' 63 for what test runners add, such as Django's `test_`.
 */
export function nameCopy(app: App, source: Address, label: string): string {
  const { prefix, extension } = splitName(source);
  const name = `${prefix}${shorten(label, MAX_LABEL_LENGTH)}_${randomId(5)}`;
  return source.engine === "sqlite" ? join(app.paths.data, "databases", name + extension) : name;
}

function nameMissingCopyAlone(source: Address): string {
  const { prefix, extension } = splitName(source);
  return `${prefix}not_copied_${digest(source.writtenAs ?? source.database).slice(0, 10)}${extension}`;
}

/** For a worktree that has no copy yet: a name that leads nowhere. SQLite would create a file, but not its folder. */
export function nameMissingCopy(app: App, source: Address): string {
  const name = nameMissingCopyAlone(source);
  return source.engine === "sqlite" ? join(app.paths.data, "databases", "not-copied", name) : name;
}

/** Whether we could have given this name, though that copy may be another worktree's or long gone. */
export function isCopyName(source: Address, name: string): boolean {
  if (name.includes(MISSING_COPY_MARK)) return basename(name) === nameMissingCopyAlone(source);
  return new RegExp(`(^|/)${splitName(source).prefix}\\w+_[0-9a-f]{10}(\\.\\w+)?$`).test(name);
}

/** Such a file belongs to its checkout, and is removed and restored with it. */
export function liesInCheckout({ source, database }: Copy): boolean {
  return source.engine === "sqlite" && !isAbsolute(database);
}

/** Its name on the server, or its file's whole path. */
export function locateCopy(copy: Copy, root: string): string {
  return liesInCheckout(copy) ? join(root, copy.database) : copy.database;
}
