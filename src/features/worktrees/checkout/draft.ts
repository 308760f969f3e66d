// Git's part of an update, which it does on a copy of the index and in an empty folder. Nothing here changes the checkout.
import { copyFileSync, renameSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { listSettings } from "../../../system/git/config.ts";
import { moveRefusedError } from "../../../system/git/ref-lock.ts";
import { readGitDir } from "../../../system/git/repository.ts";
import { type GitResult, NO_PROMPTS, runGit } from "../../../system/git/run.ts";
import { shellWord } from "../../../system/text.ts";
import { NO_HOOKS, SLOW_GIT_TIMEOUT } from "../refs.ts";
import { localChangesError } from "./changes.ts";

/** Git starts a filter in the folder that it writes to. One such as `scripts/decrypt` needs the real checkout. */
async function pointFiltersAt(checkout: string): Promise<string[]> {
  const filters = await listSettings(checkout, "^filter\\..*\\.(smudge|process)$");
  // In a smudge command, Git takes `%` for the start of a placeholder.
  const enter = (key: string): string => shellWord(key.endsWith(".smudge") ? checkout.replaceAll("%", "%%") : checkout);
  return filters.flatMap(({ key, value: command }) => [
    "-c",
    `${key}=${command && `cd ${enter(key)} || exit; export GIT_WORK_TREE="$PWD"; ${command}`}`,
  ]);
}

/** The index that a checkout is about to get. Hold the real one's lock while this exists. */
export class DraftIndex {
  private readonly real: string;
  /** Git looks into each file that is as new as the index, since it may have changed unnoticed. The copy must not seem newer. */
  private readonly writtenAt: number;

  constructor(
    private readonly checkout: string,
    private readonly file: string,
  ) {
    this.real = join(readGitDir(checkout), "index");
    this.writtenAt = Math.floor(statSync(this.real).mtimeMs / 1000);
    copyFileSync(this.real, file);
  }

  private run(args: string[]): Promise<GitResult> {
    // A filter such as that of LFS may fetch.
    const env = { ...NO_PROMPTS, GIT_INDEX_FILE: this.file };
    return runGit(this.checkout, [...NO_HOOKS, ...args], { ...SLOW_GIT_TIMEOUT, env });
  }

  /** Notes which files on disk are as the index has them. */
  async refresh(): Promise<void> {
    utimesSync(this.file, this.writtenAt, this.writtenAt);
    await this.run(["update-index", "-q", "--ignore-submodules", "--refresh"]);
  }

  private async readTree(settings: string[], args: string[]): Promise<void> {
    const { exitCode, stderr } = await this.run([...settings, "read-tree", "-m", "--no-recurse-submodules", ...args]);
    if (exitCode === 0) return;
    const files = [...stderr.matchAll(/Entry '(.*)' (?:not uptodate|would be overwritten)/g)].map(
      ([, file = ""]) => file,
    );
    throw files.length > 0 ? localChangesError(this.checkout, files) : moveRefusedError(this.checkout, stderr);
  }

  /** Throws if a tracked file that the move changes has local changes. */
  async check(from: string, to: string): Promise<void> {
    await this.refresh();
    await this.readTree([], ["--dry-run", from, to]);
  }

  /** Has Git write the files that the move brings into `folder`: with their filters and modes, and only what a sparse checkout wants. */
  async render(from: string, to: string, folder: string): Promise<void> {
    await this.readTree([...(await pointFiltersAt(this.checkout)), `--work-tree=${folder}`], ["-u", from, to]);
  }

  install(): void {
    renameSync(this.file, this.real);
  }
}
