import { join } from "node:path";
import type { App } from "../../../core/app.ts";
import type { OwnedChild } from "../../../core/children/children.ts";
import { Children } from "../../../core/children/children.ts";
import type { AppError } from "../../../core/errors.ts";
import type { Remedy } from "../../../core/remedies.ts";
import { wtsCommand } from "../../../system/text.ts";
import type { Address } from "../gateway/address.ts";
import { OpenRequests } from "../gateway/open-requests.ts";
import { serverLogRemedy } from "../remedies.ts";
import type { Site } from "../sites/site.ts";
import { diagnoseFailedStart, PASS_THE_PORT } from "./diagnose.ts";
import type { StartRequest } from "./launch.ts";
import type { ServerLaunch } from "./plan.ts";
import { Readiness } from "./readiness.ts";
import { type FailedStart, type Host, type ReadinessCheck, Supervised } from "./supervised.ts";

export { SERVER_STATES, type ServerState } from "./supervised.ts";

/** What a server asks of the pool that it belongs to. */
export interface ServerHost extends Host {
  prepare(server: Server, request: StartRequest, signal: AbortSignal): Promise<ServerLaunch>;
  /** Ports that other servers of its project chose for themselves. */
  siblingPorts(server: Server): number[];
}

/** The dev server of one project in one worktree. */
export class Server extends Supervised<ServerLaunch> {
  readonly kind = "server";
  readonly requests: OpenRequests = new OpenRequests();
  private answeredAt?: Address;

  constructor(
    app: App,
    private readonly pool: ServerHost,
    readonly site: Site,
    worktreeId: string,
    fixedPath?: string,
  ) {
    super(app, pool, site.project.repository, worktreeId, fixedPath);
  }

  /** Set while it is running. Each start gives a new object. */
  get address(): Address | undefined {
    return this.state === "running" ? this.answeredAt : undefined;
  }

  get name(): string {
    return this.site.project.name;
  }

  get isActive(): boolean {
    return this.site.row.activeWorktreeId === this.worktreeId;
  }

  get logFile(): string {
    return join(this.site.logFolder, `${this.worktreeId}.log`);
  }

  announce(): void {
    this.app.events.publish({ topic: "servers", subject: this.site.project.id });
  }

  protected get title(): string {
    return `The server of ${this.label}`;
  }

  protected get logHint(): string {
    return `Read \`${wtsCommand("server logs", [this.worktree], { project: this.name })}\`.`;
  }

  protected get logRemedy(): Remedy {
    return serverLogRemedy(this);
  }

  protected prepare(request: StartRequest, signal: AbortSignal): Promise<ServerLaunch> {
    return this.pool.prepare(this, request, signal);
  }

  /** In a restart or a switch, the requests that it has taken get their answers first. */
  protected override async finishWork(): Promise<void> {
    const isReplaced = (): boolean => this.isLive || Boolean(this.site.arriving);
    if (!isReplaced() || this.requests.count === 0) return;
    this.log.note(`letting it answer its open requests (${this.requests.count}); \`wts server stop\` does not wait`);
    await this.requests.finish(isReplaced);
  }

  protected watchReadiness(child: OwnedChild, launch: ServerLaunch, signal: AbortSignal): ReadinessCheck {
    const readiness = new Readiness(child.tree, launch, signal);
    return {
      get observation() {
        return readiness.observation;
      },
      wait: async () => {
        const { host, port, tls } = await readiness.wait();
        signal.throwIfAborted();
        if (port !== launch.port) this.log.note(`it took port ${port}, not ${launch.port}; following it`);
        this.answeredAt = { host, port, tls };
      },
    };
  }

  protected async explainFailedStart(
    { summary, hasExited, log }: FailedStart,
    launch: ServerLaunch,
  ): Promise<AppError> {
    const hint =
      hasExited || launch.container
        ? this.logHint
        : `${PASS_THE_PORT} There, \`ready_path\` and \`ready_timeout\` also help.`;
    const suspects = [...this.pool.siblingPorts(this), this.site.project.port];
    const ownPids = await this.app.use(Children).listPids();
    return diagnoseFailedStart({ summary, hint, launch, log, suspects, ownPids });
  }
}
