import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type AppError, failed, notFound } from "../../core/errors.ts";
import { findRepository, readGitDir } from "../git/repository.ts";
import { type GitResult, git, runGit, tryGit } from "../git/run.ts";
import { collectGarbageIfGrown } from "../runtime.ts";
import { clip } from "../text.ts";
import { commitSnapshot } from "./merge.ts";
import { type Entry, LIST_ENTRIES, parseEntries, pathBytes, pickNotableRows, readable, readDisk } from "./scan.ts";

export interface Snapshot {
  /** The tree that the worktree would have if all of it were committed now. */
  tree: string;
  /** Equal for equal files. It is `tree`, except that a submodule counts by its files and not by its commit. */
  content: string;
  head: string | null;
  dirty: boolean;
  /** What `tree` may be wrong about. */
  uncertain: { path: string; reason: string }[];
  /** Every file in it that is on disk, those of submodules too. */
  files: string[];
  /** The symlinks among them. */
  links: string[];
  /** When the newest of them was written. */
  changedAt: number;
  /** What `tree` has and the disk lacks: the parts that a sparse checkout leaves out, and submodules. */
  absent: { path: string; reason: string }[];
}

export interface QuickSnapshot extends Pick<Snapshot, "tree" | "content" | "head" | "dirty" | "uncertain" | "links"> {
  /** The folders that hold its files. */
  folders: Set<string>;
}

export interface StampedSnapshot {
  snapshot: Snapshot;
  /** For each file, something that any write to it changes. Read before its content was. */
  stamps: Map<string, string>;
}

const MIB = 1024 * 1024;
export const MAX_UNTRACKED_FILE_BYTES: number = 20 * MIB;
const MAX_UNTRACKED_BYTES = 200 * MIB;
const MAX_UNTRACKED_FILES = 20_000;
const SUBMODULE_MODE = "160000";

/** Each of these would let Git skip a look at the disk, write beside the user's index, refuse a file or run a hook. */
const OWN_SETTINGS = [
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.splitIndex=false",
  "index.sparse=false",
  "advice.sparseIndexExpanded=false",
  "core.safecrlf=false",
  "core.hooksPath=/dev/null",
].flatMap((setting) => ["-c", setting]);

/** The folders that lead to these relative paths, each path's innermost first. */
export function collectFolders(files: string[]): Set<string> {
  const folders = new Set<string>();
  for (const file of files)
    for (let folder = dirname(file); folder !== "." && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  return folders;
}

/** One snapshot in the making, in a copy of the index. */
class SnapshotDraft {
  private readonly uncertain: Snapshot["uncertain"] = [];
  private readonly absent: Snapshot["absent"] = [];
  private readonly links: string[] = [];
  private changedAt = 0;
  private readonly stamps = new Map<string, string>();
  private readonly leftOut = new Set<Entry>();
  private readonly submodules = new Map<Entry, Snapshot>();

  constructor(
    private readonly worktree: string,
    private readonly index: string,
    /** Picks the rows of Git's listing whose files we look at ourselves. */
    private readonly pickRows: (listing: string) => string,
  ) {}

  async take(): Promise<StampedSnapshot> {
    this.copyIndex();
    const [listing, tip] = await Promise.all([
      this.git(LIST_ENTRIES),
      tryGit(this.worktree, ["rev-parse", "HEAD", "HEAD^{tree}", "--"]),
    ]);
    if (listing.stderr) this.uncertain.push({ path: ".", reason: clip(listing.stderr, 300) });
    const rows = listing.stdout.toString("latin1");
    const entries = parseEntries(tip ? this.pickRows(rows) : rows);
    await readDisk(this.worktree, entries);
    for (const entry of entries) {
      if (entry.disk?.isFolder) await this.enterFolder(entry);
      else if (entry.disk) this.noteFile(readable(entry.path), entry.disk);
    }
    const takesUntracked = this.limitUntracked(entries);
    await this.distrustIndex(entries);
    await this.addFiles(takesUntracked);

    const tree = await this.writeTree((submodule, folder) => commitSnapshot(folder, submodule));
    const content = this.submodules.size > 0 ? await this.writeTree(async (submodule) => submodule.content) : tree;
    const [head = null, headTree] = tip?.split("\n") ?? [];
    const { uncertain, absent, links, changedAt, stamps } = this;
    const dirty = uncertain.length > 0 || (head ? tree !== headTree : stamps.size > 0);
    const files = [...stamps.keys()].sort();
    return { snapshot: { tree, content, head, dirty, uncertain, files, links, changedAt, absent }, stamps };
  }

  private noteFile(path: string, { stamp, isLink, changedAt }: NonNullable<Entry["disk"]>): void {
    this.stamps.set(path, stamp);
    if (isLink) this.links.push(path);
    this.changedAt = Math.max(this.changedAt, changedAt);
  }

  /** The copy keeps the index's time, by which Git tells which entries are too new to trust. */
  private copyIndex(): void {
    const original = join(readGitDir(this.worktree), "index");
    const stats = statSync(original, { throwIfNoEntry: false });
    if (!stats) return;
    copyFileSync(original, this.index);
    const seconds = Math.floor(stats.mtimeMs / 1000);
    utimesSync(this.index, seconds, seconds);
  }

  /** A folder is listed where it is a submodule or another repository, or has replaced a file. */
  private async enterFolder(entry: Entry): Promise<void> {
    const path = readable(entry.path);
    const folder = join(this.worktree, path);
    if (!existsSync(join(folder, ".git"))) {
      if (entry.tracked?.mode !== SUBMODULE_MODE) return;
      this.absent.push({ path, reason: "a submodule that is not checked out" });
      const isHidden = readdirSync(folder).length > 0;
      if (isHidden) this.uncertain.push({ path, reason: "a submodule that is not checked out has files in it" });
      return;
    }
    this.leftOut.add(entry);
    const isOtherWorktree = !entry.tracked && (await findRepository(folder)) === (await findRepository(this.worktree));
    if (isOtherWorktree) return;
    const { snapshot, stamps } = await takeStampedSnapshot(folder);
    this.submodules.set(entry, snapshot);
    for (const [file, stamp] of stamps) this.stamps.set(`${path}/${file}`, stamp);
    for (const doubt of snapshot.uncertain) this.uncertain.push({ ...doubt, path: join(path, doubt.path) });
    for (const part of snapshot.absent) this.absent.push({ ...part, path: join(path, part.path) });
    for (const link of snapshot.links) this.links.push(`${path}/${link}`);
    this.changedAt = Math.max(this.changedAt, snapshot.changedAt);
  }

  /** What is taken in stays in the repository until `git gc`, so a forgotten dump or `node_modules` must not be. */
  private limitUntracked(entries: Entry[]): boolean {
    const untracked = entries.filter(({ tracked, disk }) => !tracked && disk && !disk.isFolder);
    const large = untracked.filter(({ disk }) => (disk?.bytes ?? 0) > MAX_UNTRACKED_FILE_BYTES);
    for (const entry of large) this.leftOut.add(entry);
    const bytes = untracked.reduce((sum, entry) => sum + (this.leftOut.has(entry) ? 0 : (entry.disk?.bytes ?? 0)), 0);
    const fits = untracked.length <= MAX_UNTRACKED_FILES && bytes <= MAX_UNTRACKED_BYTES;

    const paths = (fits ? large : untracked).map(({ path }) => readable(path));
    const reason = fits
      ? `untracked and larger than ${MAX_UNTRACKED_FILE_BYTES / MIB} MiB`
      : `over ${MAX_UNTRACKED_FILES} files or ${MAX_UNTRACKED_BYTES / MIB} MiB are untracked`;
    for (const path of paths) this.stamps.delete(path);
    for (const path of new Set(paths.map((path) => (fits ? path : path.replace(/\/.*/s, "")))))
      this.uncertain.push({ path, reason });
    return fits;
  }

  /**
   * Makes Git read the files that it would take for unchanged: those marked so, and those whose time was set back,
   * since it compares whole seconds. Only what a sparse checkout leaves out is taken from the index.
   */
  private async distrustIndex(entries: Entry[]): Promise<void> {
    const isSparse =
      entries.some(({ tracked }) => tracked?.skipped) &&
      (await tryGit(this.worktree, ["config", "--type=bool", "core.sparseCheckout"])) === "true";
    if (isSparse) this.noteSparse(entries.filter(({ tracked, disk }) => tracked?.skipped && !disk));
    await this.setEntries(
      entries.flatMap(({ path, tracked, disk }) =>
        tracked && (tracked.skipped ? disk || !isSparse : tracked.assumed || disk?.backdated)
          ? `${tracked.mode} ${tracked.id}\t${path}`
          : [],
      ),
    );
  }

  /** Each is named by the topmost folder that is missing. */
  private noteSparse(leftOut: Entry[]): void {
    const present = collectFolders([...this.stamps.keys()]);
    const parts = leftOut
      .map(({ path }) => readable(path))
      .map((path) => [...collectFolders([path])].findLast((folder) => !present.has(folder)) ?? path);
    for (const path of new Set(parts)) this.absent.push({ path, reason: "left out by a sparse checkout" });
  }

  private async addFiles(takesUntracked: boolean): Promise<void> {
    const pathspecs = [...this.leftOut].map(({ path }) => `:(exclude,literal)${path}\0`);
    const args = ["add", takesUntracked ? "--all" : "--update", "--sparse", "--ignore-errors"];
    const { exitCode, stderr } = await this.run([...args, "--pathspec-from-file=-", "--pathspec-file-nul"], pathspecs);
    if (exitCode !== 0) this.uncertain.push({ path: ".", reason: clip(stderr, 300) });
  }

  private async writeTree(idOf: (submodule: Snapshot, folder: string) => Promise<string>): Promise<string> {
    const rows = [...this.submodules].map(
      async ([{ path }, submodule]) =>
        `${SUBMODULE_MODE} ${await idOf(submodule, join(this.worktree, readable(path)))}\t${path}`,
    );
    await this.setEntries(await Promise.all(rows));
    return (await this.git(["write-tree"])).stdout.toString().trim();
  }

  private async setEntries(rows: string[]): Promise<void> {
    const input = rows.map((row) => `${row}\0`);
    if (input.length > 0) await this.git(["update-index", "-z", "--index-info"], input);
  }

  private run(args: string[], input: string[] = []): Promise<GitResult> {
    const options = { env: { GIT_INDEX_FILE: this.index }, input: pathBytes(input.join("")) };
    return runGit(this.worktree, [...OWN_SETTINGS, ...args], options);
  }

  private async git(args: string[], input?: string[]): Promise<GitResult> {
    const result = await this.run(args, input);
    if (result.exitCode === 0) return result;
    const message = `Could not take a snapshot of ${this.worktree}: ${result.stderr}`;
    throw failed("snapshot_failed", message, "Run `git status` there and follow its advice.");
  }
}

export function missingError(worktree: string): AppError {
  return notFound("worktree_missing", `${worktree} is no longer a worktree.`, "`wts wt list` shows those that are.");
}

function assertIsWorktree(worktree: string): void {
  if (!existsSync(join(worktree, ".git"))) throw missingError(worktree);
}

async function takeDraft(worktree: string, pickRows: (listing: string) => string): Promise<StampedSnapshot> {
  const scratch = mkdtempSync(join(tmpdir(), "wts-snapshot-"));
  try {
    return await new SnapshotDraft(worktree, join(scratch, "index"), pickRows).take();
  } finally {
    collectGarbageIfGrown();
    rmSync(scratch, { recursive: true, force: true });
    // If a removal moved it away meanwhile, neither Git's error nor the files that were still found mean anything.
    assertIsWorktree(worktree);
  }
}

export function takeStampedSnapshot(worktree: string): Promise<StampedSnapshot> {
  return takeDraft(worktree, (listing) => listing);
}

/** For lists and pages. It trusts Git that a plain tracked file is unchanged, unless the file is among `written`. */
export async function takeQuickSnapshot(worktree: string, written: string[]): Promise<QuickSnapshot> {
  const also = new Set(written.map((path) => Buffer.from(path).toString("latin1")));
  let others: string[] = [];
  const { snapshot } = await takeDraft(worktree, (listing) => {
    const { rows, folders } = pickNotableRows(listing, also);
    others = [...folders].map((folder) => `${readable(folder)}*`);
    return rows;
  });
  const { tree, content, head, dirty, uncertain, links, files } = snapshot;
  return { tree, content, head, dirty, uncertain, links, folders: collectFolders([...files, ...others]) };
}

/** What is on disk in a worktree, ignored files left out. It writes objects, and no index, ref or stash. */
export async function takeSnapshot(worktree: string): Promise<Snapshot> {
  return (await takeStampedSnapshot(worktree)).snapshot;
}

/** The paths that differ between two trees or commits. Throws if `git gc` has pruned one. */
export async function changedPaths(repository: string, from: string, to: string): Promise<string[]> {
  if (from === to) return [];
  const options = ["-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", "--end-of-options"];
  return (await git(repository, ["diff-tree", ...options, from, to])).split("\0").slice(0, -1);
}
