import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { Settings } from "../../../core/settings.ts";
import { Capacity, HOLDS } from "./capacity.ts";
import { maxServers, serverLimits, sleepAfterSeconds } from "./limits.ts";
import { ServerPool } from "./pool.ts";
import { Upkeep } from "./upkeep.ts";

const capacityView = z.object({
  maxServers: z.int(),
  /** It follows from `maxServers`. */
  maxProcesses: z.int(),
  sleepAfterSeconds: z.int(),
  /** `hold` says why a server cannot make room; a warm one has none. For a process, `project` is its name. */
  running: z.array(
    z.object({
      kind: z.enum(["server", "process"]),
      project: z.string(),
      worktree: z.string(),
      branch: z.string(),
      hold: z.enum(HOLDS).nullable(),
    }),
  ),
});

function describeCapacity(app: App): z.output<typeof capacityView> {
  const capacity = app.use(Capacity);
  const running = [...capacity.running].map((server) => {
    const { kind, name, worktree, branch } = server;
    return { kind, project: name, worktree, branch, hold: capacity.reasonToStayAwake(server) ?? null };
  });
  return { ...app.use(Settings).get(serverLimits), maxProcesses: capacity.limitOf("process"), running };
}

export const getServerCapacity = defineOperation({
  name: "get_server_capacity",
  summary: "The limit on running servers, the idle time before a warm one sleeps, and who holds the slots.",
  input: z.strictObject({}),
  output: capacityView,
  permission: "agent",
  effect: "read",
  toolset: "admin",
  handler: (_input, { app }) => describeCapacity(app),
});

export const setServerCapacity = defineOperation({
  name: "set_server_capacity",
  summary: "Set the limit on running servers, or the idle time before a warm one sleeps (0: never).",
  input: z.strictObject({ maxServers: maxServers.optional(), sleepAfterSeconds: sleepAfterSeconds.optional() }),
  output: capacityView,
  permission: "agent",
  effect: "write",
  toolset: "admin",
  async handler(input, { app, about }) {
    const settings = app.use(Settings);
    const before = settings.get(serverLimits);
    const limits = {
      maxServers: input.maxServers ?? before.maxServers,
      sleepAfterSeconds: input.sleepAfterSeconds ?? before.sleepAfterSeconds,
    };
    about(`${limits.maxServers} servers, sleep after ${limits.sleepAfterSeconds} s`);
    await settings.set(serverLimits, limits);
    // A refusal names the limit that it met.
    if (limits.maxServers > before.maxServers)
      for (const server of app.use(ServerPool).supervised())
        if (server.failure?.code === "server_limit") server.failure = undefined;
    app.use(Upkeep).reschedule();
    await app.use(Capacity).enforce();
    return describeCapacity(app);
  },
});
