import { mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { tryGit } from "../../../../system/git/run.ts";
import { isInside } from "../../../../system/paths.ts";
import { type Snapshot, takeSnapshot } from "../../../../system/snapshot/take.ts";
import { MAX_LINKED_FILES } from "../../surroundings/inputs.ts";
import { type CheckoutLayout, followLinks } from "../../surroundings/layout.ts";
import { readEntries } from "../../surroundings/outside-files.ts";
import { isExecutable, makeCopy, planCopy, type Size } from "./copy.ts";

const ROOM: Size = { entries: MAX_LINKED_FILES, bytes: 1024 * 1024 * 1024 };
const FOLDERS_PER_BATCH = 200;

/** The links of a workspace were pointed at copies in `folder`, which turned its snapshot from `before` into `after`. */
export interface Relinking {
  folder: string;
  before: Snapshot;
  after: Snapshot;
}

export interface LinkRequest {
  layout: CheckoutLayout;
  mayCopy(realPath: string): boolean;
  /** The run's copy, if this real path is a Python environment. */
  copyPython(path: string): Promise<string | undefined>;
  note(text: string): void;
}

/** Each link that leads out of the workspace, and where to. One that leads to another link inside follows that one. */
async function findLeavingLinks(root: string): Promise<{ link: string; target: string }[]> {
  const links: { link: string; target: string }[] = [];
  const folders = [root];
  for (const [index, folder] of folders.entries()) {
    if (index % FOLDERS_PER_BATCH === FOLDERS_PER_BATCH - 1) await nextTurn();
    for (const entry of readEntries(folder)) {
      const link = join(folder, entry.name);
      if (entry.isDirectory() && entry.name !== ".git") folders.push(link);
      const target = entry.isSymbolicLink() ? resolve(folder, readlinkSync(link)) : root;
      // What lies beside the checkout goes with it.
      if (!isInside(dirname(root), target)) links.push({ link, target: followLinks(link)?.path ?? target });
    }
  }
  return links.sort((a, b) => a.target.length - b.target.length);
}

/** What the run gets in place of `target`, if anything. A copy is made in `folder`. */
async function replaceTarget(target: string, folder: string, request: LinkRequest): Promise<string | undefined> {
  const { layout, mayCopy, copyPython, note } = request;
  const stats = followLinks(target)?.stats;
  // A program finds its other files by its real path.
  if (stats && (isExecutable(stats) || !(stats.isFile() || stats.isDirectory()))) return undefined;
  const own = layout.ownCounterpart(target);
  if (own && isInside(layout.root, followLinks(own)?.path ?? "/")) return own;
  const python = await copyPython(target);
  if (python) return python;
  const plan = await planCopy(target, ROOM, mayCopy);
  if (!plan)
    return void note(`${target} is too large, private or unreadable to copy, so what this run writes there stays.`);
  mkdirSync(folder, { recursive: true });
  await makeCopy(plan, join(folder, basename(target)));
  return join(folder, basename(target));
}

/** Points the links that leave a new workspace at copies, so that what is written through them goes with the run. */
export async function redirectLinks(request: LinkRequest): Promise<Relinking | undefined> {
  const { root } = request.layout;
  const folder = join(dirname(root), "linked");
  const replacements = new Map<string, string>();
  const changes = new Map<string, string>();
  for (const [index, { link, target }] of (await findLeavingLinks(root)).entries()) {
    const [outer, copy] = [...replacements].find(([outer]) => isInside(outer, target)) ?? [];
    const replacement =
      outer && copy
        ? join(copy, relative(outer, target))
        : await replaceTarget(target, join(folder, `${index}`), request);
    if (!replacement) continue;
    replacements.set(target, replacement);
    changes.set(link, replacement);
  }
  if (changes.size === 0) return undefined;

  const before = await takeSnapshot(root);
  for (const [link, replacement] of changes) {
    rmSync(link);
    symlinkSync(replacement, link);
    // A gate may check that `git status` is clean.
    if (before.links.includes(relative(root, link)))
      await tryGit(dirname(link), ["update-index", "--assume-unchanged", "--", basename(link)], { inAnyFolder: true });
  }
  return { folder, before, after: await takeSnapshot(root) };
}

/** A snapshot as it would be with the commit's own links, as long as nothing else has changed. */
export function withCommittedLinks(snapshot: Snapshot, relinking: Relinking | undefined): Snapshot {
  if (snapshot.tree !== relinking?.after.tree) return snapshot;
  const { tree, content, dirty } = relinking.before;
  return { ...snapshot, tree, content, dirty };
}
