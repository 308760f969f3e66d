import { mkdirSync, renameSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { BunPlugin } from "bun";
import { deferBuiltins } from "./defer-builtins.ts";
import { shareSchemas } from "./share-schemas.ts";

export const ROOT: string = join(import.meta.dirname, "../..");

export interface CompileOptions {
  outfile: string;
  /** The `@libsql/*` package to embed. Default: this machine's. */
  libsql?: string;
  /** For another platform. */
  cross?: Pick<Bun.CompileBuildOptions, "target" | "executablePath">;
}

const LIBSQL_LOADER = /function requireNative\(\) \{.*?return require\(`@libsql\/\$\{target\}`\);\n\}/s;

/** Which functions a command and an idle controller run. `npm run profile` records them; older ones still apply. */
export const ORDER_FILES = {
  command: join(ROOT, "src/build/order/command.order"),
  controller: join(ROOT, "src/build/order/controller.order"),
};

const RUNTIME = {
  // Leaves out Bun's own command line, and the locales that we have no translation for. With any `remove`, the binary
  // would refuse to start for someone who has `--preload` in `BUN_OPTIONS`.
  trim: { locales: ["en", "pl"] },
  // Puts the bytecode that runs side by side, so that far fewer pages of the executable are read.
  bytecodeOrder: Object.values(ORDER_FILES),
  // Only code as hot as the gateway's is worth the JIT compiler's memory. See `compileHotCodeSooner`.
  jitPolicy: 1_000,
};

function hostLibsql(): string {
  const name = `@libsql/${process.platform}-${process.arch}`;
  return join(dirname(Bun.resolveSync(process.platform === "linux" ? `${name}-gnu` : name, ROOT)), "index.node");
}

/**
 * libSQL picks its native addon with a dynamic `require`, which a bundler cannot follow. This plugin makes it static.
 */
function embedLibsql(addon: string): BunPlugin {
  return {
    name: "embed-libsql",
    setup(build) {
      build.onLoad({ filter: /node_modules\/libsql\/index\.js$/ }, async ({ path }) => {
        const source = await Bun.file(path).text();
        if (!LIBSQL_LOADER.test(source)) throw new Error(`The loader in ${path} has changed: update embedLibsql.`);
        const loader = `function requireNative() { return require(${JSON.stringify(addon)}); }`;
        return { contents: source.replace(LIBSQL_LOADER, () => loader), loader: "js" };
      });
    },
  };
}

/** Returns the source files that went into the binary. */
export async function compile({ outfile, libsql = hostLibsql(), cross }: CompileOptions): Promise<string[]> {
  // The binary is written next to its final path and then renamed, so that a running controller keeps its file.
  const draft = join(dirname(outfile), `.draft-${process.pid}`);
  mkdirSync(dirname(outfile), { recursive: true });
  const { metafile } = await Bun.build({
    entrypoints: [join(ROOT, "src/main.ts")],
    // Lazy chunks as bytecode are what make a command start in milliseconds.
    splitting: true,
    bytecode: true,
    format: "esm",
    minify: true,
    metafile: true,
    define: { IS_COMPILED: "true" },
    plugins: [embedLibsql(libsql), shareSchemas, deferBuiltins],
    // We run inside other people's repositories: their `.env` and `bunfig.toml` must not load.
    compile: { ...cross, ...RUNTIME, outfile: draft, autoloadDotenv: false, autoloadBunfig: false },
  });
  renameSync(draft, outfile);
  return Object.keys(metafile?.inputs ?? {}).map((input) => resolve(input));
}

if (import.meta.main) await compile({ outfile: join(ROOT, "dist/worktree-switcher") });
