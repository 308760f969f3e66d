// The folder that holds what is written in an overlay, and the table from which that is mounted.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { digest } from "../secrets.ts";
import { toOctal } from "./mounts.ts";
import type { MountPlan } from "./plan.ts";

export const MOUNT_TABLE = "fstab";
/**
 * While the mounts are made, the files as they really are. It lies in the layers' folder, which a cover may hide, so
 * it is reached as the working folder of `mount`.
 */
export const REAL_ROOT = "/proc/self/cwd/real";
/** In a user namespace root's files seem to be nobody's, and ssh refuses to start over such settings. */
const SSH_SETTINGS = "/etc/ssh/ssh_config.d";

type Row = [source: string, target: string, type: string, options: string];

/** Where that which is written to a covered folder lies. It is the same each time that the folder is mounted. */
export function locateWrites(layers: string, covered: string): string {
  return join(layers, `written-${digest(covered).slice(0, 16)}`);
}

/** The options name links of ours, since a path may hold commas and colons. */
function prepareCover(layers: string, covered: string): Row {
  const written = locateWrites(layers, covered);
  mkdirSync(written, { recursive: true });
  chmodSync(written, statSync(covered).mode);
  const own = basename(mkdtempSync(join(layers, "cover-")));
  mkdirSync(join(layers, own, "work"));
  symlinkSync(join(REAL_ROOT, covered), join(layers, own, "lower"));
  // Without `volatile`, each cover flushes the whole disk when it goes.
  const options = `lowerdir=${own}/lower,upperdir=${basename(written)},workdir=${own}/work,userxattr,volatile`;
  return ["overlay", covered, "overlay", options];
}

export function prepareLayers(layers: string, { covered, shared, readOnly }: MountPlan, hidesOwners: boolean): void {
  mkdirSync(join(layers, basename(REAL_ROOT)), { recursive: true });
  const rows: Row[] = [
    ["/", REAL_ROOT, "none", "rbind"],
    ...covered.map((folder) => prepareCover(layers, folder)),
    ...shared.map((path): Row => [join(REAL_ROOT, path), path, "none", "rbind"]),
    // `mount -a` passes over a row for "/" itself.
    ...readOnly.map(
      ({ path, flags }): Row => ["none", path === "/" ? "/." : path, "none", ["remount,bind", ...flags, "ro"].join()],
    ),
  ];
  if (hidesOwners && existsSync(SSH_SETTINGS)) rows.push(["tmpfs", SSH_SETTINGS, "tmpfs", "ro"]);
  writeFileSync(join(layers, MOUNT_TABLE), rows.map((row) => `${row.map(toOctal).join(" ")}\n`).join(""));
}
