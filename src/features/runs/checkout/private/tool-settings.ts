import { delimiter, join } from "node:path";
import { BUN_COPIES, sharingVariables } from "../../../../system/dependencies/sharing.ts";
import type { Environment } from "../../../../system/environment.ts";
import { git } from "../../../../system/git/run.ts";
import { findProgram } from "../../../../system/processes/spawn.ts";
import { randomId } from "../../../../system/secrets.ts";
import type { Workspace } from "../warm/workspace.ts";

/** Has each installer copy from its store, since a write to a linked file would change the store. */
async function listInstallerSettings(
  { folder, root }: Workspace,
  searchPath: string,
  hasOverlay: boolean,
): Promise<Environment> {
  const files = await git(root, ["ls-files", "-z", "--", "*package.json", "*package-lock.json", "*pnpm-lock.yaml"]);
  const hasBun = findProgram("bun", root, [join(root, "node_modules/.bin"), searchPath].join(delimiter));
  const usesNpm = files.includes("package-lock.json") && !files.includes("pnpm-lock.yaml");
  const settings: Environment = { ...(await sharingVariables("copy", folder, usesNpm)), BUN_INSTALL_GLOBAL_STORE: "0" };
  // Only where it is needed: a program that an older Bun has compiled takes these options for its own arguments.
  // No hard link leads out of an overlay.
  if (process.platform === "linux" && !hasOverlay && hasBun && files) settings.BUN_OPTIONS = BUN_COPIES;
  return settings;
}

/** The variables that keep a run's tools from passing anything to a later run through the caches that they share. */
export async function listToolSettings(
  workspace: Workspace,
  searchPath: string,
  hasOverlay: boolean,
): Promise<Environment> {
  const settings = await listInstallerSettings(workspace, searchPath, hasOverlay);
  // Go takes a cached test result only for the same GODEBUG, and ignores a setting that it does not know.
  return { ...settings, GODEBUG: `wtsrun=${randomId(8)}` };
}

/** These hold a list, with this between its parts. */
const LISTS: Record<string, string> = { GODEBUG: ",", BUN_OPTIONS: " " };

/** What `inherited` has in a list stays at its front. */
export function keepInheritedLists(settings: Environment, inherited: Environment): Environment {
  const joined = { ...settings };
  for (const [name, separator] of Object.entries(LISTS))
    if (settings[name] && inherited[name]) joined[name] = [inherited[name], settings[name]].join(separator);
  return joined;
}
