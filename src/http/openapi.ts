import type { Operation } from "../core/operations/operation.ts";
import { type JsonSchema, toJsonSchema } from "../core/operations/schemas.ts";
import { VERSION } from "../system/version.ts";

function json(description: string, schema: JsonSchema): object {
  return { description, content: { "application/json": { schema } } };
}

function objectOfTexts(...names: string[]): JsonSchema {
  return {
    type: "object",
    required: names,
    properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])),
  };
}

const FAILURE = json(
  "A failure. Its `remedies`, if it has any, are calls that lead on: each has an `operation` and its `input`.",
  { type: "object", properties: { error: objectOfTexts("code", "message", "hint") } },
);
const PENDING = json(
  "Still running: pass jobId to wait_for_status_change.",
  objectOfTexts("jobId", "state", "progress"),
);

export function openApiDocument(operations: Operation[]): object {
  const paths = operations.map(({ name, summary, input, output, job, permission, effect }) => {
    const responses = {
      200: json("The result.", toJsonSchema(output, "output")),
      ...(job && { 202: PENDING }),
      default: FAILURE,
    };
    const requestBody = json("The input.", toJsonSchema(input, "input"));
    const post = { operationId: name, summary, requestBody, responses, "x-permission": permission, "x-effect": effect };
    return [`/api/${name}`, { post }];
  });
  return {
    openapi: "3.1.0",
    info: { title: "Worktree Switcher", version: VERSION },
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    security: [{ bearer: [] }],
    paths: Object.fromEntries(paths),
  };
}
