// What programs print when an overlay is in their way.
import { INTERPRETER_HINT } from "../../../../system/processes/spawn.ts";
import { NEEDS_USER_NAMESPACE } from "./namespace.ts";

/** In a user namespace no program gains rights, and other users' files have no owner. */
const NEEDS_REAL_USERS = [
  /(^|\s)sudo: .*(must be owned by uid 0|is owned by uid \d+, should be 0|effective uid is not 0)/,
  // Podman
  /new[ug]idmap: write to [ug]id_map failed|cannot re-exec process to join the existing user namespace/,
  // Snaps
  /snap-confine (has elevated|is packaged without necessary) permissions|^need to run as root or suid/,
  // ssh
  /^Bad owner or permissions on \//,
  // A write to a covered folder that has another owner or group
  /: Value too large for defined data type|\bEOVERFLOW: /,
];

const SHARE_IT = "`shared_folders` under [tests] in your own config.toml takes a folder out of the overlay.";

export function needsRealUsers(line: string): boolean {
  return NEEDS_USER_NAMESPACE && NEEDS_REAL_USERS.some((pattern) => pattern.test(line));
}

/** What to do about a line of a failed command's output, if the overlay may be its cause. */
export function explainComplaint(line: string, locksTheRest: boolean): string | undefined {
  if (/^unshare: failed to execute .*: No such file/.test(line)) return INTERPRETER_HINT;
  if (/Invalid cross-device link|\bEXDEV: |Device or resource busy|\bEBUSY: /.test(line))
    return `The run's overlay may be the cause: it refuses some renames, hard links and deletions of folders. ${SHARE_IT}`;
  if (!locksTheRest) return undefined;
  if (needsRealUsers(line))
    return 'That needs root or other users, which an overlay lacks. Remove `overlay = "all"` from your own config.toml.';
  if (/read-only file system/i.test(line))
    return `This run can write only to your home and the temporary folders, and not at the top of one that holds a mount. ${SHARE_IT}`;
  return undefined;
}
