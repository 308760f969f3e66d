import { readTextFile, writeAtomically } from "./files.ts";
import type { Paths } from "./paths.ts";
import { isAlive, type ProcessIdentity } from "./processes/identity.ts";

/** How commands reach the running controller. Every version reads it, so fields are only ever added. */
export interface ControllerRecord extends ProcessIdentity {
  version: string;
  url: string;
  mcpUrl: string;
  /** Where a browser should go: `--public-url`, else `url`. */
  publicUrl: string;
  pairingToken: string;
  dataDir: string;
  stateDir: string;
  mode: "foreground" | "background" | "service";
}

export function writeControllerRecord(paths: Paths, record: ControllerRecord): void {
  writeAtomically(paths.controllerRecord, JSON.stringify(record));
}

/** The record of the controller that is running now. One left by a crash reads as none. */
export async function findController(paths: Paths): Promise<ControllerRecord | undefined> {
  let record: ControllerRecord;
  try {
    record = JSON.parse(readTextFile(paths.controllerRecord) ?? "");
  } catch {
    return undefined;
  }
  return (await isAlive(record)) ? record : undefined;
}

/** The secret is in the fragment, which browsers never send. */
export function pairingLink(record: ControllerRecord): string {
  return `${record.publicUrl}/#token=${record.pairingToken}`;
}
