import { z } from "zod";
import { type AppError, invalid, overLimit } from "../core/errors.ts";
import { ENVIRONMENT_HEADER } from "../core/operations/protocol.ts";
import type { Environment } from "../system/environment.ts";

export const MAX_BODY_BYTES = 1024 * 1024;
/** More than Linux or macOS lets a process have by default. */
export const MAX_ENVIRONMENT_BYTES = 4 * 1024 * 1024;

const variables = z.record(z.string().regex(/^[^=\0]+$/), z.string().regex(/^[^\0]*$/));

export function bodyTooLarge(): AppError {
  return overLimit("body_too_large", "A request's body can be 1 MiB at most.", "Send less.");
}

function parseEnvironment(line: string): Environment {
  try {
    return variables.parse(JSON.parse(line));
  } catch {
    // The parser's own message would quote a value.
    const message = `With ${ENVIRONMENT_HEADER}, the body's first line must be a JSON object of variables.`;
    throw invalid("invalid_environment", message, "Leave the header out.");
  }
}

/** Splits a call's body into the caller's variables, if it sent them, and the rest. */
export async function readCallBody(request: Request): Promise<{ environment?: Environment; text: string }> {
  const body = await request.text();
  if (!request.headers.has(ENVIRONMENT_HEADER)) return { text: body };
  const [firstLine = ""] = body.split("\n", 1);
  const text = body.slice(firstLine.length + 1);
  if (Buffer.byteLength(text) > MAX_BODY_BYTES) throw bodyTooLarge();
  return { environment: parseEnvironment(firstLine), text };
}
