import type { App } from "../core/app.ts";
import type { Caller } from "../core/callers/caller.ts";
import { Dispatcher } from "../core/operations/dispatch.ts";
import { randomSecret } from "../system/secrets.ts";

/** Tool calls over HTTP that have no answer yet. MCP cancels one by its request id, in a request of its own. */
export class PendingCalls {
  private readonly requestByJob = new Map<string, string>();

  constructor(private readonly app: App) {}

  /** `request` names the caller, its session and its request id. */
  async track<T>(request: string, call: (jobId: string) => Promise<T>, jobId: string = randomSecret()): Promise<T> {
    this.requestByJob.set(jobId, request);
    return call(jobId).finally(() => this.requestByJob.delete(jobId));
  }

  /** Clients that send no session id may use the same request id. Then nobody's call is cancelled. */
  async cancel(request: string, caller: Caller): Promise<void> {
    const [only, second] = [...this.requestByJob].filter(([, other]) => other === request);
    if (only && !second) await this.app.use(Dispatcher).dispatch("cancel_job", { jobId: only[0] }, caller);
  }
}
