import { z } from "zod";
import { notFound } from "../../core/errors.ts";
import { Dispatcher } from "../../core/operations/dispatch.ts";
import { line } from "../../core/operations/fields.ts";
import { defineOperation, type Operation } from "../../core/operations/operation.ts";
import * as context from "./context-operations.ts";
import { assertSmallEnough } from "./define.ts";
import * as memory from "./memory-operations.ts";
import * as reads from "./read-operations.ts";
import * as work from "./work-operations.ts";

const OPERATIONS: Operation[] = [
  reads.listProjects,
  reads.search,
  reads.listThreads,
  reads.getThread,
  reads.listReplies,
  work.createThread,
  work.updateThread,
  work.createReply,
  reads.listTasks,
  reads.getTask,
  work.createTask,
  work.taskFromThread,
  work.updateTask,
  reads.listMemories,
  reads.getMemory,
  memory.createMemory,
  memory.updateMemory,
  memory.approveMemory,
  memory.archiveMemory,
  memory.restoreMemory,
  memory.supersedeMemory,
  reads.getRecord,
  reads.getHistory,
  context.getTaskContext,
  context.exportContext,
  context.checkContextExport,
];

/** By the names that the CLI and `POST /api/knowledge` use. */
export const KNOWLEDGE_OPERATIONS: ReadonlyMap<string, Operation> = new Map(
  OPERATIONS.map((operation) => [operation.name.replace("knowledge_", ""), operation]),
);

export const callKnowledge = defineOperation({
  name: "knowledge",
  summary: "Call a knowledge operation by its short name, such as search for knowledge_search.",
  input: z.strictObject({ operation: line(100), input: z.unknown().optional() }),
  output: z.looseObject({}),
  permission: "guest",
  accounts: "anyone",
  effect: "write",
  forwards: true,
  async handler({ operation: name, input = {} }, { app, caller, signal }) {
    const operation = KNOWLEDGE_OPERATIONS.get(name);
    if (!operation)
      throw notFound("unknown_operation", `Knowledge has no operation "${name}".`, "`wts knowledge` lists them.");
    assertSmallEnough(input);
    return (await app.use(Dispatcher).dispatch(operation.name, input, caller, { signal })).body;
  },
});
