import ms from "ms";
import { z } from "zod";
import { hasRole } from "../../core/callers/caller.ts";
import { notFound } from "../../core/errors.ts";
import { line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { worktreeLabel } from "../../system/git/repository.ts";
import { duration } from "../../system/settings/duration.ts";
import {
  assertPresent,
  Projects,
  projectField,
  resolveProject,
  resolveScope,
  resolveWorktree,
  type Scope,
  targetFields,
} from "../projects/index.ts";
import { findPreviewAt, serversToStart, startWithoutActivating } from "../servers/index.ts";
import { toOpener } from "./openers.ts";
import { findNamedPlace, findPlaceBesideDashboard, portNumber, suggestHosts } from "./places.ts";
import { ShareSecrets } from "./secrets.ts";
import { Shares } from "./shares.ts";
import type { Share } from "./tables.ts";
import { describeShare, shareView } from "./view.ts";

const LINK_MS = ms("2h");
const VISIT_MS = ms("12h");

/** Picks the shares of the project that was named, else of the whole repository. */
function inScope({ app }: Call, { project, repository }: Scope): (share: Share) => boolean {
  const projects = project ? [project] : app.use(Projects).list(repository);
  return (share) => projects.some(({ id }) => id === share.projectId);
}

export const sharePreview = defineOperation({
  name: "share_preview",
  summary: "Start a worktree's server and open its preview to other devices, by a secret link that expires.",
  input: z.strictObject({
    ...targetFields,
    host: line(253).optional().describe("An address or a name of this machine. The name of --public-url gives HTTPS."),
    port: portNumber.optional().describe("Default: any free one."),
    duration: duration.optional().describe('Default: "2h". At most "7d".'),
  }),
  output: shareView,
  permission: "person",
  accounts: "operator",
  effect: "write",
  job: true,
  async handler({ host, port, duration: lifetime = LINK_MS, ...target }, call) {
    const { app, caller } = call;
    const place = await findNamedPlace(app, host, port);
    const [server] = await serversToStart(target, call);
    call.about(`${server.label} on ${place.hostname}`);
    const preview = { projectId: server.site.project.id, worktreeId: server.worktreeId };
    await app.use(Shares).assertHasRoom(preview, place);
    await startWithoutActivating([server], call);
    call.pointOfNoReturn();
    const share = await app
      .use(Shares)
      .open({ ...preview, ...toOpener(caller), kind: "link", mayStart: true, expiresAt: Date.now() + lifetime }, place);
    return describeShare(app, share, (await resolveScope(app, preview, caller)).worktrees);
  },
});

export const listShares = defineOperation({
  name: "list_shares",
  summary: "List a repository's previews that other devices can open, with their links.",
  input: z.strictObject(projectField),
  output: z.object({ shares: z.array(shareView), hosts: z.array(z.string()).describe("What a share could be on.") }),
  permission: "person",
  accounts: "operator",
  effect: "read",
  async handler(target, call) {
    const { app, caller } = call;
    const scope = await resolveScope(app, target, caller);
    const open = app.use(Shares).list().filter(inScope(call, scope));
    return { shares: open.map((share) => describeShare(app, share, scope.worktrees)), hosts: suggestHosts(app) };
  },
});

export const stopShare = defineOperation({
  name: "stop_share",
  summary: "Close a worktree's preview to other devices, and end the connections that they have open.",
  input: z.strictObject({
    ...targetFields,
    shareId: line(100).optional().describe("Only this share."),
    all: z.boolean().optional().describe("Every worktree's."),
  }),
  output: z.object({ stopped: z.array(shareView), stillOpen: z.int().describe("Shares of other worktrees.") }),
  permission: "person",
  accounts: "operator",
  effect: "write",
  async handler({ shareId, all, ...target }, call) {
    const { app, caller } = call;
    const scope = await resolveScope(app, target, caller);
    const worktreeId = all || shareId ? undefined : resolveWorktree(scope, target.worktreePath).id;
    const isInScope = inScope(call, scope);
    const ended = await app
      .use(Shares)
      .end(
        (share) =>
          isInScope(share) &&
          share.id === (shareId ?? share.id) &&
          share.worktreeId === (worktreeId ?? share.worktreeId),
      );
    const stopped = ended.map((share) => ({ ...describeShare(app, share, scope.worktrees), url: share.origin }));
    call.about(stopped.map(({ project, branch, url }) => `${project} in ${branch} at ${url}`).join(", "));
    return { stopped, stillOpen: app.use(Shares).list().filter(isInScope).length };
  },
});

export const openPreview = defineOperation({
  name: "open_preview",
  summary: "Get the URL by which this browser, on another device, opens a preview. It works once, within a minute.",
  input: z.strictObject({
    ...projectField,
    url: z
      .url({ protocol: /^https?$/ })
      .max(4096)
      .describe("The stable or preview URL, as on the controller's machine."),
    dashboardHost: line(300).describe("The name and port at which the browser has the dashboard open."),
  }),
  output: z.object({ url: z.string(), plainHttp: z.boolean() }),
  permission: "person",
  accounts: "viewer",
  effect: "write",
  job: true,
  async handler({ projectId, url: text, dashboardHost }, call) {
    const { app, caller } = call;
    const scope = await resolveScope(app, { projectId }, caller);
    const project = resolveProject(app, scope);
    const url = new URL(text);
    const worktreeId = await findPreviewAt(app, project, scope.worktrees, url);
    const worktree = scope.worktrees.find(({ id }) => id === worktreeId);
    if (!worktree) {
      const message = `No worktree of ${project.name} is at ${url.host}.`;
      throw notFound("worktree_not_found", message, "Open its link from the board.");
    }
    const place = findPlaceBesideDashboard(app, dashboardHost);
    if (!place) return { url: url.href, plainHttp: false };

    const mayStart = hasRole(caller, project.repository, "operator");
    const target = { projectId: project.id, worktreePath: assertPresent(worktree).path };
    if (mayStart) await startWithoutActivating(await serversToStart(target, call), call);
    call.about(`${project.name} in ${worktreeLabel(worktree)} on ${place.hostname}`);
    call.pointOfNoReturn();
    const request = { projectId: project.id, worktreeId: worktree.id, kind: "visit", mayStart } as const;
    const visit = await app
      .use(Shares)
      .open({ ...request, ...toOpener(caller), expiresAt: Date.now() + VISIT_MS }, place);
    app.use(Shares).endWith(visit, caller.outdated);
    const path = url.pathname + url.search + url.hash;
    return { url: app.use(ShareSecrets).makeUrl(visit, path), plainHttp: visit.address !== null };
  },
});
