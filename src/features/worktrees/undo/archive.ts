import { constants, readFileSync } from "node:fs";
import { copyFile, open, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { eq } from "drizzle-orm";
import pLimit from "p-limit";
import type { App } from "../../../core/app.ts";
import { makePrivateFolder, writeAtomically } from "../../../system/files.ts";
import { tryGit } from "../../../system/git.ts";
import { isInside } from "../../../system/paths.ts";
import { gitDirOf, type Worktree } from "../../../system/repository.ts";
import { digest } from "../../../system/secrets.ts";
import { type Removal, removals } from "../tables.ts";
import { type Stranger, Trust } from "../trust.ts";
import { listGitItems, onDisk } from "./inventory.ts";
import { packObjects, releaseBase } from "./objects.ts";
import { equalsBlob, type SavedItem, type Selection } from "./selection.ts";

export const KEEP_DAYS = 30;
export const KEEP_MS: number = KEEP_DAYS * 24 * 3_600_000;

export interface Manifest {
  /** Unset when the folder was already gone. */
  items?: SavedItem[];
  gitItems: SavedItem[];
  /** Each one's repository, from the worktree's Git folder. */
  submodules: { path: string; gitDir: string }[];
  /** Its `branch.NAME.*` settings, such as the upstream. */
  branchSettings: [key: string, value: string][];
  /** Set if it was untrusted, as it will be again. */
  stranger?: Stranger;
}

async function branchSettings({ repository, branch }: Removal): Promise<Manifest["branchSettings"]> {
  const rows = (await tryGit(repository, ["config", "--local", "-z", "--get-regexp", "^branch\\."])) ?? "";
  return rows.split("\0").flatMap((row) => {
    const [, name, key = "", value = ""] = row.match(/^branch\.([^\n]+)\.([^.\n]+)\n(.*)$/s) ?? [];
    return name === branch ? [[key, value]] : [];
  });
}

/** One removed worktree, in the user's private data folder. */
export class Archive {
  readonly folder: string;
  readonly objects: string;

  constructor(
    private readonly app: App,
    private readonly removal: Removal,
  ) {
    this.folder = join(app.paths.data, "removed", removal.id);
    this.objects = join(this.folder, "objects");
  }

  fileOf({ copy = "" }: SavedItem): string {
    return join(this.folder, "files", copy);
  }

  read(): Manifest {
    return JSON.parse(readFileSync(join(this.folder, "manifest.json"), "utf8")) as Manifest;
  }

  /** With `earlier`, it adds what is new or changed since, and keeps what has been deleted. */
  async save({ head }: Worktree, selection: Selection | undefined, earlier?: Manifest): Promise<Manifest> {
    const { removal } = this;
    for (const folder of [join(this.folder, ".."), this.folder, join(this.folder, "files")]) makePrivateFolder(folder);
    const gitItems = (await listGitItems(removal.gitDir)).map(
      (item): SavedItem => (item.kind === "file" ? { ...item, source: "copy" } : item),
    );
    await this.copy(removal.gitDir, gitItems, earlier?.gitItems);
    await this.copy(removal.path, selection?.items ?? [], earlier?.items);
    await packObjects(
      removal,
      [head, removal.head].filter((tip) => tip !== null),
      gitItems,
      this.objects,
    );

    const manifest: Manifest = {
      items: selection && withDeleted(selection.items, earlier?.items ?? []),
      gitItems,
      submodules: (selection?.submodules ?? [])
        .map((path) => ({ path, gitDir: gitDirOf(join(removal.path, path)) }))
        .filter(({ gitDir }) => isInside(removal.gitDir, gitDir))
        .map(({ path, gitDir }) => ({ path, gitDir: relative(removal.gitDir, gitDir) })),
      branchSettings: await branchSettings(removal),
      stranger: this.app.use(Trust).strangerIn(removal.repository, removal),
    };
    writeAtomically(join(this.folder, "manifest.json"), JSON.stringify(manifest));
    return manifest;
  }

  async drop(): Promise<void> {
    await releaseBase(this.removal);
    // First, so that an archive is never found in part.
    await rm(join(this.folder, "manifest.json"), { force: true });
    await rm(this.folder, { recursive: true, force: true });
    await this.app.db.delete(removals).where(eq(removals.id, this.removal.id));
  }

  private async copy(root: string, items: SavedItem[], earlier: SavedItem[] = []): Promise<void> {
    const have = new Set(earlier.map(({ copy }) => copy));
    const wanted = items.filter(({ source }) => source === "copy");
    const outcomes = await Promise.allSettled(
      wanted.map(
        limited(async (item: SavedItem) => {
          if (await equalsBlob(root, item)) {
            item.source = "blob";
            return;
          }
          item.copy = digest([root, item.path, item.stamp]);
          if (have.has(item.copy)) return;
          await copyFile(onDisk(root, item.path), this.fileOf(item), constants.COPYFILE_FICLONE);
          // The original is about to be deleted, so the copy must survive a power cut.
          const copy = await open(this.fileOf(item));
          await copy.sync().finally(() => copy.close());
        }),
      ),
    );
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
}

function limited<T>(work: (item: T) => Promise<void>): (item: T) => Promise<void> {
  const limit = pLimit(8);
  return (item) => limit(work, item);
}

/** Parents still come before what is in them. */
function withDeleted(now: SavedItem[], earlier: SavedItem[]): SavedItem[] {
  const all = new Map(now.map((item) => [item.path, item]));
  for (const item of earlier) {
    const parent = item.path.slice(0, Math.max(item.path.lastIndexOf("/"), 0));
    if (!all.has(item.path) && (!parent || all.get(parent)?.kind === "folder")) all.set(item.path, item);
  }
  return [...all.values()];
}
