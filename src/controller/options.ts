import { homedir, hostname, networkInterfaces } from "node:os";
import { invalid } from "../core/errors.ts";
import type { ControllerRecord } from "../system/controller-record.ts";
import { isDirectory, realPath } from "../system/files.ts";

/** What `start` takes. */
export interface StartOptions {
  host?: string;
  port?: number;
  mcpPort?: number;
  publicUrl?: string;
  dataDir?: string;
  stateDir?: string;
  browseRoot?: string;
}

export interface ControllerOptions {
  host: string;
  port: number;
  mcpPort: number;
  publicOrigin?: string;
  browseRoot: string;
}

export type ControllerMode = ControllerRecord["mode"];

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || /^127(\.\d+){3}$/.test(host);
}

function portFrom(variable: string, fallback: number): number {
  const text = process.env[variable];
  if (!text) return fallback;
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw invalid(
    "invalid_port",
    `${variable} is "${text}", which is not a port.`,
    "Use 1 to 65535, or 0 for any free one.",
  );
}

function originOf(publicUrl: string): string {
  const url = URL.parse(publicUrl);
  if (url?.protocol === "https:" && url.href === `${url.origin}/`) return url.origin;
  const hint = "Give the proxy's HTTPS address with no path, such as https://wts.example.com.";
  throw invalid("invalid_public_url", `--public-url cannot be ${publicUrl}.`, hint);
}

export function resolveOptions(options: StartOptions): ControllerOptions {
  const root = options.browseRoot ?? homedir();
  if (options.browseRoot && !isDirectory(root)) {
    throw invalid("folder_missing", `--browse-root ${root} is not a folder.`, "Check the path.");
  }
  return {
    host: options.host === "localhost" ? "127.0.0.1" : (options.host ?? "127.0.0.1"),
    port: options.port ?? portFrom("WORKTREE_SWITCHER_PORT", 47831),
    mcpPort: options.mcpPort ?? portFrom("WORKTREE_SWITCHER_MCP_PORT", 47832),
    publicOrigin: options.publicUrl ? originOf(options.publicUrl) : undefined,
    browseRoot: realPath(root) ?? root,
  };
}

/** The origins under which a listener on `host` is rightly reached. This machine uses the first. */
export function originsOf(host: string, port: number): [string, ...string[]] {
  const origin = (name: string): string => new URL(`http://${name.includes(":") ? `[${name}]` : name}:${port}`).origin;
  if (host !== "0.0.0.0" && host !== "::") return [origin(host), ...(isLoopback(host) ? [origin("localhost")] : [])];
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
  return [origin("127.0.0.1"), ...["localhost", hostname(), `${hostname()}.local`, ...addresses].map(origin)];
}
