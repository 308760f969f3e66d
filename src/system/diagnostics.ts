import { plainText } from "./text.ts";

function write(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${plainText(message)}\n`);
}

export function debug(message: string): void {
  if (process.env.WORKTREE_SWITCHER_LOG === "debug") write(message);
}

/** Logs a fault that no caller is waiting to hear about. */
export function report(what: string, error: unknown): void {
  // A failed query's message holds its parameters; its cause does not.
  const cause = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  write(`${what}: ${cause instanceof Error ? (cause.stack ?? cause.message) : String(cause)}`);
}
