import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { hasRole } from "../../../core/callers/caller.ts";
import type { CallContext } from "../../../core/callers/roles.ts";
import { digest } from "../../../system/secrets.ts";
import { isoTime } from "../../../system/time.ts";
import { describeReservation, Reservations, reservationView } from "../../reservations/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { USAGE_AVAILABLE, Usage, usageView } from "../capacity/usage.ts";
import { lacksDevServer } from "../detection/absence.ts";
import { LastingPorts } from "../process/lasting-ports.ts";
import { Restarts } from "../process/restarts.ts";
import { SERVER_STATES, Server } from "../process/server.ts";
import type { Supervised } from "../process/supervised.ts";
import { ServerProfiles } from "../profiles/profiles.ts";
import type { Site } from "../sites/site.ts";
import { describePreview } from "./preview.ts";

/** What servers and processes both show. */
export const supervisedView = z.object({
  worktree: z.string(),
  branch: z.string(),
  state: z.enum(SERVER_STATES),
  pid: z.int().nullable(),
  startedAt: z.string().optional(),
  failure: z
    .object({
      code: z.string(),
      message: z.string(),
      hint: z.string(),
      exitCode: z.int().nullable(),
      signal: z.string().nullable(),
      log: z.array(z.string()),
      restartAt: z.string().nullable(),
    })
    .optional(),
  usage: usageView.optional(),
});

export const serverView = supervisedView.extend({
  active: z.boolean(),
  directUrl: z.string().nullable(),
  previewUrl: z.string(),
  /** `previewUrl` would reach another worktree, so it should not be shown. */
  noPreview: z.boolean().optional(),
  framework: z.string().optional(),
  /** Its profile has changed since it started. */
  restartNeeded: z.boolean().optional(),
});

export const compactStatus = z.object({
  projectId: z.string(),
  name: z.string(),
  url: z.string(),
  up: z.boolean(),
  activeWorktree: z.string().nullable(),
  /** Of the active server. */
  state: z.enum(SERVER_STATES),
  reservation: reservationView.nullable(),
  /** Pass it to `wait_for_status_change`. */
  version: z.string(),
});

export const projectStatus = compactStatus.extend({
  port: z.int(),
  mode: z.enum(["gateway", "direct"]),
  https: z.enum(["off", "generated", "files"]),
  profile: z.string().nullable(),
  problem: z.string().optional(),
  /** There is nothing to serve, as in a library. All else works. */
  noDevServer: z.boolean().optional(),
  usageAvailable: z.boolean(),
  servers: z.array(serverView),
});

export type ServerView = z.output<typeof serverView>;
export type CompactStatus = z.output<typeof compactStatus>;
export type ProjectStatus = z.output<typeof projectStatus>;

/** Those that have run here, or been tried: the active one first, then the live ones. */
export function knownServers(app: App, site: Site): Server[] {
  const pool = app.use(ServerPool);
  for (const worktreeId of site.directPorts.keys()) pool.server(site, worktreeId);
  return pool
    .list(site)
    .filter((server) => server.state !== "stopped" || site.directPorts.has(server.worktreeId))
    .sort((a, b) => Number(b.isActive) - Number(a.isActive) || Number(b.isLive) - Number(a.isLive));
}

export function needsRestart(app: App, { isLive, launch, site }: Server): boolean {
  return isLive && !!launch && !isDeepStrictEqual(launch.profile, app.use(ServerProfiles).variables(site.row.profile));
}

/** The port that `{port.NAME}` gives for it, if it has been given one. */
export function findAddressPort(app: App, one: Supervised): number | undefined {
  const { worktreeId, name } = one;
  return one instanceof Server ? one.site.directPorts.get(worktreeId) : app.use(LastingPorts).find(worktreeId, name);
}

export function describeSupervised(app: App, one: Supervised): z.output<typeof supervisedView> {
  const { worktree, branch, state, exit } = one;
  // One that was refused a slot has not failed, and whoever asked for it has been told.
  const failure = one.failure?.kind === "limit" ? undefined : one.failure;
  return {
    worktree,
    branch,
    state,
    pid: one.child?.pid ?? null,
    startedAt: one.isLive ? isoTime(one.startedAt) : undefined,
    failure: failure && {
      ...failure.toJSON(),
      exitCode: exit?.code ?? null,
      signal: exit?.signal ?? null,
      log: z.array(z.string()).catch([]).parse(failure.details?.log),
      restartAt: isoTime(app.use(Restarts).nextAttemptTime(one)) ?? null,
    },
    usage: app.use(Usage).latest(one),
  };
}

export function describeServer(app: App, server: Server): ServerView {
  const directPort = findAddressPort(app, server);
  return {
    ...describeSupervised(app, server),
    active: server.isActive,
    directUrl: directPort ? `http://127.0.0.1:${directPort}` : null,
    ...describePreview(server.site, server.worktreeRef, server.state),
    framework: server.launch?.framework,
    restartNeeded: needsRestart(app, server) || undefined,
  };
}

/** The status that a wait compares. Nothing in it changes by itself. */
export function watchedStatus(app: App, site: Site): Omit<CompactStatus, "version"> & { servers: object[] } {
  const { id: projectId, name } = site.project;
  const { up } = site.row;
  const reservation = app.use(Reservations).current(projectId);
  const servers = knownServers(app, site);
  return {
    projectId,
    name,
    url: site.url,
    up: up && !site.problem,
    activeWorktree: site.activePath,
    state: servers.find(({ isActive }) => isActive)?.state ?? "stopped",
    reservation: reservation ? describeReservation(reservation) : null,
    servers: servers.filter(({ state }) => state !== "stopped").map(({ worktree, state }) => ({ worktree, state })),
  };
}

export function describeCompactly(app: App, site: Site): CompactStatus {
  const watched = watchedStatus(app, site);
  const { servers: _, ...compact } = watched;
  return { ...compact, version: digest(watched) };
}

export function describeProject(app: App, site: Site): ProjectStatus {
  const noDevServer = lacksDevServer(app, site) || undefined;
  return {
    ...describeCompactly(app, site),
    port: site.project.port,
    mode: site.row.direct ? "direct" : "gateway",
    https: site.row.https?.kind ?? "off",
    profile: site.row.profile,
    problem: site.problem,
    usageAvailable: USAGE_AVAILABLE,
    noDevServer,
    // Whoever tried to start one has been told that there is none.
    servers: noDevServer ? [] : knownServers(app, site).map((server) => describeServer(app, server)),
  };
}

/** A server's output may hold secrets, and the account of a failure quotes it, so those are for operators. */
export function describeProjectFor({ app, caller }: CallContext, site: Site): ProjectStatus {
  const status = describeProject(app, site);
  if (hasRole(caller, site.project.repository, "operator")) return status;
  // So may the command line of whatever holds the port.
  const problem = status.problem && `Port ${status.port} could not be opened.`;
  return { ...status, problem, servers: status.servers.map((server) => ({ ...server, failure: undefined })) };
}
