import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { failed, forbidden, notFound } from "../core/errors.ts";
import { CONTROLLER_HEADER, ENVIRONMENT_HEADER } from "../core/operations/protocol.ts";
import { explainListenError, lacksIpv6, listen } from "../system/ports.ts";
import { clip } from "../system/text.ts";
import { bodyTooLarge, MAX_BODY_BYTES, MAX_ENVIRONMENT_BYTES } from "./call-body.ts";
import { failureResponse } from "./failure.ts";

export const MAX_HTTP_CONNECTIONS = 1_024;

/** `localhost` is two addresses. A dev server on the one that we left free would have our origin, and its storage. */
const OTHER_LOCALHOST: Record<string, string> = { "127.0.0.1": "::1", "0.0.0.0": "::1", "::1": "127.0.0.1" };

/** The Host check stops DNS rebinding, and the Origin check stops other sites and the dev servers next door. */
function assertOwnOrigin(request: Request, origins: string[]): void {
  const host = request.headers.get("host")?.toLowerCase() ?? "";
  if (!origins.some((origin) => origin.endsWith(`//${host}`))) {
    const hint = "Use the address from `wts url`. Behind a proxy, start the controller with --public-url.";
    throw forbidden("wrong_host", `This controller does not answer to the name "${clip(host, 100)}".`, hint);
  }
  const origin = request.headers.get("origin");
  const isForeignWrite =
    request.method !== "GET" && /^(cross|same)-site$/.test(request.headers.get("sec-fetch-site") ?? "");
  if (isForeignWrite || (origin !== null && !origins.includes(origin))) {
    throw forbidden("wrong_origin", "Requests from other origins are refused.", "Use the dashboard, the CLI or MCP.");
  }
}

/** One of the controller's own ports. It is taken early, so that a clash is found before anything starts. */
export class HttpListener {
  port = 0;
  private routes?: Hono;

  static async open(host: string, port: number, alternative: string): Promise<HttpListener> {
    const listener = new HttpListener();
    const explain = async (error: unknown): Promise<never> => {
      throw await explainListenError(error, listener.port || port, alternative);
    };
    listener.port = await listener.listenOn(host, port).catch(explain);
    const other = OTHER_LOCALHOST[host];
    if (other)
      await listener.listenOn(other, listener.port).catch((error) => lacksIpv6(other, error) || explain(error));
    return listener;
  }

  private async listenOn(host: string, port: number): Promise<number> {
    const unavailable = failed("controller_unavailable", "The controller is starting or stopping.", "Try again.");
    const answer = (request: Request, connection: object): Response | Promise<Response> =>
      this.routes?.fetch(request, connection) ?? Response.json({ error: unavailable }, { status: 503 });
    const server = createServer(getRequestListener(answer, { overrideGlobalObjects: false }));
    server.prependListener("request", (_, response) => response.setHeader(CONTROLLER_HEADER, "1"));
    server.maxConnections = MAX_HTTP_CONNECTIONS;
    await listen(server, port, host);
    return (server.address() as AddressInfo).port;
  }

  serve(origins: string[], parts: Hono[]): void {
    const routes = new Hono();
    routes.use(async (c, next) => {
      assertOwnOrigin(c.req.raw, origins);
      c.header("cache-control", "no-store");
      c.header("x-content-type-options", "nosniff");
      await next();
    });
    routes.use((c, next) => {
      const maxSize = MAX_BODY_BYTES + (c.req.header(ENVIRONMENT_HEADER) ? MAX_ENVIRONMENT_BYTES : 0);
      // `bodyLimit` turns the body into a web stream, which is slow, so it gets only those that state no length.
      if (c.req.header("transfer-encoding"))
        return bodyLimit({ maxSize, onError: () => failureResponse(bodyTooLarge()) })(c, next);
      if (Number(c.req.header("content-length")) > maxSize) throw bodyTooLarge();
      return next();
    });
    for (const part of parts) routes.route("/", part);
    routes.notFound(() =>
      failureResponse(notFound("no_route", "There is no such route.", "See GET /api/openapi.json.")),
    );
    routes.onError(failureResponse);
    this.routes = routes;
  }

  refuseNewRequests(): void {
    this.routes = undefined;
  }
}
