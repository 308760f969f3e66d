// Gives each open preview an origin of its own, which is never the dashboard's: its scripts could read the token there.
import type { App } from "../../core/app.ts";
import { conflict, overLimit } from "../../core/errors.ts";
import { explainListenError, tryListening } from "../../system/ports.ts";
import { digest } from "../../system/secrets.ts";
import { controllerPortInUse, isControllerPort } from "../devices/index.ts";
import { type Place, readProxySettings } from "./places.ts";
import type { Share } from "./tables.ts";

export type Preview = Pick<Share, "projectId" | "worktreeId">;

export function isSamePreview(a: Preview, b: Preview): boolean {
  return a.projectId === b.projectId && a.worktreeId === b.worktreeId;
}

export function parseOriginPort(origin: string): number {
  const { port, protocol } = new URL(origin);
  return Number(port || (protocol === "https:" ? 443 : 80));
}

export function toOrigin({ hostname, address }: Place, port: number): string {
  return new URL(`${address === null ? "https" : "http"}://${hostname}:${port}`).origin;
}

/** A free port of the proxy, else the one whose visits are the oldest. A link is never pushed out. */
function chooseProxyOrigin(app: App, place: Place, preview: Preview, open: Share[]): string {
  const ports = readProxySettings(app).public_ports;
  // A preview tends to get the same port each time, and with it what the browser has stored for it.
  const first = Number.parseInt(digest([preview.projectId, preview.worktreeId]).slice(0, 6), 16) % ports.length;
  const lastEnd = (origin: string): number =>
    Math.max(0, ...open.filter((share) => share.origin === origin).map(({ expiresAt }) => expiresAt));
  const [origin] = [...ports.slice(first), ...ports.slice(0, first)]
    .map((port) => toOrigin(place, port))
    .filter(
      (one) =>
        !isControllerPort(app, parseOriginPort(one), "network") &&
        !open.some(({ origin, kind }) => origin === one && kind === "link"),
    )
    .sort((a, b) => lastEnd(a) - lastEnd(b));
  if (origin) return origin;
  const hint = "End a share with `wts share --stop`, or add ports to `[shares] public_ports` and to the proxy.";
  throw overLimit("no_share_port", "Every port that the proxy has for previews is taken.", hint);
}

async function checkNamedPort(app: App, place: Place, port: number, open: Share[]): Promise<string> {
  const origin = toOrigin(place, port);
  const hint = "Choose another --port, or leave it out.";
  if (isControllerPort(app, port, "network")) throw controllerPortInUse(port).with({ code: "share_port_taken", hint });
  if (open.some((share) => share.origin === origin))
    throw conflict("share_port_taken", `Another preview is shared at ${origin}.`, hint);
  if (place.address === null) return origin;
  await tryListening(port, place.address).catch(async (error: unknown) => {
    throw await explainListenError(error, port, "choose another --port");
  });
  return origin;
}

/** The origin that this preview has at this place already, else a new one. Undefined if any free port will do. */
export async function chooseOrigin(
  app: App,
  place: Place,
  preview: Preview,
  open: Share[],
): Promise<string | undefined> {
  const { address, port } = place;
  const known = open.find(
    (share) =>
      isSamePreview(share, preview) &&
      share.address === address &&
      share.origin === toOrigin(place, port ?? parseOriginPort(share.origin)),
  );
  if (known) return known.origin;
  if (port) return checkNamedPort(app, place, port, open);
  return address === null ? chooseProxyOrigin(app, place, preview, open) : undefined;
}
