import { z } from "zod";
import { toAppError } from "../../core/errors.ts";
import type { Awaitable } from "../../core/operations/operation.ts";

export const checkSchema = z.object({
  name: z.string(),
  /** An error is something that is broken now. A warning is about a part that you may never use. */
  status: z.enum(["ok", "warning", "error"]),
  message: z.string(),
  fix: z.string().nullable(),
});

export type Check = z.output<typeof checkSchema>;
export type Finding = Omit<Check, "name">;

export function okFinding(message: string): Finding {
  return { status: "ok", message, fix: null };
}

export function warningFinding(message: string, fix: string): Finding {
  return { status: "warning", message, fix };
}

export function errorFinding(message: string, fix: string): Finding {
  return { status: "error", message, fix };
}

/** Whatever a check throws is its finding: our errors already name the cause and the fix. */
export async function runCheck(name: string, look: () => Awaitable<Finding>): Promise<Check> {
  try {
    return { name, ...(await look()) };
  } catch (thrown) {
    const { code, message, hint } = toAppError(thrown);
    const fix = code === "internal" ? "Mend what the message names. WORKTREE_SWITCHER_LOG=debug logs each step." : hint;
    return { name, ...errorFinding(message, fix) };
  }
}
