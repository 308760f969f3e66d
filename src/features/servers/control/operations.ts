import { z } from "zod";
import { idempotencyKey } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { unlessAborted } from "../../../system/abort.ts";
import { targetFields } from "../../projects/index.ts";
import { claimTokenField } from "../../reservations/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { planServer } from "../process/plan.ts";
import { Restarts } from "../process/restarts.ts";
import type { Server } from "../process/server.ts";
import type { Supervised } from "../process/supervised.ts";
import { describeServer, serverView } from "../status/status.ts";
import { assertMayInterrupt } from "./interruption.ts";
import { Switcher } from "./switching.ts";
import { adoptEnvironment, existingServer, resolveSites, type ServerTarget, serversToStart } from "./targets.ts";

export const allField = { all: z.boolean().optional().describe("Every project of the repository.") };
const controlInput = { ...targetFields, ...allField, idempotencyKey: idempotencyKey.optional() };

const projectServer = serverView.extend({ projectId: z.string(), project: z.string(), url: z.string() });

/** The first server's fields, and every server's when `all` was given. */
export const controlOutput = projectServer.extend({ all: z.array(projectServer).optional() });
export type ControlOutput = z.output<typeof controlOutput>;
export type ProjectServer = z.output<typeof projectServer>;

export function describeProjectServer(server: Server, { app }: Call): ProjectServer {
  const { project, url } = server.site;
  return {
    ...describeServer(app, server),
    usage: undefined,
    projectId: project.id,
    project: project.name,
    url,
  };
}

function describeOutcome(servers: Server[], { all }: ServerTarget, call: Call): ControlOutput {
  const views = servers.map((server) => describeProjectServer(server, call));
  return { ...(views[0] as ProjectServer), all: all ? views : undefined };
}

/** The servers that a stop or a restart means, once the caller is known to be allowed to interrupt each. */
async function serversToInterrupt(input: ServerTarget & { claimToken?: string }, call: Call): Promise<Server[]> {
  const { app, caller } = call;
  const { scope, sites } = await resolveSites(app, input, caller);
  const servers = sites.map((site) =>
    existingServer(call, scope, site, input.worktreePath, ({ state }) => state !== "stopped"),
  );
  call.about(servers.map(({ label }) => label).join(", "));
  assertMayInterrupt(app, servers, { caller, claimToken: input.claimToken });
  return servers;
}

/** Starts servers without making them active. A project that was down is down again if they fail. */
export function startWithoutActivating(
  servers: Supervised[],
  call: Pick<Call, "app" | "caller" | "progress"> & { signal?: AbortSignal },
): Promise<void> {
  const { app, caller, progress, signal } = call;
  return app.use(Switcher).starting(servers, signal, () => {
    for (const server of servers) app.use(Restarts).reset(server);
    return unlessAborted(
      Promise.all(servers.map((server) => app.use(ServerPool).ensure(server, { caller, progress }))),
      signal,
    );
  });
}

export const startProject = defineOperation({
  name: "start_project",
  summary: "Start a worktree's server and point the stable port at it, without a claim.",
  input: z.strictObject(controlInput),
  output: controlOutput,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "admin",
  job: true,
  async handler(input, call) {
    const servers = await serversToStart(input, call);
    await call.app.use(Switcher).activate(servers, call);
    return describeOutcome(servers, input, call);
  },
});

export const previewWorktree = defineOperation({
  name: "preview_worktree",
  summary:
    "Start a worktree's own server and get its URLs: previewUrl for browsers, directUrl for programs. Needs no claim.",
  input: z.strictObject(controlInput),
  output: controlOutput,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "default",
  job: true,
  async handler(input, call) {
    const servers = await serversToStart(input, call);
    await startWithoutActivating(servers, call);
    return describeOutcome(servers, input, call);
  },
});

export const restartProject = defineOperation({
  name: "restart_project",
  summary: "Restart a worktree's server. Refused if someone else has reserved it.",
  input: z.strictObject({ ...controlInput, ...claimTokenField }),
  output: controlOutput,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "default",
  job: true,
  async handler(input, call) {
    const { app, caller } = call;
    const servers = await serversToInterrupt(input, call);
    for (const server of servers) {
      await planServer(app, server);
      await adoptEnvironment(app, server.site, caller);
    }
    if (caller.role === "person" && servers.every(({ site }) => !site.row.up)) {
      // Without being activated, the server would take the stable port and serve nothing on it.
      await app.use(Switcher).activate(servers, call);
    } else {
      call.pointOfNoReturn();
      // Each is starting again before its old processes are gone, so requests wait instead of failing.
      const stops = servers.map((server) => server.stop("stopped"));
      await Promise.all([...stops, startWithoutActivating(servers, call)]);
    }
    return describeOutcome(servers, input, call);
  },
});

export const stopProject = defineOperation({
  name: "stop_project",
  summary: "Stop a worktree's server and its whole process tree. Refused if someone else has reserved it.",
  input: z.strictObject({ ...controlInput, ...claimTokenField }),
  output: controlOutput,
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "admin",
  job: true,
  async handler(input, call) {
    const servers = await serversToInterrupt(input, call);
    call.pointOfNoReturn();
    await Promise.all(
      servers.map(async (server) => {
        if (server.isActive) await server.site.update({ serving: false });
        server.stoppedOnPurpose = true;
        await server.stop("stopped");
      }),
    );
    return describeOutcome(servers, input, call);
  },
});
