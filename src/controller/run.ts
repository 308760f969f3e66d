import { rmSync } from "node:fs";
import { Hono } from "hono";
import type { App } from "../core/app.ts";
import { conflict } from "../core/errors.ts";
import { Pairing } from "../features/devices/index.ts";
import { Absences } from "../features/servers/index.ts";
import { apiRoutes } from "../http/api.ts";
import { failureResponse } from "../http/failure.ts";
import { HttpListener } from "../http/listener.ts";
import { mcpRoutes } from "../mcp/http.ts";
import type { StartOptions } from "../service/definition.ts";
import { isLoopback } from "../system/addresses.ts";
import { dropUnusedCode } from "../system/compiled-code.ts";
import { forgetShellVariables } from "../system/controller/environment.ts";
import { localProof } from "../system/controller/local-proof.ts";
import { type ControllerRecord, writeControllerRecord } from "../system/controller/record.ts";
import { resolvePaths } from "../system/paths.ts";
import { identify, type ProcessIdentity } from "../system/processes/identity.ts";
import { VERSION } from "../system/version.ts";
import { onStopSignal, stopFeatures } from "./lifecycle.ts";
import { lockOrFindController, openApp } from "./open.ts";
import { allowedOrigins, type ControllerMode, networkOrigin, resolveOptions } from "./options.ts";
import { endExposedSignIns } from "./taken-port.ts";

/** Starts the controller and resolves once it answers. From then on, a signal is what ends the process. */
export async function startController(start: StartOptions, mode: ControllerMode): Promise<ControllerRecord> {
  // A service's variables were chosen for it, but a shell's may be specific to the repository that it was in.
  if (mode !== "service") forgetShellVariables();
  const options = resolveOptions(start);
  const { host, port, mcpPort, publicOrigin, browseRoot } = options;
  const paths = resolvePaths(start);
  const other = await lockOrFindController(paths);
  if (other) {
    const message = `A controller is already running at ${other.url} (pid ${other.pid}).`;
    throw conflict("controller_running", message, "Open it with `wts open`, or end it with `wts stop`.");
  }
  const app = await openApp(paths);
  const dashboard = await HttpListener.open(host, port, "choose another with --port or WORKTREE_SWITCHER_PORT").catch(
    async (error: unknown) => {
      throw await endExposedSignIns(app, options, error);
    },
  );
  const mcp = await HttpListener.open(
    "127.0.0.1",
    mcpPort,
    "choose another with --mcp-port or WORKTREE_SWITCHER_MCP_PORT",
  );
  const ownOrigins = allowedOrigins(host, dashboard.port);
  const origins = publicOrigin ? [...ownOrigins, publicOrigin] : ownOrigins;
  const mcpOrigins = allowedOrigins("127.0.0.1", mcp.port);
  const [url, mcpUrl] = [ownOrigins[0], `${mcpOrigins[0]}/mcp`];
  const publicUrl = publicOrigin ?? networkOrigin(host, dashboard.port) ?? url;
  app.exposure = {
    url,
    mcpUrl,
    publicUrl,
    host,
    origins,
    publicOrigin,
    loopbackOnly: isLoopback(host) && !publicOrigin,
    browseRoot,
  };
  for (const feature of app.features) feature.checkExposure?.(app);

  // The controller leaves its working directory, so that the user can remove the worktree that it was started from.
  process.chdir("/");
  app.use(Absences).toPolish = async (failure) => (await import("../dashboard/polish-failure.ts")).toPolish(failure);
  const started = (async () => {
    for (const feature of app.features) await feature.start?.(app);
  })();
  stopOnSignal(app, started, [dashboard, mcp]);
  await started;

  dashboard.serve(origins, [apiRoutes(app), lazyDashboard(app)]);
  mcp.serve(mcpOrigins, [mcpRoutes(app)]);
  const pairing = app.use(Pairing);
  const record: ControllerRecord = {
    ...((await identify(process.pid)) as ProcessIdentity),
    version: VERSION,
    url,
    mcpUrl,
    publicUrl,
    pairingToken: pairing.token,
    localProof: localProof(pairing.token),
    linkToken: pairing.linkToken,
    dataDir: paths.data,
    stateDir: paths.state,
    mode,
  };
  writeControllerRecord(paths, record);
  app.events.subscribe([{ topic: "pairing-link" }], () =>
    writeControllerRecord(paths, { ...record, linkToken: pairing.linkToken }),
  );
  dropUnusedCode();
  return record;
}

/** The views are loaded when a browser first comes: many controllers never see one. */
function lazyDashboard(app: App): Hono {
  let routes: Hono | undefined;
  return new Hono().on(["GET", "POST"], ["/", "/assets/*", "/ui/*", "/auth/*"], async (c) => {
    const { dashboardRoutes } = await import("../dashboard/routes.tsx");
    routes ??= dashboardRoutes(app).onError(failureResponse);
    const response = await routes.fetch(c.req.raw, c.env);
    return c.newResponse(response.body, response);
  });
}

function stopOnSignal(app: App, started: Promise<void>, listeners: HttpListener[]): void {
  let stopping: Promise<never> | undefined;
  const stop = async (): Promise<never> => {
    await started.catch(() => {});
    // Without the record, a new command waits for the lock instead of calling a controller that is leaving.
    rmSync(app.paths.controllerRecord, { force: true });
    for (const listener of listeners) listener.refuseNewRequests();
    await stopFeatures(app);
    process.exit(0);
  };
  onStopSignal(() => (stopping ??= stop()));
}
