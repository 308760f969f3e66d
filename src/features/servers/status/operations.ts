import { existsSync } from "node:fs";
import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { hasRole } from "../../../core/callers/caller.ts";
import { line } from "../../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import { targetFields } from "../../projects/index.ts";
import { Upkeep } from "../capacity/upkeep.ts";
import { freshField, Usage } from "../capacity/usage.ts";
import { existingServer, type ResolvedSites, resolveSites, type ServerTarget } from "../control/targets.ts";
import type { Site } from "../sites/site.ts";
import { Sites } from "../sites/sites.ts";
import { withWebSitesFirst } from "../sites/web-first.ts";
import { resolveProcess } from "../worktree-processes/operations.ts";
import { logFields, logPage, readLog } from "./logs.ts";
import { compactStatus, describeCompactly, describeProjectFor, knownServers, projectStatus } from "./status.ts";

async function refreshStatus(app: App, sites: Site[], fresh: boolean): Promise<void> {
  const servers = sites.flatMap((site) => knownServers(app, site));
  await app.use(Upkeep).checkFolders(servers);
  if (fresh) await app.use(Usage).sample(servers);
}

/** A status covers the whole project, but a worktree that was named must exist. */
async function sitesToDescribe(input: ServerTarget, call: Call): Promise<ResolvedSites["sites"]> {
  const { scope, sites } = await resolveSites(call.app, input, call.caller);
  if (input.worktreePath) existingServer(call, scope, sites[0], input.worktreePath, () => true);
  return sites;
}

export const getProjectStatus = defineOperation({
  name: "get_project_status",
  summary:
    "A project's stable URL, active worktree, reservation, and each server with its URLs, memory and last failure.",
  input: z.strictObject({ ...targetFields, ...pageInput, ...freshField }),
  output: projectStatus.extend(pageOutput),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    const { app } = call;
    const sites = await sitesToDescribe(input, call);
    await refreshStatus(app, sites, input.fresh);
    const status = describeProjectFor(call, sites[0]);
    const { items, ...paging } = paginate(status.servers, input);
    return { ...status, servers: items, ...paging };
  },
  shorten(result, input) {
    const servers = result.servers.map((server) => ({
      ...server,
      usage: server.usage && { ...server.usage, history: [] },
    }));
    return shortenPage("servers", { ...result, servers }, input);
  },
});

export const getProjectStatusCompact = defineOperation({
  name: "get_project_status_compact",
  summary: "The short status: URL, active worktree, its state, reservation, and a version to wait on.",
  input: z.strictObject(targetFields),
  output: compactStatus,
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    return describeCompactly(call.app, (await sitesToDescribe(input, call))[0]);
  },
});

export const listProjectStatuses = defineOperation({
  name: "list_project_statuses",
  summary: "The full status of each project in a repository, or with `everywhere` of all projects.",
  input: z.strictObject({ ...targetFields, everywhere: z.boolean().default(false), ...freshField }),
  output: z.object({ projects: z.array(projectStatus) }),
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  async handler({ everywhere, fresh, ...target }, call) {
    const { app, caller } = call;
    const isVisible = ({ project }: Site): boolean => hasRole(caller, project.repository, "viewer");
    const sites = everywhere
      ? await withWebSitesFirst(app.use(Sites).all().filter(isVisible))
      : await sitesToDescribe({ ...target, all: true }, call);
    await refreshStatus(app, sites, fresh);
    return { projects: sites.map((site) => describeProjectFor(call, site)) };
  },
});

export const getRuntimeLogs = defineOperation({
  name: "get_runtime_logs",
  summary: "Read the end of a server's output, or what came after a cursor.",
  input: z.strictObject({
    ...targetFields,
    process: line(64).optional().describe("Read this process instead."),
    ...logFields,
  }),
  /** A process belongs to no project. */
  output: logPage.extend({
    projectId: z.string().optional(),
    project: z.string().optional(),
    process: z.string().optional(),
  }),
  permission: "agent",
  accounts: "operator",
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    const { app, caller } = call;
    const { process: name } = input;
    if (name) return { process: name, ...(await readLog(await resolveProcess({ ...input, name }, call), input, call)) };
    const { scope, sites } = await resolveSites(app, input, caller);
    const server = existingServer(call, scope, sites[0], input.worktreePath, ({ logFile }) => existsSync(logFile));
    return { projectId: server.site.project.id, project: server.name, ...(await readLog(server, input, call)) };
  },
});
