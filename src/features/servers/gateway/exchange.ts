import type { Socket } from "node:net";
import type { Address } from "./address.ts";
import { AnswerReader } from "./answer-reader.ts";
import { type Body, NO_BODY, requestBody, UNTIL_CLOSE } from "./body.ts";
import type { Destination, Forward, Route } from "./destination.ts";
import { BadMessage, type RequestHead } from "./head.ts";
import type { Notice } from "./notice.ts";
import type { OpenRequest } from "./open-requests.ts";
import { rewriteRequestHead } from "./rewriting.ts";
import type { ConnectionUser, ServerConnection, ServerConnections } from "./server-connection.ts";

const REPEATABLE_METHODS = new Set(["GET", "HEAD", "OPTIONS"]);
const MAX_ATTEMPTS = 4;
/** Before a restart: how long a request that can be repeated waits for the old server. */
const REPEAT_AFTER_MS = 2_000;

/** What an exchange asks of the connection that its request came on. */
export interface Client {
  readonly socket: Socket;
  readonly route: Route;
  readonly servers: ServerConnections;
  /** Offers the exchange the bytes that are waiting, and goes on to the next request if it is over. */
  advance(): void;
  /** Sends what is written, and the notice if there is one, and closes. */
  end(notice?: Notice): void;
  destroy(): void;
  /** For a fault of ours, which must cost no more than this connection. */
  abandon(error: unknown): void;
}

/** A server that is not worth another attempt, and what to say if there is no other. */
interface Failure {
  address: Address;
  notice: Notice;
}

/** One request and its answer. */
export class Exchange implements ConnectionUser, OpenRequest {
  private body: Body;
  private readonly isRepeatable: boolean;
  private forward?: Forward;
  private server?: ServerConnection;
  private answer?: AnswerReader;
  /** Runs while a server that is to be replaced has not begun to answer. */
  private timer?: ReturnType<typeof setTimeout>;
  private attempts = 0;
  private isSent = false;
  private isRetired = false;
  private isClosed = false;
  /** Part of the final answer has reached the client, so no other can follow. */
  private isAnswered = false;

  constructor(
    private readonly client: Client,
    readonly head: RequestHead,
  ) {
    this.body = requestBody(head);
    this.isRepeatable = this.body === NO_BODY && REPEATABLE_METHODS.has(head.method);
  }

  get isOver(): boolean {
    return this.body.isComplete && (this.answer?.isComplete ?? false);
  }

  /** Finds its server. */
  start(failure?: Failure): void {
    this.attempts++;
    const destination = this.client.route(this.head);
    if (destination instanceof Promise) {
      destination
        .then((found) => this.goTo(found, failure))
        .then(() => this.client.advance())
        .catch((error: unknown) => this.client.abandon(error));
    } else this.goTo(destination, failure);
  }

  /** Passes on those of the client's bytes that are this request's, if the server takes any now. Returns how many. */
  send(bytes: Buffer, isLast: boolean): number {
    const { server, forward } = this;
    if (!server?.isOpen || !forward || server.socket.writableNeedDrain) return 0;
    const length = this.body.scan(bytes, 0);
    if (!this.isSent) {
      const head = rewriteRequestHead(this.head, forward);
      server.socket.write(length > 0 ? Buffer.concat([head, bytes.subarray(0, length)]) : head);
      this.isSent = true;
    } else if (length > 0) server.socket.write(bytes.subarray(0, length));
    // It is also how the server learns that a client has gone away.
    if (isLast && length === bytes.length && !server.socket.writableEnded) server.socket.end();
    return length;
  }

  /** The client has sent something that cannot be passed on. */
  refuse(notice: Notice): void {
    this.client.end(this.isAnswered ? undefined : notice);
  }

  onClientReady(): void {
    this.server?.socket.resume();
  }

  onServerReady(): void {
    this.client.advance();
  }

  onServerData(chunk: Buffer): void {
    const { answer, client } = this;
    if (!answer) return;
    const wasAnswered = this.isAnswered;
    try {
      const bytes = answer.read(chunk);
      this.isAnswered = answer.body !== undefined;
      if (bytes.length > 0 && !client.socket.write(bytes) && !answer.isComplete) this.server?.socket.pause();
    } catch (error) {
      if (error instanceof BadMessage) this.fail("unreadable", error.message);
      else client.abandon(error);
      return;
    }
    if (answer.isComplete) this.onAnswerEnd(answer);
    else if (this.isAnswered && !wasAnswered) this.onAnswerStart(answer);
  }

  onServerEnd(isError: boolean): void {
    // In a tunnel, the client may have more to say.
    if (this.answer?.isTunnel && !isError) this.client.socket.end();
    else this.fail("unreachable");
  }

  onSwitch(activeWorktreeId: string | null): void {
    const ledTo = this.forward?.activeWorktreeId;
    if (ledTo !== undefined && ledTo !== activeWorktreeId) this.retire();
  }

  leaveServer(): void {
    this.retire();
    if (this.isRepeatable && !this.isAnswered && !this.isClosed)
      this.timer ??= setTimeout(() => this.repeat(), REPEAT_AFTER_MS);
  }

  /** Lets go of the server. Its connection is kept if the exchange has left it fit for another. */
  close(): void {
    const { server, answer } = this;
    this.isClosed = true;
    if (server && this.isOver && !this.isRetired && !answer?.hasExcess && !server.socket.writableEnded) {
      server.release();
      this.server = undefined;
    }
    this.detach();
  }

  private goTo(destination: Destination, failure?: Failure): void {
    if (this.isClosed) return;
    if ("state" in destination) this.client.end(destination);
    else if (destination.address === failure?.address) this.client.end(failure.notice);
    else this.attach(destination);
  }

  private attach(forward: Forward): void {
    this.forward = forward;
    this.answer = new AnswerReader(this.head, forward);
    this.server = this.client.servers.take(forward, this.head, this.isRepeatable);
    this.server.user = this;
    forward.requests?.add(this);
  }

  private detach(): void {
    clearTimeout(this.timer);
    this.server?.close();
    this.forward?.requests?.delete(this);
    this.server = this.forward = this.answer = this.timer = undefined;
    this.isSent = this.isRetired = false;
  }

  private onAnswerStart(answer: AnswerReader): void {
    if (answer.isTunnel) this.body = UNTIL_CLOSE;
    clearTimeout(this.timer);
    if (this.isRetired) this.retire();
    this.client.advance();
  }

  private onAnswerEnd(answer: AnswerReader): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.forward?.requests?.delete(this);
    if (answer.keepsAlive) this.client.advance();
    else this.client.end();
  }

  /** Ends what would never end by itself. Closing a hot-reload socket is what makes an open tab reload. */
  private retire(): void {
    this.isRetired = true;
    if (this.answer?.isEndless) this.client.destroy();
  }

  private fail(state: "unreachable" | "unreadable", detail?: string): void {
    const { server, forward } = this;
    if (!server || !forward) return;
    const notice: Notice = { state, subject: forward.server, detail };
    const mayRepeat = !this.isSent || (this.isRepeatable && !this.isAnswered && !server.socket.writableEnded);
    if (!mayRepeat || this.attempts >= MAX_ATTEMPTS) this.refuse(notice);
    // A kept connection may just have been closed as idle. If a new one failed, only another server will do.
    else this.repeat(server.idleSince === undefined ? { address: forward.address, notice } : undefined);
  }

  private repeat(failure?: Failure): void {
    this.detach();
    this.start(failure);
    this.client.advance();
  }
}
