import { isIP } from "node:net";
import type { App } from "../core/app.ts";
import { CONTROLLER } from "../core/callers/caller.ts";
import { AppError } from "../core/errors.ts";
import { audit } from "../core/operations/audit.ts";
import { CONTROLLER_HEADER } from "../core/operations/protocol.ts";
import { signIns } from "../features/devices/index.ts";
import { fetchDirectly } from "../system/runtime.ts";
import { allowedOrigins, type ControllerOptions } from "./options.ts";

const ANSWER_TIMEOUT_MS = 3_000;

/** Neither a controller with other data nor a program that speaks no HTTP hands the browser a foreign page. */
async function servesOtherPages(origin: string): Promise<boolean> {
  const request = { method: "HEAD", redirect: "manual", signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) } as const;
  const answer = await fetchDirectly(`${origin}/assets/icon.svg`, request).catch(() => undefined);
  return answer !== undefined && !answer.headers.has(CONTROLLER_HEADER);
}

/**
 * For a start that could not listen. If a web server has the dashboard's port, its pages may have read what browsers keep
 * for that origin, so those sign-ins end. Returns the error, which then says so.
 */
export async function endExposedSignIns(app: App, options: ControllerOptions, error: unknown): Promise<unknown> {
  const { host, port, publicOrigin } = options;
  if (!(error instanceof AppError) || error.code !== "port_in_use") return error;
  const origins = allowedOrigins(host, port);
  const hasOtherServer = await Promise.all(listOwnAddresses(origins, port).map(servesOtherPages));
  if (!hasOtherServer.includes(true)) return error;

  const addresses = [...origins, ...(publicOrigin ? [publicOrigin] : [])].map((origin) => new URL(origin).host);
  let ended = 0;
  for (const kind of app.contributions(signIns)) ended += await kind.endAt(app, addresses);
  if (ended > 0) await audit(app, CONTROLLER, "end_exposed_sign_ins", `${ended} at port ${port}`);
  // Said also when none was left: a command may try twice, and show only its last failure.
  return error.with({
    message: `${error.message} Its pages could read the dashboard's tokens, so any browser at that address is signed out.`,
  });
}

/** The one that we listen on, and those behind the other names: both of `localhost`, and this machine's own. */
function listOwnAddresses([first, ...others]: [string, ...string[]], port: number): string[] {
  return [first].concat(
    others.flatMap((origin) => {
      const { hostname } = new URL(origin);
      if (hostname === "localhost") return [`http://127.0.0.1:${port}`, `http://[::1]:${port}`];
      return isIP(hostname) ? origin : [];
    }),
  );
}
