import type { z } from "zod";
import type { App } from "../app.ts";
import type { Caller } from "../callers/caller.ts";
import type { AccountRule, CallContext } from "../callers/roles.ts";

export type Awaitable<T> = T | Promise<T>;
export type Progress = (message: string) => void;
export type Toolset = "default" | "admin";

/** One run of an operation. */
export interface Call {
  app: App;
  caller: Caller;
  /** The same on every retry with the same idempotency key, so it can be the id of what the call creates. */
  requestId: string;
  /**
   * A job's signal aborts when it is cancelled, with a `cancelled` error as its reason. A job outlives a caller that
   * only hangs up. Any other call's signal aborts when its caller does.
   */
  signal: AbortSignal;
  /** How much of a log fits in the answer. A cursor depends on it, so `shorten` cannot cut a log afterwards. */
  maxLogBytes?: number;
  /** Call it before the first step that must not be left half done. Throws if cancelled; later cancels are refused. */
  pointOfNoReturn(): void;
  progress: Progress;
  /** For what a watcher must not miss. A line of progress may be replaced before anyone has seen it. */
  warn(message: string): void;
  /** Fields that the caller needs at once, should this job outlast the call. */
  answerEarly(fields: Record<string, unknown>): void;
  /** Says in the audit log what the call was about. */
  about(subject: string): void;
}

export interface Operation<
  Name extends string = string,
  In extends z.ZodObject = z.ZodObject,
  Out extends z.ZodObject = z.ZodObject,
> {
  name: Name;
  summary: string;
  input: In;
  output: Out;
  /** The least role that may call it: a person may do all that an agent may, and an agent all that a guest may. */
  permission: "person" | "agent" | "guest";
  /** What an account needs to call it. Without this, only the owner's may. */
  accounts?: AccountRule;
  /** The repository in which that role is needed. Give it if the input names things other than a project or worktree. */
  findRepository?(input: z.output<In>, call: CallContext): Awaitable<string | undefined>;
  effect: "read" | "write" | "destructive";
  /** Lists it as an MCP tool. */
  toolset?: Toolset;
  /** It may take long: if the caller's wait runs out, it answers with a job id. It must honour `call.signal`. */
  job?: boolean;
  /** An output field that holds `app.handles.issue(call.requestId)`. It is derived again on a replay, never stored. */
  handleField?: string;
  /** It stores its answers with its writes, so the dispatcher replays nothing for it. */
  ownReplays?: boolean;
  /** It only passes the call to another operation, which is audited instead. */
  forwards?: boolean;
  /** It has a size limit of its own, so MCP never shortens its result. */
  wholeResult?: boolean;
  /** Hides the tool from some callers. */
  listedFor?(caller: Caller, app: App): Awaitable<boolean>;
  /** A further check that throws. It also guards replays. */
  authorize?(input: z.output<In>, call: Call): Awaitable<void>;
  handler(input: z.output<In>, call: Call): Awaitable<z.input<Out>>;
  /** The form of the result for a caller with little room, as an MCP client is. It may have a shape of its own. */
  shorten?(result: z.output<Out>, input: z.output<In>): Record<string, unknown>;
  /** Brings a stored answer up to date for a retry with the same idempotency key. */
  replay?(stored: z.output<Out>, call: Call): Awaitable<z.input<Out>>;
  /** What the stdio bridge runs instead of starting the controller. */
  withoutController?(input: z.output<In>, directory: string): Awaitable<z.input<Out>>;
}

export type InputOf<O extends Operation> = z.input<O["input"]>;
export type OutputOf<O extends Operation> = z.output<O["output"]>;

export function defineOperation<Name extends string, In extends z.ZodObject, Out extends z.ZodObject>(
  operation: Operation<Name, In, Out>,
): Operation<Name, In, Out> {
  return operation;
}
