// A .env that someone copies from the main checkout names the source, and a tool may be run on it at any moment.
import { relative } from "node:path";
import type { App } from "../../../core/app.ts";
import { Environments } from "../../../core/callers/environments.ts";
import { shuttingDown, toAppError } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { debug } from "../../../system/diagnostics.ts";
import { outsideAnyCall } from "../../../system/environment.ts";
import { isDirectory } from "../../../system/files.ts";
import { listMainCheckout, listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { filesStamp } from "../../../system/git/stamps.ts";
import { outsideAnyLook } from "../../../system/one-look.ts";
import {
  assertMayExecute,
  type DatabaseConfig,
  type FactsProvider,
  readRepositoryConfig,
} from "../../projects/index.ts";
import { KnownWorktrees, refreshWorktrees, type WorktreeListener } from "../../worktree-state/index.ts";
import { Setups } from "../../worktrees/index.ts";
import { isIgnored } from "../copies/checkout-file.ts";
import { nameCopy } from "../copies/names.ts";
import { CopyRecords } from "../copies/records.ts";
import { ensureCopy } from "../copies/worktree-copy.ts";
import { findSourceCheckout, readSource, type Source } from "../source/source.ts";
import { fileNamesSource } from "./find.ts";
import { pointIgnoredEnvFiles } from "./point.ts";
import { awayFromSource } from "./rewrite.ts";
import { EnvFileWatch } from "./watch.ts";

function logFailure(error: unknown): void {
  // The worktree's next need of its database meets the same error, and shows it.
  debug(`a copied .env was not given its database: ${toAppError(error).message}`);
}

async function readDatabases(repository: string): Promise<[string, DatabaseConfig][]> {
  const { path } = await findSourceCheckout(repository);
  return Object.entries(readRepositoryConfig(path, await listMainCheckout(repository)).databases);
}

/** Points such a file away from the source as soon as it is seen, and then makes the copy for it to name. */
export class CopiedEnvFiles {
  /** For each repository that has databases, whether or not anyone is looking at it. */
  private readonly watches = new Map<string, EnvFileWatch>();
  /** Of the .env files as they were last looked at, by worktree id and then by database. */
  private readonly stamps = new Map<string, Map<string, string>>();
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
    for (const [name, config] of databases) {
      const source = await readSource(repository, name, config).catch(logFailure);
      if (!source) continue;
      for (const worktree of worktrees) {
        // A set-up sees to the files that it copies.
        if (this.app.use(Setups).state(worktree.id) === "running") watch.lookAgainLater();
        else if (await this.hasNewFileNaming(source, worktree, watch.listFiles(worktree)).catch(logFailure))
          await this.mend(source, worktree).catch(logFailure);
      }
    }
  }

  private async hasNewFileNaming(source: Source, { id, path }: Worktree, files: string[]): Promise<boolean> {
    const stamps = this.stamps.get(id) ?? new Map<string, string>();
    this.stamps.set(id, stamps);
    const stamp = source.address.database + filesStamp(files);
    if (stamps.get(source.name) === stamp) return false;
    stamps.set(source.name, stamp);
    for (const file of files)
      if (fileNamesSource(source, file) && (await isIgnored(path, relative(path, file)))) return true;
    return false;
  }

  private async mend(source: Source, worktree: Worktree): Promise<void> {
    const { app } = this;
    await pointAwayFromSource(app, source, worktree);
    const copy = async (): Promise<void> => {
      await refreshWorktrees(app, source.repository);
      await assertMayExecute(app, worktree.path);
      await ensureCopy({ app, signal: this.stopping.signal }, source, worktree);
    };
    app.use(Environments).run(source.repository, undefined, copy).catch(logFailure);
  }
}

/** Without a copy, a name that leads nowhere is safer than the source's. */
export function pointAwayFromSource(
  app: App,
  source: Source,
  { id, path }: Pick<Worktree, "id" | "path">,
): Promise<unknown> {
  const records = app.use(CopyRecords);
  const choose = (): string =>
    records.findPresent(id, source.name)?.database ?? nameCopy(app, source.address, "not_copied");
  return records.worktreeLocks.run(id, () => pointIgnoredEnvFiles(source, choose(), path, awayFromSource));
}

/** A list answers for every write that has finished. A page leaves that to the watch. */
export const checkListedWorktrees: FactsProvider = async ({ app, repository, freshness }) => {
  if (freshness === "recent") app.use(CopiedEnvFiles).follow(repository);
  else await app.use(CopiedEnvFiles).check(repository);
  return new Map();
};

export const checkNewWorktrees: WorktreeListener = {
  created: ({ repository }, app) => app.use(CopiedEnvFiles).follow(repository),
  gone: ({ id }, app) => app.use(CopiedEnvFiles).forget(id),
};
