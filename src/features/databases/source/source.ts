import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { type AppError, invalid, notFound } from "../../../core/errors.ts";
import { EnvValues } from "../../../system/env-file.ts";
import { type Environment, neutralEnvironment } from "../../../system/environment.ts";
import { readTextFile } from "../../../system/files.ts";
import { findDefaultBranch } from "../../../system/git/bases.ts";
import { listMainCheckout, listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { isInside } from "../../../system/paths.ts";
import { CONFIG_FILE, type DatabaseConfig, readRepositoryConfig } from "../../projects/index.ts";
import { readAssignments } from "../env-files/folder.ts";
import {
  type Address,
  type DatabaseUrl,
  fileAddress,
  isSameDatabase,
  parseDatabaseUrl,
  urlWithDatabase,
} from "./address.ts";
import { urlFromSettings } from "./settings-url.ts";

/** The main checkout's database, which is only ever read. */
export interface Source {
  repository: string;
  /** Its key in the config. */
  name: string;
  config: DatabaseConfig;
  checkout: Worktree;
  address: Address;
  /** For a SQLite file that the application finds from its own folder: the path from a checkout's root. */
  pathInCheckout?: string;
  /** The main checkout's variables that name other databases, whose copies may have names like this one's. */
  otherVariables: string[];
  /** The URL of another database on the same server, or of another file. Without one, the source's own. */
  url(database?: string): string;
  /** Every variable that names the source, such as Prisma's `DIRECT_URL` too, made to name that database. */
  variables(database?: string): Environment;
}

/** The main checkout. In a bare layout, the default branch's worktree stands for it. */
export async function findSourceCheckout(repository: string): Promise<Worktree> {
  const [main] = await listMainCheckout(repository);
  if (main && !main.missing) return main;
  const present = (await listWorktrees(repository)).filter(({ missing }) => !missing);
  const name = (await findDefaultBranch(repository))?.name;
  const onDefaultBranch = present.find(({ branch }) => branch === name);
  if (onDefaultBranch) return onDefaultBranch;
  const message = "Databases are copied from the main checkout's, and this repository has none.";
  throw notFound("database_source_missing", message, `Check ${name ?? "the default branch"} out in a worktree.`);
}

/** Whether a variable leads to the source from any checkout. A path inside the checkout leads to that one's own file. */
export function namesSource({ address, config, pathInCheckout }: Source, name: string, value: string): boolean {
  if (pathInCheckout) return false;
  const url = parseDatabaseUrl(value);
  if (!url) return name === config.variable && value === address.database;
  // A file's path may be relative, as `../shared.db` is.
  return isSameDatabase(url.address, address) || (url.address.engine === "sqlite" && url.written === address.writtenAs);
}

function unusableUrl(where: string): AppError {
  return invalid(
    "database_url_invalid",
    `${where} does not name one PostgreSQL, MySQL or SQLite database.`,
    "Use a URL such as postgres://USER:PASSWORD@localhost/NAME or file:./dev.db; docs/databases.md lists the forms.",
  );
}

function readSourceUrl(name: string, config: DatabaseConfig, folder: string, values: EnvValues): DatabaseUrl {
  const { variable = "", file } = config;
  const value = config.url ?? values.get(variable);
  if (!value && !file) {
    const hint = `Set it there, or give \`url\` or \`file\` under [databases.${name}] in ${CONFIG_FILE}.`;
    throw notFound("database_source_missing", `${variable} is not set in ${join(folder, ".env")}.`, hint);
  }
  const given = value || "file:unset";
  const url = parseDatabaseUrl(given) ?? parseDatabaseUrl((!config.url && urlFromSettings(variable, values)) || "");
  if (url && (!file || url.address.engine === "sqlite")) return url;
  if (config.url) throw unusableUrl(`databases.${name}.url in ${CONFIG_FILE}`);
  throw unusableUrl(`${variable} in ${join(folder, ".env")}`);
}

/** Prisma reads a relative path from its schema's folder, if it is the schema that gives the URL. */
function findFile(folder: string, path: string): string {
  const [plain, besideSchema] = [resolve(folder, path), resolve(folder, "prisma", path)];
  const found = [plain, besideSchema].find(existsSync);
  return (
    found ?? (/^\s*url\s*=/m.test(readTextFile(join(folder, "prisma/schema.prisma")) ?? "") ? besideSchema : plain)
  );
}

/** Reads where a database's source is. It connects to nothing. */
export async function readSource(repository: string, name: string, config: DatabaseConfig): Promise<Source> {
  const checkout = await findSourceCheckout(repository);
  const folder = join(checkout.path, config.dir);
  const values = new EnvValues(readAssignments(folder), neutralEnvironment());
  const url = readSourceUrl(name, config, folder, values);
  const isFile = url.address.engine === "sqlite";
  const file = isFile && (config.file ? join(checkout.path, config.file) : findFile(folder, url.address.database));
  const value = config.url ?? values.get(config.variable ?? "");
  // Where it is not set, as Laravel's DB_DATABASE may not be, only the variable's name tells what it takes.
  const takesUrl = value ? parseDatabaseUrl(value) !== undefined : /URL|URI|DSN/i.test(config.variable ?? "");
  const address = { ...(file ? fileAddress(file) : url.address), writtenAs: takesUrl ? url.written : value };
  const isRelative = file && !isAbsolute(url.address.database) && isInside(checkout.path, file);
  const own = file || url.written;

  const variables = (database?: string): Environment => {
    const named = values.names.flatMap((variable) => {
      const other = parseDatabaseUrl(values.get(variable) ?? "");
      return other && isSameDatabase(other.address, url.address)
        ? [[variable, urlWithDatabase(other, database ?? own)]]
        : [];
    });
    if (!config.variable) return Object.fromEntries(named);
    const main = takesUrl ? urlWithDatabase(url, database ?? own) : (database ?? address.database);
    return { ...Object.fromEntries(named), [config.variable]: main };
  };
  const namesOther = (variable: string): boolean => {
    const other = parseDatabaseUrl(values.get(variable) ?? "");
    return other !== undefined && !isSameDatabase(other.address, url.address);
  };
  return {
    ...{ repository, name, config, checkout, address, variables },
    otherVariables: values.names.filter((variable) => variable !== config.variable && namesOther(variable)),
    pathInCheckout: isRelative ? relative(checkout.path, file) : undefined,
    url: (database = own) => urlWithDatabase(url, database),
  };
}

/** Those of the config that applies in a checkout. What cannot be read is left out: the next need of it reports that. */
export async function readConfiguredSources(repository: string, root: string): Promise<Source[]> {
  const config = await Promise.try(readRepositoryConfig, root, await listMainCheckout(repository)).catch(
    () => undefined,
  );
  const read = Object.entries(config?.databases ?? {}).map(([name, one]) => readSource(repository, name, one));
  return (await Promise.allSettled(read)).flatMap((result) => (result.status === "fulfilled" ? result.value : []));
}

export async function readMainSources(repository: string): Promise<Source[]> {
  const checkout = await findSourceCheckout(repository).catch(() => undefined);
  return checkout ? readConfiguredSources(repository, checkout.path) : [];
}
