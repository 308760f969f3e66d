// What a run's own home shares with the user's, by path from the home folder.
import { join } from "node:path";

/** The folders of a home that a variable can move. */
export const MOVABLE: Record<string, string> = {
  // Before the folder that it lies in.
  PNPM_HOME: ".local/share/pnpm",
  XDG_CONFIG_HOME: ".config",
  XDG_CACHE_HOME: ".cache",
  XDG_DATA_HOME: ".local/share",
  XDG_STATE_HOME: ".local/state",
  CARGO_HOME: ".cargo",
  GOPATH: "go",
};

/** Holds the folders that a variable has moved, each at its usual path, since some tools go by that path all the same. */
export const MOVED = ".wts-xdg";

export function toUsualPath(path: string): string {
  return path.startsWith(`${MOVED}/`) ? path.slice(MOVED.length + 1) : path;
}

function inCaches(...names: string[]): string[] {
  return names.flatMap((name) => [`.cache/${name}`, `Library/Caches/${name}`]);
}

/** A set-up downloads into these. */
export const INSTALL_CACHES: string[] = [
  ...[
    ".npm",
    ".pnpm-store",
    ".local/share/pnpm/store",
    "Library/pnpm",
    ".yarn",
    ".bun",
    ".node-gyp",
    ".composer",
    ".gem",
  ],
  ...[".cache/uv", ".local/share/uv", ".cache/node", ".cache/puppeteer", ".cache/prisma", ".cache/huggingface"],
  ...inCaches("pnpm", "yarn", "Yarn", "pip", "pypoetry", "composer", "deno", "node-gyp", "electron"),
  ...inCaches("ms-playwright", "Cypress"),
];

/** Of those, the ones that also hold what is installed globally, and where in them the downloads are. */
export const DOWNLOADS_INSIDE: Record<string, string> = {
  ".bun": "install/cache",
  ".composer": "cache",
  ".gem": "specs",
  ".yarn": "berry",
  ".local/share/uv": "python",
};

/** What an overlay lets a set-up write to. */
export const DOWNLOADS: string[] = INSTALL_CACHES.map((cache) => join(cache, DOWNLOADS_INSIDE[cache] ?? ""));

/** What an overlay lets a command write to. Their entries are archives or are named by what they were made from. */
export const KEYED_CACHES: string[] = [
  ...["go/pkg/mod/cache", "go/pkg/sumdb", ".ccache", ...inCaches("go-build", "ccache", "sccache", "zig")],
  ...[".cargo/registry/cache", ".cargo/registry/index", ".cargo/git/db"],
  ...[".cargo/.global-cache", ".cargo/.package-cache", ".cargo/.package-cache-mutate"],
];

/** The test command itself downloads into these. */
export const BUILD_CACHES: string[] = [
  ...["go/pkg", ...inCaches("go-build"), ".m2/repository", ".gradle", ".nuget"],
  ...[".cargo/registry/cache", ".cargo/registry/index", ".cargo/git"],
  ...[".cargo/.global-cache", ".cargo/.package-cache", ".cargo/.package-cache-mutate"],
];

/** Packages that a tool unpacks again from its cache. A run gets none, so that what it patches there is its own. */
export const UNPACKED: string[] = [".cargo/registry/src"];

/**
 * Global installs go here. A run has its own such folder, with a link to each of the user's programs. pnpm also keeps
 * to the user's store only if it can link from the workspace into that folder, and no link leaves an overlay's mount.
 */
export const PROGRAM_FOLDERS: string[] = [".cargo/bin", "go/bin", ".local/share/pnpm"];

/** Tools write to these whenever they work. Unlike the caches above, one that is small is copied like any folder. */
export const TOOL_STATE: string[] = [
  ...[".pyenv/shims", ".rbenv/shims", ".asdf/shims", ".volta/log", ".local/share/virtualenv", ".local/share/NuGet"],
  ...[
    ".ivy2",
    ".sbt",
    ".konan",
    ".android",
    ".dotnet",
    ".pub-cache",
    ".dart-tool",
    ".hex",
    ".stack",
    ".cabal",
    ".ccache",
  ],
  ...inCaches("npm", ".bun", "pdm", "hatch", "pipenv", "pre-commit", "mise", "nix", "coursier", "selenium", "torch"),
  ...inCaches("ccache", "sccache", "bazel", "bazelisk", "zig", "golangci-lint", "staticcheck"),
  ...[".bundle", ".config/go/telemetry", ...inCaches("checkpoint-nodejs", "rubocop_cache", "black", "matplotlib")],
];

const CHROMIUMS = ["chromium", "google-chrome", "google-chrome-for-testing", "microsoft-edge", "BraveSoftware"];

/** A test's browser goes there for crash reports, fonts and certificates, whatever its profile, while the user's own writes all day. */
export const BROWSER_STATE: string[] = [
  ...[...CHROMIUMS, "mozilla"].flatMap((name) => [`.config/${name}`, `.cache/${name}`]),
  ...[".mozilla", ".config/Cypress", ".config/dconf", ".config/pulse", ".pki", ".local/share/pki", ".nv"],
  ...[".fonts", ".local/share/fonts", ...inCaches("fontconfig", "nvidia", "mesa_shader_cache", "mesa_shader_cache_db")],
];

/** Each is named by its variable too, since these tools write the path by which they were found into their own files. */
export const TOOLCHAINS: Record<string, string> = {
  NVM_DIR: ".nvm",
  VOLTA_HOME: ".volta",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  ASDF_DATA_DIR: ".asdf",
  MISE_DATA_DIR: ".local/share/mise",
  MISE_CONFIG_DIR: ".config/mise",
  RUSTUP_HOME: ".rustup",
};

/** As toolchains: Go compiles a module again when its path changes. */
export const NAMED_CACHES: Record<string, string> = { GOMODCACHE: "go/pkg/mod" };

/** As toolchains, but set even where the folder is not there yet. */
export const UV_FOLDERS: Record<`UV_${"CACHE" | "PYTHON_INSTALL" | "TOOL"}_DIR`, string> = {
  UV_CACHE_DIR: ".cache/uv",
  UV_PYTHON_INSTALL_DIR: ".local/share/uv/python",
  UV_TOOL_DIR: ".local/share/uv/tools",
};

/** Keys are never copied, and a copy of an engine's state would be of no use. */
export const KEYS_AND_ENGINES = [
  ...[".ssh", ".gnupg", ".aws", ".azure", ".kube", ".config/gcloud", ".local/share/keyrings"],
  ...[".docker", ".local/share/containers", ".local/state/mise", ".cargo/credentials", ".cargo/credentials.toml"],
];

/** A write to one of these is no sign of a test that keeps something there. */
export const ROUTINELY_WRITTEN: string[] = [
  ...INSTALL_CACHES,
  ...BUILD_CACHES,
  ...TOOL_STATE,
  ...BROWSER_STATE,
  ...KEYS_AND_ENGINES,
  ...PROGRAM_FOLDERS,
];

export const SHARED_FOLDERS: ReadonlySet<string> = new Set([
  ...INSTALL_CACHES,
  ...BUILD_CACHES,
  ...Object.values(TOOLCHAINS),
  ...KEYS_AND_ENGINES,
]);

export function isShared(path: string): boolean {
  return SHARED_FOLDERS.has(toUsualPath(path));
}
