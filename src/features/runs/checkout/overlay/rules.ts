// Which of this machine's folders a run's overlay covers, and which it leaves open.
import { mkdir } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../../../../system/environment.ts";
import { isDirectory, realPath } from "../../../../system/files.ts";
import { type OverlayRules, toRealPaths } from "../../../../system/overlay/plan.ts";
import { isInside } from "../../../../system/paths.ts";
import { findProgram } from "../../../../system/processes/spawn.ts";
import type { TestSettings } from "../../settings.ts";
import { readEntries } from "../../surroundings/outside-files.ts";
import type { PrivateHome } from "../private/home.ts";
import {
  DOWNLOADS,
  DOWNLOADS_INSIDE,
  KEYED_CACHES,
  KEYS_AND_ENGINES,
  MOVABLE,
  TOOLCHAINS,
  UV_FOLDERS,
} from "../private/shared-folders.ts";

export interface RunSurroundings {
  settings: TestSettings;
  /** The user's variables, with the run's `PATH`. */
  users: Environment;
  home: PrivateHome;
  ownFolders: string[];
  /** Holds all workspaces. */
  pool: string;
}

/** A global install goes beside the real file of its runtime, which a link on the `PATH` may lead to. */
const RUNTIMES = ["node", "npm", "bun", "deno", "python3", "ruby", "php", "perl", "go", "cargo", "java"];
const TOOL_VARIABLES = [
  ...Object.keys({ ...TOOLCHAINS, ...UV_FOLDERS }),
  ...["BUN_INSTALL", "DENO_INSTALL_ROOT", "GOROOT", "GOBIN", "GOMODCACHE", "GRADLE_USER_HOME", "CONDA_PREFIX"],
  ...["JAVA", "GEM", "COREPACK", "ANDROID"].map((tool) => `${tool}_HOME`),
];
/** Each moves a folder that a set-up downloads into. */
const DOWNLOAD_VARIABLE =
  /^(p?npm_config_(cache|store_dir)|(uv|pip|poetry|composer|bun_install)_cache_dir|(yarn|cypress)_cache_folder|uv_python_install_dir|deno_dir|corepack_home|playwright_browsers_path|puppeteer_cache_dir)$/i;

function listValues(users: Environment, isWanted: (name: string) => boolean): string[] {
  return Object.entries(users).flatMap(([name, value]) => (isWanted(name) && isAbsolute(value) ? value : []));
}

/** A toolchain is covered whole or not at all, or its records of what is installed would outlast the files. */
function locateToolchain(programs: string, usersHome: string): string | undefined {
  // The system's records are in /var.
  if (/^\/usr\/(?!local\/)/.test(programs) || /^\/s?bin$/.test(programs)) return undefined;
  const prefix = dirname(programs);
  const isToolchain = basename(programs) === "bin" && isDirectory(join(prefix, "lib")) && !isInside(prefix, usersHome);
  return isToolchain ? prefix : programs;
}

function listToolFolders({ users, home }: RunSurroundings): string[] {
  const usersHome = realPath(home.usersHome) ?? home.usersHome;
  const runtimes = RUNTIMES.flatMap((name) => findProgram(name, "/", users.PATH) ?? []);
  const onPath = (users.PATH ?? "").split(delimiter).filter(isAbsolute);
  const programs = [...toRealPaths(onPath), ...toRealPaths(runtimes).map(dirname)];
  const hidden = readEntries(usersHome).flatMap(({ name }) => (name.startsWith(".") ? name : []));
  const folders = [
    ...programs.flatMap((folder) => locateToolchain(folder, usersHome) ?? []),
    ...home.listUsersPaths([...hidden, ...Object.values(MOVABLE)]),
    ...listValues(users, (name) => TOOL_VARIABLES.includes(name)),
  ];
  // A `PATH` may name the home itself, which holds the user's own files too.
  return toRealPaths(folders).filter((folder) => !isInside(folder, usersHome));
}

/** Only what is there can be left open, so a tool that the user has gets its folder for downloads now. */
export async function makeDownloadFolders({ users, home }: RunSurroundings): Promise<void> {
  const begun = Object.entries(DOWNLOADS_INSIDE).flatMap(([tool, inner]) =>
    home.listUsersPaths([tool]).flatMap((folder) => (isDirectory(folder) ? join(folder, inner) : [])),
  );
  // A run is told these by their real paths, so they cannot begin in its own home.
  const ofUv = findProgram("uv", "/", users.PATH) ? [UV_FOLDERS.UV_CACHE_DIR, UV_FOLDERS.UV_PYTHON_INSTALL_DIR] : [];
  for (const folder of [...begun, ...home.listUsersPaths(ofUv)])
    await mkdir(folder, { recursive: true }).catch(() => {});
}

export function chooseRules(surroundings: RunSurroundings, stage: "setup" | "command"): OverlayRules {
  const { settings, users, home, ownFolders, pool } = surroundings;
  const locksTheRest = settings.overlay === "all";
  const temporary = ["/tmp", "/var/tmp", "/dev/shm", ...listValues(users, (name) => name === "TMPDIR")];
  const downloads = [...home.listUsersPaths(DOWNLOADS), ...listValues(users, (name) => DOWNLOAD_VARIABLE.test(name))];
  const keyed = [...home.listUsersPaths(KEYED_CACHES), ...listValues(users, (name) => name === "GOCACHE")];
  return {
    covered: [...listToolFolders(surroundings), ...(locksTheRest ? [home.usersHome, ...temporary] : [])],
    shared: [
      ...ownFolders,
      ...settings.shared_folders,
      // A renewed token that went with the run would sign the user out.
      ...home.listUsersPaths(KEYS_AND_ENGINES),
      ...(stage === "setup" ? downloads : []),
      ...(stage === "setup" || !locksTheRest ? keyed : []),
    ],
    inPlace: locksTheRest ? [] : [pool],
    locksTheRest,
  };
}
