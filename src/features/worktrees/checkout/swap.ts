// Exchanges a checkout's files with no moment in which a save can be lost. An old file is taken away by a rename and
// looked at only afterwards, and a new one is put in place by a call that fails if something is there.
import { lutimesSync, mkdirSync, readdirSync, realpathSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../../../core/errors.ts";
import { readTextFile, writeAtomically } from "../../../system/files.ts";
import { createPacer } from "../../../system/pacing.ts";
import { processTable } from "../../../system/processes/table.ts";
import { type RawPath, readable } from "../../../system/snapshot/scan.ts";
import { collectFolders } from "../../../system/snapshot/take.ts";
import { deleteFolder, renameOnOneFileSystem } from "../undo/folders.ts";
import { listItems, onDisk } from "../undo/items.ts";
import { isFileInside, listParents, statInside } from "./changes.ts";
import type { KeptCopies } from "./kept-copies.ts";
import { placeIfFree } from "./no-overwrite.ts";
import { readStamp, type Stamp } from "./stamp.ts";

interface Step {
  path: RawPath;
  /** The file that may be thrown away, as it was before Git checked it. */
  before?: Stamp;
  /** The content of the new file. */
  after?: string;
  /** A submodule's folder, which Git makes empty. */
  isFolder?: boolean;
  wasFolder?: boolean;
}

/** After this many saves in a row get there first, the last one stays in place, as a local change. */
const MAX_TRIES = 20;
const MAX_PLAN_BYTES = 512 * 1024 * 1024;

/** Runs a call on a path that another program may have changed a moment ago. */
function tolerating(codes: string[], call: () => unknown): void {
  try {
    call();
  } catch (error) {
    if (!codes.includes(errorCode(error) ?? "")) throw error;
  }
}

export class Swap {
  /** In the checkout, and so on its file system. Git and most watchers pass over a folder that is called `.git`. */
  private readonly aside: RawPath;
  private steps: Step[] = [];
  private isUndone = false;

  /** One with the same `name` can finish what a killed controller began. */
  constructor(
    private readonly checkout: string,
    private readonly name: string,
    private readonly copies: KeptCopies,
  ) {
    this.aside = `${name}/.git`;
  }

  private at(path: RawPath): Buffer {
    return onDisk(this.checkout, path);
  }

  private get planFile(): string {
    return join(this.checkout, this.aside, "plan.json");
  }

  /** Notes the files that may go. Git must check them after this. Returns the folder for the new ones. */
  async prepare(leaving: RawPath[]): Promise<string> {
    for (const path of leaving) this.steps.push({ path, before: await readStamp(this.checkout, path) });
    const folder = join(this.checkout, this.aside, "new");
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  private async plan(changed: Set<RawPath>): Promise<void> {
    const folder = join(this.checkout, this.aside, "new");
    const items = await listItems(folder);
    const parents = collectFolders(items.map(({ path }) => path));
    const steps = new Map(this.steps.map((step) => [step.path, step]));
    for (const { path, kind } of items) {
      // A sparse checkout may also bring back files that the commits agree on.
      if (parents.has(path) || (!changed.has(path) && statInside(this.checkout, path))) continue;
      const after = (await readStamp(folder, path))?.content;
      steps.set(path, { ...steps.get(path), path, after, isFolder: kind === "folder" });
    }
    // What only goes comes first, since a folder may take the place of a file, or a file that of a folder.
    const arrives = ({ after, isFolder }: Step): number => Number(Boolean(after || isFolder));
    this.steps = [...steps.values()].sort((a, b) => arrives(a) - arrives(b));
    for (const step of this.steps) step.wasFolder = statInside(this.checkout, step.path)?.isDirectory();
    writeAtomically(this.planFile, JSON.stringify(this.steps));
  }

  /** Where a file that is taken away waits. The second place is for one in a folder that is a file system of its own. */
  private listWaitingPlaces(path: RawPath, label: string): [RawPath, RawPath] {
    return [`${this.aside}/${label}`, join(dirname(path), `${this.name}-${label}`)];
  }

  private findTaken(path: RawPath, label: string): RawPath | undefined {
    return this.listWaitingPlaces(path, label).find((place) => statInside(this.checkout, place));
  }

  private take(path: RawPath, label: string): void {
    if (!isFileInside(this.checkout, path)) return;
    const [aside, beside] = this.listWaitingPlaces(path, label);
    tolerating(["ENOENT"], () => {
      if (!renameOnOneFileSystem(this.at(path), this.at(aside))) renameSync(this.at(path), this.at(beside));
    });
  }

  private removeIfEmpty(folder: RawPath): void {
    if (statInside(this.checkout, folder)?.isDirectory())
      tolerating(["ENOTEMPTY", "EEXIST", "ENOENT", "EBUSY", "EACCES"], () => rmdirSync(this.at(folder)));
  }

  /** Removes a folder that holds nothing but folders. */
  private removeEmptyTree(folder: RawPath): void {
    if (!statInside(this.checkout, folder)?.isDirectory()) return;
    for (const name of readdirSync(this.at(folder), "buffer"))
      this.removeEmptyTree(`${folder}/${Buffer.from(name).toString("latin1")}`);
    this.removeIfEmpty(folder);
  }

  private keepWhatIsAt(path: RawPath): void {
    tolerating(["ENOENT"], () => this.copies.keep(path));
  }

  private makeFolders(folders: RawPath[]): void {
    for (const folder of folders) {
      if (isFileInside(this.checkout, folder)) this.keepWhatIsAt(folder);
      tolerating(["EEXIST"], () => mkdirSync(this.at(folder)));
    }
  }

  private placeIfFree(source: RawPath, path: RawPath): boolean {
    this.makeFolders(listParents(path));
    this.removeEmptyTree(path);
    return placeIfFree(this.at(source), this.at(path));
  }

  /** `changed` has the paths in which the two commits differ. */
  async apply(changed: Set<RawPath>): Promise<void> {
    await this.plan(changed);
    const pace = createPacer();
    for (const [index, { path, after, isFolder }] of this.steps.entries()) {
      const source = `${this.aside}/new/${path}`;
      // Or a build that ran while the filters did would seem newer than the file.
      if (after) lutimesSync(this.at(source), new Date(), new Date());
      this.take(path, `old-${index}`);
      if (isFolder) this.makeFolders([...listParents(path), path]);
      for (let tries = 0; after && !this.placeIfFree(source, path) && tries < MAX_TRIES; tries++)
        this.keepWhatIsAt(path);
      await pace();
    }
  }

  /** Reads how far an earlier process planned. False if no file of the checkout has been touched. */
  resume(): boolean {
    this.steps = JSON.parse(readTextFile(this.planFile, MAX_PLAN_BYTES) ?? "[]");
    return this.steps.length > 0;
  }

  /** Puts the old files back, wherever `apply` was cut short. What was saved over a new file stays. It can be repeated. */
  async undo(): Promise<void> {
    this.isUndone = true;
    for (const [index, { path, before, after }] of [...this.steps.entries()].reverse()) {
      const old = this.findTaken(path, `old-${index}`);
      if (after && (old || !before) && (await readStamp(this.checkout, path))?.content === after)
        this.take(path, `new-${index}`);
      if (old && !listParents(path).some((parent) => isFileInside(this.checkout, parent))) this.placeIfFree(old, path);
    }
  }

  /** Keeps each taken file that is not what we meant to take, or that a program can still write to, and deletes the rest. */
  async finish(): Promise<void> {
    const taken = this.steps.flatMap((step, index) =>
      (["old", "new"] as const).flatMap((side) => {
        const place = this.findTaken(step.path, `${side}-${index}`);
        return place ? { ...step, side, place } : [];
      }),
    );
    // In this order, since a program that has closed a file by now has no name left to open it by.
    const root = realpathSync(this.checkout);
    const written = taken.length > 0 ? await (await processTable()).listWritten(root) : [];
    for (const { path, before, after, side, place } of taken) {
      const now = await readStamp(this.checkout, place);
      const expected = side === "old" ? before?.mtimeMs === now?.mtimeMs && before?.content : after;
      if (!now || now.content !== expected || written.includes(join(root, readable(place))))
        this.copies.keep(path, place);
      else if (!place.startsWith(`${this.aside}/`)) rmSync(this.at(place));
    }
    await deleteFolder(join(this.checkout, this.name));
    this.removeEmptyFolders();
  }

  /** Removes the folders that the last file has left, as Git does, and that of a submodule which is gone. */
  private removeEmptyFolders(): void {
    const listPaths = (isWanted: (step: Step) => unknown): RawPath[] =>
      this.steps.filter(isWanted).map(({ path }) => path);
    const gone = listPaths(({ before, after }) => !(this.isUndone ? before : after));
    const staying = new Set(listPaths(({ wasFolder, isFolder }) => (this.isUndone ? wasFolder : isFolder)));
    const folders = [...new Set([...gone, ...collectFolders(gone)]).difference(staying)];
    for (const folder of folders.sort((a, b) => b.length - a.length)) this.removeIfEmpty(folder);
  }
}
