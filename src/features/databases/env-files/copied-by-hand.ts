// A .env that someone copies from the main checkout names the source, and a tool may be run on it at any moment.

import type { App } from "../../../core/app.ts";
import { Environments } from "../../../core/callers/environments.ts";
import { shuttingDown, toAppError } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { debug } from "../../../system/diagnostics.ts";
import { outsideAnyCall } from "../../../system/environment.ts";
import { isDirectory, readTextFile } from "../../../system/files.ts";
import { listMainCheckout, listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { filesStamp } from "../../../system/git/stamps.ts";
import { inOneLook, outsideAnyLook } from "../../../system/one-look.ts";
import { digest } from "../../../system/secrets.ts";
import { assertMayExecute, type DatabaseConfig, readRepositoryConfig } from "../../projects/index.ts";
import { KnownWorktrees, refreshWorktrees, type WorktreeListener } from "../../worktree-state/index.ts";
import { isBeingCheckedOut, Setups } from "../../worktrees/index.ts";
import { MISSING_COPY_MARK } from "../copies/names.ts";
import { CopyRecords } from "../copies/records.ts";
import { ensureCopy } from "../copies/worktree-copy.ts";
import { isFilterInstalled, refreshFilteredFiles, updateFilter } from "../git-filter/install.ts";
import { readRules } from "../git-filter/rules.ts";
import { findSourceCheckout, readMainSources, type Source } from "../source/source.ts";
import { fileNamesSource } from "./find.ts";
import { listSourcesToAvoid, pointAwayFromSource } from "./redirect.ts";
import { assertEnvFilesCanChange, listFilesToFilter } from "./unignored.ts";
import { EnvFileWatch } from "./watch.ts";

function logFailure(error: unknown): void {
  // The worktree's next need of its database meets the same error, and shows it.
  debug(`a copied .env was not given its database: ${toAppError(error).message}`);
}

function readDatabases(repository: string): Promise<[string, DatabaseConfig][]> {
  return inOneLook(async () => {
    const { path } = await findSourceCheckout(repository);
    return Object.entries(readRepositoryConfig(path, await listMainCheckout(repository)).databases);
  });
}

/** Points such a file away from the source as soon as it is seen, and then makes the copy for it to name. */
export class CopiedEnvFiles {
  /** For each repository that has databases, whether or not anyone is looking at it. */
  private readonly watches = new Map<string, EnvFileWatch>();
  /** Of the .env files as they were last looked at, by worktree id. */
  private readonly stamps = new Map<string, string>();
  private readonly checks = new Serial();
  private readonly stopping = new AbortController();

  constructor(private readonly app: App) {}

  start(): void {
    const followAll = (): void => {
      for (const repository of this.app.use(KnownWorktrees).listRepositories()) this.follow(repository);
    };
    // `init` announces its config in this way.
    this.app.events.subscribe([{ topic: "projects" }], followAll);
    followAll();
  }

  stop(): void {
    this.stopping.abort(shuttingDown());
    for (const watch of this.watches.values()) watch.end();
  }

  forget(worktreeId: string): void {
    this.stamps.delete(worktreeId);
  }

  /** Begins to watch a repository, if it has databases. */
  follow(repository: string): void {
    if (!this.watches.has(repository)) this.checkSoon(repository);
  }

  /** Looks at the disk itself, and waits for no event. */
  check(repository: string): Promise<void> {
    return this.checks.share(repository, () => outsideAnyLook(() => this.checkNow(repository))).catch(logFailure);
  }

  private checkSoon(repository: string): void {
    void outsideAnyCall(() => this.app.use(Environments).run(repository, undefined, () => this.check(repository)));
  }

  private async checkNow(repository: string): Promise<void> {
    const databases = isDirectory(repository) ? await readDatabases(repository) : [];
    if (databases.length === 0 || this.stopping.signal.aborted) {
      this.watches.get(repository)?.end();
      this.watches.delete(repository);
      // The config no longer has databases.
      if (readRules(repository)?.redirects.length && databases.length === 0) await updateFilter(this.app, repository);
      return;
    }
    const watch = this.watches.get(repository) ?? new EnvFileWatch(repository, () => this.checkSoon(repository));
    this.watches.set(repository, watch);
    const main = await findSourceCheckout(repository);
    const worktrees = (await listWorktrees(repository)).filter(({ id, missing }) => !missing && id !== main.id);
    await watch.cover(
      main,
      worktrees,
      databases.map(([, { dir }]) => dir),
    );
    const sources = await readMainSources(repository);
    const context = digest([
      repository,
      databases,
      sources.map(({ address }) => address),
      isFilterInstalled(repository),
    ]);
    for (const checkout of [main, ...worktrees.filter((worktree) => !isBeingCheckedOut(worktree))]) {
      const files = watch.listFiles(checkout);
      const stamp = context + filesStamp(files);
      if (this.stamps.get(checkout.id) === stamp) continue;
      const look =
        checkout === main ? this.filterIfTracked(repository, sources) : this.mend(repository, checkout, files);
      if (await look.catch(logFailure)) this.stamps.set(checkout.id, stamp);
    }
  }

  /** From then on Git writes no worktree's tracked .env with the source's name, whoever runs it. */
  private async filterIfTracked(repository: string, sources: Source[]): Promise<true> {
    const paths = await Promise.all(sources.map((source) => listFilesToFilter(source, source.checkout.path)));
    if (paths.flat().length > 0 || isFilterInstalled(repository))
      await updateFilter(this.app, repository, paths.flat());
    return true;
  }

  /** False if it must be tried again. */
  private async mend(repository: string, worktree: Worktree, files: string[]): Promise<boolean> {
    const { app } = this;
    const lacksCopy = files.some((file) => readTextFile(file)?.includes(MISSING_COPY_MARK));
    // In a worktree of ours, the set-up makes the copy.
    const isAnothers = app.use(Setups).state(worktree.id) === null;
    for (const source of await listSourcesToAvoid(app, repository, worktree)) {
      const namesSource = files.some((file) => fileNamesSource(source, file));
      if (namesSource || lacksCopy) await pointAwayFromSource(app, source, worktree);
      if (namesSource || (lacksCopy && isAnothers)) this.copySoon(source, worktree);
    }
    if (!isFilterInstalled(repository)) return true;
    return app.use(CopyRecords).envFileLocks.run(worktree.id, () => refreshFilteredFiles(worktree.path));
  }

  private copySoon(source: Source, worktree: Worktree): void {
    const { app } = this;
    const copy = async (): Promise<void> => {
      await refreshWorktrees(app, source.repository);
      await assertMayExecute(app, worktree.path);
      await assertEnvFilesCanChange(source, worktree.path);
      await ensureCopy({ app, signal: this.stopping.signal }, source, worktree);
    };
    outsideAnyCall(() => app.use(Environments).run(source.repository, undefined, copy)).catch(logFailure);
  }
}

export const checkNewWorktrees: WorktreeListener = {
  created: ({ repository }, app) => app.use(CopiedEnvFiles).follow(repository),
  gone: ({ id }, app) => app.use(CopiedEnvFiles).forget(id),
};
