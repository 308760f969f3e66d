import { execFile } from "node:child_process";
import { constants, existsSync, lstatSync } from "node:fs";
import { copyFile, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../environment.ts";
import type { Install } from "./installs.ts";

/** `copy`: an edit in one worktree shows in no other. `store`: hard links into the package manager's own store. */
export const SHARING_MODES = ["copy", "store"] as const;
export type SharingMode = (typeof SHARING_MODES)[number];

/** These have no store to clone from, and they complete a folder that they find filled. */
const MANAGERS_WITHOUT_STORE = ["npm", "yarn", "composer"];
/** Caches hold absolute paths, and Vite's holds the lock of the server that runs there. */
const CACHES = [".cache", ".vite", ".vite-temp"];

/** Whether the file system of `folder` can copy on write, as Btrfs, XFS and APFS can. */
export async function canClone(folder: string): Promise<boolean> {
  const probe = join(folder, `.wts-probe-${crypto.randomUUID()}`);
  try {
    await writeFile(probe, "probe");
    await copyFile(probe, `${probe}-clone`, constants.COPYFILE_FICLONE_FORCE);
    return true;
  } catch {
    return false;
  } finally {
    await Promise.all([probe, `${probe}-clone`].map((file) => rm(file, { force: true })));
  }
}

/** Tells each package manager how to get files out of its store. */
export async function sharingVariables(mode: SharingMode, worktree: string, isForNpm: boolean): Promise<Environment> {
  if (mode === "store") return { YARN_NM_MODE: "hardlinks-global" };
  return {
    // It is meant for an older pnpm, and npm would warn of it at each start.
    ...(isForNpm ? {} : { npm_config_package_import_method: "clone-or-copy" }),
    pnpm_config_package_import_method: "clone-or-copy",
    YARN_NM_MODE: "classic",
    // Where uv cannot clone, it falls back on hard links.
    UV_LINK_MODE: (await canClone(worktree)) ? "clone" : "copy",
  };
}

/** Bun takes that setting only as an option. Its `copyfile` clones where it can, and so does macOS's default. */
export const BUN_COPIES = "--backend=copyfile";

export function withSharingOption(mode: SharingMode, argv: string[]): string[] {
  const isBunInstall = argv[0] === "bun" && argv[1] === "install" && !argv.some((word) => word.startsWith("--backend"));
  return mode === "copy" && isBunInstall && process.platform === "linux" ? [...argv, BUN_COPIES] : argv;
}

async function haveSameContent(...files: [string, string]): Promise<boolean> {
  const [first, second] = await Promise.all(files.map((file) => readFile(file).catch(() => undefined)));
  return Boolean(first && second?.equals(first));
}

/**
 * Gives `target` a copy-on-write clone of what the same lock file installed in `source`, so that the install finds
 * little to do. False if that cannot be done; then nothing is changed.
 */
export async function cloneInstalled(
  source: string,
  target: string,
  { dir, manager, lockFile, output }: Install,
  signal: AbortSignal,
): Promise<boolean> {
  if (!lockFile || !output || !MANAGERS_WITHOUT_STORE.includes(manager)) return false;
  const [from, to] = [join(source, dir, output), join(target, dir, output)];
  if (!lstatSync(from, { throwIfNoEntry: false })?.isDirectory() || existsSync(to)) return false;
  if (!(await haveSameContent(join(source, dir, lockFile), join(target, dir, lockFile)))) return false;
  if (!(await canClone(dirname(to)))) return false;

  const drafts = await mkdtemp(join(dirname(to), ".wts-clone-"));
  try {
    // Git ignores the draft, so that no status or snapshot reads it.
    await writeFile(join(drafts, ".gitignore"), "*");
    const draft = join(drafts, output);
    const clone = process.platform === "darwin" ? "-c" : "--reflink=always";
    await promisify(execFile)("cp", ["-a", clone, from, draft], { signal });
    for (const cache of CACHES) await rm(join(draft, cache), { recursive: true, force: true });
    await rename(draft, to);
    return true;
  } catch {
    // As when the two lie on different file systems.
    signal.throwIfAborted();
    return false;
  } finally {
    await rm(drafts, { recursive: true, force: true });
  }
}
