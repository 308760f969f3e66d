import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { readFileStart } from "../files.ts";
import { tryGit } from "../git/run.ts";
import { detectPackageManager, type PackageManager, readManifest } from "../packages.ts";

/** What gives one folder of a checkout its dependencies in one language, without changing a tracked file. */
export interface Install {
  /** From the checkout's root. */
  dir: string;
  manager: string;
  /** They run at the checkout's root. */
  commands: string[][];
  /** The file in `dir` that fixes the versions. */
  lockFile?: string;
  /** The folder in `dir` that it fills. Bundler has none: its gems lie outside the checkout. */
  output?: string;
}

const NODE_LOCK_FILES = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb",
];

export const VIRTUAL_ENVIRONMENTS = [".venv", "venv"];

/** The option that sends a command to `dir`. The `./` keeps a name from being read as an option. */
function inFolder(option: string, dir: string): string[] {
  return dir ? [option, `./${dir}`] : [];
}

function npmInstall(folder: string, lockFile: string | undefined): string[] {
  if (!lockFile) return ["install", "--no-package-lock"];
  // `ci` would first delete what is installed, and it refuses a lock file that locks nothing.
  const mustAdd = existsSync(join(folder, "node_modules")) || readFileStart(join(folder, lockFile)).trim() === "{}";
  return mustAdd ? ["install", "--no-save"] : ["ci"];
}

function nodeCommand(manager: PackageManager, folder: string, dir: string, lockFile: string | undefined): string[] {
  switch (manager) {
    case "npm":
      return ["npm", ...npmInstall(folder, lockFile), ...inFolder("--prefix", dir)];
    case "pnpm":
      return ["pnpm", "install", lockFile ? "--frozen-lockfile" : "--no-lockfile", ...inFolder("--dir", dir)];
    case "bun":
      return ["bun", "install", lockFile ? "--frozen-lockfile" : "--no-save", ...inFolder("--cwd", dir)];
    case "yarn": {
      // Yarn 1 ignores `--immutable`. Later ones still obey its flag, with a warning.
      const frozen = existsSync(join(folder, ".yarnrc.yml")) ? "--immutable" : "--frozen-lockfile";
      return ["yarn", ...inFolder("--cwd", dir), "install", frozen];
    }
  }
}

async function findNodeInstall(root: string, dir: string): Promise<Install | undefined> {
  const folder = join(root, dir);
  const lockFile = NODE_LOCK_FILES.find((file) => existsSync(join(folder, file)));
  if (!lockFile && !existsSync(join(folder, "package.json"))) return undefined;
  const manager = await detectPackageManager(root, folder);
  return { dir, manager, lockFile, output: "node_modules", commands: [nodeCommand(manager, folder, dir, lockFile)] };
}

function findPythonInstall(root: string, dir: string): Install | undefined {
  const has = (file: string): boolean => existsSync(join(root, dir, file));
  if (has("uv.lock")) {
    const commands = [["uv", "sync", "--frozen", ...inFolder("--directory", dir)]];
    return { dir, manager: "uv", lockFile: "uv.lock", output: ".venv", commands };
  }
  if (has("poetry.lock")) {
    // Poetry would install into the active environment, which is another checkout's, or leave one in its cache.
    const own = ["env", "-u", "VIRTUAL_ENV", "-u", "CONDA_PREFIX", "POETRY_VIRTUALENVS_IN_PROJECT=true"];
    const commands = [[...own, "poetry", "install", "--no-interaction", ...inFolder("--directory", dir)]];
    return { dir, manager: "poetry", lockFile: "poetry.lock", output: ".venv", commands };
  }
  if (!has("requirements.txt") && !has("pyproject.toml")) return undefined;
  return planPipInstall(root, dir, VIRTUAL_ENVIRONMENTS.find(has) ?? ".venv");
}

/** `output` is the name of the virtual environment. */
export function planPipInstall(root: string, dir: string, output: string): Install {
  const path = (name: string): string => `${dir ? `./${dir}` : "."}/${name}`.replace(/^\.\/(?=[^/]+$)/, "");
  const wanted = existsSync(join(root, dir, "requirements.txt"))
    ? ["-r", path("requirements.txt")]
    : ["-e", dir ? `./${dir}` : "."];
  const commands = [
    ["python3", "-m", "venv", path(output)],
    [`${path(output)}/bin/python`, "-m", "pip", "install", ...wanted],
  ];
  return { dir, manager: "pip", output, commands };
}

function findRubyInstall(root: string, dir: string): Install | undefined {
  if (!existsSync(join(root, dir, "Gemfile.lock"))) return undefined;
  // Bundler 4 takes this setting only from a variable or a file.
  const command = ["env", "BUNDLE_FROZEN=true", "bundle", "install", ...(dir ? [`--gemfile=${dir}/Gemfile`] : [])];
  return { dir, manager: "bundler", lockFile: "Gemfile.lock", commands: [command] };
}

function findPhpInstall(root: string, dir: string): Install | undefined {
  if (!existsSync(join(root, dir, "composer.lock"))) return undefined;
  const commands = [["composer", "install", "--no-interaction", ...inFolder("--working-dir", dir)]];
  return { dir, manager: "composer", lockFile: "composer.lock", output: "vendor", commands };
}

/** Some repositories commit their dependencies, and an install would rewrite them. */
async function isCommitted(root: string, { dir, output }: Install): Promise<boolean> {
  if (!output || !existsSync(join(root, dir, output))) return false;
  const tracked = await tryGit(root, ["--literal-pathspecs", "ls-files", "-z", "--", join(dir, output)]);
  return (tracked ?? "").split("\0").some((path) => path && !/\/\.(git)?(keep|ignore)$/.test(path));
}

/** The installs of the root and of these folders. One with no `lockFile` may get other versions each time. */
export async function findInstalls(root: string, dirs: string[] = []): Promise<Install[]> {
  const installs: Install[] = [];
  for (const dir of new Set(["", ...dirs])) {
    for (const find of [findNodeInstall, findPythonInstall, findRubyInstall, findPhpInstall]) {
      const install = await find(root, dir);
      if (install && !(await isCommitted(root, install))) installs.push(install);
    }
  }
  return installs;
}

/** What gives a fresh checkout its dependencies: the config's `worktrees.setup`, else an install for each lock file. */
export async function setupCommands(root: string, configured?: string[][], dirs?: string[]): Promise<string[][]> {
  if (configured) return configured;
  return (await findInstalls(root, dirs)).flatMap(({ lockFile, commands }) => (lockFile ? commands : []));
}

export function namesNodePackages(folder: string): boolean {
  const manifest = readManifest(folder);
  return Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies }).length > 0;
}

export function isNodeWorkspace(folder: string): boolean {
  return existsSync(join(folder, "pnpm-workspace.yaml")) || Boolean(readManifest(folder)?.workspaces.length);
}

/** What the commands look like that fill each kind of folder. */
export const INSTALL_COMMANDS: Record<string, RegExp> = {
  node_modules: /(^| )((npm|pnpm|yarn|bun)( --?\S+( \S+)?)? (install|i|ci)( |$)|yarn$)/,
  vendor: /(^| )composer install( |$)/,
  gems: /(^| )bundle( install( |$)|$)/,
  python: /(^|[ /])(uv (sync|venv)|poetry install|-m venv|pip3? install)( |$)/,
};

/** What each manager writes when an install ends, in the folder that it fills. */
const INSTALL_MARKS: Record<string, string[]> = {
  npm: [".package-lock.json"],
  pnpm: [".modules.yaml", ".pnpm-workspace-state*.json"],
  yarn: [".yarn-integrity", ".yarn-state.yml", "../.yarn/install-state.gz"],
  bun: ["*/package.json"],
  composer: ["composer/installed.json"],
};
const PYTHON_MARKS = ["lib/python*/site-packages"];

/** When this install last ran to its end, whoever ran it. 0 if nothing shows that. */
export function lastInstalledAt(root: string, { dir, manager, output }: Install): number {
  const cwd = join(root, dir, output ?? "");
  if (!output || !existsSync(cwd)) return 0;
  const marks = globSync(INSTALL_MARKS[manager] ?? PYTHON_MARKS, {
    cwd,
    dot: true,
    onlyFiles: false,
    expandDirectories: false,
  });
  // The time of change, since a linked or cloned file keeps the time at which it was written.
  return marks.reduce((latest, mark) => Math.max(latest, statSync(join(cwd, mark)).ctimeMs), 0);
}

/** True if the checkout plainly lacks what this install gives. */
export function isMissing(root: string, { dir, output }: Install): boolean {
  const folder = join(root, dir);
  const lacks = (...names: string[]): boolean => !names.some((name) => existsSync(join(folder, name)));
  if (output === "node_modules")
    return lacks(output, ".pnp.cjs") && (namesNodePackages(folder) || isNodeWorkspace(folder));
  if (output === "vendor") return lacks("vendor/autoload.php");
  return output !== undefined && lacks(...VIRTUAL_ENVIRONMENTS);
}
