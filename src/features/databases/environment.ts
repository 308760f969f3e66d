import { conflict, forbidden, toAppError } from "../../core/errors.ts";
import type { Environment } from "../../system/environment.ts";
import { listWorktrees } from "../../system/git/repository.ts";
import type { EnvironmentContext, PlaceholderKind, Purpose } from "../environment/index.ts";
import { resolveWorktree } from "../projects/index.ts";
import { locateCopy } from "./copies/names.ts";
import { Throwaways } from "./copies/throwaways.ts";
import { ensureCopy } from "./copies/worktree-copy.ts";
import { passwordVariables } from "./engines/client-programs.ts";
import { CopiedEnvFiles } from "./env-files/copied-by-hand.ts";
import { assertEnvFilesCanChange } from "./env-files/unignored.ts";
import { Migrations } from "./migrate.ts";
import { type Address, urlWithoutPassword } from "./source/address.ts";
import { findSourceCheckout, readSource, type Source } from "./source/source.ts";
import { assertLeadsToCopy, usesPlaceholder } from "./source/uses.ts";
import type { Copy } from "./tables.ts";

/** These cannot work on an old schema. The others may be what mends a migration, or installs what it needs. */
const RUNS_APPLICATION: Purpose[] = ["server", "process", "preset"];
const BEFORE_MIGRATION: Purpose[] = ["setup", "teardown"];
const RUNS_CONFIGURED_COMMANDS: Purpose[] = [...RUNS_APPLICATION, ...BEFORE_MIGRATION];
/** A shorter password may be a common word, such as `postgres`, and is hidden only where it stands as a password. */
const MIN_DISTINCT_PASSWORD_LENGTH = 9;

interface GivenDatabase {
  source: Source;
  /** Unset where the source itself is used. */
  copy?: Copy;
}

const givenByContext = new WeakMap<EnvironmentContext, GivenDatabase[]>();

function listSecrets({ password }: Address, url: string): string[] {
  if (!password) return [];
  const inUrl = /^[^/]*\/\/[^:?@]*:([^?]*)@/.exec(url)?.[1] ?? encodeURIComponent(password);
  return [...new Set([password, inUrl])].flatMap((form) =>
    password.length >= MIN_DISTINCT_PASSWORD_LENGTH
      ? form
      : [`:${form}@`, ...["password=", "PASSWORD=", "PWD="].map((lead) => lead + form)],
  );
}

async function chooseCopy(context: EnvironmentContext, source: Source): Promise<Copy | undefined> {
  const { app, repository, checkout, run, isWorkspace } = context;
  if (run && isWorkspace) return app.use(Throwaways).ensure(context, source, run);
  if (run) {
    const message = `The database ${source.name} was configured while this run waited, so the run has no workspace.`;
    throw conflict("database_shared", message, "Run it again.");
  }
  app.use(CopiedEnvFiles).follow(repository);
  if (source.checkout.id === checkout.id) return undefined;
  await assertEnvFilesCanChange(source, checkout.path);
  const worktree = resolveWorktree({ repository, worktrees: await listWorktrees(repository) }, checkout.id);
  return ensureCopy(context, source, worktree);
}

async function giveDatabases(context: EnvironmentContext): Promise<GivenDatabase[]> {
  const { repository, checkout, config, run } = context;
  const usesSources = !run && (await findSourceCheckout(repository)).id === checkout.id;
  const given: GivenDatabase[] = [];
  for (const [name, database] of Object.entries(config.databases)) {
    // The main checkout works without us, as when a command there is about to write its first .env.
    const source = await readSource(repository, name, database).catch((error: unknown) => {
      if (!usesSources || usesPlaceholder(config, name)) throw error;
    });
    if (!source) continue;
    for (const secret of listSecrets(source.address, source.url())) context.markSecret(secret);
    given.push({ source, copy: await chooseCopy(context, source) });
  }
  return given;
}

async function migrateIfDue(context: EnvironmentContext, { source, copy }: GivenDatabase): Promise<void> {
  const { app, purpose, progress, signal } = context;
  const migrations = app.use(Migrations);
  if (!copy || BEFORE_MIGRATION.includes(purpose)) return;
  if (RUNS_APPLICATION.includes(purpose)) return migrations.ensure(context, source, copy);
  if (migrations.hasFailed(copy)) return;
  await migrations.ensure(context, source, copy).catch((error: unknown) => {
    signal?.throwIfAborted();
    progress?.(`${toAppError(error).message} \`wts wt setup\` tries again.`);
  });
}

/** Like the .env, the source's rows and its password are kept from code that nobody has vetted. */
function withholdDatabases({ config }: EnvironmentContext): Environment {
  if (!Object.keys(config.databases).some((name) => usesPlaceholder(config, name))) return {};
  const message = "This commit is in no trusted worktree's history, so it gets no copy of a database.";
  throw forbidden("untrusted_commit", message, "Check it out with `wts wt start`, and test it there.");
}

/** Gets a checkout's databases ready, and gives the variables that name them. */
export async function databaseVariables(context: EnvironmentContext): Promise<Environment> {
  const { config, checkout, purpose } = context;
  if (Object.keys(config.databases).length === 0) return {};
  if (context.run?.isUntrusted) return withholdDatabases(context);
  const given = await giveDatabases(context);
  givenByContext.set(context, given);
  const variables: Environment = {};
  for (const { source, copy } of given) {
    if (copy && RUNS_CONFIGURED_COMMANDS.includes(purpose)) assertLeadsToCopy(source, config);
    await migrateIfDue(context, { source, copy });
    Object.assign(variables, source.variables(copy && locateCopy(copy, checkout.path)));
    if (purpose === "exec" || usesPlaceholder(config, source.name))
      Object.assign(variables, passwordVariables(source.address));
  }
  return variables;
}

function findUrl(name: string, context: EnvironmentContext): string | undefined {
  const { source, copy } = givenByContext.get(context)?.find(({ source }) => source.name === name) ?? {};
  const database = copy && locateCopy(copy, context.checkout.path);
  // With no URL in the config or the .env, the application takes a path.
  const { variable, url } = source?.config ?? {};
  return variable || url ? source?.url(database) : (database ?? source?.address.database);
}

/** Every user of the machine can read a command line, so there the password comes in the clients' own variable. */
export const databasePlaceholder: PlaceholderKind = {
  kind: "db",
  resolve: findUrl,
  forCommandLine: urlWithoutPassword,
};
