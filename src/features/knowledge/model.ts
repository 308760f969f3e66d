import { z } from "zod";
import { line } from "../../core/operations/fields.ts";

export const KINDS = ["memory", "thread", "reply", "task"] as const;
export const CATEGORIES = ["decision", "question", "note"] as const;
export const PRIORITIES = ["urgent", "high", "normal", "low"] as const;
export const TASK_STATES = ["open", "in_progress", "blocked", "done", "archived"] as const;
export const STATES = ["active", "superseded", ...TASK_STATES] as const;
export const ACTIONS = ["created", "updated", "approved", "archived", "restored", "superseded"] as const;

export type Kind = (typeof KINDS)[number];
export type State = (typeof STATES)[number];
export type Action = (typeof ACTIONS)[number];

export const INACTIVE_STATES: State[] = ["archived", "superseded"];

/** A lone surrogate would be stored as another character. */
export function singleLineField(maxLength: number): z.ZodString {
  return line(maxLength).refine((text) => text.isWellFormed(), "must be valid Unicode");
}

export const anyText: z.ZodString = z
  .string()
  .refine((text) => !text.includes("\0") && text.isWellFormed(), "must be valid Unicode with no NUL");

export const idField: z.ZodString = line(100);
export const revisionField: z.ZodInt = z.int().min(1);
export const titleField: z.ZodString = singleLineField(200).trim().min(1);
export const bodyField: z.ZodString = anyText.refine((text) => text.trim() !== "", "must not be blank");
export const tagsField = z.array(singleLineField(60).trim().normalize().min(1)).max(20);
export const legacyIdField: z.ZodString = singleLineField(200);

export const pageFields = {
  limit: z.int().min(1).max(100).default(25),
  offset: z.int().min(0).max(1_000_000).default(0),
};

const recordSource = z.strictObject({ kind: z.enum(KINDS), id: idField, revision: revisionField });
const linkSource = z.strictObject({
  kind: z.literal("link"),
  url: singleLineField(2_000).refine(
    (url) => /^https?:\/\/[^\s<>]+$/i.test(url) && URL.canParse(url),
    "must be an http(s) URL",
  ),
});

export const source = z.discriminatedUnion("kind", [recordSource, linkSource]);

/** A source as it stands now. Stale: it has changed since it was cited. Inactive: archived or superseded. */
export const checkedSource = z.union([
  recordSource.extend({
    title: z.string(),
    url: z.string(),
    currentRevision: z.int(),
    stale: z.boolean(),
    inactive: z.boolean(),
  }),
  linkSource,
]);

export const author = z.object({ id: z.string(), kind: z.enum(["owner", "agent", "person"]), name: z.string() });
export const approval = z.object({ revision: z.int(), by: author, at: z.string() });

/** One revision of a record. A field that its kind does not have is left out. */
export const storedRecord = z.object({
  id: z.string(),
  projectId: z.string(),
  kind: z.enum(KINDS),
  revision: z.int(),
  /** A reply has none of its own. */
  title: z.string(),
  body: z.string(),
  state: z.enum(STATES),
  /** A reply's thread, or the one that a task was made from. */
  threadId: z.string().nullable().optional(),
  priority: z.enum(PRIORITIES).optional(),
  category: z.enum(CATEGORIES).optional(),
  tags: z.array(z.string()).optional(),
  legacyId: z.string().nullable().optional(),
  sources: z.array(source).optional(),
  approval: approval.nullable().optional(),
  /** What a superseded memory's approval was. It no longer counts. */
  earlierApproval: approval.nullable().optional(),
  supersededBy: z.object({ id: z.string(), revision: z.int() }).nullable().optional(),
  createdBy: author,
  createdAt: z.string(),
  updatedBy: author,
  updatedAt: z.string(),
});

export const recordSummary = storedRecord
  .omit({ body: true, sources: true, earlierApproval: true, updatedBy: true })
  .extend({ excerpt: z.string(), replyCount: z.int().optional() });

export const recordDetail = storedRecord.extend({ url: z.string(), sources: z.array(checkedSource).optional() });

export function pageSchema<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; nextOffset: z.ZodNullable<z.ZodInt> }> {
  return z.object({ items: z.array(item), nextOffset: z.int().nullable() });
}

export type Source = z.output<typeof source>;
export type CheckedSource = z.output<typeof checkedSource>;
export type KnowledgeRecord = z.output<typeof storedRecord>;
export type RecordSummary = z.output<typeof recordSummary>;
export type RecordDetail = z.output<typeof recordDetail>;
/** All of a record but its body, which is stored apart. */
export type RecordHead = Omit<KnowledgeRecord, "body">;
