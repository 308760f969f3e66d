import { z } from "zod";
import type { Call } from "../../../core/operations/operation.ts";
import { MAX_WAIT_MS } from "../../../core/operations/protocol.ts";
import { SERVER_STATES, type Supervised } from "../process/supervised.ts";

export const logFields = {
  lines: z.int().min(1).max(5_000).default(100),
  after: z.int().min(0).optional().describe("The cursor of an earlier answer."),
  waitSeconds: z.number().min(0).default(0).describe("With `after`: wait for more, 20 s at most."),
  colour: z.boolean().default(false),
};

export const logPage = z.object({
  worktree: z.string(),
  branch: z.string(),
  state: z.enum(SERVER_STATES),
  lines: z.array(z.string()),
  cursor: z.int(),
  skipped: z.boolean(),
  file: z.string(),
});

export async function readLog(
  one: Supervised,
  { after, colour, lines: maxLines, waitSeconds }: z.output<z.ZodObject<typeof logFields>>,
  { app, signal, maxLogBytes: maxBytes }: Call,
): Promise<z.output<typeof logPage>> {
  const waitMs = Math.min(waitSeconds * 1000, MAX_WAIT_MS);
  if (after !== undefined && waitMs > 0) {
    await app.events.waitFor({
      on: [{ topic: "logs", subject: one.worktreeId }],
      read: () => one.log.cursor,
      until: (cursor) => cursor !== after,
      ms: waitMs,
      signal,
    });
  }
  const { worktree, branch, state, logFile: file } = one;
  return { worktree, branch, state, ...one.log.read({ after, colour, maxLines, maxBytes }), file };
}
