import { type FSWatcher, lstatSync, mkdirSync, readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../../core/app.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { report } from "../../../system/diagnostics.ts";
import { isDirectory, readTextFile, realPath, writeAtomically } from "../../../system/files.ts";
import { listWorktrees } from "../../../system/git/repository.ts";
import { Projects } from "../../projects/index.ts";
import type { StartedWorktree } from "../../worktrees/index.ts";
import { exists, hideFromGit, isFree, isHiddenByUs, ownIgnoreFile } from "../launch/hidden-files.ts";
import { lenientSettings } from "../types/settings.ts";
import { sandboxSettings } from "./sandbox.ts";

/** Claude Code's sandbox guards these names by putting an empty file where there is none. */
const ROOT_STUBS = `.bash_profile .bashrc .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile
  .zshrc HEAD config hooks objects refs`.split(/\s+/);
const CLAUDE_STUBS = "agents commands hooks skills workflows settings.local.json".split(" ");
const SETTINGS = "settings.json";

const BEGIN = "# worktree-switcher: empty files made by Claude Code's sandbox. This block is rewritten.";
const END = "# worktree-switcher: end";

/** A folder of that name is never hidden. */
function filesOnly(path: string): string[] {
  return [`/${path}`, `!/${path}/`];
}

function hasContent(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && !stats.isDirectory() && stats.size > 0;
}

function excludeFile(repository: string): string {
  const file = join(repository, "info/exclude");
  return realPath(file) ?? file;
}

/**
 * Reads one character for each byte, since the user's patterns may be in any encoding. Git skips a BOM only at the very
 * start.
 */
function readLatin1(file: string): string {
  return exists(file) ? readFileSync(file, "latin1").replace(/^\xef\xbb\xbf/, "") : "";
}

function reportFailure(error: unknown): void {
  report("could not keep the sandbox's files out of sight", error);
}

/**
 * Keeps the stubs out of `git status` through `info/exclude`. A pattern cannot ask for an empty file, so each
 * worktree's root is watched, and a name is taken off the list as soon as a real file has it.
 */
export class StubExclusions {
  private readonly watchers = new Map<string, FSWatcher[]>();
  private readonly due = new Set<string>();
  private readonly changes = new Serial();

  constructor(private readonly app: App) {}

  async resume(): Promise<void> {
    const repositories = new Set(
      this.app
        .use(Projects)
        .list()
        .map(({ repository }) => repository),
    );
    for (const repository of repositories) {
      await this.ensureWatched(repository).catch((error: unknown) => report(`could not read ${repository}`, error));
    }
  }

  /** Starts watching a repository that has our block, unless it is already watched. */
  async ensureWatched(repository: string): Promise<void> {
    if (!this.watchers.has(repository) && readTextFile(excludeFile(repository))?.includes(BEGIN)) {
      await this.update(repository);
    }
  }

  /** `alsoSettings` is for a `.claude` folder with a .gitignore of the user's, where ours cannot go. */
  update(repository: string, alsoSettings = false): Promise<void> {
    return this.changes.run(repository, () => this.rewrite(repository, alsoSettings));
  }

  private async rewrite(repository: string, alsoSettings: boolean): Promise<void> {
    const previous = this.watchers.get(repository) ?? [];
    // Watching starts before the list is read, so that no worktree is missed in between.
    this.watchers.set(repository, this.watchRecords(repository));
    const worktrees = await listWorktrees(repository).finally(() => {
      for (const watcher of previous) watcher.close();
    });
    const roots = worktrees.filter(({ missing }) => !missing).map(({ path }) => path);
    this.watchers.get(repository)?.push(...roots.flatMap((root) => this.watchRoot(repository, root)));
    const file = excludeFile(repository);
    const before = readLatin1(file);
    const [start, end] = [before.indexOf(BEGIN), before.indexOf(END)];
    const hasBlock = start >= 0 && end > start;
    const theirs = hasBlock ? before.slice(0, start) + before.slice(end + END.length).replace(/^\r?\n/, "") : before;
    const keepsSettings = alsoSettings || (hasBlock && before.slice(start, end).includes(SETTINGS));
    // With only the main checkout left, no sandbox of ours makes stubs.
    const stubs = worktrees.every(({ isMain }) => isMain) ? [] : ROOT_STUBS;
    const patterns = stubs.filter((name) => !roots.some((root) => hasContent(join(root, name)))).flatMap(filesOnly);
    const inClaude = keepsSettings ? [SETTINGS, ...CLAUDE_STUBS].flatMap((name) => filesOnly(`.claude/${name}`)) : [];
    // Ours come first, so that where the user has a rule for one of these names, it wins.
    const after = [BEGIN, ...patterns, ...inClaude, END, theirs].join("\n");
    // Writing would make the folders of a repository that is being deleted.
    if (after !== before && exists(join(repository, "HEAD")))
      writeAtomically(file, Buffer.from(after, "latin1"), 0o644);
  }

  /** The block applies to every worktree, also to one that Git adds or moves by itself, or that is restored. */
  private watchRecords(repository: string): FSWatcher[] {
    const records = join(repository, "worktrees");
    const watchers = [
      ...this.watch(repository, repository, (name) => name === "worktrees"),
      ...this.watch(repository, records, () => true),
    ];
    // Git holds `locked` until a new worktree is complete, and rewrites `gitdir` for a move.
    const isPlaced = (name: string): boolean => name === "locked" || name === "gitdir";
    const ids = isDirectory(records) ? readdirSync(records) : [];
    return [...watchers, ...ids.flatMap((id) => this.watch(repository, join(records, id), isPlaced))];
  }

  private watchRoot(repository: string, root: string): FSWatcher[] {
    const known = (): string => ROOT_STUBS.map((name) => hasContent(join(root, name))).join();
    const seen = known();
    return this.watch(repository, root, (name) => ROOT_STUBS.includes(name) && known() !== seen);
  }

  private watch(repository: string, folder: string, matters: (name: string) => boolean): FSWatcher[] {
    const onChange = (_event: string, name: string | null): void => {
      if (matters(name ?? "")) this.updateSoon(repository);
    };
    try {
      return [watch(folder, { persistent: false }, onChange).on("error", reportFailure)];
    } catch (error) {
      if (exists(folder)) reportFailure(error);
      return [];
    }
  }

  /** One update serves all the events that come before it begins. */
  private updateSoon(repository: string): void {
    if (this.due.has(repository)) return;
    this.due.add(repository);
    this.changes
      .run(repository, async () => {
        this.due.delete(repository);
        if (isDirectory(repository)) await this.rewrite(repository, false);
      })
      .catch(reportFailure);
  }
}

async function hide(app: App, repository: string, worktree: string, hidesSettings: boolean): Promise<void> {
  const names = [...CLAUDE_STUBS, ...(hidesSettings ? [SETTINGS] : [])];
  const isHidden = await hideFromGit(worktree, ".claude", names.flatMap(filesOnly));
  await app.use(StubExclusions).update(repository, hidesSettings && !isHidden);
}

/** Call it before a sandbox starts in a worktree. */
export function hideSandboxStubs(app: App, repository: string, worktree: string): Promise<void> {
  const folder = join(worktree, ".claude");
  // Where there are no settings, the sandbox puts a stub in their place.
  const hidesSettings = isHiddenByUs(folder, SETTINGS) || !exists(join(folder, SETTINGS));
  return hide(app, repository, worktree, hidesSettings);
}

function settingsText(app: App, platform?: string): string {
  return `${JSON.stringify(sandboxSettings(app.paths, platform), null, 2)}\n`;
}

/** Our two files may be replaced by the repository's own. Settings that the user has edited may not. */
export function replaceableClaudeFiles(app: App, worktree: string, arriving: string[]): string[] {
  const [settings, ignoreFile] = [`.claude/${SETTINGS}`, ".claude/.gitignore"];
  if (!arriving.includes(settings) && !arriving.includes(ignoreFile)) return [];
  const folder = join(worktree, ".claude");
  // 0.1.0 wrote Linux's settings on every system.
  const isUnedited = (): boolean =>
    [settingsText(app), settingsText(app, "linux")].includes(readTextFile(join(worktree, settings)) ?? "");
  const hasOurSettings = isHiddenByUs(folder, SETTINGS) && isUnedited();
  // Without our .gitignore the settings would show, so they go too and are written again.
  return [
    ...(hasOurSettings ? [settings] : []),
    ...(arriving.includes(ignoreFile) && ownIgnoreFile(folder) ? [ignoreFile] : []),
  ];
}

/** Gives a plain `claude` the sandbox in a worktree that has no settings. */
export async function writeClaudeSettings({ app, repository, path }: StartedWorktree): Promise<void> {
  if (!lenientSettings(app.paths).claude_settings) return;
  const writes = await isFree(path, ".claude", SETTINGS);
  const folder = join(path, ".claude");
  if (!writes && !isHiddenByUs(folder, SETTINGS)) return app.use(StubExclusions).update(repository);
  await hide(app, repository, path, true);
  if (!writes) return;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, SETTINGS), settingsText(app));
}
