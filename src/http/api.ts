import { Hono } from "hono";
import type { App } from "../core/app.ts";
import { Dispatcher } from "../core/operations/dispatch.ts";
import { parseJsonInput } from "../core/operations/json-input.ts";
import { JOB_WAIT_HEADER } from "../core/operations/protocol.ts";
import { Authentication } from "./authentication.ts";
import { EventStreams } from "./event-stream.ts";
import { chosenJobId } from "./job-id.ts";
import { openApiDocument } from "./openapi.ts";

export function apiRoutes(app: App): Hono {
  const authentication = app.use(Authentication);
  const dispatcher = app.use(Dispatcher);
  const routes = new Hono();

  routes.get("/api/events", async (c) =>
    app.use(EventStreams).respond(c, await authentication.authenticate(c.req.raw, "api")),
  );

  routes.get("/api/openapi.json", async (c) => {
    await authentication.authenticate(c.req.raw, "api");
    return c.json(openApiDocument([...dispatcher.operations.values()]));
  });

  routes.post("/api/:operation", async (c) => {
    const { caller, text } = await authentication.readCall(c.req.raw, "api");
    const input = parseJsonInput(text);
    const options = {
      patienceMs: Number(c.req.header(JOB_WAIT_HEADER)) || undefined,
      signal: c.req.raw.signal,
      jobId: chosenJobId(c.req.raw),
    };
    const { pending, body } = await dispatcher.dispatch(
      c.req.param("operation"),
      input,
      { ...caller, choseDirectory: true },
      options,
    );
    return c.json(body, pending ? 202 : 200);
  });

  return routes;
}
