import { join } from "node:path";

/** Set by the build. */
declare const IS_COMPILED: true | undefined;

/** Whether `fs.watch` is known to report every write, in order. Elsewhere the disk is read instead. */
export const WATCHES_FILES: boolean = process.platform === "linux" && !("Deno" in globalThis);

/** Read now: once an upgrade has replaced the file, Bun would answer with " (deleted)" after the path. */
const EXECUTABLE = process.execPath;

/** The command that runs this program again. */
export function selfCommand(): [string, ...string[]] {
  if (typeof IS_COMPILED !== "undefined") return [EXECUTABLE];
  const source = (path: string): string => join(import.meta.dirname, path);
  if ("Deno" in globalThis) return [EXECUTABLE, "run", "-A", source("../main.ts")];
  // From source, Bun would load the `.env` and `bunfig.toml` of whichever repository it runs in.
  return [EXECUTABLE, "--no-env-file", `--config=${source("../../bunfig.toml")}`, source("../main.ts")];
}

declare const Deno: { createHttpClient(options: object): unknown };

/** `fetch` for our own loopback addresses: it never hands a request, and its token, to the user's HTTP_PROXY. */
export function fetchDirectly(url: string, init: RequestInit): Promise<Response> {
  if (!("Deno" in globalThis)) return fetch(url, { ...init, proxy: false });
  const { hostname, port } = new URL(url);
  const proxy = { transport: "tcp", hostname: hostname.replace(/^\[|\]$/g, ""), port: Number(port || 80) };
  return fetch(url, { ...init, client: Deno.createHttpClient({ proxy, poolMaxIdlePerHost: 0 }) } as RequestInit);
}

/** Opens the connection that a later `fetchDirectly` will use. Deno has no way to. */
export function connectAhead(url: string): void {
  if (!("Deno" in globalThis)) fetch.preconnect(url);
}

/** A collection takes longer as the heap grows, so it is due after a share of growth and not after a fixed amount. */
const GROWTH_BEFORE_COLLECTING = 1.05;
let leastResidentBytes = Number.POSITIVE_INFINITY;

/** For the end of a piece of work. Left alone, Bun lets garbage pile up to several times what is in use. */
export function collectGarbageIfGrown(): void {
  const residentBytes = process.memoryUsage.rss();
  leastResidentBytes = Math.min(leastResidentBytes, residentBytes);
  if (residentBytes < leastResidentBytes * GROWTH_BEFORE_COLLECTING) return;
  globalThis.Bun?.gc(true);
  leastResidentBytes = process.memoryUsage.rss();
}
