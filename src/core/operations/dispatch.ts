import type { z } from "zod";
import { unlessAborted } from "../../system/abort.ts";
import { report } from "../../system/diagnostics.ts";
import { withVariables } from "../../system/environment.ts";
import { collectGarbageIfGrown } from "../../system/runtime.ts";
import { digest, randomId, randomSecret } from "../../system/secrets.ts";
import type { App } from "../app.ts";
import type { Caller, Role } from "../callers/caller.ts";
import { ownVariables } from "../callers/environments.ts";
import { admitAccount, meetsRule, roleRequiredError } from "../callers/roles.ts";
import { AppError, forbidden, invalid, notFound, toAppError } from "../errors.ts";
import { Cancellation } from "../jobs/cancellation.ts";
import { type Job, Jobs } from "../jobs/jobs.ts";
import { completeRemedies, type Remedy } from "../remedies.ts";
import { audit } from "./audit.ts";
import type { Call, Operation } from "./operation.ts";
import { MAX_WAIT_MS } from "./protocol.ts";
import { keyReused, replayOrRun } from "./replies.ts";

type Result = Record<string, unknown>;

/** `pending` means that `body` describes a job that is still running. */
export interface Answer {
  pending: boolean;
  body: Result;
}

export interface DispatchOptions {
  patienceMs?: number;
  /** Waits for a job's result, however long it takes. */
  toTheEnd?: boolean;
  /** Aborts when the caller hangs up. */
  signal?: AbortSignal;
  /** Chosen by the caller, so that it can cancel a call that has not been answered yet. */
  jobId?: string;
  /** Answers with the operation's shortened result. A job that outlasts the call keeps that form. */
  shorten?: boolean;
  maxLogBytes?: number;
  /** Puts an error's remedies into the caller's terms. A job that outlasts the call keeps that form. */
  adaptRemedies?(remedies: Remedy[]): Remedy[];
}

interface Execution {
  inputHash: string;
  job: Job;
  work: Promise<Result>;
}

const RANK: Record<Role, number> = { guest: 0, agent: 1, person: 2 };

export function mayCall(caller: Caller, operation: Operation): boolean {
  return RANK[caller.role] >= RANK[operation.permission];
}

export function parseInput<In extends z.ZodObject>(name: string, schema: In, raw: unknown): z.output<In> {
  const parsed = schema.safeParse(raw ?? {});
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.slice(0, 5).map(({ path, message }) => [...path, message].join(": "));
  const fields = Object.keys(schema.shape).join(", ") || "no input";
  throw invalid("invalid_input", `Bad input for ${name}. ${problems.join("; ")}`, `${name} takes: ${fields}.`);
}

/** The one way into an operation: authorize, validate, replay, run, audit. */
export class Dispatcher {
  readonly operations: ReadonlyMap<string, Operation>;
  private readonly running = new Map<string, Execution>();

  constructor(private readonly app: App) {
    const all = app.features.flatMap((feature) => feature.operations);
    this.operations = new Map(all.map((operation) => [operation.name, operation]));
  }

  find(name: string): Operation {
    const operation = this.operations.get(name);
    if (operation) return operation;
    throw notFound("unknown_operation", `There is no operation "${name}".`, "`wts api` lists them.");
  }

  async dispatch(name: string, raw: unknown, given: Caller, options: DispatchOptions = {}): Promise<Answer> {
    const operation = this.find(name);
    if (!mayCall(given, operation)) {
      const who = operation.permission === "person" ? "a person" : "a person or an agent";
      const hint = "Ask the user to do it, from their own terminal or the dashboard.";
      throw forbidden("forbidden", `Only ${who} may call ${name}.`, hint);
    }
    if (!meetsRule(given, operation.accounts)) throw roleRequiredError(operation.accounts);
    const input = parseInput(name, operation.input, raw);
    const caller = await admitAccount(this.app, operation, input, given);
    const jobs = this.app.use(Jobs);
    const { jobId = randomSecret() } = options;
    jobs.assertUnused(jobId);
    const execution = await withVariables(ownVariables(caller), () =>
      this.begin(operation, input, caller, { ...options, jobId }),
    );
    return jobs.whileAnswering(jobId, execution.job, this.answer(operation, execution, options));
  }

  private async answer(operation: Operation, { job, work }: Execution, options: DispatchOptions): Promise<Answer> {
    if (!operation.job || options.toTheEnd) return { pending: false, body: await work };

    let timer: ReturnType<typeof setTimeout> | undefined;
    const patience = new Promise<void>((resolve) => {
      timer = setTimeout(resolve, Math.min(options.patienceMs ?? MAX_WAIT_MS, MAX_WAIT_MS));
    });
    const body = await Promise.race([work, patience]).finally(() => clearTimeout(timer));
    if (body) return { pending: false, body };
    this.app.use(Jobs).keep(job);
    const hint = "Still running. Call wait_for_status_change with this jobId until its state is no longer running.";
    return { pending: true, body: { ...job.early, jobId: job.id, state: "running", progress: job.progress, hint } };
  }

  private async begin(
    operation: Operation,
    input: Result,
    caller: Caller,
    { jobId, signal, shorten, maxLogBytes, adaptRemedies }: DispatchOptions & { jobId: string },
  ): Promise<Execution> {
    const { app } = this;
    const key = operation.ownReplays ? undefined : input.idempotencyKey;
    const requestId = key ? digest([caller.id, operation.name, key]) : randomId(12);
    const cancellation = new Cancellation();
    // A change that is not a job is short, and is never left half done.
    if (!operation.job && operation.effect !== "read") cancellation.pointOfNoReturn();
    const owner = { id: caller.id, name: caller.name, account: caller.account };
    const job: Job = {
      id: jobId,
      operation: operation.name,
      owner,
      cancellation,
      state: "running",
      progress: "",
      early: {},
    };
    let subject = "";
    const callerGone = operation.job ? [] : [signal, caller.outdated].filter((each) => each !== undefined);
    const call: Call = {
      app,
      caller,
      requestId,
      maxLogBytes,
      signal: callerGone.length > 0 ? AbortSignal.any([...callerGone, cancellation.signal]) : cancellation.signal,
      pointOfNoReturn() {
        cancellation.pointOfNoReturn();
        app.use(Jobs).announce(job);
      },
      progress: (progress) => app.use(Jobs).update(job, { progress }),
      warn: (message) => app.use(Jobs).update(job, { warnings: [...(job.warnings ?? []), message] }),
      answerEarly: (fields) => Object.assign(job.early, fields),
      about: (text) => (subject = text),
    };
    await operation.authorize?.(input, call);

    const findAllowed = (name: string): Operation | undefined => {
      const other = this.operations.get(name);
      return other && mayCall(caller, other) && meetsRule(caller, other.accounts) ? other : undefined;
    };
    const run = (): Promise<Result> =>
      this.run(operation, input, call, () => subject).catch((error: AppError) => {
        if (error.remedies.length === 0) throw error;
        const remedies = completeRemedies(error.remedies, { operation, input, findAllowed });
        throw error.with({ remedies: adaptRemedies?.(remedies) ?? remedies });
      });
    const start = (inputHash: string, running: Promise<Result>): Execution => {
      const result = shorten ? running.then((whole) => operation.shorten?.(whole, input) ?? whole) : running;
      // A read leaves nothing behind, so a cancel need not wait for it.
      const work = operation.effect === "read" ? unlessAborted(result, cancellation.signal) : result;
      app.use(Jobs).follow(job, work);
      return { inputHash, job, work };
    };
    if (!key) return start("", run());

    const inputHash = digest(input);
    const earlier = this.running.get(requestId);
    if (earlier && earlier.inputHash !== inputHash) throw keyReused();
    if (earlier) return earlier;
    const work = replayOrRun(operation, inputHash, call, run).finally(() => this.running.delete(requestId));
    const execution = start(inputHash, work);
    this.running.set(requestId, execution);
    return execution;
  }

  private async run(operation: Operation, input: Result, call: Call, subject: () => string): Promise<Result> {
    let outcome = "ok";
    try {
      return operation.output.parse(await operation.handler(input, call));
    } catch (error) {
      if (!(error instanceof AppError)) report(`${operation.name} failed`, error);
      const failure = toAppError(error);
      outcome = failure.code;
      throw failure;
    } finally {
      // Once the answer has left, since a collection can take longer than the work did.
      setTimeout(collectGarbageIfGrown).unref();
      if (operation.effect !== "read" && !operation.forwards) {
        // The change is already made: a failure to record it must not report it as failed.
        await audit(this.app, call.caller, operation.name, subject(), outcome).catch((error: unknown) =>
          report("could not write the audit log", error),
        );
      }
    }
  }
}
