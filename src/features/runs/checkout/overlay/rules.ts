// Which of this machine's folders a run's overlay covers, and which it leaves open.
import { mkdir } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import type { Environment } from "../../../../system/environment.ts";
import { isDirectory, realPath } from "../../../../system/files.ts";
import { type OverlayRules, toRealPaths } from "../../../../system/overlay/plan.ts";
import { isInside } from "../../../../system/paths.ts";
import { findProgram } from "../../../../system/processes/spawn.ts";
import type { TestSettings } from "../../settings.ts";
import type { CheckoutLayout } from "../../surroundings/layout.ts";
import { readEntries } from "../../surroundings/outside-files.ts";
import type { PrivateHome } from "../private/home.ts";
import {
  DOWNLOADS,
  DOWNLOADS_INSIDE,
  KEYED_CACHES,
  KEYS_AND_ENGINES,
  MOVABLE,
  SHARED_FOLDERS,
  TOOLCHAINS,
  UV_FOLDERS,
} from "../private/shared-folders.ts";

export interface RunSurroundings {
  settings: TestSettings;
  /** The user's variables, with the run's `PATH`. */
  users: Environment;
  home: PrivateHome;
  layout: CheckoutLayout;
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
function locateToolchain(programs: string, usersHome: string, layout: CheckoutLayout): string | undefined {
  // The system's records are in /var.
  if (/^\/usr\/(?!local\/)/.test(programs) || /^\/s?bin$/.test(programs)) return undefined;
  const prefix = dirname(programs);
  // A home or a Rails project has these two folders as well.
  const isUsersOwn = isInside(prefix, usersHome) || layout.checkoutHolding(prefix) === prefix;
  return basename(programs) === "bin" && isDirectory(join(prefix, "lib")) && !isUsersOwn ? prefix : programs;
}

function listToolFolders({ users, home, layout }: RunSurroundings): string[] {
  const usersHome = realPath(home.usersHome) ?? home.usersHome;
  const runtimes = RUNTIMES.flatMap((name) => findProgram(name, "/", users.PATH) ?? []);
  const onPath = (users.PATH ?? "").split(delimiter).filter(isAbsolute);
  const programs = [...toRealPaths(onPath), ...toRealPaths(runtimes).map(dirname)];
  const hidden = readEntries(usersHome).flatMap(({ name }) => (name.startsWith(".") ? name : []));
  const folders = [
    ...programs.flatMap((folder) => locateToolchain(folder, usersHome, layout) ?? []),
    // One of the known folders may be a link that leads out of a hidden one.
    ...home.listUsersPaths([...hidden, ...Object.values(MOVABLE), ...SHARED_FOLDERS]),
    ...listValues(users, (name) => TOOL_VARIABLES.includes(name)),
  ];
  // A `PATH` may name the home itself, which holds the user's own files too.
  return toRealPaths(folders).filter((folder) => !isInside(folder, usersHome));
}

/** By program, the folders that it finds otherwise than through the run's own home. */
const NAMED_OUTRIGHT: Record<string, string[]> = {
  uv: [UV_FOLDERS.UV_CACHE_DIR, UV_FOLDERS.UV_PYTHON_INSTALL_DIR],
  mvn: [".m2"],
  gradle: [".gradle"],
};

/** Only what is there can be covered or left open, so the tools that the user has get their folders now. */
export async function makeToolFolders({ users, home }: RunSurroundings): Promise<void> {
  const begun = Object.entries(DOWNLOADS_INSIDE).flatMap(([tool, inner]) =>
    home.listUsersPaths([tool]).flatMap((folder) => (isDirectory(folder) ? join(folder, inner) : [])),
  );
  const named = Object.entries(NAMED_OUTRIGHT).flatMap(([name, folders]) =>
    findProgram(name, "/", users.PATH) ? folders : [],
  );
  // The workspaces usually lie in ~/.local, which is then covered part by part.
  if (users.PATH?.split(delimiter).includes(join(home.usersHome, ".local/bin"))) named.push(".local/bin", ".local/lib");
  for (const folder of [...begun, ...home.listUsersPaths(named)])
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
      // Xvfb puts its socket there, and it is root's.
      "/tmp/.X11-unix",
      // A renewed token that went with the run would sign the user out.
      ...home.listUsersPaths(KEYS_AND_ENGINES),
      ...(stage === "setup" ? downloads : []),
      ...(stage === "setup" || !locksTheRest ? keyed : []),
    ],
    inPlace: locksTheRest ? [] : [pool],
    locksTheRest,
  };
}
