import type { App } from "../../../core/app.ts";
import type { Mount } from "../../projects/index.ts";
import { ServerPool } from "../capacity/pool.ts";
import type { Address } from "../gateway/address.ts";
import type { Forward, PublicPlace } from "../gateway/destination.ts";
import type { OpenRequests } from "../gateway/open-requests.ts";
import { isUnderPath } from "../gateway/rewriting.ts";
import type { Server } from "../process/server.ts";
import type { Site } from "./site.ts";
import { Sites } from "./sites.ts";

/** The kind of address that a request came by. */
export type Entrance = "stable" | "preview" | "direct";

export interface MountedSite extends Mount {
  site: Site;
}

/** The servers behind the address that a request came by. */
export interface Visit {
  entrance: Entrance;
  /** The server of the project whose port it is. */
  page: Server;
  mounts: MountedSite[];
}

export function findMount(mounts: MountedSite[], target: string): MountedSite | undefined {
  return mounts.find(({ path }) => isUnderPath(target, path));
}

/** A request's way to the page's server or a mounted one, and what the visitor calls the worktree's private ports. */
export class ServerForward implements Forward {
  readonly activeWorktreeId?: string;
  readonly requests: OpenRequests;

  constructor(
    private readonly app: App,
    private readonly visit: Visit,
    readonly server: Server,
    readonly address: Address,
    readonly strippedPath?: string,
  ) {
    this.activeWorktreeId = visit.entrance === "stable" ? server.worktreeId : undefined;
    this.requests = server.requests;
  }

  use(): () => void {
    const releases = [this.server.use(), ...(this.server === this.visit.page ? [] : [this.visit.page.use()])];
    return () => {
      for (const release of releases) release();
    };
  }

  findPublicPlace(port: number, path: string): PublicPlace | undefined {
    if (port === this.address.port) return { prefix: this.strippedPath };
    const { page, mounts, entrance } = this.visit;
    const { worktreeId } = page;
    const pool = this.app.use(ServerPool);
    const sites = this.app.use(Sites).all(page.site.project.repository);
    const owner = sites.find((site) => pool.find(site, worktreeId)?.address?.port === port);
    // `{url.NAME}` is a direct URL, where the visitor's cookies are not.
    const site = owner ?? sites.find(({ directPorts }) => directPorts.get(worktreeId) === port);
    if (site === page.site) return {};
    const own = mounts.filter((mount) => mount.site === site);
    const mount = findMount(own, path) ?? own.find(({ strip }) => strip);
    if (mount) return { prefix: mount.strip ? mount.path : undefined };

    // Another project's server has an address of the same kind as the visitor's.
    if (!owner?.hasGateway) return undefined;
    if (entrance === "direct") return { origin: `http://127.0.0.1:${owner.directPorts.get(worktreeId)}` };
    const isStable = entrance === "stable" && owner.row.activeWorktreeId === worktreeId;
    return { origin: isStable ? owner.url : owner.previewUrl(page.worktreeRef) };
  }
}
