import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { conflict, type ErrorBody, errorCode, errorFromBody, failed } from "../core/errors.ts";
import type { InputOf, Operation, OutputOf, Progress } from "../core/operations/operation.ts";
import { ENVIRONMENT_HEADER, encodeCallerHeaders, JOB_HEADER, JOB_WAIT_HEADER } from "../core/operations/protocol.ts";
import { type ControllerRecord, findController } from "../system/controller/record.ts";
import { debug } from "../system/diagnostics.ts";
import { AGENT_TOKEN_VARIABLE, childEnvironment } from "../system/environment.ts";
import { currentDirectory, readTextFile } from "../system/files.ts";
import { MCP_TOKEN_FILE, resolvePaths } from "../system/paths.ts";
import { fetchDirectly } from "../system/runtime.ts";
import { isOlderVersion, VERSION } from "../system/version.ts";
import { findAgentSign } from "./rights.ts";

const CREDENTIAL_VARIABLE = "WORKTREE_SWITCHER_KNOWLEDGE_TOKEN";

export interface ConnectionOptions {
  /** Set by the stdio bridge, which always has an agent's rights. */
  clientId?: string;
  clientName?: string;
  /** Replaces the second credential that the environment gives. */
  credential?: string;
}

interface JobStatus {
  state: string;
  progress: string;
  warnings?: string[];
  result?: unknown;
  error?: ErrorBody;
}

/** Identifies a call before it is sent, so that it can be cancelled at any moment. */
export class CallHandle {
  id: string = crypto.randomUUID();
  isOver = false;
}

interface CancelAnswer {
  accepted: boolean;
  message: string;
}

const CANCEL_RETRY_MS = 50;
/** Short enough to show progress at once, and long enough that a quick job takes one request. */
const JOB_ANSWER_WAIT_MS = 300;
const ANSWER_TIMEOUT_MS = 5 * 60_000;

/** Whether this process has an agent's rights rather than the person's. */
export function runsAsAgent(): boolean {
  return findAgentSign() !== undefined;
}

/** The calling side of the controller's API, for the CLI and the stdio bridge. */
export class Connection {
  private constructor(
    readonly controller: ControllerRecord,
    private readonly options: ConnectionOptions,
  ) {
    // A newer one still has every operation, and may serve an agent that was started before the upgrade.
    if (!isOlderVersion(controller.version)) return;
    const restart = controller.mode === "service" ? "`wts service restart`" : "`wts stop`, then this command again";
    const message = `The running controller is version ${controller.version}, and this command is version ${VERSION}.`;
    throw conflict("version_mismatch", message, `Restart it: run ${restart}. Active servers come back by themselves.`);
  }

  static hasAgentToken(): boolean {
    return Boolean(process.env[AGENT_TOKEN_VARIABLE]);
  }

  static hasOwnCredential(): boolean {
    return Connection.hasAgentToken() || Boolean(process.env[CREDENTIAL_VARIABLE]);
  }

  /** Connects to the running controller, if there is one. */
  static async find(options: ConnectionOptions = {}): Promise<Connection | undefined> {
    const controller = await findController(resolvePaths());
    return controller && new Connection(controller, options);
  }

  /** Connects to the running controller, and starts one if there is none. */
  static async open(options: ConnectionOptions = {}): Promise<Connection> {
    const running = await Connection.find(options);
    return (
      running ?? new Connection(await (await import("./background.ts")).startInBackground(resolvePaths()), options)
    );
  }

  get mcpToken(): string {
    return readTextFile(join(this.controller.dataDir, MCP_TOKEN_FILE))?.trim() ?? "";
  }

  /** Calls an operation and waits for its outcome, however long its job takes. */
  async call<O extends Operation = Operation>(
    name: O["name"],
    input: InputOf<O>,
    progress?: Progress,
    handle: CallHandle = new CallHandle(),
  ): Promise<OutputOf<O>> {
    const url = `${this.controller.url}/api/${encodeURIComponent(name)}`;
    try {
      const headers = { [JOB_WAIT_HEADER]: String(JOB_ANSWER_WAIT_MS), [JOB_HEADER]: handle.id };
      const { status, body } = await this.post(url, input, headers);
      if (status !== 202) return body as OutputOf<O>;
      // A retry joins the job of the first try.
      handle.id = (body as { jobId: string }).jobId;
      return (await this.waitForResult(handle.id, progress)) as OutputOf<O>;
    } finally {
      handle.isOver = true;
    }
  }

  /** Asks for a call to be cancelled. Undefined if it was over by then. */
  async cancel(handle: CallHandle): Promise<CancelAnswer | undefined> {
    do {
      try {
        return (await this.call("cancel_job", { jobId: handle.id })) as unknown as CancelAnswer;
      } catch (error) {
        if (errorCode(error) !== "job_not_found") throw error;
        // The cancel may have arrived before the call did.
        await delay(CANCEL_RETRY_MS);
      }
    } while (!handle.isOver);
    return undefined;
  }

  private async waitForResult(jobId: string, progress?: Progress): Promise<unknown> {
    for (let version = "none", shown = "", warned = 0; ; ) {
      const waited = await this.call("wait_for_status_change", { jobId, version });
      const job = waited.status as JobStatus;
      if (job.error) throw errorFromBody(job.error);
      if (job.state !== "running") return job.result;
      for (const warning of job.warnings?.slice(warned) ?? []) progress?.(`Warning: ${warning}`);
      warned = job.warnings?.length ?? 0;
      if (job.progress !== shown) progress?.(job.progress);
      shown = job.progress;
      version = String(waited.version);
    }
  }

  /** Sends JSON with this caller's credentials and variables. A failure comes back as the error that the controller threw. */
  async post(
    url: string,
    payload: unknown,
    headers: Record<string, string> = {},
  ): Promise<{ status: number; body: unknown }> {
    debug(`POST ${url}`);
    const init: RequestInit = {
      method: "POST",
      body: `${JSON.stringify(childEnvironment())}\n${JSON.stringify(payload)}`,
      headers: { ...this.headers(), ...headers },
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    };
    const { status, body } = await fetchDirectly(url, init)
      .then(async (response) => ({ status: response.status, body: (await response.json()) as { error?: ErrorBody } }))
      .catch(() => {
        const message = `The controller at ${this.controller.url} stopped answering. The call may or may not have been carried out.`;
        throw failed(
          "controller_unreachable",
          message,
          "Check the state and try again. `wts stop` ends a stuck controller.",
        );
      });
    if (status >= 400 && body.error) throw errorFromBody(body.error);
    return { status, body };
  }

  private headers(): Record<string, string> {
    const { clientId, clientName, credential = process.env[CREDENTIAL_VARIABLE] } = this.options;
    const isAgent = clientId !== undefined || runsAsAgent();
    const token = process.env[AGENT_TOKEN_VARIABLE] || (isAgent ? this.mcpToken : this.controller.pairingToken);
    return {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      authorization: `Bearer ${encodeURIComponent(token)}`,
      [ENVIRONMENT_HEADER]: this.controller.localProof ?? "",
      ...encodeCallerHeaders({
        directory: currentDirectory(),
        searchPath: process.env.PATH,
        credential,
        clientId,
        clientName: clientName ?? (isAgent ? "an agent's command" : undefined),
      }),
    };
  }
}
