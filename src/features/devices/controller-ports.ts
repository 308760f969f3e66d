import type { App } from "../../core/app.ts";
import { type AppError, conflict } from "../../core/errors.ts";
import { isLoopback } from "../../system/addresses.ts";
import { signIns } from "./sign-ins.ts";

/** A project's server is reached on loopback. A share is reached under this machine's other names too. */
type Reach = "loopback" | "network";

interface Address {
  url: URL;
  /** A proxy in front of the dashboard has this port. */
  isProxy: boolean;
}

/** Where the dashboard and MCP are, and where a browser is still signed in. */
function listAddresses(app: App): Address[] {
  const { url, mcpUrl, publicOrigin } = app.exposure ?? {};
  const present = [url, mcpUrl, publicOrigin].flatMap((one) =>
    one ? { url: new URL(one), isProxy: one === publicOrigin } : [],
  );
  const former = app
    .contributions(signIns)
    .flatMap((kind) => kind.listAddresses(app))
    .filter((host) => !present.some(({ url }) => url.host === host))
    // A sign-in has no scheme, so one without a port was at either's.
    .flatMap((host) =>
      ["http", "https"].flatMap((scheme) => {
        const url = URL.parse(`${scheme}://${host}`);
        return url ? { url, isProxy: !/:\d+$/.test(host) } : [];
      }),
    );
  return [...present, ...former];
}

/** Whether a server on this port would have one of the dashboard's origins or MCP's, and so could read or be sent a token. */
export function isControllerPort(app: App, port: number, reach: Reach = "loopback"): boolean {
  return listAddresses(app).some(({ url: { hostname, protocol, port: named }, isProxy }) => {
    const hasPort = Number(named || (protocol === "https:" ? 443 : 80)) === port;
    return hasPort && (!isProxy || reach === "network" || isLoopback(hostname) || hostname.endsWith(".localhost"));
  });
}

export function controllerPortInUse(port: number): AppError {
  return conflict(
    "port_in_use",
    `Port ${port} is the dashboard's or MCP's, or was when a browser signed in. A server on it could act in your name.`,
    "Choose another port. If the dashboard has moved for good, remove the devices of that port: `wts device list`.",
  );
}
