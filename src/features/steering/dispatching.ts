import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { Dispatcher } from "../../core/operations/dispatch.ts";
import type { InputOf, Operation, OutputOf } from "../../core/operations/operation.ts";

/** Runs another feature's operation to its end, with the checks and the audit entry that any caller gets. */
export async function callOperation<O extends Operation>(
  { app, caller }: { app: App; caller: Caller },
  { name }: O,
  input: InputOf<O>,
): Promise<OutputOf<O>> {
  return (await app.use(Dispatcher).dispatch(name, input, caller, { toTheEnd: true })).body as OutputOf<O>;
}
