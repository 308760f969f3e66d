import type { Progress } from "../../../core/operations/operation.ts";
import { report } from "../../../system/diagnostics.ts";
import type { ServerPool } from "../capacity/pool.ts";
import type { Site } from "../sites/site.ts";
import type { Server } from "./server.ts";

/**
 * What one switch learns from failed starts: a server that wanted the stable port, or the previous server's port, can
 * run once that port is freed. This is guessed from the server's output, so it is kept only if the next start succeeds.
 */
export class PortClashes {
  private readonly direct = new Set<Site>();
  private readonly shared = new Set<Site>();

  constructor(private readonly pool: ServerPool) {}

  involves(site: Site): boolean {
    return this.direct.has(site) || this.shared.has(site);
  }

  /** True if there is something new to try. */
  learn(servers: Server[], progress: Progress): boolean {
    const before = this.direct.size + this.shared.size;
    for (const server of servers) {
      const { site, failure, label } = server;
      const port = Number(failure?.details?.clashPort);
      if (port === site.project.port && site.hasGateway && !this.direct.has(site)) {
        progress(`${label} insists on port ${port}: running it there, without the gateway`);
        this.direct.add(site);
      } else if (!site.sharesPort && !this.shared.has(site) && this.pool.siblingPorts(server).includes(port)) {
        progress(`${label} insists on port ${port}: stopping the server that has it`);
        this.shared.add(site);
      }
    }
    return this.direct.size + this.shared.size > before;
  }

  async apply(): Promise<void> {
    for (const site of this.shared) site.sharesPort = true;
    for (const site of this.direct) await site.update({ direct: true });
  }

  async undo(): Promise<void> {
    for (const site of this.shared) site.sharesPort = false;
    for (const site of [...this.direct].filter(({ row }) => row.up)) {
      await site.open(false).catch((error: unknown) => report(`could not take port ${site.project.port} back`, error));
    }
  }
}
