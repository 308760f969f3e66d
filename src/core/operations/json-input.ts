import { invalid } from "../errors.ts";

/** An operation's input as a caller wrote it. Nothing at all means no fields. */
export function parseJsonInput(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw invalid(
      "invalid_input",
      `The input is not JSON: ${(error as Error).message}`,
      'Send an object such as {"limit":5}.',
    );
  }
}
