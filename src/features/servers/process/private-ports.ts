import { randomInt } from "node:crypto";
import type { App } from "../../../core/app.ts";
import { findFreePort } from "../../../system/ports.ts";
import { isControllerPort } from "../../devices/index.ts";

/** Below the range that the kernel gives to outgoing connections, which could otherwise take one of these. */
const PRIVATE_PORTS = [20_000, 29_999] as const;

/** Hands out ports for servers and direct URLs, and keeps two from getting the same one before either listens. */
export class PrivatePorts {
  private readonly taken = new Set<number>();

  constructor(private readonly app: App) {}

  async take(): Promise<number> {
    const isTaken = (port: number): boolean => this.taken.has(port) || isControllerPort(this.app, port);
    for (;;) {
      const port = await findFreePort(PRIVATE_PORTS, isTaken, randomInt(...PRIVATE_PORTS));
      if (this.taken.has(port)) continue;
      this.taken.add(port);
      return port;
    }
  }

  keep(port: number): void {
    this.taken.add(port);
  }

  free(port: number): void {
    this.taken.delete(port);
  }
}
