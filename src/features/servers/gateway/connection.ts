import type { Socket } from "node:net";
import { compileHotCodeSooner } from "../../../system/compiled-code.ts";
import { report } from "../../../system/diagnostics.ts";
import type { Route } from "./destination.ts";
import { type Client, Exchange } from "./exchange.ts";
import {
  type Arrival,
  BadMessage,
  HeadReader,
  MAX_REQUEST_HEAD_BYTES,
  NO_BYTES,
  notHttp,
  parseRequestHead,
  type RequestHead,
  startsLikeRequest,
} from "./head.ts";
import { type Notice, noticeResponse } from "./notice.ts";
import { ServerConnections } from "./server-connection.ts";

/** A connection is closed when it has had no request for one whole such period. */
const IDLE_CHECK_MS = 60_000;
/** Reading on for a while lets a client finish its upload, and see the answer instead of a reset. */
const LINGER_MS = 10_000;
const MAX_WAITING_BYTES = 64 * 1024;
const REQUESTS_THAT_MEAN_LOAD = 1_000;

let requestCount = 0;

/** One client's connection. Its requests are routed one by one, and answered in their order. */
export class GatewayConnection implements Client {
  readonly servers: ServerConnections = new ServerConnections();
  /** The request that is under way. */
  head?: RequestHead;
  private readonly heads = new HeadReader(MAX_REQUEST_HEAD_BYTES);
  /** Bytes from the client that no server has taken yet. */
  private waiting = NO_BYTES;
  private exchange?: Exchange;
  private arrival: Arrival;
  private timer: ReturnType<typeof setTimeout>;
  private wasBusy = false;
  private isPaused = false;
  private hasClientEnded = false;
  private isClosing = false;

  constructor(
    readonly socket: Socket,
    readonly route: Route,
    secure: boolean,
  ) {
    this.arrival = { secure, isFirst: true, peer: socket.remoteAddress };
    socket.setNoDelay(true);
    socket.on("data", (chunk: Buffer) => {
      if (this.isClosing) return;
      this.waiting = this.waiting.length > 0 ? Buffer.concat([this.waiting, chunk]) : chunk;
      this.advance();
    });
    socket.on("drain", () => {
      this.exchange?.onClientReady();
      this.advance();
    });
    socket.on("end", () => {
      this.hasClientEnded = true;
      this.advance();
    });
    socket.on("error", () => this.destroy()).on("close", () => this.destroy());
    this.timer = setInterval(() => {
      if (!this.exchange && !this.wasBusy) this.end();
      this.wasBusy = false;
    }, IDLE_CHECK_MS);
  }

  /** The client stays connected, and its next request by the stable name goes to the new worktree. */
  onSwitch(activeWorktreeId: string | null): void {
    this.servers.closeIdle();
    this.exchange?.onSwitch(activeWorktreeId);
  }

  advance(): void {
    try {
      while (!this.isClosing && this.step());
    } catch (error) {
      if (error instanceof BadMessage) this.refuse(error);
      else this.abandon(error);
    }
    // A server may be slow to wake or to read, and an upload must not pile up here meanwhile.
    this.setPaused(this.waiting.length > MAX_WAITING_BYTES);
  }

  end(notice?: Notice): void {
    if (this.isClosing) return;
    const { socket } = this;
    if (notice) socket.write(noticeResponse(notice, this.head ?? notHttp(NO_BYTES, this.arrival)));
    this.stopServing();
    this.setPaused(false);
    socket.end(() => {
      if (!socket.destroyed) this.timer = setTimeout(() => socket.destroy(), LINGER_MS);
    });
  }

  destroy(): void {
    this.stopServing();
    this.socket.destroy();
  }

  abandon(error: unknown): void {
    report("could not pass on a request", error);
    this.destroy();
  }

  private refuse({ isOversized, message }: BadMessage): void {
    const notice: Notice = {
      state: isOversized ? "oversized" : "malformed",
      subject: "Worktree Switcher",
      detail: message,
    };
    if (this.exchange) this.exchange.refuse(notice);
    else this.end(notice);
  }

  /** Does what can be done now. True if there may be more. */
  private step(): boolean {
    const { exchange } = this;
    if (!exchange) return this.startExchange();
    const taken = exchange.send(this.waiting, this.hasClientEnded);
    if (taken > 0) this.waiting = taken < this.waiting.length ? this.waiting.subarray(taken) : NO_BYTES;
    if (!exchange.isOver) return false;
    exchange.close();
    this.exchange = this.head = undefined;
    this.wasBusy = true;
    return true;
  }

  private startExchange(): boolean {
    // Answers must not pile up for a client that sends requests and does not read.
    if (this.socket.writableNeedDrain) return false;
    this.head = this.waiting.length > 0 ? this.readHead() : undefined;
    if (!this.head) {
      if (this.hasClientEnded) this.end();
      return false;
    }
    if (this.arrival.isFirst) this.arrival = { ...this.arrival, isFirst: false };
    if (++requestCount === REQUESTS_THAT_MEAN_LOAD) compileHotCodeSooner();
    this.exchange = new Exchange(this, this.head);
    this.exchange.start();
    return true;
  }

  private readHead(): RequestHead | undefined {
    const { waiting, arrival, heads } = this;
    this.waiting = NO_BYTES;
    if (arrival.isFirst && heads.isEmpty && !startsLikeRequest(waiting)) return notHttp(waiting, arrival);
    const headers = heads.read(waiting);
    if (!headers) return undefined;
    const isWholePacket = heads.end === waiting.length;
    if (!isWholePacket) this.waiting = waiting.subarray(heads.end);
    return parseRequestHead(headers, arrival, isWholePacket && heads.isVerbatim ? waiting : undefined);
  }

  private setPaused(isPaused: boolean): void {
    if (this.isPaused === isPaused) return;
    this.isPaused = isPaused;
    if (isPaused) this.socket.pause();
    else this.socket.resume();
  }

  private stopServing(): void {
    this.isClosing = true;
    clearTimeout(this.timer);
    this.exchange?.close();
    this.servers.closeIdle();
    this.exchange = undefined;
    this.waiting = NO_BYTES;
  }
}
