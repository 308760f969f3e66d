import { z } from "zod";
import type { Caller } from "../../../core/callers/caller.ts";
import { line } from "../../../core/operations/fields.ts";
import type { Environment } from "../../../system/environment.ts";
import { projectField } from "../../projects/index.ts";

export const MAX_PROMPT_BYTES = 64 * 1024;

const noNul = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");

export const promptField: z.ZodString = noNul
  .refine((text) => text.trim() !== "", "must not be empty")
  .refine((text) => Buffer.byteLength(text) <= MAX_PROMPT_BYTES, "must be at most 64 KiB; put the rest in a file");

export const argumentsField: z.ZodArray<z.ZodString> = z.array(noNul).max(1_000);

/** For a person who calls over HTTP. The CLI sends its variables with every call. */
export const environmentField = { environment: z.record(noNul, noNul).optional() };

/** The caller, with the variables that a person passed as input in place of their own. An agent's are ignored. */
export function withGivenEnvironment(caller: Caller, environment: Environment | undefined): Caller {
  return environment && caller.role === "person" ? { ...caller, environment } : caller;
}

export const agentFields = {
  ...projectField,
  agent: line(4096).optional().describe("An agent's id, or its worktree. Default: the worktree you are in."),
};
