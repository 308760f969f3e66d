import { join } from "node:path";
import { and, eq } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { App } from "../../../core/app.ts";
import { AppError } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import type { WorktreeRef } from "../../../system/git/repository.ts";
import { explainListenError, hasListener, LOOPBACKS, portInUse } from "../../../system/ports.ts";
import { controllerPortInUse, isControllerPort } from "../../devices/index.ts";
import { movePortRemedy, type Project, Projects } from "../../projects/index.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import type { Address } from "../gateway/address.ts";
import type { Route } from "../gateway/destination.ts";
import type { RequestHead } from "../gateway/head.ts";
import { type Certificate, GatewayListener } from "../gateway/listener.ts";
import { ensureCertificate } from "../https/certificates.ts";
import { PrivatePorts } from "../process/private-ports.ts";
import { directPorts, type HttpsSetting, type SiteRow, sites } from "../tables.ts";
import { PreviewNames } from "./preview-names.ts";

/** `worktreeId` is set when the request came by that worktree's direct port. */
export type Router = (site: Site, head: RequestHead, worktreeId?: string) => ReturnType<Route>;

const OTHER_PORT = "choose another port with `wts up --port N`";

/** A project's part of the gateway: its ports, and which worktree is active. */
export class Site {
  /** Direct ports by worktree id. */
  readonly directPorts: Map<string, number> = new Map();
  /** A switch that the stable port must wait for, because no old server answers meanwhile. */
  arriving?: { worktreeId: string; done: Promise<unknown> };
  /** Its servers all take one port of their own choosing, so only one can run. */
  sharesPort = false;
  /** Why the ports could not be taken again after a restart. */
  problem?: string;
  /** Orders switches: one that was asked for earlier never undoes a later one. */
  lastSwitch = 0;
  private stable?: GatewayListener;
  private tlsEntrance?: GatewayListener;
  private readonly direct = new Map<string, GatewayListener>();
  /** A teardown runs after its worktree's servers were discarded, and gets the same addresses as its set-up did. */
  private readonly formerPorts = new LRUCache<string, number>({ max: 100 });
  private readonly changes = new Serial();

  constructor(
    private readonly app: App,
    readonly project: Project,
    readonly row: SiteRow,
    private readonly router: Router,
  ) {}

  get url(): string {
    return this.buildUrl("localhost");
  }

  get logFolder(): string {
    return join(this.app.paths.state, "logs", this.project.id);
  }

  /** Where the active worktree is. */
  get activePath(): string | null {
    return this.app.use(KnownWorktrees).findPath(this.row.activeWorktreeId ?? "") ?? null;
  }

  get hasGateway(): boolean {
    return this.stable !== undefined;
  }

  previewUrl(worktree: WorktreeRef): string {
    return this.buildUrl(`${this.app.use(PreviewNames).lookUp(this.project.repository, worktree).name}.localhost`);
  }

  /** Takes effect at once, and is undone if it cannot be stored. */
  static async save(app: App, changes: [Site, Partial<SiteRow>][]): Promise<void> {
    const before = changes.map(([site]) => ({ ...site.row }));
    const [first, ...rest] = changes.map(([{ row }, change]) =>
      app.db
        .insert(sites)
        .values(Object.assign(row, change))
        .onConflictDoUpdate({ target: sites.projectId, set: { ...row } }),
    );
    try {
      if (first) await app.db.batch([first, ...rest]);
    } catch (error) {
      for (const [index, [site]] of changes.entries()) Object.assign(site.row, before[index]);
      throw error;
    }
    for (const [site] of changes) app.events.publish({ topic: "servers", subject: site.project.id });
  }

  async update(change: Partial<SiteRow>): Promise<void> {
    const differs = Object.entries(change).some(([key, value]) => this.row[key as keyof SiteRow] !== value);
    if (differs) await Site.save(this.app, [[this, change]]);
  }

  setProblem(problem: string | undefined): void {
    if (this.problem === problem) return;
    this.problem = problem;
    this.app.events.publish({ topic: "servers", subject: this.project.id });
  }

  /** Takes the ports. In direct mode the stable one is left for the server itself. */
  open(direct: boolean): Promise<void> {
    return this.changes.run("ports", async () => {
      if (direct) this.closeStable();
      else this.stable ??= await this.listenOnStablePort();
      for (const worktreeId of this.directPorts.keys()) await this.listenDirectly(worktreeId);
      this.setProblem(undefined);
      await this.update({ up: true, direct });
    });
  }

  close(): Promise<void> {
    return this.changes.run("ports", async () => {
      this.closeStable();
      for (const listener of this.direct.values()) listener.close();
      this.direct.clear();
    });
  }

  retireStableConnections(): void {
    for (const listener of [this.stable, this.tlsEntrance]) listener?.onSwitch(this.row.activeWorktreeId);
  }

  /** Where a plain stable port passes a TLS connection, so that it is routed like any other. Opened on first use. */
  openTlsEntrance(): Promise<Address | undefined> {
    return this.changes.run("ports", async () => {
      if (!this.stable) return undefined;
      const [host] = LOOPBACKS;
      if (!this.tlsEntrance) {
        const tls = await this.loadCertificate({ kind: "generated" });
        const port = await this.app.use(PrivatePorts).take();
        this.tlsEntrance = await GatewayListener.open(port, [host], (head) => this.router(this, head), tls);
      }
      return { host, port: this.tlsEntrance.port };
    });
  }

  /** The worktree's lasting direct URL, given out on first use. */
  directUrl(worktreeId: string): Promise<string> {
    return this.changes.run("ports", async () => `http://127.0.0.1:${await this.listenDirectly(worktreeId)}`);
  }

  forget(worktreeId: string): Promise<void> {
    return this.changes.run("ports", async () => {
      const row = and(eq(directPorts.projectId, this.project.id), eq(directPorts.worktreeId, worktreeId));
      await this.app.db.delete(directPorts).where(row);
      this.direct.get(worktreeId)?.close();
      this.direct.delete(worktreeId);
      this.app.use(PrivatePorts).free(this.directPorts.get(worktreeId) ?? 0);
      this.formerPorts.set(worktreeId, this.directPorts.get(worktreeId));
      this.directPorts.delete(worktreeId);
    });
  }

  async assertStablePortFree(): Promise<void> {
    const { port } = this.project;
    if (isControllerPort(this.app, port)) throw await this.withOtherPort(controllerPortInUse(port));
    if (await hasListener(port)) throw await this.withOtherPort(await portInUse(port, OTHER_PORT));
  }

  private async withOtherPort(error: unknown): Promise<unknown> {
    if (!(error instanceof AppError)) return error;
    const port = await this.app.use(Projects).choosePort();
    return error.offering({ ...movePortRemedy("other_port", this.project, port), ask: "port" });
  }

  private buildUrl(hostname: string): string {
    return `${this.row.https && !this.row.direct ? "https" : "http"}://${hostname}:${this.project.port}`;
  }

  private closeStable(): void {
    this.stable?.close();
    this.tlsEntrance?.close();
    this.app.use(PrivatePorts).free(this.tlsEntrance?.port ?? 0);
    this.stable = this.tlsEntrance = undefined;
  }

  private loadCertificate(https: HttpsSetting): Promise<Certificate> {
    const { id, repository } = this.project;
    const previews = this.app.use(PreviewNames).all(repository);
    return ensureCertificate(
      this.app.paths,
      id,
      https,
      previews.map(({ name }) => name),
    );
  }

  private async listenOnStablePort(): Promise<GatewayListener> {
    const { port } = this.project;
    const { https } = this.row;
    await this.assertStablePortFree();
    const tls = https ? await this.loadCertificate(https) : undefined;
    return GatewayListener.open(port, LOOPBACKS, (head) => this.router(this, head), tls).catch(
      async (error: unknown) => {
        const explained = await explainListenError(error, port, OTHER_PORT);
        throw port === this.project.port ? await this.withOtherPort(explained) : explained;
      },
    );
  }

  private async listenDirectly(worktreeId: string): Promise<number> {
    const listening = this.direct.get(worktreeId);
    if (listening) return listening.port;
    const open = (port: number): Promise<GatewayListener> =>
      GatewayListener.open(port, [LOOPBACKS[0]], (head) => this.router(this, head, worktreeId));
    const stored = this.directPorts.get(worktreeId);
    const known = stored ?? this.formerPorts.get(worktreeId);
    // The port changes only if another program, or the dashboard, took it while the project was down.
    const kept = known && !isControllerPort(this.app, known) ? await open(known).catch(() => undefined) : undefined;
    const listener = kept ?? (await open(await this.app.use(PrivatePorts).take()));
    const { port } = listener;
    this.direct.set(worktreeId, listener);
    this.directPorts.set(worktreeId, port);
    if (port !== stored) {
      this.app.use(PrivatePorts).keep(port);
      await this.app.db
        .insert(directPorts)
        .values({ projectId: this.project.id, worktreeId, port })
        .onConflictDoUpdate({ target: [directPorts.projectId, directPorts.worktreeId], set: { port } });
    }
    return port;
  }
}
