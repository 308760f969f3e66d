import { LRUCache } from "lru-cache";
import type { App } from "../../../core/app.ts";
import { type AppError, conflict, notFound, toAppError } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { report } from "../../../system/diagnostics.ts";
import { outsideAnyCall } from "../../../system/environment.ts";
import { collectGarbageIfGrown } from "../../../system/runtime.ts";
import { randomId } from "../../../system/secrets.ts";
import { Queue, type RemoteRequest, type RemoteState, type RepositoryIdentity } from "../../runs/index.ts";
import { identifyRepository } from "../protocol/limits.ts";
import { ServerSupervisor } from "../server/supervisor.ts";
import { type ClusterSetup, readClusterSettings, readSetup } from "../settings.ts";
import { bundleFile, deleteBundlesExcept, isPushed, writeBundle } from "./bundles.ts";
import { PoolDispatcher } from "./dispatcher.ts";
import type { LinkListener } from "./link.ts";
import { Roster } from "./roster.ts";

const IDENTITY_MS = 60_000;
const TICK_MS = 500;
/** A tick that comes this much later means that the machine slept. */
const SLEEP_MS = 3_000;

/** The controller's side of a cluster. Until one is set up it runs nothing, and the NATS client is not loaded. */
export class Cluster {
  setup?: ClusterSetup;
  server?: ServerSupervisor;
  /** Changes to the set-up and the roster go one at a time. */
  readonly changes: Serial = new Serial();
  private ticker?: ReturnType<typeof setInterval>;
  private listeningSince = 0;
  /** Finding the first commit walks the whole history. */
  private readonly identities = new LRUCache<string, Promise<RepositoryIdentity>>({ max: 100, ttl: IDENTITY_MS });

  constructor(private readonly app: App) {}

  get isConnected(): boolean {
    return this.app.use(PoolDispatcher).link?.isReady ?? false;
  }

  /** Why it is not connected, if that is known yet. */
  get problem(): AppError | undefined {
    return this.isConnected ? undefined : (this.server?.problem ?? this.app.use(PoolDispatcher).link?.problem);
  }

  requireSetup(): ClusterSetup {
    if (this.setup) return this.setup;
    const hint = "Run `wts cluster init`, or `wts cluster connect URL`. `wts test run --on local` runs a preset here.";
    throw notFound("cluster_not_set_up", "No cluster is set up on this machine.", hint);
  }

  async start(): Promise<void> {
    const { app } = this;
    const setup = readSetup(app.paths);
    await app.use(Roster).load();
    await app.use(Queue).resumeRemote();
    const dispatcher = app.use(PoolDispatcher);
    // A crash may have come between a revocation and the end of that worker's runs.
    dispatcher.reconsider();
    if (!setup) return;
    deleteBundlesExcept(app.paths, new Set(dispatcher.list().map(({ state }) => state.order.bundle)));
    // The rest of the controller does not wait for the server. `doctor` and `cluster status` tell of a failure.
    void this.changes.run("all", () => this.open(setup)).catch(() => {});
  }

  /** Throws if our own server does not start. It is still tried again, until `close`. */
  open(setup: ClusterSetup): Promise<void> {
    const { app } = this;
    const { server } = setup;
    this.setup = setup;
    return outsideAnyCall(async () => {
      const { ControllerLink } = await import("./link.ts");
      const dispatcher = app.use(PoolDispatcher);
      this.applySettings();
      this.server = server && new ServerSupervisor(app, { ...setup, server }, () => app.use(Roster).list());
      const listener: LinkListener = {
        answer: (worker, question) => dispatcher.answer(worker, question),
        receive: (worker, message) => dispatcher.receive(worker, message),
        onReady: () => {
          this.listeningSince = Date.now();
          dispatcher.offerAll();
        },
      };
      this.startTicking();
      try {
        await this.server?.start();
      } finally {
        dispatcher.link = new ControllerLink(app, setup, listener);
      }
    });
  }

  async close(): Promise<void> {
    const dispatcher = this.app.use(PoolDispatcher);
    clearInterval(this.ticker);
    dispatcher.link?.stop();
    await this.server?.stop();
    [this.setup, this.server, dispatcher.link] = [undefined, undefined, undefined];
  }

  async untilConnected(ms: number): Promise<void> {
    const read = (): boolean => this.isConnected;
    if (this.setup) await this.app.events.waitFor({ on: [{ topic: "cluster" }], read, until: Boolean, ms });
  }

  async prepareRun({ repository, commit, preset, pool, retries, isOptional }: RemoteRequest): Promise<RemoteState> {
    const { paths } = this.app;
    const roster = this.app.use(Roster);
    this.requireSetup();
    if (!this.identities.has(repository)) this.identities.set(repository, identifyRepository(repository, commit));
    const [identity, needsNoBundle] = await Promise.all([
      this.identities.get(repository) as Promise<RepositoryIdentity>,
      isPushed(repository, commit),
    ]);
    const order = { repository: identity, commit, preset, bundle: needsNoBundle ? null : randomId(12) };
    const refusal = roster.explainRefusal(pool, order);
    if (refusal) throw refusal;
    if (isOptional && !(this.isConnected && roster.hasOnlineTaker(pool, order)))
      throw conflict("pool_offline", `No worker of pool ${pool} that would take it is online.`, "Start one.");
    if (order.bundle) {
      const maxBytes = readClusterSettings(paths).max_bundle_megabytes * 1024 * 1024;
      await writeBundle(repository, commit, bundleFile(paths, order.bundle), maxBytes);
    }
    return { pool, order, isOptional, retriesLeft: retries, attempt: randomId(12), earlierAttempts: [] };
  }

  private applySettings(): void {
    try {
      this.app.use(PoolDispatcher).lostAfterMs = readClusterSettings(this.app.paths).lost_after;
    } catch (error) {
      report("the settings under [cluster] are ignored", toAppError(error).message);
    }
  }

  private startTicking(): void {
    let last = Date.now();
    let awakeSince = last;
    this.listeningSince = last;
    this.ticker = setInterval(() => {
      const now = Date.now();
      if (now - last > SLEEP_MS) awakeSince = now;
      if (!this.isConnected || awakeSince === now) this.listeningSince = now;
      last = now;
      this.app.use(PoolDispatcher).checkSilence({ awakeSince, listeningSince: this.listeningSince });
      // Reports come by no call, and each leaves statements and a log's buffer that the collector does not count.
      collectGarbageIfGrown();
    }, TICK_MS);
  }
}
