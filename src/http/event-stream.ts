import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { App } from "../core/app.ts";
import type { Caller } from "../core/callers/caller.ts";
import { mayHear } from "../core/callers/roles.ts";
import { overLimit } from "../core/errors.ts";
import { ChangeDetectors } from "../core/events/change-detectors.ts";

export const MAX_STREAMS = 64;
const GATHER_MS = 100;
/** A proxy would close a stream that stays silent. */
const KEEP_ALIVE_MS = 20_000;

/** Streams `changed` events, each a JSON list of topics. `?sample=a,b` asks for topics that need sampling too. */
export class EventStreams {
  private open = 0;

  constructor(private readonly app: App) {}

  respond(c: Context, caller: Caller): Response {
    if (this.open >= MAX_STREAMS) {
      throw overLimit("too_many_streams", `${MAX_STREAMS} event streams are open.`, "Close a dashboard tab.");
    }
    this.open++;
    return streamSSE(c, async (stream) => {
      // A reader that falls behind costs one set of topics, however much happens meanwhile.
      const topics = new Set(["connected"]);
      let wake = (): void => {};
      const add = (topic: string): void => {
        topics.add(topic);
        wake();
      };
      const unsubscribe = this.app.events.subscribeToAll(async (event) => {
        if (await mayHear(this.app, caller, event)) add(event.topic);
      });
      const sampled = c.req.query("sample")?.split(",") ?? [];
      const release = caller.role === "guest" ? undefined : this.app.use(ChangeDetectors).keepRunning(sampled);
      const keepAlive = setInterval(() => void stream.write(":\n\n"), KEEP_ALIVE_MS);
      // A page connects again at once, and is then refused or has its new rights.
      const end = (): void => stream.abort();
      stream.onAbort(() => wake());
      caller.outdated?.addEventListener("abort", end);
      try {
        while (!stream.aborted && !caller.outdated?.aborted) {
          const data = JSON.stringify([...topics]);
          topics.clear();
          await stream.writeSSE({ event: "changed", data });
          if (topics.size === 0 && !stream.aborted) await new Promise<void>((resolve) => (wake = resolve));
          await stream.sleep(GATHER_MS);
        }
      } finally {
        this.open--;
        unsubscribe();
        caller.outdated?.removeEventListener("abort", end);
        release?.();
        clearInterval(keepAlive);
      }
    });
  }
}
