import { errorCode } from "../../../core/errors.ts";
import { type Worktree, worktreeLabel } from "../../../system/git/repository.ts";
import { KEEP_MS } from "../../worktrees/index.ts";
import type { Work } from "../engines/engine.ts";
import { withEngine } from "../engines/open.ts";
import { pointEnvFiles } from "../env-files/point.ts";
import { pointUnignoredEnvFiles } from "../env-files/unignored.ts";
import type { Source } from "../source/source.ts";
import type { Copy } from "../tables.ts";
import { assertRoomForFile } from "./checkout-file.ts";
import { dropCopy } from "./drop.ts";
import { fitsSource } from "./fit.ts";
import { makeCopy } from "./make.ts";
import { locateCopy, nameCopy } from "./names.ts";
import { CopyRecords } from "./records.ts";

/** Its server may have been made afresh. One that is merely down stops no command that does not need it. */
async function isStillThere({ app }: Work, { address }: Source, database: string): Promise<boolean> {
  try {
    return (await withEngine(app, address, (engine) => engine.inspect(database))) !== "absent";
  } catch (error) {
    if (errorCode(error) === "database_unreachable") return true;
    throw error;
  }
}

/** As `ensureCopy`, for a caller that holds the worktree's lock. It leaves the .env files alone. */
export async function findOrMakeCopy(work: Work, source: Source, worktree: Worktree): Promise<Copy> {
  const { app } = work;
  const records = app.use(CopyRecords);
  const { id: worktreeId, path: root } = worktree;
  if (source.pathInCheckout) await assertRoomForFile(source, root, source.pathInCheckout);
  const known = records.findPresent(worktreeId, source.name);
  let database = source.pathInCheckout ?? nameCopy(app, source.address, worktreeLabel(worktree));
  if (known && !fitsSource(known, source)) {
    await records.update(known, { kind: "earlier", expiresAt: Date.now() + KEEP_MS });
  } else if (known) {
    if (known.state === "creating") await dropCopy(app, known, source.address);
    else if (await isStillThere(work, source, locateCopy(known, root))) return known;
    else await records.forget(known);
    // Running programs and the user's tools know it by this name.
    database = known.database;
  }
  return makeCopy(work, source, { kind: "worktree", worktreeId, database }, root);
}

/** A worktree's own copy, made if this is the first need of it, with the worktree's .env pointed at it. */
export function ensureCopy(work: Work, source: Source, worktree: Worktree): Promise<Copy> {
  const { worktreeLocks, envFileLocks } = work.app.use(CopyRecords);
  const ensure = async (): Promise<Copy> => {
    const copy = await findOrMakeCopy(work, source, worktree);
    const warnings = await envFileLocks.run(worktree.id, async () => {
      await pointUnignoredEnvFiles(work.app, source, copy.database, worktree.path);
      return pointEnvFiles(source, copy.database, worktree.path);
    });
    for (const warning of warnings) work.progress?.(warning);
    return copy;
  };
  return worktreeLocks.run(worktree.id, ensure, work.signal);
}
