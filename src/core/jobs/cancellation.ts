import { AppError, conflict } from "../errors.ts";

export function cancelled(message = "Cancelled.", hint = "Ask again if you still want it."): AppError {
  return conflict("cancelled", message, hint);
}

export function isCancelled(error: unknown): boolean {
  return error instanceof AppError && error.code === "cancelled";
}

/** Decides between a cancel and the point of no return: whichever comes first rules out the other. */
export class Cancellation {
  state: "possible" | "requested" | "too_late" = "possible";
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;

  request(): void {
    if (this.state !== "possible") return;
    this.state = "requested";
    this.controller.abort(cancelled());
  }

  pointOfNoReturn(): void {
    this.signal.throwIfAborted();
    this.state = "too_late";
  }
}
