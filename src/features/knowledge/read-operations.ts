import { desc, eq } from "drizzle-orm";
import { z } from "zod";
import { defineOperation } from "../../core/operations/operation.ts";
import { grantedProjects, grantedProjectView, requireAccess } from "../identity/index.ts";
import {
  defineRead,
  jsonBytes,
  KNOWLEDGE_TOOL,
  type KnowledgeScope,
  MAX_ANSWER_BYTES,
  projectField,
} from "./define.ts";
import * as model from "./model.ts";
import { describeRecord } from "./presentation.ts";
import * as queries from "./queries.ts";
import { revisions } from "./tables.ts";

const { idField, pageFields, pageSchema, recordDetail } = model;

const summaries = pageSchema(model.recordSummary);
const listFields = { ...projectField, ...pageFields, includeInactive: z.boolean().optional() };
const memoryFilters = {
  category: z.enum(model.CATEGORIES).optional(),
  approved: z.boolean().optional(),
  tags: model.tagsField.optional(),
  legacyId: model.legacyIdField.optional(),
};

async function list(
  { app, projectId }: KnowledgeScope,
  kind: model.Kind,
  input: Omit<queries.Filter, "types"> & queries.Paging,
  order = queries.LATEST_FIRST,
): Promise<queries.Page<model.RecordSummary>> {
  const condition = queries.filterCondition({ ...input, projectId, types: [kind] });
  return queries.summarize(app, await queries.listRecords(app, condition, order, input));
}

async function detail(
  { app, records, projectId }: KnowledgeScope,
  id: string,
  kind?: model.Kind,
): Promise<model.RecordDetail> {
  return describeRecord(app, await records.get(projectId, id, kind));
}

export const listProjects = defineOperation({
  ...KNOWLEDGE_TOOL,
  name: "knowledge_projects",
  summary: "List the knowledge projects that you may read.",
  input: z.strictObject(pageFields),
  output: pageSchema(grantedProjectView),
  effect: "read",
  handler(paging, { app, caller }) {
    const granted = grantedProjects(app, requireAccess(app, caller));
    const readable = granted.filter(({ permissions }) => permissions.includes("knowledge:read"));
    return queries.cutPage(readable.slice(paging.offset), paging);
  },
});

export const listThreads = defineRead({
  name: "threads",
  summary: "List the discussions, the most recently active first.",
  input: z.strictObject({ ...listFields, state: z.enum(["active", "archived"]).optional() }),
  output: summaries,
  read: (input, scope) => list(scope, "thread", input),
});

export const getThread = defineRead({
  name: "thread",
  summary: "Read a thread and a page of its replies, in full.",
  input: z.strictObject({ ...projectField, threadId: idField, ...pageFields }),
  output: recordDetail.extend({ replies: z.array(model.storedRecord), nextOffset: z.int().nullable() }),
  async read({ threadId, ...paging }, scope) {
    const thread = await detail(scope, threadId, "thread");
    const condition = queries.filterCondition({
      projectId: scope.projectId,
      types: ["reply"],
      threadId,
      includeInactive: true,
    });
    const page = await queries.listRecords(scope.app, condition, queries.OLDEST_FIRST, paging);
    const { items, nextOffset } = queries.fitPage(page, paging.offset, MAX_ANSWER_BYTES - jsonBytes(thread), jsonBytes);
    return { ...thread, replies: items, nextOffset };
  },
});

export const listReplies = defineRead({
  name: "replies",
  summary: "List a thread's replies as excerpts, oldest first.",
  input: z.strictObject({ ...projectField, threadId: idField, ...pageFields }),
  output: summaries,
  async read(input, scope) {
    await scope.records.get(scope.projectId, input.threadId, "thread");
    return list(scope, "reply", { ...input, includeInactive: true }, queries.OLDEST_FIRST);
  },
});

export const listTasks = defineRead({
  name: "tasks",
  summary: "List the backlog, the most urgent first and what is done last.",
  input: z.strictObject({
    ...listFields,
    state: z.enum(model.TASK_STATES).optional(),
    priority: z.enum(model.PRIORITIES).optional(),
    threadId: idField.optional(),
  }),
  output: summaries,
  read: (input, scope) => list(scope, "task", input, queries.BY_PRIORITY),
});

export const getTask = defineRead({
  name: "task",
  summary: "Read a task in full.",
  input: z.strictObject({ ...projectField, taskId: idField }),
  output: recordDetail,
  read: ({ taskId }, scope) => detail(scope, taskId, "task"),
});

export const listMemories = defineRead({
  name: "memories",
  summary: "List memory, the most recently changed first.",
  input: z.strictObject({
    ...listFields,
    state: z.enum(["active", "archived", "superseded"]).optional(),
    ...memoryFilters,
  }),
  output: summaries,
  read: (input, scope) => list(scope, "memory", input),
});

export const getMemory = defineRead({
  name: "memory",
  summary: "Read a memory in full, with the state of its sources.",
  input: z.strictObject({ ...projectField, memoryId: idField }),
  output: recordDetail,
  read: ({ memoryId }, scope) => detail(scope, memoryId, "memory"),
});

export const getRecord = defineRead({
  name: "record",
  summary: "Read a record of any kind in full, as it is or as it was at a revision.",
  input: z.strictObject({ ...projectField, recordId: idField, revision: model.revisionField.optional() }),
  output: recordDetail,
  async read({ recordId, revision }, { app, records, projectId }) {
    const record = await records.get(projectId, recordId);
    return describeRecord(app, revision ? await records.atRevision(record, revision) : record);
  },
});

export const getHistory = defineRead({
  name: "history",
  summary: "List who changed which fields of a record, newest first. knowledge_record reads a revision.",
  input: z.strictObject({ ...projectField, recordId: idField, ...pageFields }),
  output: pageSchema(
    model.storedRecord
      .pick({ revision: true, title: true, state: true, approval: true })
      .extend({ action: z.enum(model.ACTIONS), changed: z.array(z.string()), by: model.author, at: z.string() }),
  ),
  async read({ recordId, ...paging }, { app, records, projectId }) {
    await records.get(projectId, recordId);
    const rows = await app.db
      .select()
      .from(revisions)
      .where(eq(revisions.recordId, recordId))
      .orderBy(desc(revisions.revision))
      .limit(paging.limit + 1)
      .offset(paging.offset);
    const entries = rows.map(({ record, action, changed }) => ({
      ...record,
      action,
      changed,
      by: record.updatedBy,
      at: record.updatedAt,
    }));
    return queries.cutPage(entries, paging);
  },
});

export const search = defineRead({
  name: "search",
  summary: 'Find all of these words or "phrases" in titles, tags and bodies. It covers memory unless types says more.',
  input: z.strictObject({
    ...listFields,
    query: model.anyText.max(500).default(""),
    types: z.array(z.enum(model.KINDS)).min(1).max(model.KINDS.length).default(["memory"]),
    state: z.enum(model.STATES).optional(),
    ...memoryFilters,
  }),
  output: summaries,
  read: async (input, { app, projectId }) =>
    queries.summarize(app, await queries.searchRecords(app, input.query, { ...input, projectId }, input), input.query),
});
