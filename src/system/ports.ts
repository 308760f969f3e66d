import { connect, createServer, type Server } from "node:net";
import { type AppError, conflict, errorCode, overLimit } from "../core/errors.ts";
import { describeProcess, processTable } from "./processes/table.ts";

/** The dashboard's and MCP's, unless the user chooses others. */
export const DEFAULT_PORT = 47_831;
export const DEFAULT_MCP_PORT = 47_832;

export const LOOPBACKS = ["127.0.0.1", "::1"] as const;

export function listen(server: Server, port: number, host: string): Promise<void> {
  return new Promise((resolve, reject) => {
    server.once("error", reject).listen({ port, host, backlog: 1024 }, () => {
      server.off("error", reject);
      resolve();
    });
  });
}

/** Whether listening failed only because this machine has no IPv6. */
export function lacksIpv6(host: string, error: unknown): boolean {
  return host === "::1" && ["EADDRNOTAVAIL", "EAFNOSUPPORT"].includes(errorCode(error) ?? "");
}

export function accepts(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ host, port });
    const finish = (accepted: boolean): void => {
      socket.destroy();
      resolve(accepted);
    };
    socket.on("connect", () => finish(true)).on("error", () => finish(false));
    // Only a listener with a full backlog leaves a loopback connection hanging.
    socket.setTimeout(1_000, () => finish(true));
  });
}

/** Asked by connecting: on macOS, binding one address succeeds even when a program listens on all of them. */
export async function hasListener(port: number): Promise<boolean> {
  return (await Promise.all(LOOPBACKS.map((host) => accepts(host, port)))).includes(true);
}

/** Takes the port and gives it back. Throws the system's error if it cannot be taken. */
export async function tryListening(port: number, host: string): Promise<void> {
  const probe = createServer();
  await listen(probe, port, host);
  await new Promise((resolve) => probe.close(resolve));
}

export async function isPortFree(port: number): Promise<boolean> {
  if (await hasListener(port)) return false;
  return tryListening(port, LOOPBACKS[0]).then(
    () => true,
    () => false,
  );
}

/** The first free port in the range, counting round from `from`, that `isTaken` does not rule out. */
export async function findFreePort(
  [first, last]: readonly [number, number],
  isTaken: (port: number) => boolean,
  from: number = first,
): Promise<number> {
  const size = last - first + 1;
  for (let step = 0; step < size; step++) {
    const port = first + ((from - first + step) % size);
    if (!isTaken(port) && (await isPortFree(port)) && !isTaken(port)) return port;
  }
  throw overLimit("no_free_port", `No port from ${first} to ${last} is free.`, "Stop something, or name a port.");
}

/** Names the program that listens on a port, as far as this user may see it. */
export async function describePortHolder(port: number): Promise<string> {
  const table = await processTable();
  const listeners = await table.listeners((await table.list()).map(({ pid }) => pid));
  const holder = listeners.find((listener) => listener.port === port);
  return holder ? describeProcess(holder.pid) : "another program";
}

export async function portInUse(port: number, alternative: string): Promise<AppError> {
  const message = `Port ${port} is in use by ${await describePortHolder(port)}.`;
  return conflict("port_in_use", message, `Stop that program, or ${alternative}.`);
}

/** Turns a failure to listen into an error that names the cause. */
export async function explainListenError(error: unknown, port: number, alternative: string): Promise<unknown> {
  const code = errorCode(error);
  if (code === "EADDRINUSE") return portInUse(port, alternative);
  if (!code) return error;
  return conflict("cannot_listen", `Cannot listen on port ${port} (${code}).`, `Check the address, or ${alternative}.`);
}
