import type { Caller } from "../../core/callers/caller.ts";
import { notFound, overLimit } from "../../core/errors.ts";
import { childEnvironment } from "../../system/environment.ts";
import { type PseudoTerminal, spawnInTerminal, type TerminalSize } from "../../system/processes/pseudo-terminal.ts";
import { randomSecret } from "../../system/secrets.ts";

const MAX_CONNECTIONS = 16;
/** A page that has fallen this far behind is cut off. tmux draws the screen anew when it joins again. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

/** The pages' terminals. Each runs only a tmux client, so hanging up ends nothing else. */
export class TerminalConnections {
  private readonly open = new Map<string, { ownerId: string; terminal: PseudoTerminal }>();

  connect(
    { command: argv, directory: cwd }: { command: string[]; directory: string },
    size: TerminalSize,
    { id: ownerId, outdated }: Caller,
    signal: AbortSignal,
  ): { id: string; output: ReadableStream<Uint8Array> } {
    signal.throwIfAborted();
    outdated?.throwIfAborted();
    if (this.open.size >= MAX_CONNECTIONS) {
      throw overLimit("too_many_terminals", `${MAX_CONNECTIONS} terminals are open.`, "Close one of their tabs.");
    }
    const id = randomSecret();
    // With TMUX set, tmux refuses to run inside the user's own.
    const { TMUX: _, ...inherited } = childEnvironment();
    const env = { ...inherited, TERM: "xterm-256color", COLORTERM: "truecolor" };
    const hangUp = (): void => {
      this.open.get(id)?.terminal.close();
      this.open.delete(id);
    };
    const start = (stream: ReadableStreamDefaultController<Uint8Array>): void => {
      const terminal = spawnInTerminal({ argv, cwd, env }, size, (bytes) => {
        if (!this.open.has(id)) return;
        if ((stream.desiredSize ?? 0) < 0) terminal.close();
        else stream.enqueue(bytes);
      });
      this.open.set(id, { ownerId, terminal });
      const close = (): void => terminal.close();
      outdated?.addEventListener("abort", close);
      void terminal.ended.then(() => {
        outdated?.removeEventListener("abort", close);
        if (this.open.delete(id)) stream.close();
      });
    };
    const limit = new ByteLengthQueuingStrategy({ highWaterMark: MAX_UNREAD_BYTES });
    const output = new ReadableStream<Uint8Array>({ start, cancel: hangUp }, limit);
    signal.addEventListener("abort", hangUp);
    return { id, output };
  }

  find(id: string, caller: Caller): PseudoTerminal {
    const connection = this.open.get(id);
    if (connection?.ownerId === caller.id) return connection.terminal;
    throw notFound("terminal_closed", "This terminal is closed.", "Open it again.");
  }
}
