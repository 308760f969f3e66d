import { z } from "zod";

/** One line of a user's text. NUL is refused everywhere: libSQL cuts text there. */
export function line(maxLength: number): z.ZodString {
  return z
    .string()
    .min(1)
    .max(maxLength)
    .refine((text) => !/\p{Cc}/u.test(text), "must be one line, with no control characters");
}

export const idempotencyKey: z.ZodString = line(200).describe("Any unique text. Repeat it to retry safely.");

/** A Git commit or tree, whole or abbreviated. */
export const objectId: z.ZodString = z
  .string()
  .regex(/^[0-9a-f]{7,64}$/, "must be an id of at least 7 hexadecimal digits");
