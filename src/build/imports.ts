import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ROOT } from "./compile.ts";

interface Import {
  from: string;
  to: string;
  /** Type-only and `import()` imports load nothing at start-up. */
  kind: "value" | "type" | "lazy";
}

const FEATURE_LIST = "src/features/index.ts";

/** These may import from any layer. */
const UNRESTRICTED = ["main.ts", "build"];
const BASE = ["core", "system"];
/** These know one subject each, and also work while no controller runs. */
const STANDALONE = ["notes", "integrations"];
const SHARED = [...BASE, ...STANDALONE, "presentation", "features"];

/** What each layer may import, besides itself. */
const ALLOWED: Record<string, string[]> = {
  core: BASE,
  system: BASE,
  notes: BASE,
  integrations: BASE,
  presentation: [],
  features: SHARED,
  views: SHARED,
  service: BASE,
  client: [...BASE, "service"],
  http: SHARED,
  mcp: [...SHARED, "http", "client"],
  dashboard: [...SHARED, "http", "views"],
  controller: [...SHARED, "service", "http", "mcp", "dashboard"],
  cli: [...SHARED, "client", "service", "controller", "mcp", "skills"],
};

function layerName(file: string): string {
  const [top = "", second = ""] = file.split("/");
  return top === "src" ? second : top;
}

function featureName(file: string): string | undefined {
  return file.match(/^src\/features\/([^/]+)\//)?.[1];
}

export function parseImports(from: string, source: string): Import[] {
  const pattern = /^(?:import|export)( type)?\s(?:[^;]*?\sfrom\s)?"(\.[^"]*)"|\bimport\("(\.[^"]*)"\)/gm;
  return [...source.matchAll(pattern)].map(([, type, path, lazyPath]) => ({
    from,
    to: posix.join(posix.dirname(from), path ?? lazyPath ?? ""),
    kind: lazyPath ? "lazy" : type ? "type" : "value",
  }));
}

function checkLayers({ from, to, kind }: Import): string | undefined {
  const [source, target] = [layerName(from), layerName(to)];
  const allowed = ALLOWED[source];
  if (UNRESTRICTED.includes(source) || to === "package.json") return undefined;
  if (!allowed) return `${source} is not a known layer: add it to ALLOWED in src/build/imports.ts`;
  if (source !== target && !allowed.includes(target)) return `${source} may not import ${target}`;
  if (["system", ...STANDALONE].includes(source) && target === "core" && to !== "src/core/errors.ts")
    return `${source} may import only errors from core`;
  if (source === "views" && target !== "views" && kind !== "type") return "views get data and import only its types";
  if (source === "cli" && ["features", "controller", "mcp"].includes(target) && kind === "value") {
    return "the CLI imports the controller's code only as types or lazily";
  }
  const isForeignKey = from.endsWith("/tables.ts") && to.endsWith("/tables.ts");
  const isPublic = /^src\/features\/[^/]+\/index\.ts$/.test(to) || from === FEATURE_LIST || isForeignKey;
  if (featureName(to) && featureName(to) !== featureName(from) && !isPublic)
    return "a feature is used through its index.ts";
  return undefined;
}

/** The features' folders, in the order in which the given text of `src/features/index.ts` lists them. */
export function readFeatureOrder(source: string): string[] {
  const imports = [...source.matchAll(/^import \{ (\w+) \} from "\.\/([^/]+)\/feature\.ts";/gm)];
  const folders = new Map(imports.map(([, name, folder]) => [name, folder]));
  const listed = source.match(/FEATURES: Feature\[\] = \[([^\]]*)\]/)?.[1]?.match(/\w+/g) ?? [];
  return listed.flatMap((name) => folders.get(name) ?? []);
}

function checkFeatureOrder({ from, to }: Import, order: string[]): string | undefined {
  const [user, used] = [featureName(from), featureName(to)];
  if (!user || !used) return undefined;
  const unlisted = [user, used].find((feature) => !order.includes(feature));
  if (unlisted) return `${unlisted} is not listed in ${FEATURE_LIST}`;
  return order.indexOf(used) > order.indexOf(user)
    ? `${used} starts after ${user}, so reach it through a Slot`
    : undefined;
}

function findCircles(imports: Import[]): string[] {
  // The types in core define each other: an app has features, whose operations are given the app.
  const counted = imports.filter(({ from, kind }) => kind !== "type" || layerName(from) !== "core");
  const byFile = Map.groupBy(counted, ({ from }) => from);
  const visited = new Set<string>();
  function visit(file: string, trail: string[]): string[] {
    if (trail.includes(file)) return [`${[...trail.slice(trail.indexOf(file)), file].join(" → ")}: an import circle`];
    if (visited.has(file)) return [];
    visited.add(file);
    return (byFile.get(file) ?? []).flatMap(({ to }) => visit(to, [...trail, file]));
  }
  return [...byFile.keys()].flatMap((file) => visit(file, []));
}

export function findFaults(imports: Import[], featureOrder: string[]): string[] {
  const faults = imports.flatMap((one) => {
    const fault = checkLayers(one) ?? checkFeatureOrder(one, featureOrder);
    return fault ? `${one.from} → ${one.to}: ${fault}` : [];
  });
  return [...faults, ...findCircles(imports)];
}

if (import.meta.main) {
  const read = (file: string): string => readFileSync(join(ROOT, file), "utf8");
  const files = [...new Bun.Glob("{src,views}/**/*.{ts,tsx,js}").scanSync(ROOT)];
  const imports = files.flatMap((file) => parseImports(file, read(file)));
  const faults = findFaults(imports, readFeatureOrder(read(FEATURE_LIST)));
  console.log(faults.join("\n") || `Imports point the right way in ${files.length} files.`);
  process.exitCode = faults.length > 0 ? 1 : 0;
}
