import { invalid } from "../core/errors.ts";
import { JOB_HEADER } from "../core/operations/protocol.ts";

/** The id that the caller chose for its call. It must be hard to guess, since it is all that guards the result. */
export function chosenJobId({ headers }: Request): string | undefined {
  const id = headers.get(JOB_HEADER) ?? undefined;
  if (id === undefined || /^[\w-]{32,100}$/.test(id)) return id;
  throw invalid("invalid_header", `The ${JOB_HEADER} header is no job id.`, "Send a random UUID, or leave it out.");
}
