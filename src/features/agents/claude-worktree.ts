import { type FSWatcher, lstatSync, mkdirSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { App } from "../../core/app.ts";
import { Serial } from "../../core/serial.ts";
import { report } from "../../system/diagnostics.ts";
import { readTextFile, realPath, writeAtomically } from "../../system/files.ts";
import { listWorktrees } from "../../system/repository.ts";
import { Projects } from "../projects/index.ts";
import type { StartedWorktree } from "../worktrees/index.ts";
import { sandboxSettings } from "./claude-sandbox.ts";
import { exists, hideIn, isFree, isHiddenByUs } from "./hidden-files.ts";
import { lenientSettings } from "./settings.ts";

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
 * Keeps the stubs out of `git status` through `info/exclude`. A pattern cannot ask for an empty file, so each
 * worktree's root is watched, and a name is taken off the list as soon as a real file has it.
 */
export class StubExclusions {
  private readonly watchers = new Map<string, FSWatcher[]>();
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
      await this.keepUp(repository).catch((error: unknown) => report(`could not read ${repository}`, error));
    }
  }

  /** Follows a repository that has our block, unless it is followed already. */
  async keepUp(repository: string): Promise<void> {
    if (!this.watchers.has(repository) && readTextFile(excludeFile(repository))?.includes(BEGIN)) {
      await this.update(repository);
    }
  }

  /** `alsoSettings` is for a `.claude` folder with a .gitignore of the user's, where ours cannot go. */
  update(repository: string, alsoSettings = false): Promise<void> {
    return this.changes.run(repository, async () => {
      const roots = (await listWorktrees(repository)).filter(({ missing }) => !missing).map(({ path }) => path);
      this.watch(repository, roots);
      const file = excludeFile(repository);
      const before = readTextFile(file) ?? "";
      const [start, end] = [before.indexOf(BEGIN), before.indexOf(END)];
      const hasBlock = start >= 0 && end > start;
      const theirs = hasBlock ? before.slice(0, start) + before.slice(end + END.length).trimStart() : before;
      const keepsSettings = alsoSettings || (hasBlock && before.slice(start, end).includes(SETTINGS));
      const patterns = ROOT_STUBS.filter((name) => !roots.some((root) => hasContent(join(root, name)))).flatMap(
        filesOnly,
      );
      const inClaude = keepsSettings ? [SETTINGS, ...CLAUDE_STUBS].flatMap((name) => filesOnly(`.claude/${name}`)) : [];
      // Ours come first, so that where the user has a rule for one of these names, it wins.
      const after = [BEGIN, ...patterns, ...inClaude, END, theirs].join("\n");
      if (after !== before) writeAtomically(file, after, 0o644);
    });
  }

  private watch(repository: string, roots: string[]): void {
    const complain = (error: unknown): void => report("could not keep the sandbox's files out of sight", error);
    const known = (root: string): string => ROOT_STUBS.map((name) => hasContent(join(root, name))).join();
    const previous = this.watchers.get(repository) ?? [];
    const watchers = roots.flatMap((root) => {
      const seen = known(root);
      const onChange = (_event: string, name: string | null): void => {
        if (ROOT_STUBS.includes(name ?? "") && known(root) !== seen) this.update(repository).catch(complain);
      };
      try {
        return watch(root, { persistent: false }, onChange).on("error", complain);
      } catch (error) {
        complain(error);
        return [];
      }
    });
    this.watchers.set(repository, watchers);
    for (const watcher of previous) watcher.close();
  }
}

async function hide(app: App, repository: string, worktree: string, hidesSettings: boolean): Promise<void> {
  const names = [...CLAUDE_STUBS, ...(hidesSettings ? [SETTINGS] : [])];
  const isHidden = await hideIn(worktree, ".claude", names.flatMap(filesOnly));
  await app.use(StubExclusions).update(repository, hidesSettings && !isHidden);
}

/** Call it before a sandbox starts in a worktree. */
export function hideSandboxStubs(app: App, repository: string, worktree: string): Promise<void> {
  const folder = join(worktree, ".claude");
  // Where there are no settings, the sandbox puts a stub in their place.
  const hidesSettings = isHiddenByUs(folder, SETTINGS) || !exists(join(folder, SETTINGS));
  return hide(app, repository, worktree, hidesSettings);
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
  writeFileSync(join(folder, SETTINGS), `${JSON.stringify(sandboxSettings(app.paths), null, 2)}\n`);
}
