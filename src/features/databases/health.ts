import { existsSync } from "node:fs";
import type { App } from "../../core/app.ts";
import { listWorktrees } from "../../system/git/repository.ts";
import { shortList } from "../../system/text.ts";
import { Projects, readRepositoryConfig } from "../projects/index.ts";
import { assertSourceExists } from "./copies/make.ts";
import { nameCopy } from "./copies/names.ts";
import { CopyRecords } from "./copies/records.ts";
import { isDue } from "./copies/upkeep.ts";
import { withEngine } from "./engines/open.ts";
import { assertEnvFilesCanChange } from "./env-files/unignored.ts";
import { findSourceCheckout, readSource, type Source } from "./source/source.ts";

export interface DatabaseProbe {
  /** As in "database app of shop". */
  label: string;
  /** Says how things stand, or throws what a copy would. It changes nothing. */
  probe(): Promise<string>;
}

async function probeSource(app: App, source: Source): Promise<string> {
  const { address, repository, name } = source;
  await assertEnvFilesCanChange(source, source.checkout.path);
  if (address.engine === "sqlite" && !existsSync(address.database))
    return `${address.database} is not there yet, so copies start empty.`;
  await withEngine(app, address, async (engine) => {
    await assertSourceExists(engine, source);
    await engine.assertMayCreate?.(nameCopy(app, address, "probe"));
    await engine.assertCanCopyInUse?.({ app });
  });
  const copies = app.use(CopyRecords).list((copy) => copy.repository === repository && copy.name === name);
  const due = copies.filter(isDue).map(({ database }) => database);
  const waiting = due.length > 0 ? ` Still to be dropped, once nothing is connected: ${shortList(due)}.` : "";
  return `${address.database} can be copied. Copies: ${copies.length}.${waiting}`;
}

/** One for each database that a registered repository's main checkout configures. */
export async function listDatabaseProbes(app: App): Promise<DatabaseProbe[]> {
  const probes: DatabaseProbe[] = [];
  for (const [repository, [project]] of Map.groupBy(app.use(Projects).list(), ({ repository }) => repository)) {
    // The project's own check reports a repository or a config that cannot be read.
    const config = await findSourceCheckout(repository)
      .then(async ({ path }) => readRepositoryConfig(path, await listWorktrees(repository)))
      .catch(() => undefined);
    for (const [name, database] of Object.entries(config?.databases ?? {})) {
      const probe = async (): Promise<string> => probeSource(app, await readSource(repository, name, database));
      probes.push({ label: `database ${name} of ${project?.name}`, probe });
    }
  }
  return probes;
}
