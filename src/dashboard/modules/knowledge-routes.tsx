import { Hono } from "hono";
import { DoneToast, FailureToast } from "../../../views/components/toast.tsx";
import { knowledgeTexts } from "../../../views/i18n/knowledge.ts";
import { recordLink } from "../../../views/pages/knowledge/parts.tsx";
import { RecordOptions } from "../../../views/pages/knowledge/record-picker.tsx";
import { ExportedFile } from "../../../views/pages/knowledge/related.tsx";
import { AppError } from "../../core/errors.ts";
import { Dispatcher } from "../../core/operations/dispatch.ts";
import type { InputOf, Operation } from "../../core/operations/operation.ts";
import { exportContext, KINDS, type RecordDetail, type Source, search } from "../../features/knowledge/index.ts";
import { inputFromForm } from "../form-input.ts";
import type { VisitEnvironment } from "../visit.ts";

export function splitItems(text: string, separator: string): string[] {
  return text.split(separator).flatMap((item) => item.trim() || []);
}

/** `task:ID@REVISION`, or else a link. The operation checks either. */
function parseSource(line: string): Source {
  const [, kind, id = "", revision] = line.match(/^(memory|thread|reply|task):(\w+)@(\d+)$/) ?? [];
  return kind ? ({ kind, id, revision: Number(revision) } as Source) : { kind: "link", url: line };
}

/** Adds what a plain form cannot say: sources, tags with commas, and a field that was emptied. */
function writeInput(operation: Operation, form: URLSearchParams): Record<string, unknown> {
  const input = inputFromForm(operation, form) as Record<string, unknown>;
  if (form.has("sources")) input.sources = splitItems(form.get("sources") ?? "", "\n").map(parseSource);
  if (form.has("tags")) input.tags = splitItems(form.get("tags") ?? "", ",");
  if (form.has("body")) input.body ??= "";
  if (form.has("legacyId")) input.legacyId ??= null;
  const replacement = parseSource(form.get("replacement") ?? "");
  return "id" in replacement
    ? { ...input, replacementId: replacement.id, replacementRevision: replacement.revision }
    : input;
}

export const knowledgeRoutes: Hono<VisitEnvironment> = new Hono<VisitEnvironment>()
  .post("/knowledge/write/:operation", async (c) => {
    const { visit } = c.var;
    const { locale } = visit;
    const operation = visit.app.use(Dispatcher).find(`knowledge_${c.req.param("operation")}`);
    try {
      const record = (await visit.call(
        operation,
        writeInput(operation, new URLSearchParams(await c.req.text())),
      )) as RecordDetail;
      const isNewPage = record.revision === 1 && record.kind !== "reply";
      c.header(
        "hx-trigger",
        JSON.stringify({ "wts:done": { url: isNewPage ? recordLink(record.projectId, record) : undefined } }),
      );
      return c.html(<DoneToast locale={locale} text={locale.texts(knowledgeTexts).saved} />);
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      const newKey = error.code === "idempotency_conflict" ? crypto.randomUUID() : undefined;
      c.header("hx-trigger", JSON.stringify({ "wts:refused": { newKey } }));
      return c.html(<FailureToast locale={locale} error={error.toJSON()} />);
    }
  })
  .get("/knowledge/choices", async (c) => {
    const { visit } = c.var;
    const { projectId = "", purpose, except, q: query } = c.req.query();
    const types = purpose === "replacement" ? ["memory" as const] : [...KINDS];
    const { items, nextOffset } = await visit.call(search, { projectId, query, types });
    const records = items.filter(({ id }) => id !== except);
    return c.html(<RecordOptions locale={visit.locale} records={records} hasMore={nextOffset !== null} />);
  })
  .post("/knowledge/export", async (c) => {
    const input = inputFromForm(exportContext, new URLSearchParams(await c.req.text())) as InputOf<
      typeof exportContext
    >;
    const { taskId, format, content } = await c.var.visit.call(exportContext, input);
    return c.html(<ExportedFile name={`context-${taskId}.${format === "json" ? "json" : "md"}`} content={content} />);
  });
