import { type CallToolResult, ErrorCode, McpError, type Tool } from "@modelcontextprotocol/sdk/types.js";
import { toAppError } from "../core/errors.ts";
import type { Operation, Toolset } from "../core/operations/operation.ts";
import type { Remedy } from "../core/remedies.ts";
import { clip } from "../system/text.ts";
import { toolInputSchema } from "./input-schema.ts";

export const MAX_RESULT_BYTES = 20_000;

/** The admin toolset adds to the default one. */
export function isInToolset({ toolset }: Operation, wanted: Toolset): boolean {
  return toolset === "default" || toolset === wanted;
}

/** The specification makes this an error of the protocol, where every other failure is a tool's result. */
export function unknownTool(name: string): McpError {
  const hint = "List the tools. Some are in the admin toolset: `mcp --toolset admin`, or /mcp?toolset=admin.";
  return new McpError(ErrorCode.InvalidParams, `There is no tool "${clip(name, 100)}" here. ${hint}`);
}

/** Output schemas are left out: they would triple the list, and the OpenAPI document has them. */
export function describeTool(tool: Operation): Tool {
  const { name, summary, effect } = tool;
  const changes = effect === "read" ? {} : { destructiveHint: effect === "destructive" };
  return {
    name,
    description: summary,
    inputSchema: toolInputSchema(tool),
    annotations: { readOnlyHint: effect === "read", ...changes, openWorldHint: false },
  };
}

function shrink(value: unknown, size: number): unknown {
  if (typeof value === "string") return clip(value, Math.max(size * 20, 200));
  if (Array.isArray(value)) return value.slice(0, size).map((item) => shrink(item, size));
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value).slice(0, Math.max(size, 40));
  return Object.fromEntries(entries.map(([key, item]) => [key, shrink(item, size)]));
}

/** Some clients show the model only the text and others only the structure, so both hold everything. */
export function toolResult(body: object, tool?: Operation, isError = false): CallToolResult {
  let structuredContent = JSON.parse(JSON.stringify(body)) as Record<string, unknown>;
  // Operations page their own results. This is the last resort for one whose single item is too large.
  for (let size = 256; ; size = Math.floor(size / 2)) {
    const result: CallToolResult = {
      content: [{ type: "text", text: JSON.stringify(structuredContent) }],
      structuredContent,
      isError,
    };
    if (tool?.wholeResult || size === 0 || Buffer.byteLength(JSON.stringify(result)) < MAX_RESULT_BYTES) return result;
    structuredContent = { ...(shrink(structuredContent, size) as object), truncated: true };
  }
}

/** A remedy names a tool that the client has, or else a command for its shell. */
export function remediesAsTools(remedies: Remedy[], tools: Operation[]): Remedy[] {
  return remedies.flatMap(({ operation, command, ...remedy }): Remedy | [] => {
    if (tools.some(({ name }) => name === operation)) return { ...remedy, tool: operation };
    return command ? { ...remedy, command } : [];
  });
}

export function toolFailure(error: unknown, tool?: Operation): CallToolResult {
  return toolResult({ error: toAppError(error) }, tool, true);
}
