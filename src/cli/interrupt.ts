import { setTimeout as delay } from "node:timers/promises";
import { CallHandle, type Connection } from "../client/connection.ts";
import { failed } from "../core/errors.ts";
import { cancelled } from "../core/jobs/cancellation.ts";
import { STDERR } from "./channels.ts";
import { print, showError } from "./output.ts";

export const INTERRUPTED_EXIT_CODE = 130;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A closing terminal sends its signal twice in a row, and the cancel must still get through. */
const DELIVERY_WAIT_MS = 2_000;

let interrupted = false;

export function wasInterrupted(): boolean {
  return interrupted;
}

/** Shown under `--json` too, on stderr: someone has just pressed a key. */
function printNotice(message: string): void {
  print(message, STDERR);
}

function leaveWithoutOutcome({ id }: CallHandle): void {
  const message = "Stopped waiting before the work had ended. It may still finish.";
  showError(
    failed("interrupted", message, `See how it ended: \`wts api wait_for_status_change --json '{"jobId":"${id}"}'\`.`),
  );
  process.exit(INTERRUPTED_EXIT_CODE);
}

/** Makes a call that Ctrl-C cancels. It still waits for the outcome, unless Ctrl-C comes again. */
export async function cancelOnInterrupt<T>(
  connection: Connection,
  call: (handle: CallHandle) => Promise<T>,
): Promise<T> {
  const handle = new CallHandle();
  // A command that handles Ctrl-C itself decides what it means.
  if (process.listenerCount("SIGINT") > 0) return call(handle);
  if (interrupted) throw cancelled("Cancelled. The step that was under way had finished, and no other was begun.");

  let cancelling: Promise<void> | undefined;
  const cancel = async (): Promise<void> => {
    interrupted = true;
    process.exitCode = INTERRUPTED_EXIT_CODE;
    // The terminal may be gone.
    process.stderr.on("error", () => {});
    printNotice("Cancelling… Press Ctrl-C again to stop waiting.");
    // If the controller cannot be reached, the call itself says so.
    const answer = await connection.cancel(handle).catch(() => undefined);
    if (answer && !answer.accepted) printNotice(answer.message);
  };
  const onSignal = (): void => {
    if (!cancelling) cancelling = cancel();
    else
      void Promise.race([cancelling, delay(DELIVERY_WAIT_MS)]).then(() => handle.isOver || leaveWithoutOutcome(handle));
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    const result = await call(handle);
    if (interrupted) printNotice("It was not cancelled: it had gone too far, and has finished.");
    return result;
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
