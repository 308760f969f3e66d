import { existsSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { failed } from "../../../core/errors.ts";
import { makePrivateFolder, writeAtomically } from "../../../system/files.ts";
import type { RecordNote } from "../../../system/git/push-records.ts";
import { randomId } from "../../../system/secrets.ts";
import { shellWord } from "../../../system/text.ts";
import { type Removal, removals } from "../tables.ts";
import type { UntrustedWorktree } from "../trust.ts";
import { deleteWhole, moveFolder, partialName } from "./folders.ts";
import type { Item } from "./items.ts";
import { releaseBase } from "./objects.ts";

export { KEEP_DAYS, KEEP_MS } from "../../worktree-state/index.ts";

/** The two folders that make a worktree: its files, and its own HEAD, index and submodules' repositories. */
export const PARTS = ["path", "gitDir"] as const;
export type Part = (typeof PARTS)[number];

/** A file that each of them has from the moment it is frozen. */
const MARKERS: Record<Part, string> = { path: ".git", gitDir: "commondir" };

export interface SavedItem extends Item {
  /** Where a file's bytes come back from. Version 0.1.0 also used Git's filters, and copies of its own. */
  source?: "blob" | "checkout" | "copy";
  /** The blob's id. */
  indexed?: string;
  /** The copy's name in the archive. */
  copy?: string;
}

export interface ArchiveManifest {
  /** What a restore adds to the kept folder. Unset when the worktree's folder was already gone. */
  items?: SavedItem[];
  /** The same for the Git folder. Version 0.1.0 kept neither folder, and listed all that was in them. */
  gitItems: SavedItem[];
  /** Each one's repository, from the worktree's Git folder. */
  submodules: { path: string; gitDir: string }[];
  /** Its `branch.NAME.*` settings, such as the upstream. */
  branchSettings: [key: string, value: string][];
  /** Since when Git had recorded its pushes, where we had to ask for that. */
  recordNotes?: RecordNote[];
  /** Set if it was untrusted, as it will be again. Stored manifests use this key, so it keeps its name. */
  stranger?: UntrustedWorktree;
  /** Dependency and build folders that are still to be deleted. */
  regenerable?: string[];
  needsCompacting?: boolean;
}

/**
 * One removed worktree. Its folders are kept and not copied, so whatever still writes in them loses nothing. Each
 * stands either aside, one rename from its place, or in the user's private data folder.
 */
export class Archive {
  readonly folder: string;
  readonly objects: string;
  readonly aside: Record<Part, string>;
  readonly stored: Record<Part, string>;
  /** Hard links to the worktree's files, while its teardown runs. */
  readonly links: string;
  /** Copies of those that Git lacks, for the same time. */
  readonly copies: string;
  private readonly manifestFile: string;

  constructor(
    private readonly app: App,
    readonly removal: Removal,
  ) {
    const { id, path, repository } = removal;
    this.folder = join(app.paths.data, "removed", id);
    this.objects = join(this.folder, "objects");
    this.manifestFile = join(this.folder, "manifest.json");
    this.aside = { path: join(dirname(path), `.wts-removed-${id}`), gitDir: join(repository, `wts-removed-${id}`) };
    this.stored = { path: join(this.folder, "worktree"), gitDir: join(this.folder, "git") };
    this.links = join(dirname(path), `.wts-links-${id}`);
    this.copies = join(dirname(path), `.wts-copies-${id}`);
  }

  locate(part: Part): string | undefined {
    return [this.stored[part], this.aside[part]].find(existsSync);
  }

  /**
   * Leaves a part in one of its two places. It is in both after a crash during a copy, or because a program learned
   * the path that the folder then left, and made it again. What that program wrote goes into the real folder.
   */
  async keepInOnePlace(part: Part): Promise<void> {
    const [aside, stored] = [this.aside[part], this.stored[part]];
    if (!existsSync(aside) || !existsSync(stored)) return;
    const isReal = (folder: string): boolean => existsSync(join(folder, MARKERS[part]));
    const [real, other] = isReal(aside) ? [aside, stored] : [stored, aside];
    if (isReal(other)) await deleteWhole(other);
    else await moveFolder(other, join(real, `written-after-removal-${randomId(3)}`));
  }

  copyPath({ copy = "" }: SavedItem): string {
    return join(this.folder, "files", copy);
  }

  /** False once it is being dropped. */
  exists(): boolean {
    return existsSync(this.manifestFile);
  }

  read(): ArchiveManifest {
    return JSON.parse(readFileSync(this.manifestFile, "utf8")) as ArchiveManifest;
  }

  write(manifest: ArchiveManifest): void {
    for (const folder of [dirname(this.folder), this.folder]) makePrivateFolder(folder);
    writeAtomically(this.manifestFile, JSON.stringify(manifest));
  }

  update(change: Partial<ArchiveManifest>): void {
    this.write({ ...this.read(), ...change });
  }

  /** The archive is forgotten even if some of its files cannot be deleted, such as a container's. */
  async drop(): Promise<void> {
    await releaseBase(this.removal);
    // First, so that an archive is never found in part.
    await rm(this.manifestFile, { force: true });
    const left: string[] = [];
    for (const folder of [...Object.values(this.aside), this.folder])
      await deleteWhole(folder).catch(() => left.push(...[folder, partialName(folder)].filter(existsSync)));
    await this.app.db.delete(removals).where(eq(removals.id, this.removal.id));
    if (left.length === 0) return;
    throw failed(
      "cannot_delete",
      `${this.removal.path} can no longer be restored, but some of its files could not be deleted.`,
      `They may be another user's, such as a container's. Run \`sudo rm -rf ${left.map(shellWord).join(" ")}\`.`,
    );
  }
}
