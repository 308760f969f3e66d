import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { errorCode, toAppError } from "../../../../core/errors.ts";
import { report } from "../../../../system/diagnostics.ts";
import { folderBytes } from "../../../../system/disk/usage.ts";
import type { Environment } from "../../../../system/environment.ts";
import { isDirectory, realPath } from "../../../../system/files.ts";
import { processTable } from "../../../../system/processes/table.ts";
import { digest, randomId } from "../../../../system/secrets.ts";
import type { PrivateHome } from "../private/home.ts";
import { ShortFolder } from "../private/short-folder.ts";
import { replaceHardLinks } from "./hard-links.ts";
import { readSource, type Source, traceInstall } from "./install-trace.ts";
import { isInstaller, readInstallerSettings, withoutEnv } from "./installers.ts";
import { KeptCopy } from "./kept-copy.ts";
import { KeptInstall } from "./kept-install.ts";
import { watchWrites } from "./outside-writes.ts";

export interface SetupRequest {
  repository: string;
  /** What is checked out. */
  commit: string;
  commands: string[][];
  env: Environment;
  home: Pick<PrivateHome, "folder" | "usersHome">;
  /** The run's copies of the user's Python environments. */
  pythons: string[];
  /** All else that decides what a command installs, such as its folder and its program's version. Any JSON value. */
  describe(argv: string[]): Promise<unknown>;
  withoutOwnEdits: Source["withoutOwnEdits"];
  /** A larger install is not kept. With 0, none is kept or used. */
  maxBytes: number;
  /** Throws if the command fails. */
  run(argv: string[]): Promise<void>;
  /** A file that the set-up has written outside the workspace, and that goes with the run. */
  findOverlayWrite(): Promise<string | undefined>;
  note(text: string): void;
}

/** What a workspace keeps from one run to the next. */
export type Kept = KeptInstall | KeptCopy;

/** A test may leave read-only folders, as Go's module cache is. */
async function removeLocked(top: string): Promise<void> {
  await rm(top, { recursive: true, force: true }).catch(() => {
    const paths = [top];
    for (const path of paths) {
      if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) continue;
      chmodSync(path, 0o700);
      for (const inner of listFolders(path)) paths.push(inner);
    }
    return rm(top, { recursive: true, force: true });
  });
}

export function removeFolder(folder: string): Promise<void> {
  return removeLocked(folder).catch((error: unknown) => report(`could not remove ${folder}`, error));
}

export function listFolders(parent: string): string[] {
  return isDirectory(parent) ? readdirSync(parent).map((name) => join(parent, name)) : [];
}

/**
 * A place for one run at a time. Each gets a new checkout, but at the same path, since installed files may name it.
 * Only installs are kept from one run to the next.
 */
export class Workspace {
  readonly root: string;
  readonly shortFolder: ShortFolder;
  /** It exists while the workspace is taken, and after a crash. */
  private readonly takenMark: string;
  private lent: KeptInstall | undefined;

  constructor(readonly folder: string) {
    this.root = join(folder, "checkout");
    this.shortFolder = new ShortFolder(folder);
    this.takenMark = join(folder, "taken");
  }

  get isTaken(): boolean {
    return existsSync(this.takenMark);
  }

  /** The one that was used last comes first. */
  listInstalls(): Kept[] {
    const installs = listFolders(this.installsFolder).flatMap(
      (folder) => KeptInstall.read(folder) ?? KeptCopy.read(folder) ?? [],
    );
    return installs.sort((a, b) => b.record.usedAt - a.record.usedAt);
  }

  /** False if someone else has it. */
  take(): boolean {
    try {
      mkdirSync(this.folder, { recursive: true });
      mkdirSync(this.takenMark);
      return true;
    } catch (error) {
      if (errorCode(error) === "EEXIST") return false;
      throw error;
    }
  }

  /**
   * Runs the set-up in a fresh checkout. A kept install stands in for the installers that it begins with. The other
   * commands always run, since they may build the source or act outside the workspace.
   */
  async setUp(request: SetupRequest): Promise<void> {
    const { commands, pythons, maxBytes, run } = request;
    const firstOther = commands.findIndex((argv) => maxBytes === 0 || !isInstaller(argv));
    const installers = firstOther < 0 ? commands : commands.slice(0, firstOther);
    if (installers.length > 0) await this.install({ ...request, commands: installers });
    const unlink = async (): Promise<void> => {
      for (const folder of [this.root, ...pythons]) await replaceHardLinks(folder);
    };
    // A kept install is lent as a copy already.
    if (installers.length > 0 && !this.lent) await unlink();
    for (const argv of commands.slice(installers.length)) await run(argv);
    if (firstOther >= 0) await unlink();
  }

  /** A copy of something that the user has installed, as that is now. It lies outside `root`, since no commit made it. */
  copyInstalled(folder: string, repository: string): Promise<string> {
    return KeptCopy.update(join(this.installsFolder, digest(folder)), folder, repository);
  }

  /** Deletes the checkout, and the run's home and temporary folder. Call it once all that was started there has been ended. */
  async release(): Promise<void> {
    try {
      if (this.lent) await this.takeBack(this.lent);
      const whole = new Set(this.listInstalls().map(({ folder }) => folder));
      const { path: short, recordFile } = this.shortFolder;
      const used = short ? [short] : [];
      // A daemon that got away could write into the next checkout at this path, so there must be none.
      if (
        whole.size === 0 ||
        (await (await processTable()).isAnyOpen([this.folder, ...used.map((path) => realPath(path) ?? path)]))
      )
        return await this.discard();
      for (const folder of listFolders(this.installsFolder)) if (!whole.has(folder)) await removeFolder(folder);
      // Not only the checkout: tools look upwards for packages and settings.
      const leftovers = listFolders(this.folder).filter(
        (path) => ![this.installsFolder, this.takenMark, recordFile].includes(path),
      );
      for (const path of [...used, ...leftovers]) await removeLocked(path);
      rmdirSync(this.takenMark);
    } catch (error) {
      report(`could not keep ${this.folder}`, error);
      await this.discard();
    }
  }

  /** For whoever has taken it. The installs go first, since nobody else takes a workspace that has none. */
  async discard(): Promise<void> {
    await removeFolder(this.installsFolder);
    if (this.shortFolder.path) await removeFolder(this.shortFolder.path);
    await removeFolder(this.folder);
  }

  private get installsFolder(): string {
    return join(this.folder, "installs");
  }

  private takeBack(install: KeptInstall): Promise<void> {
    this.lent = undefined;
    return install.takeBack(this.root);
  }

  private async install(request: SetupRequest): Promise<void> {
    const { repository, commands, env, home, pythons, maxBytes, describe, run, note } = request;
    const recipe = digest([
      commands,
      readInstallerSettings(env, home.usersHome),
      await Promise.all(commands.map(withoutEnv).map(describe)),
    ]);
    const source = await readSource(this.root, request);
    if (await this.reuse(source, recipe, request)) return;

    const listHomeWrites = await watchWrites(home.folder);
    const pythonWatches = await Promise.all(pythons.map(watchWrites));
    const trace = await traceInstall(source, async () => {
      for (const argv of commands) await run(argv);
    });
    const giveUp = (reason: string): void => note(`This install is not kept for later runs: ${reason}.`);
    if (typeof trace === "string") return giveUp(trace);
    for (const listWrites of pythonWatches)
      if ((await listWrites()).size > 0) return giveUp("it changed the active Python environment");
    const outside = await request.findOverlayWrite();
    if (outside)
      return giveUp(`it wrote ${outside}, which goes with the run unless \`shared_folders\` names its folder`);
    const written = { folder: home.folder, written: await listHomeWrites() };
    const sizes = await Promise.all(trace.outputs.map((output) => folderBytes(join(this.root, output))));
    if (2 * sizes.reduce((sum, bytes) => sum + bytes, 0) > maxBytes)
      return giveUp("it needs more room than `wts test limits --keep-install-megabytes` gives");
    try {
      this.lent = await KeptInstall.keep(
        join(this.installsFolder, randomId()),
        source,
        trace,
        { repository, recipe },
        written,
      );
    } catch (error) {
      giveUp(toAppError(error).message.replace(/\.$/, ""));
    }
  }

  private async reuse(source: Source, recipe: string, { home, note }: SetupRequest): Promise<boolean> {
    for (const install of this.listInstalls()) {
      if (!(install instanceof KeptInstall && (await install.fits(source, recipe)))) continue;
      try {
        await install.lend(this.root, home.folder);
        this.lent = install;
        note(
          `Using the kept install of ${install.record.outputs.slice(0, 3).join(", ")}: nothing that it read has changed.`,
        );
        return true;
      } catch (error) {
        note(`A kept install is damaged, and is made again. ${toAppError(error).message}`);
        await removeFolder(install.folder);
      }
    }
    return false;
  }
}
