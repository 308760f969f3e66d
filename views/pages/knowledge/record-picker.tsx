import type { RecordSummary, Source } from "../../../src/features/knowledge/index.ts";
import { Field, type Html, type Localized } from "../../components/basics.tsx";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import type { KnowledgeProps } from "./parts.tsx";

export function sourceLine(source: Source): string {
  return source.kind === "link" ? source.url : `${source.kind}:${source.id}@${source.revision}`;
}

export function RecordOptions({
  locale,
  records,
  hasMore,
}: Localized & { records: RecordSummary[]; hasMore?: boolean }): Html {
  const t = locale.texts(knowledgeTexts);
  return (
    <>
      <option value="">{records.length > 0 ? t.choose : t.empty.search[0]}</option>
      {records.map((record) => (
        <option value={sourceLine(record)}>
          {`${t.kinds[record.kind]}: ${record.kind === "reply" ? record.excerpt : record.title}`}
        </option>
      ))}
      {hasMore && <option disabled>{t.narrowSearch}</option>}
    </>
  );
}

interface RecordPickerProps extends KnowledgeProps {
  purpose: "source" | "replacement";
  /** What it offers until something is typed. */
  recent: RecordSummary[];
  /** The record that is being edited. */
  except?: string;
}

/** A list of records, and a search that puts any other on it. views/client/forms/record-picker.js joins the two. */
export function RecordPicker({ place: { locale, projectId }, purpose, recent, except = "" }: RecordPickerProps): Html {
  const t = locale.texts(knowledgeTexts);
  const url = `/ui/knowledge/choices?${new URLSearchParams({ projectId, purpose, except })}`;
  const control = purpose === "source" ? { "data-cite": "" } : { name: "replacement", required: true };
  return (
    <>
      <Field label={t.findRecord}>
        <input type="search" data-record-search={url} maxlength={500} autocomplete="off" />
      </Field>
      <Field label={purpose === "source" ? t.cite : t.replacement}>
        <select data-record-choice="" {...control}>
          <RecordOptions locale={locale} records={recent.filter(({ id }) => id !== except)} />
        </select>
      </Field>
    </>
  );
}
