import type { Address } from "./address.ts";
import type { RequestHead } from "./head.ts";
import type { Notice } from "./notice.ts";
import type { OpenRequests } from "./open-requests.ts";

/** Where a visitor reaches what a server has at its root. */
export interface PublicPlace {
  /** The visitor's own if left out. */
  origin?: string;
  /** The path of a mount that strips it. */
  prefix?: string;
}

/** A request from another device, by an address that the server does not know. */
export interface RemoteVisit {
  /** What the device's address bar shows. */
  origin: string;
  /** The request as the server is to see it. */
  head: RequestHead;
}

/** The server that one request goes to. */
export interface Forward {
  /** The same object for as long as that server's process runs. */
  address: Address;
  readonly server: Notice["subject"];
  /** The worktree that the stable name led to, if the request came by that name. */
  activeWorktreeId?: string;
  /** The path of a mount, which the server is not to see. */
  strippedPath?: string;
  remote?: RemoteVisit;
  requests?: OpenRequests;
  /** Counts the server as in use, until the returned function is called. */
  use?(): () => void;
  /** Where the visitor should go for a path on a port of this machine. Undefined if that port is fine as it is. */
  findPublicPlace?(port: number, path: string): PublicPlace | undefined;
}

export type Destination = Forward | Notice;

/** Called for every request. It gives no promise when the server is running, which is the common case. */
export type Route = (head: RequestHead) => Destination | Promise<Destination>;
