import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { conflict, errorCode, invalid, notFound } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { type EnvironmentRequest, WorktreeEnvironment } from "../environment/index.ts";
import {
  assertMayExecute,
  assertPresent,
  CONFIG_FILE,
  readRepositoryConfig,
  resolveScope,
  resolveWorktree,
  type Target,
  targetFields,
} from "../projects/index.ts";
import { claimTokenField } from "../reservations/index.ts";
import { whileWorktreeIsPaused } from "../servers/index.ts";
import { locateCopy } from "./copies/names.ts";
import { CopyRecords } from "./copies/records.ts";
import { findEarlier, replaceCopy } from "./copies/reset.ts";
import { ensureCopy } from "./copies/worktree-copy.ts";
import { describeShell } from "./engines/client-programs.ts";
import { Migrations } from "./migrate.ts";
import { readSource, type Source } from "./source/source.ts";
import type { Copy } from "./tables.ts";
import { databaseView, describeDatabase } from "./view.ts";

interface Place extends EnvironmentRequest {
  checkout: Worktree;
}

const nameField = { name: line(64).optional().describe("Needed if there are several.") };

async function resolvePlace(target: Target, { app, caller, signal, progress }: Call): Promise<Place> {
  const scope = await resolveScope(app, target, caller);
  const checkout = assertPresent(resolveWorktree(scope, target.worktreePath));
  const config = readRepositoryConfig(checkout.path, scope.worktrees);
  return { repository: scope.repository, checkout, config, purpose: "exec", signal, progress };
}

/** The named database, else the only one. An untrusted worktree's config is not acted on. */
async function resolveSource({ app }: Call, { repository, checkout, config }: Place, name?: string): Promise<Source> {
  await assertMayExecute(app, checkout.path);
  const all = Object.entries(config.databases);
  const [found, another] = all.filter(([key]) => key === (name ?? key));
  if (found && !another) return readSource(repository, ...found);
  const known = `The databases are: ${all.map(([key]) => key).join(", ")}.`;
  if (found) throw invalid("database_required", "Name a database.", known);
  const hint = all.length > 0 ? known : `Add [databases.NAME] to ${CONFIG_FILE}; see docs/databases.md.`;
  throw notFound("database_not_found", `There is no database${name ? ` ${name}` : ""}.`, hint);
}

const listing = z.object({ worktree: z.string(), databases: z.array(databaseView) });

async function describeAll(target: Target, call: Call, withPassword: boolean): Promise<z.output<typeof listing>> {
  const { repository, checkout, config } = await resolvePlace(target, call);
  const views = Object.entries(config.databases).map((entry) =>
    describeDatabase(call.app, repository, checkout, entry, withPassword),
  );
  return { worktree: checkout.path, databases: await Promise.all(views) };
}

export const listDatabases = defineOperation({
  name: "list_databases",
  summary: "List a worktree's own databases, without passwords.",
  input: z.strictObject(targetFields),
  output: listing,
  permission: "agent",
  accounts: "operator",
  effect: "read",
  toolset: "default",
  handler: (input, call) => describeAll(input, call, false),
});

export const listDatabaseLogins = defineOperation({
  name: "list_database_logins",
  summary: "List a worktree's own databases, with the password in each URL.",
  input: z.strictObject(targetFields),
  output: listing,
  permission: "person",
  accounts: "operator",
  effect: "read",
  handler: (input, call) => describeAll(input, call, true),
});

export const getDatabaseShell = defineOperation({
  name: "get_database_shell",
  summary: "Get a worktree's database ready, and say how its engine's client opens it. The answer holds the password.",
  input: z.strictObject({ ...targetFields, ...nameField }),
  output: z.object({
    programs: z.array(z.string()),
    args: z.array(z.string()),
    variables: z.record(z.string(), z.string()),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler(input, call) {
    const place = await resolvePlace(input, call);
    const { id, path } = place.checkout;
    const { name, address, checkout } = await resolveSource(call, place, input.name);
    await WorktreeEnvironment.open(call.app, place);
    if (checkout.id === id) return describeShell(address);
    const copy = call.app.use(CopyRecords).findPresent(id, name);
    if (!copy) throw conflict("database_in_use", `The database ${name} is being reset.`, "Try again in a moment.");
    return describeShell({ ...address, database: locateCopy(copy, path) });
  },
});

export const resetDatabase = defineOperation({
  name: "reset_database",
  summary: "Replace a worktree's own database with a new, migrated copy of main's. undo brings the old rows back.",
  input: z.strictObject({
    ...targetFields,
    ...nameField,
    undo: z
      .union([z.boolean(), line(64)])
      .default(false)
      .describe("True, or an earlier state's id."),
    ...claimTokenField,
  }),
  output: databaseView.extend({
    worktree: z.string(),
    /** What `undo` takes to bring back the rows that this call replaced. Unset if there was no copy before. */
    undoId: z.string().optional(),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "admin",
  job: true,
  async handler(input, call) {
    const { app, signal, progress } = call;
    const place = await resolvePlace(input, call);
    const { repository, checkout } = place;
    const source = await resolveSource(call, place, input.name);
    call.about(`${source.name} in ${checkout.path}`);
    if (source.checkout.id === checkout.id) {
      const message = `The main checkout's ${source.name} is the source, which is never written.`;
      throw conflict("database_is_source", message, "Reset it in another worktree, or name one with --worktree.");
    }
    const records = app.use(CopyRecords);
    const hasOwnFile = source.pathInCheckout && existsSync(join(checkout.path, source.pathInCheckout));
    const isNew = !records.findPresent(checkout.id, source.name) && !hasOwnFile && !input.undo;
    const replace = async (): Promise<Copy> => {
      const wanted = input.undo
        ? await findEarlier(call, source, checkout, input.undo === true ? undefined : input.undo)
        : undefined;
      return whileWorktreeIsPaused(app, {
        worktreeId: checkout.id,
        actor: { caller: call.caller, claimToken: input.claimToken },
        work() {
          call.pointOfNoReturn();
          return replaceCopy({ app, progress }, source, checkout, wanted);
        },
        wasHindered: (error) => errorCode(error) === "database_in_use",
      });
    };
    const replaced = isNew ? undefined : await records.worktreeLocks.run(checkout.id, replace, signal);
    const copy = await ensureCopy(call, source, checkout);
    if (!input.undo) await app.use(Migrations).ensure(place, source, copy);
    const view = await describeDatabase(app, repository, checkout, [source.name, source.config]);
    return { ...view, worktree: checkout.path, undoId: replaced?.id };
  },
});
