import { z } from "zod";
import { line } from "../../core/fields.ts";
import { projectField } from "../projects/index.ts";

export const MAX_PROMPT_BYTES = 64 * 1024;

const noNul = z.string().refine((text) => !text.includes("\0"), "must not hold a NUL character");

export const promptField: z.ZodString = noNul
  .refine((text) => text.trim() !== "", "must not be empty")
  .refine((text) => Buffer.byteLength(text) <= MAX_PROMPT_BYTES, "must be at most 64 KiB; put the rest in a file");

export const argumentsField: z.ZodArray<z.ZodString> = z.array(noNul).max(1_000);

/** The person's variables, so that the agent finds the keys and settings of their shell. An agent's are ignored. */
export const environmentField = { environment: z.record(noNul, noNul).optional() };

export const agentFields = {
  ...projectField,
  agent: line(4096).optional().describe("An agent's id, or its worktree. Default: the worktree you are in."),
};
