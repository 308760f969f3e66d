import type { Child } from "hono/jsx";
import type { Kind, RecordDetail, Source } from "../../../src/features/knowledge/index.ts";
import { DiscardDraft } from "../../components/actions.tsx";
import { Field, type Html, Icon } from "../../components/basics.tsx";
import { common } from "../../i18n/common.ts";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import type { KnowledgeProps } from "./parts.tsx";
import { RecordPicker, sourceLine } from "./record-picker.tsx";

interface WriteFormProps extends KnowledgeProps {
  operation: string;
  /** The record that it edits or starts from. With the operation, it names the draft. */
  subject?: { kind: Kind; id: string };
  expectedRevision?: number;
  submit: string;
  confirm?: string;
  /** Sends only the fields that were edited. So mending a typo neither fails on a stale source nor renews it. */
  editsOnly?: boolean;
  children: Child;
}

/** views/client/forms/drafts.js keeps its fields, the revision and the retry key among them, in the tab's storage. */
export function WriteForm({
  place,
  operation,
  subject,
  expectedRevision,
  submit,
  confirm,
  editsOnly,
  children,
}: WriteFormProps): Html {
  const t = place.locale.texts(knowledgeTexts);
  return (
    <form
      id={["draft", place.projectId, operation, subject?.id ?? "new"].join("-")}
      class="form"
      data-draft="on-input"
      data-edits-only={editsOnly ? "" : undefined}
      hx-post={`/ui/knowledge/write/${operation}`}
      hx-vals={JSON.stringify({ projectId: place.projectId, ...(subject && { [`${subject.kind}Id`]: subject.id }) })}
      hx-target="#toasts"
      hx-swap="beforeend"
      hx-confirm={confirm}
    >
      <input type="hidden" name="idempotencyKey" value={crypto.randomUUID()} />
      {expectedRevision && <input type="hidden" name="expectedRevision" value={expectedRevision} data-version="" />}
      {children}
      <p class="callout warn" data-shown-if="unconfirmed" hidden>
        {t.unconfirmed}
      </p>
      {expectedRevision && (
        <p class="callout warn" data-shown-if="outdated" hidden>
          {t.outdated(expectedRevision)}
          <button type="button" class="button" data-rebase="">
            {t.rebase}
          </button>
        </p>
      )}
      <div class="toolbar">
        <button type="submit" class="button primary">
          {submit}
        </button>
        <DiscardDraft locale={place.locale} />
      </div>
    </form>
  );
}

/** A form behind a button. */
export function Composer({ label, icon, ...form }: WriteFormProps & { label: string; icon: string }): Html {
  return (
    <details class="composer" id={`composer-${form.operation}`}>
      <summary class="button">
        <Icon svg={icon} />
        {label}
      </summary>
      <div class="card section">
        <WriteForm {...form} />
      </div>
    </details>
  );
}

export function Choice({
  label,
  name,
  value,
  options,
}: {
  label: string;
  name: string;
  value?: string;
  options: Record<string, string>;
}): Html {
  return (
    <Field label={label}>
      <select name={name}>
        {Object.entries(options).map(([key, text]) => (
          <option value={key} selected={key === value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function BodyField({
  label,
  value = "",
  rows = 6,
  required,
}: {
  label: string;
  value?: string;
  rows?: number;
  required: boolean;
}): Html {
  // A parser drops the first newline of a textarea, so one is given for it to drop.
  return (
    <Field label={label}>
      <textarea name="body" rows={rows} required={required}>{`\n${value}`}</textarea>
    </Field>
  );
}

type Values = Partial<
  Pick<RecordDetail, "id" | "title" | "body" | "state" | "priority" | "category" | "tags" | "legacyId">
> & {
  sources?: Source[];
};

/** The fields of a new or edited record of one kind. */
export function RecordFields({ place, kind, values = {} }: KnowledgeProps & { kind: Kind; values?: Values }): Html {
  const t = place.locale.texts(knowledgeTexts);
  const sources = values.sources?.map(sourceLine).join("\n") ?? "";
  const tags = values.tags?.join(", ") ?? "";
  return (
    <>
      <div class="full">
        <Field label={t.fields.title}>
          <input name="title" value={values.title ?? ""} maxlength={200} required />
        </Field>
      </div>
      <BodyField label={t.bodyLabel} value={values.body} required={kind !== "task"} />
      {kind === "task" && values.state && (
        <Choice label={t.fields.state} name="state" value={values.state} options={t.taskStates} />
      )}
      {kind === "task" && (
        <Choice label={t.fields.priority} name="priority" value={values.priority ?? "normal"} options={t.priorities} />
      )}
      {kind === "memory" && (
        <>
          <Choice label={t.fields.category} name="category" value={values.category} options={t.categories} />
          <Field label={t.tagsLabel}>
            <input name="tags" value={tags} />
          </Field>
          <Field label={t.fields.legacyId}>
            <input name="legacyId" value={values.legacyId ?? ""} maxlength={200} />
          </Field>
          <Field label={t.sourcesLabel}>
            <textarea name="sources" class="mono" rows={2} required>
              {sources}
            </textarea>
          </Field>
          <RecordPicker place={place} purpose="source" recent={place.citable ?? []} except={values.id} />
        </>
      )}
    </>
  );
}

export function EditComposer({ place, record, icon }: KnowledgeProps & { record: RecordDetail; icon: string }): Html {
  const { locale } = place;
  const t = { ...locale.texts(common), ...locale.texts(knowledgeTexts) };
  return (
    <Composer
      place={place}
      label={t.edit}
      icon={icon}
      operation={`update_${record.kind}`}
      subject={record}
      expectedRevision={record.revision}
      submit={t.save}
      editsOnly
    >
      <RecordFields place={place} kind={record.kind} values={record} />
      {record.approval && <p class="muted full">{t.editClearsApproval}</p>}
    </Composer>
  );
}
