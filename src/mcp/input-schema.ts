import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import type { Operation } from "../core/operations/operation.ts";
import { toJsonSchema } from "../core/operations/schemas.ts";
import { worktreePathSynonym } from "./worktree-path.ts";

type Schema = Record<string, unknown>;

/** Set by the stdio bridge, never by a model. */
const BRIDGE_INPUTS = ["readings"];

/** Nearly every tool has these, so they are explained in a few words. The server's instructions say the rest. */
const SHORT_DESCRIPTIONS: Record<string, string> = {
  "Id or name. Default: the one you are in.": "Default: yours.",
  "Path, branch or folder name. Default: the one you are in.": "Path or branch. Default: yours.",
  "Any unique text. Repeat it to retry safely.": "Repeat it to retry.",
};

/** A limit that no sensible call comes near. The operation still checks it, and names it when it refuses. */
function isFormality(keyword: string, value: unknown): boolean {
  if (keyword === "maxLength" || keyword === "maxItems") return typeof value === "number";
  if (keyword === "minimum") return value === 0 || value === 1;
  if (keyword === "maximum") return value === 10_000 || value === 1_000_000;
  return (keyword === "additionalProperties" && value === false) || (keyword === "default" && !value);
}

/** Every token of a schema is in the model's context for its whole session. */
function compact(keyword: string, value: unknown): unknown {
  if (isFormality(keyword, value)) return undefined;
  if (keyword === "description" && typeof value === "string") return SHORT_DESCRIPTIONS[value] ?? value;
  if (!Array.isArray((value as Schema | null)?.type)) return value;
  // Gemini's schemas take one type, where zod writes `["string", "null"]`.
  const { type: types, ...rest } = value as { type: string[] };
  return { ...rest, anyOf: types.map((type) => ({ type })) };
}

export function toolInputSchema(tool: Operation): Tool["inputSchema"] {
  const { properties = {}, required = [] } = toJsonSchema(tool.input, "input");
  const synonym = worktreePathSynonym(tool);
  for (const name of BRIDGE_INPUTS) delete properties[name];
  if (synonym) properties.worktreePath = { type: "string", description: `In place of ${synonym}.` };
  const needed = required.filter((name) => name !== synonym);
  const schema = { type: "object", properties, required: needed.length > 0 ? needed : undefined };
  return JSON.parse(JSON.stringify(schema, compact)) as Tool["inputSchema"];
}
