import { open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { runToEnd } from "../../../core/children/run-to-end.ts";
import { errorCode, failed } from "../../../core/errors.ts";
import { childEnvironment, type Environment, neutralEnvironment } from "../../../system/environment.ts";
import { makePrivateFolder } from "../../../system/files.ts";
import { findProgram } from "../../../system/processes/spawn.ts";
import { randomId } from "../../../system/secrets.ts";
import { type Address, isLoopback } from "../source/address.ts";
import { clientVariables } from "./client-programs.ts";
import type { Work } from "./engine.ts";
import { missingPrivilege } from "./errors.ts";
import { type Client, findHost, quoteText } from "./postgres-client.ts";
import { scratchFolder } from "./scratch.ts";

export interface Server {
  address: Address;
  client: Client;
  version: number;
  isSuperuser: boolean;
}

/** Fills the empty database `to` with one committed state of `from`. */
export type Transfer = (from: string, to: string) => Promise<void>;

const DUMP_OPTIONS = ["--no-password", "--no-subscriptions", "--no-sync", "--lock-wait-timeout=60s"];
const RESTORE_OPTIONS = ["--no-password", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"];
/** The dump of version 17 and later begins with a setting that older servers refuse. */
const NEWER_SETTING = "SET transaction_timeout";

/** Its values come on standard input, so that none is part of a command line or of the server's log. */
const SERVER_SCRIPT = `for name in programs PGHOST PGPORT PGUSER PGPASSWORD from to; do IFS= read $name; export $name; done
  dump=$(mktemp) && trap 'rm -f "$dump"' EXIT &&
  PGDATABASE="$from" "$programs/pg_dump" ${DUMP_OPTIONS.join(" ")} --file="$dump" &&
  PGDATABASE="$to" "$programs/psql" ${RESTORE_OPTIONS.join(" ")} --file="$dump" >/dev/null`;

async function run(
  { app, signal }: Work,
  argv: string[],
  variables: Environment,
): Promise<{ ok: boolean; output: string }> {
  const env = { ...neutralEnvironment(), PATH: childEnvironment().PATH ?? "", LC_MESSAGES: "C", ...variables };
  const { exit, stdout, stderr } = await runToEnd(
    app,
    { argv, cwd: app.paths.state, env },
    signal ?? new AbortController().signal,
  );
  return { ok: exit.code === 0, output: (exit.code === 0 ? stdout : stderr).trim().slice(-1_000) };
}

async function disableNewerSetting(dump: string): Promise<void> {
  await using file = await open(dump, "r+");
  const position = (await file.read(Buffer.alloc(1_024), 0, 1_024, 0)).buffer.indexOf(NEWER_SETTING);
  if (position >= 0) await file.write("-- ", position);
}

function transferHere({ address, isSuperuser }: Server, pgDump: string, psql: string, work: Work): Transfer {
  const step = async (database: string, argv: string[]): Promise<void> => {
    const { ok, output } = await run(work, argv, clientVariables({ ...address, host: findHost(address), database }));
    if (ok) return;
    if (/permission denied|must be (owner|superuser)|row-level security/.test(output))
      throw missingPrivilege(address, output);
    throw failed("database_failed", `${address.database} could not be copied: ${output}`, "Mend that, and try again.");
  };
  // Only a superuser may hand objects to other roles.
  const options = [...DUMP_OPTIONS, ...(isSuperuser ? [] : ["--no-owner", "--no-privileges", "--no-publications"])];
  return async (from, to) => {
    const dump = join(scratchFolder(work.app), `${randomId()}.sql`);
    makePrivateFolder(dirname(dump));
    try {
      await step(from, [pgDump, ...options, `--file=${dump}`]);
      await disableNewerSetting(dump);
      await step(to, [psql, ...RESTORE_OPTIONS, `--file=${dump}`]);
    } finally {
      await rm(dump, { force: true });
    }
  };
}

/** The server's own programs are of the right version, and are there even when it runs in a container. */
function transferOnServer({ address, client, version }: Server): Transfer {
  return async (from, to) => {
    const values = JSON.stringify([address.password ?? "", from, to]);
    // A server that logs its statements would log their parameters too.
    await client.query("SET log_statement = 'none'; SET log_min_duration_statement = -1");
    await client.query("SELECT set_config('wts.values', $1, false)", [values]);
    await client.query("RESET log_statement; RESET log_min_duration_statement");
    const lines = `SELECT unnest(ARRAY[
      (SELECT setting FROM pg_config WHERE name = 'BINDIR'),
      CASE WHEN inet_server_addr() IS NULL THEN split_part(current_setting('unix_socket_directories'), ',', 1)
        ELSE host(inet_server_addr()) END,
      current_setting('port'), session_user::text
    ] || ARRAY(SELECT json_array_elements_text(current_setting('wts.values')::json)))`;
    await client.query(`COPY (${lines}) TO PROGRAM ${quoteText(SERVER_SCRIPT)}`).catch((error: unknown) => {
      if (errorCode(error) !== "38000") throw error;
      const hint = `The server's log says why. With pg_dump and psql ${version} on the PATH, those are used instead.`;
      throw failed("database_failed", `The server's own pg_dump and psql could not copy ${from}.`, hint);
    });
  };
}

/** Chooses how to copy a database that the server will not clone, or throws if there is no way. */
export async function chooseTransfer(server: Server, work: Work): Promise<Transfer> {
  const { address, version, isSuperuser } = server;
  const [pgDump, psql] = ["pg_dump", "psql"].map((name) => findProgram(name, "/", childEnvironment().PATH));
  const found = pgDump && psql ? Number(/\) (\d+)/.exec((await run(work, [pgDump, "--version"], {})).output)?.[1]) : 0;
  if (pgDump && psql && found >= version) return transferHere(server, pgDump, psql, work);
  if (isSuperuser && isLoopback(address.host)) return transferOnServer(server);
  throw failed(
    "database_tools_missing",
    `PostgreSQL will not clone ${address.database} while it is in use or is another role's, and copying it takes pg_dump and psql ${version} or newer. The PATH has ${found ? `version ${found}` : "none"}.`,
    `Install them (Debian: postgresql-client-${version}; Homebrew: libpq), or stop what is connected to it and try again.`,
  );
}
