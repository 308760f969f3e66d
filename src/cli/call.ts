import { Connection, type ConnectionOptions, runsAsAgent } from "../client/connection.ts";
import { findAgentSign } from "../client/rights.ts";
import { type Caller, PERSON } from "../core/callers/caller.ts";
import { forbidden } from "../core/errors.ts";
import type { InputOf, Operation, OutputOf } from "../core/operations/operation.ts";
import { childEnvironment } from "../system/environment.ts";
import { cancelOnInterrupt } from "./interrupt.ts";
import { showProgress } from "./output.ts";

/** Calls an operation, starting the controller if need be. Import `O` as a type, so that none of its code loads. */
export async function call<O extends Operation>(
  name: O["name"],
  input: InputOf<O>,
  options: ConnectionOptions = {},
): Promise<OutputOf<O>> {
  const connection = await Connection.open(options);
  return cancelOnInterrupt(connection, (handle) => connection.call<O>(name, input, showProgress, handle));
}

/** As `call`, but with no controller running it does the work in this process, under the singleton lock. */
export async function callOrRunHere<O extends Operation>(
  name: O["name"],
  input: InputOf<O>,
  options: ConnectionOptions = {},
): Promise<OutputOf<O>> {
  if (await Connection.find()) return call<O>(name, input, options);
  const { dispatchHere, lockOrFindController } = await import("../controller/open.ts");
  const paths = await (await import("../service/installed.ts")).pathsInUse();
  if (await lockOrFindController(paths)) return call<O>(name, input, options);
  const identity = runsAsAgent()
    ? ({ role: "agent", id: "mcp", name: "an agent's command", shared: true } as const)
    : PERSON;
  const caller: Caller = {
    ...identity,
    credential: options.credential,
    via: "api",
    directory: process.cwd(),
    choseDirectory: true,
    searchPath: process.env.PATH,
    environment: childEnvironment(),
  };
  return (await dispatchHere(paths, name, input, caller)) as OutputOf<O>;
}

/** For what the CLI does by itself, where the dispatcher cannot check the caller. */
export function assertPerson(action: string): void {
  const sign = findAgentSign();
  if (!sign) return;
  throw forbidden("forbidden", `Only a person may ${action}, and ${sign}.`, "Ask the user to do it.");
}
