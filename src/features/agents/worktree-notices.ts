// Notices for whichever agent works in a worktree, also one that the user started. A hook finds them by its folder.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDirectory, makePrivateFolder, readTextFile, realPath, writeAtomically } from "../../system/files.ts";
import type { Paths } from "../../system/paths.ts";
import { digest } from "../../system/secrets.ts";
import type { NoticeContent } from "./notice-content.ts";
import { listWaiting, markAsTold, replaceNotices } from "./notices.ts";

const CONTENT_FILE = "content.json";
const OLDER_CONTENT =
  "What follows is about older content: this worktree has changed since that commit. See whether it still applies before you act on it.";

export interface WorktreeNotice extends NoticeContent {
  /** Each is told once. */
  subject: string;
  text: string;
}

/** `--state-dir` does not move it, or hooks could not find it. */
function locateAll(paths: Paths): string {
  return join(dirname(paths.controllerRecord), "worktree-notices");
}

/** Makes these the notices that wait, by a worktree's path. */
export function replaceWorktreeNotices(paths: Paths, notices: Map<string, WorktreeNotice>): void {
  const all = locateAll(paths);
  const wanted = new Map([...notices].map(([worktree, notice]) => [digest(realPath(worktree) ?? worktree), notice]));
  for (const name of isDirectory(all) ? readdirSync(all) : [])
    if (!wanted.has(name)) rmSync(join(all, name), { recursive: true, force: true });
  for (const [name, { subject, text, ...content }] of wanted) {
    const [file, json] = [join(all, name, CONTENT_FILE), JSON.stringify(content)];
    makePrivateFolder(join(all, name));
    if (readTextFile(file) !== json) writeAtomically(file, json);
    replaceNotices(join(all, name), new Map([[subject, text]]));
  }
}

function findCheckoutTop(directory: string): string | undefined {
  for (let folder = realPath(directory); folder && folder !== dirname(folder); folder = dirname(folder))
    if (existsSync(join(folder, ".git"))) return folder;
  return undefined;
}

/** That of the worktree that a folder lies in, as far as it still holds. The caller must pass it on. */
export async function takeWorktreeNotice(paths: Paths, directory: string): Promise<string | undefined> {
  const worktree = findCheckoutTop(directory);
  if (!worktree) return undefined;
  const folder = join(locateAll(paths), digest(worktree));
  const content = readTextFile(join(folder, CONTENT_FILE));
  if (!content || listWaiting(folder).length === 0) return undefined;
  // Most hooks find no notice, and should not pay for loading Git's code.
  const { compareWithNotice } = await import("./notice-content.ts");
  const standing = await compareWithNotice(worktree, JSON.parse(content));
  const [text] = markAsTold(folder);
  if (!text || standing === "merged") return undefined;
  return standing === "changed" ? `${OLDER_CONTENT}\n\n${text}` : text;
}
