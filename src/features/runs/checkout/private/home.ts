import { existsSync, lstatSync, mkdirSync, renameSync, rmSync, type Stats, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { debug } from "../../../../system/diagnostics.ts";
import type { Environment } from "../../../../system/environment.ts";
import { isDirectory, realPath } from "../../../../system/files.ts";
import { isInside } from "../../../../system/paths.ts";
import { collectFolders } from "../../../../system/snapshot/take.ts";
import { followLinks } from "../../surroundings/layout.ts";
import { readEntries } from "../../surroundings/outside-files.ts";
import { type CopyPlan, makeCopy, planCopy, type Size } from "./copy.ts";
import {
  INSTALL_CACHES,
  isShared,
  KEYS_AND_ENGINES,
  MOVABLE,
  MOVED,
  NAMED_CACHES,
  PROGRAM_FOLDERS,
  ROUTINELY_WRITTEN,
  SHARED_FOLDERS,
  TOOLCHAINS,
  toUsualPath,
  UNPACKED,
  UV_FOLDERS,
} from "./shared-folders.ts";
import { watchLinks } from "./watched-links.ts";

const MIB = 1024 * 1024;
const ROOM_FOR_TINY: Size = { entries: 20, bytes: MIB / 4 };
const ROOM_FOR_ONE: Size = { entries: 200, bytes: 4 * MIB };
const ROOM_FOR_ALL: Size = { entries: 2_000, bytes: 32 * MIB };

/** Each thing in these is copied or shared by itself. */
const OPENED = new Set([MOVED, ...collectFolders([...SHARED_FOLDERS]), ...Object.values(MOVABLE), ...PROGRAM_FOLDERS]);
/** On macOS, a look into these asks the user for permission, or downloads files. */
const PERSONAL = /^((Desktop|Documents|Downloads|Movies|Music|Pictures|\.Trash)(\/|$)|Library\/)/;
const SETTING = /^\.([^/]+$|config\/)/;

/** A folder that it protects need not be watched. */
interface Protection {
  protects(realPath: string): boolean;
}

/**
 * A home folder for one run, which reads like the user's. What is small is copied, so that writes end with the run.
 * Toolchains, caches, keys, checkouts and what is large are links. A folder is never half of each, which would tear a database.
 */
export class PrivateHome {
  readonly folder: string;
  readonly usersHome: string;
  private readonly realHome: string;
  /** The user's folders that a variable has moved, by their path in this home. */
  private readonly moved = new Map<string, string>();
  /** Real paths. */
  private readonly neverCopied: string[];
  /** The real paths of the folders that runs may write to. */
  private readonly unwatched: string[];
  /** The paths of this home that are links to the user's. */
  private readonly links: string[] = [];

  /** `ownFolders` are ours. To read the database there would drop its lock. */
  constructor(
    private readonly workspace: string,
    private readonly users: Environment,
    ownFolders: string[],
    sharedFolders: string[],
  ) {
    this.folder = join(workspace, "home");
    this.usersHome = users.HOME ?? homedir();
    this.realHome = realPath(this.usersHome) ?? this.usersHome;
    for (const { path, given } of this.listGiven())
      if (relative(this.usersHome, given) !== path) this.moved.set(join(MOVED, path), given);
    const kept = [...this.listUsersPaths(KEYS_AND_ENGINES), ...sharedFolders];
    this.neverCopied = [...ownFolders, ...kept.flatMap((path) => followLinks(path)?.path ?? [])];
    const known = this.listUsersPaths(ROUTINELY_WRITTEN);
    this.unwatched = [...ownFolders, ...[...known, ...sharedFolders].map((path) => realPath(path) ?? path)];
  }

  async fill(): Promise<void> {
    const room = { ...ROOM_FOR_ALL };
    const moved = [...collectFolders([...this.moved.keys()]), ...this.moved.keys()];
    const opened = [""];
    const others: string[] = [];
    for (const folder of opened) {
      mkdirSync(join(this.folder, folder), { mode: 0o700 });
      const paths = readEntries(this.locate(folder)).map(({ name }) => join(folder, name));
      for (const path of new Set([...paths, ...moved.filter((path) => dirname(path) === (folder || "."))]))
        if (!UNPACKED.includes(toUsualPath(path))) (OPENED.has(toUsualPath(path)) ? opened : others).push(path);
    }
    const left = new Set(this.sortForCopying(others));
    // Most tools keep a few hidden files that they write at each start, which must not become links in a crowded home.
    for (const path of left)
      if (path.startsWith(".") && (await this.copyIfFits(path, ROOM_FOR_TINY, room))) left.delete(path);
    for (const path of left) {
      if ((await this.copyIfFits(path, ROOM_FOR_ONE, room)) || !existsSync(this.locate(path))) continue;
      symlinkSync(this.locate(path), join(this.folder, path));
      this.links.push(path);
    }
  }

  /** A set-up may install a toolchain and fill caches. Its other writes through a link are looked for. */
  beginSetup(overlay?: Protection): void {
    this.watch(
      this.links.filter((path) => !isShared(path)),
      overlay,
    );
  }

  /** From here on, so are writes to a toolchain, and what is added at the top of an installer's cache goes with the run. */
  endSetup(overlay?: Protection): void {
    this.watch(this.links.filter(isShared), overlay);
    for (const path of this.withMoved(INSTALL_CACHES)) {
      const [own, users] = [join(this.folder, path), this.locate(path)];
      if (realPath(dirname(own)) !== dirname(own) || !isDirectory(users) || realPath(own) !== realPath(users)) continue;
      rmSync(own);
      mkdirSync(own);
      for (const { name } of readEntries(users)) symlinkSync(join(users, name), join(own, name));
    }
  }

  /** Where the user has these usual paths, also if a variable has moved them. */
  listUsersPaths(paths: string[]): string[] {
    return this.withMoved(paths).map((path) => this.locate(path));
  }

  /** It goes by a real path, since any link may lead to keys. */
  mayCopy(path: string): boolean {
    return !this.neverCopied.some((folder) => `${path}/`.startsWith(`${folder}/`));
  }

  /** `home` is the path by which the run reaches this folder. */
  listVariables(home: string): Environment {
    const locate = (path: string): string => this.locate(this.followMove(path));
    const toolchains = Object.entries({ ...TOOLCHAINS, ...NAMED_CACHES }).filter(([, path]) =>
      existsSync(locate(path)),
    );
    const shared = [...toolchains, ...Object.entries(UV_FOLDERS)];
    return Object.fromEntries([
      ["HOME", home],
      ...this.listGiven().map(({ name, path }) => [name, join(home, this.followMove(path))]),
      ...shared.map(([name, path]) => [name, this.users[name] ?? locate(path)]),
    ]);
  }

  /**
   * Has `PATH` name the folders that are the run's own, such as `~/.local/bin`, where a set-up may put a program. The
   * user's follows each, since a setting such as npm's prefix may name that one outright.
   */
  redirectSearchPath(searchPath: string, home: string): string {
    const isLink = (path: string): boolean => ![undefined, path].includes(followLinks(path)?.path);
    const redirect = (entry: string): string | string[] => {
      if (!isAbsolute(entry)) return entry;
      const programs = this.withMoved(PROGRAM_FOLDERS).findLast((path) => !relative(this.locate(path), entry));
      if (!programs && !isInside(this.usersHome, entry)) return entry;
      const path = programs ?? relative(this.usersHome, entry);
      const isOwn = ![path, ...collectFolders([path])].some((step) => isLink(join(this.folder, step)));
      return isOwn ? [join(home, path), entry] : entry;
    };
    return searchPath.split(delimiter).flatMap(redirect).join(delimiter);
  }

  /** Moves those of these caches that the run has begun to the user's home, or each run would download all again. */
  handOver(caches: string[]): void {
    for (const path of this.withMoved(caches)) {
      const [own, users] = [join(this.folder, path), this.locate(path)];
      try {
        if (realPath(own) !== own || lstatSync(users, { throwIfNoEntry: false })) continue;
        mkdirSync(dirname(users), { recursive: true });
        renameSync(own, users);
        symlinkSync(users, own);
      } catch (error) {
        debug(`${users} was not kept: ${error}`);
      }
    }
  }

  /** The movable folders that the user's variables name. `GOPATH` may be a list, which is left as it is. */
  private listGiven(): { name: string; path: string; given: string }[] {
    return Object.entries(MOVABLE)
      .map(([name, path]) => ({ name, path, given: this.users[name] ?? "" }))
      .filter(({ given }) => isAbsolute(given) && !given.includes(delimiter));
  }

  private watch(paths: string[], overlay?: Protection): void {
    const links = paths.flatMap((path) => {
      const target = this.locate(path);
      const real = realPath(target) ?? target;
      if (overlay?.protects(real) || this.unwatched.some((folder) => isInside(folder, real))) return [];
      const shared = this.unwatched.filter((folder) => isInside(real, folder)).map((folder) => relative(real, folder));
      return { link: join(this.folder, path), target, shared };
    });
    watchLinks(this.workspace, links);
  }

  /** Where a tool that goes by the variables has this usual path. */
  private followMove(path: string): string {
    return this.findMoved(join(MOVED, path)) ? join(MOVED, path) : path;
  }

  private withMoved(paths: string[]): string[] {
    return [...new Set([...paths, ...paths.map((path) => this.followMove(path))])];
  }

  private findMoved(path: string): [own: string, users: string] | undefined {
    return [...this.moved].find(([own]) => `${path}/`.startsWith(`${own}/`));
  }

  /** Where the user has this path of this home. */
  private locate(path: string): string {
    const [own, folder] = this.findMoved(path) ?? ["", this.usersHome];
    return join(folder, path.slice(own.length));
  }

  /** Settings come first, and small files before folders, in case the room runs out. */
  private sortForCopying(paths: string[]): string[] {
    const ranked = paths.map((path) => {
      const stats = SETTING.test(toUsualPath(path)) ? followLinks(this.locate(path))?.stats : undefined;
      return { path, isOther: Number(!stats), size: stats?.isFile() ? stats.size : ROOM_FOR_ONE.bytes };
    });
    return ranked.sort((a, b) => a.isOther - b.isOther || a.size - b.size).map(({ path }) => path);
  }

  /** Takes what it copies out of `room`. */
  private async copyIfFits(path: string, most: Size, room: Size): Promise<boolean> {
    await nextTurn();
    const limit = { entries: Math.min(room.entries, most.entries), bytes: Math.min(room.bytes, most.bytes) };
    const plan = await this.plan(path, limit);
    if (!plan) return false;
    room.entries -= plan.entries;
    room.bytes -= plan.bytes;
    await makeCopy(plan, join(this.folder, path));
    return true;
  }

  private async plan(path: string, limit: Size): Promise<CopyPlan | undefined> {
    if (isShared(path) || PERSONAL.test(path) || PROGRAM_FOLDERS.includes(dirname(toUsualPath(path)))) return undefined;
    const found = followLinks(this.locate(path));
    if (!found || (found.stats.isDirectory() && existsSync(join(found.path, ".git")))) return undefined;
    const device = followLinks(dirname(this.locate(path)))?.stats.dev;
    const mayCopy = (real: string, stats: Stats): boolean =>
      basename(real) !== ".git" &&
      this.mayCopy(real) &&
      !PERSONAL.test(relative(this.realHome, real)) &&
      // Another file system may be a network's or a cloud's, where each read is a download.
      (!stats.isDirectory() || stats.dev === device);
    return planCopy(found.path, limit, mayCopy);
  }
}
