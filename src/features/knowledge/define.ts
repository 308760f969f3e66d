import { z } from "zod";
import type { App } from "../../core/app.ts";
import { overLimit } from "../../core/errors.ts";
import { idempotencyKey } from "../../core/operations/fields.ts";
import type { Awaitable, Operation } from "../../core/operations/operation.ts";
import { hasKnowledgeGrants, type Permission, type Permit, requirePermit } from "../identity/index.ts";
import { idField, storedRecord } from "./model.ts";
import { recordUrl } from "./presentation.ts";
import { type Change, Records } from "./records.ts";

export const MAX_REQUEST_BYTES = 64 * 1024;
export const MAX_ANSWER_BYTES = 256 * 1024;

export const projectField = { projectId: idField };
export const writeFields = { ...projectField, idempotencyKey };

/** Writing also needs the read permission, because a conflict and a replay both show the saved record. */
export const WRITE_PERMISSIONS: Permission[] = ["knowledge:read", "knowledge:write"];

export const KNOWLEDGE_TOOL = {
  permission: "guest",
  accounts: "anyone",
  toolset: "default",
  listedFor: hasKnowledgeGrants,
  wholeResult: true,
} as const;

const writeResult = storedRecord.extend({ url: z.string(), replayed: z.boolean() });

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export function assertSmallEnough(input: unknown): void {
  if (jsonBytes(input) <= MAX_REQUEST_BYTES) return;
  const message = `A knowledge request can be ${MAX_REQUEST_BYTES / 1024} KiB at most.`;
  throw overLimit("request_too_large", message, "Split the text into several records, or link to it.");
}

/** What an operation works with once its caller has been let in. */
export interface KnowledgeScope extends Permit {
  app: App;
  projectId: string;
  records: Records;
}

export function toKnowledgeScope(app: App, permit: Permit): KnowledgeScope {
  return { ...permit, app, projectId: permit.project.id, records: app.use(Records) };
}

type ProjectInput = z.ZodObject<typeof projectField>;

interface KnowledgeOperationDefinition<Name extends string, In extends ProjectInput> {
  name: Name;
  summary: string;
  input: In;
  needs?: Permission[];
}

export function defineRead<Name extends string, In extends ProjectInput, Out extends z.ZodObject>(
  definition: KnowledgeOperationDefinition<Name, In> & {
    output: Out;
    read(input: z.output<In>, scope: KnowledgeScope): Awaitable<z.input<Out>>;
  },
): Operation<`knowledge_${Name}`, In, Out> {
  const { name, summary, input, output, needs = ["knowledge:read"] } = definition;
  return {
    ...KNOWLEDGE_TOOL,
    name: `knowledge_${name}`,
    summary,
    input,
    output,
    effect: "read",
    handler: (given, { app, caller }) =>
      definition.read(given, toKnowledgeScope(app, requirePermit(app, caller, given.projectId, needs))),
  };
}

export function defineWrite<Name extends string, In extends z.ZodObject<typeof writeFields>>(
  definition: KnowledgeOperationDefinition<Name, In> & {
    decide(input: z.output<In>, scope: KnowledgeScope): Awaitable<Change>;
  },
): Operation<`knowledge_${Name}`, In, typeof writeResult> {
  const { name, summary, input, needs = WRITE_PERMISSIONS } = definition;
  return {
    ...KNOWLEDGE_TOOL,
    name: `knowledge_${name}`,
    summary,
    input,
    output: writeResult,
    effect: "write",
    ownReplays: true,
    async handler(given, { app, caller, about }) {
      const scope = toKnowledgeScope(app, requirePermit(app, caller, given.projectId, needs));
      // Ids only: the audit log is open to people who have no grant.
      about(`${scope.projectId} as ${scope.principal.id}`);
      assertSmallEnough(given);
      const { projectId: _, idempotencyKey, ...input } = given;
      const record = await scope.records.write(scope, { operation: name, idempotencyKey, input }, () =>
        definition.decide(given, scope),
      );
      about(`${scope.projectId}/${record.id} as ${scope.principal.id}`);
      return { ...record, url: recordUrl(app, record) };
    },
  };
}
