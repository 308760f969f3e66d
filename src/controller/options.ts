import { isIP } from "node:net";
import { homedir, hostname, networkInterfaces } from "node:os";
import { invalid } from "../core/errors.ts";
import type { StartOptions } from "../service/definition.ts";
import { isLoopback, isWildcard } from "../system/addresses.ts";
import type { ControllerRecord } from "../system/controller/record.ts";
import { isDirectory, realPath } from "../system/files.ts";
import { DEFAULT_MCP_PORT, DEFAULT_PORT } from "../system/ports.ts";

export interface ControllerOptions {
  host: string;
  port: number;
  mcpPort: number;
  publicOrigin?: string;
  browseRoot: string;
}

export type ControllerMode = ControllerRecord["mode"];

function readPort(environment: NodeJS.ProcessEnv, variable: string, fallback: number): number {
  const text = environment[variable];
  if (!text) return fallback;
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw invalid(
    "invalid_port",
    `${variable} is "${text}", which is not a port.`,
    "Use 1 to 65535, or 0 for any free one.",
  );
}

function parsePublicOrigin(publicUrl: string): string {
  const url = URL.parse(publicUrl);
  if (url?.protocol === "https:" && url.href === `${url.origin}/`) return url.origin;
  const hint = "Give the proxy's HTTPS address with no path, such as https://wts.example.com.";
  throw invalid("invalid_public_url", `--public-url cannot be ${publicUrl}.`, hint);
}

export function resolveOptions(options: StartOptions, environment: NodeJS.ProcessEnv = process.env): ControllerOptions {
  if (options.host !== undefined && !isIP(options.host) && !/^[a-z\d][a-z\d.-]*$/i.test(options.host)) {
    const hint = "Give an address or a name of this machine with no port, such as 0.0.0.0.";
    throw invalid("invalid_host", `--host cannot be "${options.host}".`, hint);
  }
  const root = options.browseRoot ?? homedir();
  if (options.browseRoot && !isDirectory(root)) {
    throw invalid("folder_missing", `--browse-root ${root} is not a folder.`, "Check the path.");
  }
  return {
    host: options.host === "localhost" ? "127.0.0.1" : (options.host ?? "127.0.0.1"),
    port: options.port ?? readPort(environment, "WORKTREE_SWITCHER_PORT", DEFAULT_PORT),
    mcpPort: options.mcpPort ?? readPort(environment, "WORKTREE_SWITCHER_MCP_PORT", DEFAULT_MCP_PORT),
    publicOrigin: options.publicUrl === undefined ? undefined : parsePublicOrigin(options.publicUrl),
    browseRoot: realPath(root) ?? root,
  };
}

/** The origin for other devices when we listen on every address: this machine's first network address. */
export function networkOrigin(host: string, port: number): string | undefined {
  if (!isWildcard(host)) return undefined;
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  const outer = addresses.find(({ internal, family }) => !internal && family === "IPv4");
  return outer && new URL(`http://${outer.address}:${port}`).origin;
}

/** The origins that a listener on `host` accepts. This machine uses the first. */
export function allowedOrigins(host: string, port: number): [string, ...string[]] {
  const origin = (name: string): string => new URL(`http://${name.includes(":") ? `[${name}]` : name}:${port}`).origin;
  if (!isWildcard(host)) return [origin(host), ...(isLoopback(host) ? [origin("localhost")] : [])];
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
  return [origin("127.0.0.1"), ...["localhost", hostname(), `${hostname()}.local`, ...addresses].map(origin)];
}
