// Whatever we put in a worktree already leads away from the source: to its copy, or to nothing while it has none.
import { join } from "node:path";
import type { App } from "../../../core/app.ts";
import { type IncludeRewrite, listIncludes, readIncludePatterns } from "../../../system/disk/includes.ts";
import { realPath } from "../../../system/files.ts";
import type { WorktreeRef } from "../../../system/git/repository.ts";
import { type FileGuard, type GuardedWorktree, Trust } from "../../worktrees/index.ts";
import { fitsSource } from "../copies/fit.ts";
import { nameMissingCopy } from "../copies/names.ts";
import { CopyRecords } from "../copies/records.ts";
import { filterWorktree, updateFilter } from "../git-filter/install.ts";
import { toRedirect } from "../git-filter/rules.ts";
import { isSameDatabase } from "../source/address.ts";
import { readConfiguredSources, readMainSources, type Source } from "../source/source.ts";
import { isLoadable } from "./find.ts";
import { pointIgnoredEnvFiles, pointingAt } from "./point.ts";
import { awayFromSource } from "./rewrite.ts";
import { assertEnvFilesCanChange, listCommittedFilesToFilter, pointUnignoredEnvFiles } from "./unignored.ts";

/** Those of its own config and those of main's, which an older branch may lack. None for the checkout that has them. */
export async function listSourcesToAvoid(app: App, repository: string, worktree: GuardedWorktree): Promise<Source[]> {
  const isTrusted = !app.use(Trust).findUntrusted(repository, worktree);
  const own = isTrusted ? await readConfiguredSources(repository, worktree.path) : [];
  const isNew = ({ address }: Source): boolean => !own.some((source) => isSameDatabase(source.address, address));
  const sources = [...own, ...(await readMainSources(repository)).filter(isNew)];
  return sources.filter(({ checkout }) => checkout.id !== worktree.id);
}

function chooseDatabase(app: App, source: Source, worktreeId: string): string {
  const copy = app.use(CopyRecords).findPresent(worktreeId, source.name);
  const isUsable = copy && copy.state !== "creating" && fitsSource(copy, source);
  return isUsable ? copy.database : nameMissingCopy(app, source.address);
}

/** Changes the files that are there, and waits for no copy. */
export function pointAwayFromSource(app: App, source: Source, { id, path }: WorktreeRef): Promise<void> {
  return app.use(CopyRecords).envFileLocks.run(id, async () => {
    const database = chooseDatabase(app, source, id);
    await pointUnignoredEnvFiles(app, source, database, path);
    await pointIgnoredEnvFiles(source, database, path, awayFromSource);
  });
}

async function rewriteIncludes(
  app: App,
  repository: string,
  worktree: GuardedWorktree,
  from: string,
): Promise<IncludeRewrite | undefined> {
  const sources = await listSourcesToAvoid(app, repository, worktree);
  if (sources.length === 0) return undefined;
  // A .env may be a link to an included file of any name.
  const included = await listIncludes(from, readIncludePatterns(worktree.path, from));
  const behindLinks = new Set(
    included.map((path) => join(from, path)).flatMap((file) => (isLoadable(file) ? realPath(file) : [])),
  );
  return (file) => {
    if (!isLoadable(file) && !behindLinks.has(realPath(file))) return undefined;
    const changes = sources.map((it) => pointingAt(it, chooseDatabase(app, it, worktree.id), file, awayFromSource));
    return (content) => changes.reduce((rest, change) => change(rest), content);
  };
}

export const keepAwayFromSources: FileGuard = {
  rewriteIncludes,
  async beforeCheckout(app, repository, commit, worktree) {
    for (const source of await readMainSources(repository)) {
      const paths = source.pathInCheckout ? [] : await listCommittedFilesToFilter(source, commit);
      if (paths.length === 0) continue;
      if (!worktree || worktree.id === source.checkout.id) await updateFilter(app, repository, paths);
      else
        await filterWorktree(
          app,
          repository,
          worktree.path,
          paths,
          toRedirect(source, chooseDatabase(app, source, worktree.id)),
        );
    }
  },
  async rewriteFiles(app, repository, worktree) {
    for (const source of await listSourcesToAvoid(app, repository, worktree))
      await pointAwayFromSource(app, source, worktree);
  },
  async assertSafe(app, repository, worktree) {
    for (const source of await listSourcesToAvoid(app, repository, worktree))
      await assertEnvFilesCanChange(source, worktree.path);
  },
};
