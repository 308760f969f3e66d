import { setTimeout as delay } from "node:timers/promises";
import { type JetStreamManager, type JsMsg, jetstreamManager } from "@nats-io/jetstream";
import type { Msg, NatsConnection } from "@nats-io/transport-node";
import type { App } from "../../../core/app.ts";
import { type AppError, toAppError } from "../../../core/errors.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { onAbort, unlessAborted } from "../../../system/abort.ts";
import { report } from "../../../system/diagnostics.ts";
import { type Artifacts, artifactsFolder } from "../../runs/index.ts";
import { explainConnectionError, keepTrying, openConnection } from "../protocol/connection.ts";
import { FileBucket } from "../protocol/files.ts";
import {
  type Offer,
  parseMessage,
  parseReport,
  type Question,
  question,
  type Result,
  type Versioned,
  type WorkerReport,
} from "../protocol/messages.ts";
import { Names, senderId } from "../protocol/names.ts";
import { isSignedWith } from "../protocol/signature.ts";
import type { ClusterSetup } from "../settings.ts";
import type { WorkerRow } from "../tables.ts";
import { downloadArtifacts } from "./artifacts.ts";
import { bundleFile } from "./bundles.ts";
import { readReports } from "./report-reader.ts";
import { Roster } from "./roster.ts";
import { bundleKey, consumerName, workerKey } from "./secrets.ts";
import { ensurePool, ensureReportStream, explainStreamError } from "./streams.ts";

const RETRY_MS = 300;

export interface LinkListener {
  /** The streams exist and are being read: for the first time, or again. */
  onReady(): void;
  answer(worker: WorkerRow, question: Question & Versioned): Promise<object>;
  receive(worker: WorkerRow, message: WorkerReport): Promise<void>;
}

/** It lasts through the client's own reconnections. */
interface Session {
  connection: NatsConnection;
  manager: JetStreamManager;
  closed: AbortSignal;
  /** The attempts whose offers are on their way. */
  offering: Set<string>;
  /** Aborting it makes the streams be checked, and read from their start. */
  reading: AbortController;
}

/** The controller's connection to JetStream. It carries messages, and leaves every decision to its listener. */
export class ControllerLink {
  isReady = false;
  /** Why it is not ready. */
  problem?: AppError;
  private session?: Session;
  private isDisconnected = false;
  private readonly names: Names;
  private readonly poolChanges = new Serial();
  private readonly stopping = new AbortController();

  constructor(
    private readonly app: App,
    private readonly setup: ClusterSetup,
    private readonly listener: LinkListener,
  ) {
    this.names = new Names(setup.id);
    void this.stayConnected();
  }

  stop(): void {
    this.stopping.abort();
  }

  /** After a pool has gained or lost a worker. Without a server, that is done before anything more is offered. */
  async renewPool(pool: string): Promise<void> {
    const { session, names } = this;
    if (!session || this.isDisconnected) return;
    try {
      await this.ensurePool(session.manager, pool);
      for (const { id } of this.app.use(Roster).list(pool)) session.connection.publish(names.consumerChanges(id));
    } catch (error) {
      this.setProblem(explainStreamError(error));
      session.reading.abort();
    }
  }

  /** Does nothing until it is ready. The listener then offers all that waits. */
  async offer(pool: string, offer: Offer, over: AbortSignal): Promise<void> {
    const { session, names } = this;
    const { attempt, order } = offer;
    if (!session || !this.isReady || session.offering.has(attempt)) return;
    const client = session.manager.jetstream();
    const giveUp = new AbortController();
    const listeners = [over, session.closed].map((signal) => onAbort(signal, () => giveUp.abort()));
    session.offering.add(attempt);
    try {
      if (order.bundle) {
        const file = bundleFile(this.app.paths, order.bundle);
        const key = bundleKey(this.app, order.bundle);
        await new FileBucket(client, names.bundles(pool)).upload(order.bundle, key, file, giveUp.signal);
      }
      const publish = (): Promise<unknown> =>
        client.publish(names.work(pool), JSON.stringify(offer), { msgID: attempt });
      await keepTrying("offer a run", publish, giveUp.signal);
    } catch (error) {
      if (!giveUp.signal.aborted) throw error;
    } finally {
      session.offering.delete(attempt);
      for (const stopListening of listeners) stopListening();
    }
  }

  nudge(worker: string): void {
    if (this.isReady) this.session?.connection.publish(this.names.nudges(worker));
  }

  async deleteBundle(pool: string, bundle: string): Promise<void> {
    if (this.session) await new FileBucket(this.session.manager.jetstream(), this.names.bundles(pool)).delete(bundle);
  }

  /** The server's copies are deleted once `stored` resolves. */
  async receiveArtifacts(
    { id, pool }: WorkerRow,
    runId: string,
    sent: NonNullable<Result["artifacts"]>,
    stored: Promise<unknown>,
  ): Promise<Artifacts> {
    const { manager, closed } = this.session as Session;
    const bucket = new FileBucket(manager.jetstream(), this.names.artifacts(pool));
    void stored.then(async () => {
      for (const { object } of sent.files) await bucket.delete(object);
    });
    return downloadArtifacts(bucket, workerKey(this.app, id), sent, artifactsFolder(this.app, runId), closed);
  }

  private ensurePool(manager: JetStreamManager, pool: string): Promise<void> {
    const { app, names, setup } = this;
    return this.poolChanges.run(pool, () => ensurePool(manager, names, setup.replicas, pool, consumerName(app, pool)));
  }

  private setProblem(problem: AppError | undefined): void {
    const hasChanged = this.isReady !== !problem || this.problem?.code !== problem?.code;
    [this.isReady, this.problem] = [!problem, problem];
    if (hasChanged) this.app.events.publish({ topic: "cluster" });
  }

  private async stayConnected(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await this.runSession().catch((error: unknown) => this.setProblem(toAppError(error)));
      await delay(RETRY_MS, undefined, { signal }).catch(() => {});
    }
  }

  private async runSession(): Promise<void> {
    const { access } = this.setup;
    const connection = await openConnection(access);
    const manager = await jetstreamManager(connection, { checkAPI: false });
    const closing = new AbortController();
    const session = { connection, manager, closed: closing.signal, offering: new Set<string>(), reading: closing };
    this.session = session;
    const stopListening = onAbort(this.stopping.signal, () => void connection.close());
    void connection.closed().then((error) => {
      stopListening();
      this.setProblem(explainConnectionError(access, error ?? "the connection was closed"));
      closing.abort();
      session.reading.abort();
    });
    connection.subscribe(this.names.questions("*"), { callback: (_, message) => void this.answer(message) });
    void this.followStatus(session);
    while (!connection.isClosed()) {
      session.reading = new AbortController();
      await this.read(session).catch((error: unknown) => {
        if (!session.reading.signal.aborted && !this.isDisconnected) this.setProblem(explainStreamError(error));
      });
      await delay(RETRY_MS);
    }
  }

  private async followStatus(session: Session): Promise<void> {
    this.isDisconnected = false;
    for await (const { type } of session.connection.status()) {
      if (type !== "disconnect" && type !== "reconnect") continue;
      this.isDisconnected = type === "disconnect";
      if (this.isDisconnected) this.setProblem(explainConnectionError(this.setup.access, "the connection was lost"));
      session.reading.abort();
    }
  }

  private async read({ manager, reading: { signal } }: Session): Promise<void> {
    const { names, setup } = this;
    if (this.isDisconnected) return;
    await unlessAborted(ensureReportStream(manager, names, setup.replicas), signal);
    for (const pool of this.app.use(Roster).listPools()) await unlessAborted(this.ensurePool(manager, pool), signal);
    const onReading = (): void => {
      if (signal.aborted) return;
      this.setProblem(undefined);
      this.listener.onReady();
    };
    await readReports(manager, names.reportStream, { handle: (it) => this.receive(it), onReading }, signal);
  }

  /** A worker that was revoked is not in the roster, so nothing from it counts, whatever the server lets through. */
  private findSender(message: Msg | JsMsg): WorkerRow | undefined {
    const worker = this.app.use(Roster).find(senderId(message.subject));
    return worker && isSignedWith(workerKey(this.app, worker.id), message) ? worker : undefined;
  }

  private async receive(message: JsMsg): Promise<void> {
    const [worker, parsed] = [this.findSender(message), parseReport(message)];
    if (worker && parsed) await this.listener.receive(worker, parsed);
  }

  private async answer(message: Msg): Promise<void> {
    // The server checks where a worker publishes, but not where it asks us to.
    if (!message.reply?.startsWith(`${this.names.inbox(senderId(message.subject))}.`)) return;
    const [worker, parsed] = [this.findSender(message), parseMessage(question, message)];
    try {
      if (!worker) message.respond(JSON.stringify({ isRevoked: true }));
      else if (parsed) message.respond(JSON.stringify(await this.listener.answer(worker, parsed)));
    } catch (error) {
      if (!this.stopping.signal.aborted) report("could not answer a worker", error);
    }
  }
}
