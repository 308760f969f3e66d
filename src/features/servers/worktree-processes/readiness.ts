import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { App } from "../../../core/app.ts";
import { runToEnd } from "../../../core/children/run-to-end.ts";
import { hasListener } from "../../../system/ports.ts";
import { describeExit } from "../../../system/processes/spawn.ts";
import type { ProcessTree } from "../../../system/processes/tree.ts";
import { hideSecrets } from "../../../system/secrets.ts";
import { clip, plainLine, plainText } from "../../../system/text.ts";
import { listOwnListeners } from "../process/container-ports.ts";
import type { ReadinessCheck } from "../process/supervised.ts";
import type { ProcessLaunch } from "./plan.ts";

const FIRST_PAUSE_MS = 25;
/** A check may start a program, so a slow start is asked about less and less often. */
const LONGEST_PAUSE_MS = 1_000;
/** Enough for the longest text that can be waited for, with colours in it. */
const KEPT_BYTES = 4_096;

/** Calls `onSeen` once the stream has shown the text, whatever its colours and however it was cut into pieces. */
export function watchForText(stream: Readable, text: string, onSeen: () => void): void {
  let recent = Buffer.alloc(0);
  const look = (chunk: Buffer): void => {
    recent = Buffer.concat([recent.subarray(-KEPT_BYTES), chunk]);
    if (!plainText(recent.toString()).includes(text)) return;
    stream.off("data", look);
    onSeen();
  };
  stream.on("data", look);
}

export class ProcessReadiness implements ReadinessCheck {
  observation = "its `ready` check has not ended";

  constructor(
    private readonly app: App,
    private readonly tree: ProcessTree,
    private readonly launch: ProcessLaunch,
    private readonly hasPrintedReadyText: () => boolean,
    private readonly signal: AbortSignal,
  ) {}

  async wait(): Promise<void> {
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.2, LONGEST_PAUSE_MS)) {
      const found = await this.findDelay();
      if (found === undefined) return;
      this.observation = found;
      await delay(pause, undefined, { signal: this.signal });
    }
  }

  private async findDelay(): Promise<string | undefined> {
    const { ready, port = 0, container } = this.launch;
    if (container) return container.findDelay(this.signal);
    if (!ready) return undefined;
    if (ready === "tcp") return this.checkPort(port);
    if ("command" in ready) return this.checkCommand(ready.command);
    return this.hasPrintedReadyText() ? undefined : `it has not printed "${ready.log}"`;
  }

  private async checkPort(port: number): Promise<string | undefined> {
    if (!(await hasListener(port))) return `nothing listens on its port, ${port}`;
    const isOwn = (await listOwnListeners(this.tree, this.launch, port)).some((listener) => listener.port === port);
    return isOwn ? undefined : `port ${port} is held by a process that it did not start`;
  }

  private async checkCommand(argv: string[]): Promise<string | undefined> {
    const { folder: cwd, env, secrets, overlay } = this.launch;
    const { exit, stdout, stderr } = await runToEnd(this.app, { argv, cwd, env, overlay }, this.signal);
    if (exit.code === 0) return undefined;
    const output = clip(plainLine(hideSecrets(stderr || stdout, secrets)).trim(), 200);
    return `its \`ready\` command ${describeExit(exit)}${output && ` (${output})`}`;
  }
}
