import type { App } from "../../core/app.ts";
import { type AppError, conflict } from "../../core/errors.ts";
import { DEFAULT_MCP_PORT, DEFAULT_PORT } from "../../system/ports.ts";
import { signIns } from "./sign-ins.ts";

/**
 * Whether the dashboard or MCP is at this port, may come back to it, or has left a browser signed in there. A server on
 * it could read or be sent a token.
 */
export function isControllerPort(app: App, port: number): boolean {
  const { url, mcpUrl, publicOrigin } = app.exposure ?? {};
  const signedInAt = app.contributions(signIns).flatMap((kind) => kind.listAddresses(app));
  const hosts = [url, mcpUrl, publicOrigin].flatMap((address) => (address ? new URL(address).host : []));
  const hasPort = (host: string): boolean =>
    /:\d+$/.test(host) ? host.endsWith(`:${port}`) : port === 80 || port === 443;
  return port === DEFAULT_PORT || port === DEFAULT_MCP_PORT || [...hosts, ...signedInAt].some(hasPort);
}

export function controllerPortInUse(port: number): AppError {
  return conflict(
    "port_in_use",
    `Port ${port} is the dashboard's or MCP's, or was when a browser signed in. A server on it could act in your name.`,
    "Choose another port. If the dashboard has moved for good, remove the devices of that port: `wts device list`.",
  );
}
