import { unlessAborted } from "../../system/abort.ts";
import type { Command, Exit } from "../../system/processes/spawn.ts";
import type { App } from "../app.ts";
import { Children } from "./children.ts";

export interface Finished {
  exit: Exit;
  stdout: string;
  stderr: string;
}

/** Only the end of a longer output is kept. */
const MAX_OUTPUT_LENGTH = 8 * 1024 * 1024;

/** Runs a short command for its output, and ends all that it started. An abort ends it too, and throws. */
export async function runToEnd(
  app: App,
  { capture, ...command }: Pick<Command, "argv" | "cwd" | "env" | "overlay"> & Partial<Pick<Command, "capture">>,
  signal: AbortSignal,
): Promise<Finished> {
  signal.throwIfAborted();
  const outputs: Buffer[][] = [];
  const child = await app.use(Children).spawn({
    ...command,
    capture(stream) {
      const chunks: Buffer[] = [];
      let length = 0;
      outputs.push(chunks);
      capture?.(stream);
      stream.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        length += chunk.length;
        while (length > MAX_OUTPUT_LENGTH) length -= chunks.shift()?.length ?? length;
      });
    },
  });
  const exit = await unlessAborted(child.exited, signal).finally(() => child.end());
  await child.drained();
  const [stdout = "", stderr = ""] = outputs.map((chunks) => Buffer.concat(chunks).toString());
  return { exit, stdout, stderr };
}
