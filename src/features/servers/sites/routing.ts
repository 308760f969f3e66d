import { setTimeout as delay } from "node:timers/promises";
import type { App } from "../../../core/app.ts";
import { listMounts } from "../../projects/index.ts";
import { refreshWorktrees } from "../../worktree-state/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import { Upkeep } from "../capacity/upkeep.ts";
import type { Destination, Forward } from "../gateway/destination.ts";
import { isTlsHandshake, type RequestHead } from "../gateway/head.ts";
import type { Notice } from "../gateway/notice.ts";
import { isUserVisit, mayStartServer, parsePreviewName, wantsPage } from "../gateway/visitor.ts";
import { type ServerLaunch, siblingSite } from "../process/plan.ts";
import type { Server } from "../process/server.ts";
import { Absences } from "./absences.ts";
import { type Entrance, findMount, type MountedSite, ServerForward, type Visit } from "./forward.ts";
import { PreviewNames } from "./preview-names.ts";
import type { Site } from "./site.ts";

/** How long a browser waits for a start that is under way, as in a restart, before it is told of it. */
const PAGE_WAIT_MS = 10_000;

/** Decides where a request goes, and starts a server for it where that is wanted. */
export class Routing {
  private readonly lookups = new Map<string, Promise<void>>();
  private readonly mounts = new WeakMap<ServerLaunch, MountedSite[]>();

  constructor(private readonly app: App) {}

  route(site: Site, head: RequestHead, directWorktreeId?: string): Destination | Promise<Destination> {
    const name = parsePreviewName(head);
    const entrance = directWorktreeId ? "direct" : name === undefined ? "stable" : "preview";
    const meant =
      directWorktreeId ??
      (name === undefined
        ? site.row.activeWorktreeId
        : this.app.use(PreviewNames).worktreeIdNamed(site.project.repository, name));
    const page = this.app.use(ServerPool).find(site, meant ?? "");
    // The disk is looked at for a connection's first request and for a page, not for each of a thousand modules.
    const mounts = page?.address && page.launch && this.mounts.get(page.launch);
    const forward =
      mounts && !head.arrival.isFirst && !wantsPage(head) && this.forward({ entrance, page, mounts }, head);
    return forward || this.routeWithChecks(site, head, entrance, page, meant);
  }

  private async routeWithChecks(
    site: Site,
    head: RequestHead,
    entrance: Entrance,
    known: Server | undefined,
    worktreeId: string | null | undefined,
  ): Promise<Destination> {
    const pool = this.app.use(ServerPool);
    // No request goes to a server whose folder has been moved from under it.
    if (known) await this.app.use(Upkeep).checkFolders([known]);
    const page =
      entrance === "stable"
        ? await this.waitForActive(site, head)
        : entrance === "preview"
          ? await this.waitForPreview(site, head, known)
          : await this.wake(pool.server(site, worktreeId ?? ""), head);
    if (entrance === "stable" && isTlsHandshake(head) && pool.list(site).some(({ address }) => address?.tls)) {
      // People open a server that speaks TLS itself with https://, whatever the project's setting.
      const address = await site.openTlsEntrance();
      if (address) return { address, server: site.project.name };
    }
    if ("subject" in page) return page;
    if (!page.address || !page.launch) return this.app.use(Absences).explain(page, head, entrance === "stable");

    const mounts = await this.listMountedSites(page, page.launch);
    const mount = findMount(mounts, head.target);
    const server = mount ? await this.wake(pool.server(mount.site, page.worktreeId), head) : page;
    // A mounted server that runs in one worktree at a time is stopped before the switch is made.
    if (!server.address && entrance === "stable" && site.arriving) await waitForStart(site.arriving.done, head);
    // A switch or a restart may have begun meanwhile.
    const isOvertaken =
      !page.address || (entrance === "stable" && !page.isActive) || (server.state === "starting" && !wantsPage(head));
    if (isOvertaken) return this.routeWithChecks(site, head, entrance, undefined, worktreeId);
    return this.forward({ entrance, page, mounts }, head) ?? this.app.use(Absences).explain(server, head, false);
  }

  /** Undefined if the server that the path leads to is not running. */
  private forward(visit: Visit, head: RequestHead): Forward | undefined {
    const mount = findMount(visit.mounts, head.target);
    const server = mount ? this.app.use(ServerPool).find(mount.site, visit.page.worktreeId) : visit.page;
    const strippedPath = mount?.strip ? mount.path : undefined;
    return server?.address && new ServerForward(this.app, visit, server, server.address, strippedPath);
  }

  private async listMountedSites({ site }: Server, launch: ServerLaunch): Promise<MountedSite[]> {
    const known = this.mounts.get(launch);
    if (known) return known;
    const mounts: MountedSite[] = [];
    for (const mount of listMounts(launch.config.mount))
      mounts.push({ ...mount, site: await siblingSite(this.app, site, launch, mount.project) });
    this.mounts.set(launch, mounts);
    return mounts;
  }

  private async waitForActive(site: Site, head: RequestHead): Promise<Server | Notice> {
    const pool = this.app.use(ServerPool);
    for (;;) {
      const { activeWorktreeId } = site.row;
      const server = activeWorktreeId ? pool.server(site, activeWorktreeId) : undefined;
      if (server?.address) return server;
      const awaited =
        site.arriving?.done ?? (server?.state === "starting" ? pool.ensure(server).catch(() => {}) : undefined);
      if (!awaited)
        return server ?? { state: "inactive", subject: site.project.name, detail: "wts server switch NAME" };
      if (!(await waitForStart(awaited, head))) {
        return {
          state: "starting",
          subject: pool.server(site, site.arriving?.worktreeId ?? activeWorktreeId ?? ""),
        };
      }
    }
  }

  private async waitForPreview(site: Site, head: RequestHead, known?: Server): Promise<Server | Notice> {
    const { repository } = site.project;
    const name = parsePreviewName(head) ?? "";
    // A page's own requests skip the look-up. The page does not: its worktree may be on another branch by now.
    if (known?.address && !wantsPage(head)) return known;
    if (mayStartServer(head)) await this.refreshNames(repository);
    if (!site.hasGateway) return { state: "stopped", subject: site.project.name };
    const worktreeId = this.app.use(PreviewNames).worktreeIdNamed(repository, name);
    if (worktreeId) return this.wake(this.app.use(ServerPool).server(site, worktreeId), head);
    return { state: "unknown", subject: name, detail: "`wts wt list` shows each worktree's preview URL." };
  }

  /** Starts the server if this request may, and waits for it if the visitor should. */
  private async wake(server: Server, head: RequestHead): Promise<Server> {
    const { state, failure, stoppedOnPurpose } = server;
    // Our own page reloads itself, and must not undo a stop or retry a failure for ever.
    const staysDown = (state === "failed" || stoppedOnPurpose) && !isUserVisit(head);
    if (state === "running" || staysDown || (state !== "starting" && !mayStartServer(head))) return server;
    const release = server.use();
    const started = this.app
      .use(ServerPool)
      .ensure(server)
      .catch(() => {})
      .finally(release);
    // Waking is quick, so a browser waits for it too. It also waits when it is about to be refused a slot again.
    if (state === "sleeping" || failure?.kind === "limit") await started;
    else if (state === "starting" || !wantsPage(head)) await waitForStart(started, head);
    // A restart has overtaken the start that was waited for.
    return server.state === "starting" && !wantsPage(head) ? this.wake(server, head) : server;
  }

  /** Learns of worktrees that others made. Requests that arrive together share one Git call. */
  private refreshNames(repository: string): Promise<void> {
    const lookup =
      this.lookups.get(repository) ??
      refreshWorktrees(this.app, repository)
        .then((worktrees) => this.app.use(PreviewNames).sync(repository, worktrees))
        // With the repository gone, the names that we know still give the better message.
        .catch(() => {})
        .finally(() => this.lookups.delete(repository));
    this.lookups.set(repository, lookup);
    return lookup;
  }
}

/** False if a browser has waited long enough. Anything else waits for as long as it takes. */
function waitForStart(start: Promise<unknown>, head: RequestHead): Promise<boolean> {
  const done = start.then(() => true);
  return wantsPage(head) ? Promise.race([done, delay(PAGE_WAIT_MS, false, { ref: false })]) : done;
}
