import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { shellWord } from "../../../system/text.ts";
import { type Address, isLoopback, isSameDatabase, parseDatabaseUrl, urlFromSettings } from "../../databases/index.ts";
import type { Proposal } from "../proposal.ts";
import type { SurveyedCheckout, Variable } from "./checkout.ts";
import { findFixedSettings, findMigrators, type Migrator, migrateFrom } from "./migrations.ts";
import { noteTrackedEnv } from "./tracked-env.ts";

interface FoundDatabase {
  dir: string;
  engine: Address["engine"];
  address?: Address;
  /** The file that names it. */
  namedIn: string;
  source: { variable?: string; url?: string; file?: string };
  isExample?: boolean;
}

const ENGINE_NAMES = { postgres: "PostgreSQL", mysql: "MySQL", sqlite: "SQLite" };
const BARE_NAME = /^(\w+_)?(DB_DATABASE|DB_NAME|DATABASE_NAME|POSTGRES_DB|MYSQL_DATABASE|PGDATABASE)$/;
/** These hold none of the data that the app is developed with. */
const OTHER_PURPOSE = /(^|_)(TEST|TESTING|SHADOW|PROD|PRODUCTION|STAGING)(_|$)/;
const SQLITE_FILE = /["'](sqlite:\/\/\/)?([\w-]+\.(?:db|sqlite3?))["']/;
const COMPUTED = "__computed__";
const USUAL_NAME = /DATABASE|POSTGRES|MYSQL|SQL|(^|_)(DB|PG)(_|$)/;

function fromVariable(checkout: SurveyedCheckout, { name, value, dir, file, isExample }: Variable): FoundDatabase[] {
  if (OTHER_PURPOSE.test(name) || (value.startsWith("file:") && !USUAL_NAME.test(name))) return [];
  const url = BARE_NAME.test(name) ? urlFromSettings(name, checkout.envFiles(dir).values) : value;
  const address = parseDatabaseUrl(url ?? "")?.address;
  const found = { dir, namedIn: file, source: { variable: name }, isExample };
  if (address) return [{ ...found, address, engine: address.engine }];
  // An example may hold only the start of a URL, for people to complete.
  const scheme = isExample ? value.match(/^(postgres|mysql)\w*(\+\w+)?:\/\//)?.[1] : undefined;
  return scheme ? [{ ...found, engine: scheme === "mysql" ? "mysql" : "postgres" }] : [];
}

async function readRailsDatabase(checkout: SurveyedCheckout, dir: string): Promise<FoundDatabase[]> {
  const namedIn = posix.join(dir, "config/database.yml");
  // What Ruby computes there cannot be known without running it.
  const text = checkout.read(namedIn).replace(/<%.*?%>/g, COMPUTED);
  const document = (await import("yaml")).parseDocument(text, { merge: true, uniqueKeys: false });
  const development = document.errors.length === 0 ? document.toJS()?.development : undefined;
  const settings = Object.entries(development?.primary ?? development ?? {});
  const { adapter, database, host, port, username, password }: Record<string, string | undefined> = Object.fromEntries(
    settings.flatMap(([key, value]) => (value && !String(value).includes(COMPUTED) ? [[key, String(value)]] : [])),
  );
  if (!adapter || !database) return [];
  if (adapter === "sqlite3") return [{ dir, namedIn, engine: "sqlite", source: { file: posix.join(dir, database) } }];
  const url = `${adapter}://${username ? `${encodeURIComponent(username)}@` : ""}${host ?? ""}${port ? `:${port}` : ""}/${database}`;
  const address = parseDatabaseUrl(url)?.address;
  // A password must not get into a file that is committed.
  return address && !password
    ? [{ dir, namedIn, address, engine: address.engine, source: { variable: "DATABASE_URL", url } }]
    : [];
}

/** A database that no variable names, at the place where this tool keeps it unless told otherwise. */
async function findByConvention(checkout: SurveyedCheckout, { tool, dir }: Migrator): Promise<FoundDatabase[]> {
  if (tool === "Rails") return readRailsDatabase(checkout, dir);
  const isLaravelsOwn = tool === "Laravel" && checkout.envFiles(dir).values.get("DB_CONNECTION") === "sqlite";
  const inSchema = checkout.read(dir, "prisma/schema.prisma").match(/^\s*url\s*=\s*"file:([^"?]+)/m)?.[1];
  const inAlembic = checkout.read(dir, "alembic.ini").match(/^sqlalchemy\.url\s*=\s*sqlite:\/\/\/(?!\/)(\S+)/m)?.[1];
  const [, scheme, inSettings] = checkout.pythonSettings(dir).match(SQLITE_FILE) ?? [];
  const usual = ["db.sqlite3", "database/database.sqlite", "app.db", "instance/app.db", "sqlite.db", "local.db"];
  // Prisma reads a relative path from its schema's folder, and Flask-SQLAlchemy from `instance`.
  const name =
    (inSchema && `prisma/${inSchema}`) ??
    inAlembic ??
    (isLaravelsOwn ? "database/database.sqlite" : undefined) ??
    usual.find((name) => existsSync(join(checkout.source, dir, name))) ??
    (scheme && tool.includes("Flask") ? `instance/${inSettings}` : inSettings);
  const file = posix.join(dir, name ?? "");
  return name && !file.startsWith("../") ? [{ dir, namedIn: file, engine: "sqlite", source: { file } }] : [];
}

function isSame(a: FoundDatabase, b: FoundDatabase): boolean {
  const { variable } = a.source;
  return (
    (variable !== undefined && variable === b.source.variable) ||
    Boolean(a.address && b.address && isSameDatabase(a.address, b.address))
  );
}

/** Returns the engines of the databases that get a copy. */
export async function surveyDatabases(checkout: SurveyedCheckout, proposal: Proposal): Promise<Address["engine"][]> {
  const migrators = await findMigrators(checkout);
  const isBesideTool = ({ dir }: FoundDatabase): number => Number(migrators.some((migrator) => migrator.dir === dir));
  const rank = (found: FoundDatabase): number =>
    4 * Number(!found.isExample) + 2 * isBesideTool(found) + Number(found.source.variable === "DATABASE_URL");
  const named = checkout
    .allVariables()
    .flatMap((variable) => fromVariable(checkout, variable))
    .sort((a, b) => rank(b) - rank(a));
  const databases = named.filter((found, index) => !named.slice(0, index).some((earlier) => isSame(earlier, found)));
  if (databases.length === 0)
    for (const migrator of migrators) databases.push(...(await findByConvention(checkout, migrator)));

  const unused = new Set(migrators);
  for (const [index, { dir, engine, address, namedIn, source, isExample }] of databases.entries()) {
    const nearest = [...unused].find((migrator) => migrator.dir === dir) ?? (index === 0 ? migrators[0] : undefined);
    if (nearest) unused.delete(nearest);
    const name = index === 0 ? "app" : `app${index + 1}`;
    const fixedIn = nearest && address && engine !== "sqlite" && findFixedSettings(checkout, nearest, address.database);
    const migrator = fixedIn ? undefined : nearest;
    if (fixedIn)
      proposal.notes.push(
        `The main checkout's database is named in ${fixedIn}, so a worktree's migration would change it. Read ${source.variable} there instead, then give [databases.${name}] a \`migrate\`.`,
      );
    if (migrator?.generate)
      proposal.notes.push(
        `After the main checkout's first install, run \`${migrator.generate.join(" ")}\` there. A worktree's migration does it for that worktree.`,
      );
    const isElsewhere = !isExample && address !== undefined && !isLoopback(address.host);
    const what = `${ENGINE_NAMES[engine]}${migrator ? `, migrated by ${migrator.tool}` : ""}`;
    proposal.found.push({
      kind: "database",
      name,
      detail: `${what} (${source.url || !source.variable ? "" : `${source.variable} in `}${namedIn})`,
    });
    if (!isElsewhere) await noteTrackedEnv(checkout, proposal, name, { ...source, dir });
    proposal.databases.push({
      path: ["databases", name],
      comment: isElsewhere
        ? `${what}. Off, since the server is not on this machine.`
        : `${what}. Each worktree gets a copy of the main checkout's.`,
      values: { ...source, dir, migrate: migrator && migrateFrom(dir, migrator, name) },
      isOff: isElsewhere,
    });
    if (source.file && !existsSync(join(checkout.source, source.file))) {
      const how = migrator ? ` For the main checkout's, run \`${migrator.command.map(shellWord).join(" ")}\`.` : "";
      proposal.notes.push(`${source.file} is not there yet, so worktrees start with an empty one.${how}`);
    }
    if (isElsewhere)
      proposal.notes.push(
        `The database in ${namedIn} is on ${address.host}, so worktrees share it. To copy it, turn [databases.${name}] on and add that host to \`allowed_hosts\` in your own config.toml.`,
      );
  }
  for (const { tool, dir } of databases.length === 0 ? migrators : [])
    proposal.notes.push(
      `${dir || "This repository"} has migrations (${tool}), but no database was found. Once a .env names one, add [databases.app].`,
    );
  return databases.filter((_, index) => !proposal.databases[index]?.isOff).map(({ engine }) => engine);
}
