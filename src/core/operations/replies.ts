import { eq, lt } from "drizzle-orm";
import type { App } from "../app.ts";
import { type AppError, conflict } from "../errors.ts";
import { replies } from "../tables.ts";
import type { Call, Operation } from "./operation.ts";

type Result = Record<string, unknown>;

const KEEP_REPLIES_MS = 7 * 24 * 3_600_000;

export function keyReused(): AppError {
  return conflict(
    "idempotency_conflict",
    "This idempotency key was already used with different input.",
    "Send the same input to get the earlier answer, or use a new key.",
  );
}

/** Runs `work` unless this request was answered before. Failures are not kept, so a retry runs again. */
export async function replayOrRun(
  operation: Operation,
  inputHash: string,
  call: Call,
  work: () => Promise<Result>,
): Promise<Result> {
  const { app, requestId } = call;
  const { handleField } = operation;
  const [stored] = await app.db.select().from(replies).where(eq(replies.requestId, requestId));
  if (stored) {
    if (stored.inputHash !== inputHash) throw keyReused();
    const handle = handleField ? { [handleField]: app.handles.issue(requestId) } : {};
    const result = { ...stored.result, ...handle };
    return operation.output.parse(operation.replay ? await operation.replay(result, call) : result);
  }
  const result = await work();
  await remember(app, requestId, inputHash, handleField ? { ...result, [handleField]: undefined } : result);
  return result;
}

async function remember(app: App, requestId: string, inputHash: string, result: Result): Promise<void> {
  const at = Date.now();
  await app.db.batch([
    app.db.insert(replies).values({ requestId, inputHash, result, at }),
    app.db.delete(replies).where(lt(replies.at, at - KEEP_REPLIES_MS)),
  ]);
}
