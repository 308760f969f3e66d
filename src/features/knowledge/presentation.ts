import { inArray } from "drizzle-orm";
import type { App } from "../../core/app.ts";
import {
  type CheckedSource,
  type Head,
  INACTIVE_STATES,
  type Kind,
  type KnowledgeRecord,
  type RecordDetail,
} from "./model.ts";
import { records } from "./tables.ts";

const TABS: Record<Kind, string> = { task: "backlog", thread: "discussions", reply: "discussions", memory: "memory" };

/** The record's page in the dashboard. */
export function urlOf(app: App, { projectId, kind, id }: Pick<Head, "projectId" | "kind" | "id">): string {
  const query = { view: "knowledge", knowledgeProject: projectId, knowledgeTab: TABS[kind], record: id };
  return `${app.exposure?.url ?? ""}/?${new URLSearchParams(query)}`;
}

export async function headsOf(app: App, ids: string[]): Promise<Map<string, Head>> {
  if (ids.length === 0) return new Map();
  const rows = await app.db.select({ head: records.head }).from(records).where(inArray(records.id, ids));
  return new Map(rows.map(({ head }) => [head.id, head]));
}

/** Each record with its link, its sources as they stand now and, for a reply, its thread's title. */
export async function detailsOf(app: App, list: KnowledgeRecord[]): Promise<RecordDetail[]> {
  const citedIds = list.flatMap(({ sources = [] }) => sources.flatMap((source) => ("id" in source ? source.id : [])));
  const cited = await headsOf(app, citedIds);
  const replies = [...list, ...cited.values()].filter(({ kind }) => kind === "reply");
  const threads = await headsOf(
    app,
    replies.flatMap(({ threadId }) => threadId ?? []),
  );
  // A reply is named after its thread, and is archived with it.
  const standIn = (head: Head): Head => (head.kind === "reply" && threads.get(head.threadId ?? "")) || head;

  return list.map((record) => ({
    ...record,
    title: standIn(record).title,
    url: urlOf(app, record),
    sources: record.sources?.map((source): CheckedSource => {
      if (source.kind === "link") return source;
      const head = cited.get(source.id) as Head;
      const { title, state } = standIn(head);
      const status = { stale: head.revision !== source.revision, inactive: INACTIVE_STATES.includes(state) };
      return { ...source, title, url: urlOf(app, head), currentRevision: head.revision, ...status };
    }),
  }));
}

export async function detailOf(app: App, record: KnowledgeRecord): Promise<RecordDetail> {
  return (await detailsOf(app, [record]))[0] as RecordDetail;
}
