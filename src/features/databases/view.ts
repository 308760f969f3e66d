import { z } from "zod";
import type { App } from "../../core/app.ts";
import { toAppError } from "../../core/errors.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { isoTime } from "../../system/time.ts";
import type { DatabaseConfig } from "../projects/index.ts";
import { fitsSource } from "./copies/fit.ts";
import { locateCopy } from "./copies/names.ts";
import { CopyRecords } from "./copies/records.ts";
import { findEnvProblem } from "./env-files/point.ts";
import { assertEnvFilesCanChange } from "./env-files/unignored.ts";
import { Migrations } from "./migrate.ts";
import { ENGINES, urlWithoutPassword } from "./source/address.ts";
import { readSource } from "./source/source.ts";
import type { Copy } from "./tables.ts";

export const databaseView = z.object({
  name: z.string(),
  engine: z.enum(ENGINES).nullable(),
  /** The main checkout has the `source`. Another worktree has `none` until it first needs one. */
  state: z.enum(["source", "none", "copying", "unmigrated", "ready"]),
  /** Its name on the server, or its file. */
  database: z.string().nullable(),
  url: z.string().nullable(),
  variable: z.string().nullable(),
  copiedAt: z.string().nullable(),
  /** What resets replaced, the latest first. */
  earlier: z.array(z.object({ id: z.string(), replacedAt: z.string(), keptUntil: z.string() })),
  problem: z.string().nullable(),
});

export type DatabaseView = z.output<typeof databaseView>;

const STATES: Record<Copy["state"], DatabaseView["state"]> = {
  creating: "copying",
  copied: "unmigrated",
  ready: "ready",
};

function describeError(error: unknown): string {
  const { message, hint } = toAppError(error);
  return `${message} ${hint}`;
}

/** From our records and the .env files. It connects to nothing. */
export async function describeDatabase(
  app: App,
  repository: string,
  worktree: Worktree,
  [name, config]: [string, DatabaseConfig],
  withPassword = false,
): Promise<DatabaseView> {
  const records = app.use(CopyRecords);
  const earlier = records.listEarlier(worktree.id, name).map(({ id, createdAt, expiresAt }) => ({
    id,
    replacedAt: isoTime(createdAt),
    keptUntil: isoTime(expiresAt ?? 0),
  }));
  const nothing = { engine: null, state: "none", database: null, url: null, copiedAt: null, problem: null } as const;
  const view: DatabaseView = { name, ...nothing, variable: config.variable ?? null, earlier };
  try {
    const source = await readSource(repository, name, config);
    const { engine, database: own } = source.address;
    const showUrl = (database?: string): string =>
      withPassword ? source.url(database) : urlWithoutPassword(source.url(database));
    if (source.checkout.id === worktree.id) return { ...view, engine, state: "source", database: own, url: showUrl() };
    const refusal = await assertEnvFilesCanChange(source, worktree.path).then(() => undefined, describeError);
    const copy = records.findPresent(worktree.id, name);
    if (!copy || !fitsSource(copy, source))
      return { ...view, engine, problem: refusal ?? findEnvProblem(source, undefined, worktree.path) ?? null };
    const database = locateCopy(copy, worktree.path);
    const failure = app.use(Migrations).hasFailed(copy) ? "Its migration failed. `wts wt setup` tries again." : null;
    const problem =
      copy.state === "creating" ? null : (refusal ?? findEnvProblem(source, database, worktree.path) ?? failure);
    const state = copy.state === "copied" && !config.migrate ? "ready" : STATES[copy.state];
    return { ...view, engine, state, database, url: showUrl(database), copiedAt: isoTime(copy.createdAt), problem };
  } catch (error) {
    return { ...view, problem: describeError(error) };
  }
}
