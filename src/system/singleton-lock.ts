import { pathToFileURL } from "node:url";
import { createClient, type Transaction } from "@libsql/client/sqlite3";
import { errorCode } from "../core/errors.ts";

/** Referenced until the process ends, so that no lock is garbage-collected. */
const held: Transaction[] = [];

/**
 * Takes a lock that lasts until this process ends, however it ends: an open write transaction on an empty database.
 * Returns false if another process has it.
 */
export async function trySingletonLock(file: string): Promise<boolean> {
  const client = createClient({ url: pathToFileURL(file).href, concurrency: 1 });
  try {
    await client.executeMultiple("PRAGMA journal_mode = memory");
    held.push(await client.transaction("write"));
    return true;
  } catch (error) {
    client.close();
    if (errorCode(error) === "SQLITE_BUSY") return false;
    throw error;
  }
}
