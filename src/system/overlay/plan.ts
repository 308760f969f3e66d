// Turns what an overlay should hide and share into the mounts that Linux can make.
import { accessSync, constants, existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { realPath } from "../files.ts";
import { isInside } from "../paths.ts";
import { listMounts, listSocketPaths, type Mount } from "./mounts.ts";

export interface OverlayRules {
  /** Folders that read as they are, while what is written to them stays in the overlay. */
  covered: string[];
  /** Files and folders that can really be written to, also inside a covered folder. */
  shared: string[];
  /** Shared folders that stay on the mount that they have, since no rename or hard link leads from one to another. */
  inPlace: string[];
  /** Whether all other files are read-only. Otherwise they are shared. */
  locksTheRest: boolean;
}

/** All paths are real. */
export interface MountPlan {
  covered: string[];
  shared: string[];
  readOnly: Mount[];
}

/** Not every file system can be covered, and a look at a network's may hang. */
const COVERABLE = /^(ext[234]|xfs|btrfs|zfs|f2fs|bcachefs|tmpfs|overlay)$/;
/** These hold no files that a program leaves, and a look at an automount point would mount it. */
const KERNEL_PATHS = /^\/(proc|sys|dev)(\/|$)/;

/** Enough for a `lib/node_modules` that is the user's, in a toolchain that is root's. */
const MAX_LOCKED_LEVELS = 2;

function isAllowed(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

function isBelowAny(folders: string[], path: string): boolean {
  return folders.some((folder) => isInside(folder, path));
}

function keepTopmost(paths: string[]): string[] {
  const topmost: string[] = [];
  for (const path of [...paths].sort()) if (!isBelowAny(topmost, path)) topmost.push(path);
  return topmost;
}

/** A folder that holds a mount or one of `inPlace`, or that this user cannot write to, is covered part by part. */
function listCoverable(folder: string, mounts: Mount[], inPlace: string[], lockedAbove = 0): string[] {
  const [own] = mounts.filter(({ path }) => isInside(path, folder)).sort((a, b) => b.path.length - a.path.length);
  if (!COVERABLE.test(own?.type ?? "") || !isAllowed(folder, constants.R_OK | constants.X_OK)) return [];
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const isSplit = [...mounts.map(({ path }) => path), ...inPlace].some(
    (path) => path !== folder && isInside(folder, path),
  );
  const isWritable = isAllowed(folder, constants.W_OK);
  if (isWritable && !isSplit) return [folder];
  const locked = lockedAbove + Number(!isWritable);
  if (locked > MAX_LOCKED_LEVELS) return [];
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => listCoverable(join(folder, name), mounts, inPlace, locked));
}

/** Those that exist, and that this user can reach. */
export function toRealPaths(paths: string[]): string[] {
  return [...new Set(paths.flatMap((path) => (isAllowed(path, constants.F_OK) && realPath(path)) || []))];
}

export function withoutVanished({ covered, shared, readOnly }: MountPlan): MountPlan {
  return {
    covered: covered.filter(existsSync),
    shared: shared.filter(existsSync),
    readOnly: readOnly.filter(({ path }) => existsSync(path)),
  };
}

export function planMounts(rules: OverlayRules): MountPlan {
  const mounts = listMounts();
  const wanted = toRealPaths([...rules.shared, ...rules.inPlace]);
  const inPlace = toRealPaths(rules.inPlace);
  const coverable = toRealPaths(rules.covered).flatMap((folder) => listCoverable(folder, mounts, inPlace));
  const covered = keepTopmost(coverable.filter((folder) => !isBelowAny(wanted, folder)));
  // Through a cover, a socket leads to no server.
  const sockets = toRealPaths(listSocketPaths()).filter((path) => isBelowAny(covered, path));
  const shared = keepTopmost([...wanted.filter((path) => rules.locksTheRest || isBelowAny(covered, path)), ...sockets]);
  const isLocked = ({ path, type, flags }: Mount): boolean =>
    flags.includes("rw") &&
    type !== "autofs" &&
    !KERNEL_PATHS.test(path) &&
    !isBelowAny([...covered, ...shared], path) &&
    isAllowed(path, constants.F_OK);
  return { covered, shared, readOnly: rules.locksTheRest ? mounts.filter(isLocked) : [] };
}
