import type { Child } from "hono/jsx";
import { Archive, ArchiveRestore, Brain, Check, ListPlus, Pencil, Replace } from "lucide-static";
import type { OutputOf } from "../../../src/core/operation.ts";
import type * as knowledge from "../../../src/features/knowledge/index.ts";
import { Action } from "../../components/actions.tsx";
import { Callout, type Html, Time } from "../../components/basics.tsx";
import { Markdown } from "../../components/markdown.tsx";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import { Composer, EditComposer, RecordFields, ReplacementField } from "./forms.tsx";
import { Labels, nameOf, Pager, type Placed, recordLink, Sources } from "./parts.tsx";

interface RecordProps extends Placed {
  record: knowledge.RecordDetail;
}

type History = OutputOf<typeof knowledge.getHistory>;

/** The same click on the same revision is the same request, so its retry key needs no storing. */
function editOf({ projectId, id, revision }: knowledge.RecordDetail): {
  projectId: string;
  expectedRevision: number;
  idempotencyKey: string;
} {
  return { projectId, expectedRevision: revision, idempotencyKey: `dashboard:${id}@${revision}` };
}

function ArchiveAction({ place, record }: RecordProps): Html {
  const t = place.locale.texts(knowledgeTexts);
  const isArchived = record.state === "archived";
  const [icon, label, done] = isArchived
    ? [ArchiveRestore, t.restore, t.actions.restored]
    : [Archive, t.archive, t.actions.archived];
  return record.kind === "thread" ? (
    <Action<typeof knowledge.updateThread>
      operation="knowledge_update_thread"
      input={{ ...editOf(record), threadId: record.id, state: isArchived ? "active" : "archived" }}
      icon={icon}
      done={done}
    >
      {label}
    </Action>
  ) : (
    <Action<typeof knowledge.archiveMemory | typeof knowledge.restoreMemory>
      operation={isArchived ? "knowledge_restore_memory" : "knowledge_archive_memory"}
      input={{ ...editOf(record), memoryId: record.id }}
      icon={icon}
      done={done}
    >
      {label}
    </Action>
  );
}

/** What the reader may do with a record. `replacements` are the memories that could supersede it. */
export function RecordActions({
  place,
  record,
  replacements = [],
}: RecordProps & { replacements?: knowledge.RecordSummary[] }): Html {
  const { locale, permissions } = place;
  const t = locale.texts(knowledgeTexts);
  const { id, kind, state, revision, title, body } = record;
  const mayWrite = permissions.includes("knowledge:write") && state !== "superseded";
  const isActiveMemory = kind === "memory" && state === "active";
  return (
    <div class="toolbar composers">
      {isActiveMemory && !record.approval && permissions.includes("knowledge:approve") && (
        <Action<typeof knowledge.approveMemory>
          operation="knowledge_approve_memory"
          input={{ ...editOf(record), memoryId: id }}
          icon={Check}
          look="primary"
          done={t.actions.approved}
        >
          {t.approve}
        </Action>
      )}
      {mayWrite && (kind === "task" || kind === "thread" || isActiveMemory) && (
        <EditComposer place={place} record={record} icon={Pencil} />
      )}
      {mayWrite && kind === "thread" && (
        <Composer
          place={place}
          label={t.makeTask}
          icon={ListPlus}
          operation="task_from_thread"
          subject={record}
          submit={t.create}
        >
          <RecordFields locale={locale} kind="task" values={{ title, body }} />
        </Composer>
      )}
      {mayWrite && kind !== "memory" && (
        <Composer
          place={place}
          label={t.remember}
          icon={Brain}
          operation="create_memory"
          subject={record}
          submit={t.create}
        >
          <RecordFields locale={locale} kind="memory" values={{ title, sources: [{ kind, id, revision }] }} />
        </Composer>
      )}
      {mayWrite && isActiveMemory && replacements.length > 0 && (
        <Composer
          place={place}
          label={t.supersede}
          icon={Replace}
          operation="supersede_memory"
          subject={record}
          expectedRevision={revision}
          submit={t.supersede}
          confirm={t.supersedeConfirm}
        >
          <ReplacementField locale={locale} candidates={replacements} />
        </Composer>
      )}
      {mayWrite && (kind === "thread" || kind === "memory") && <ArchiveAction place={place} record={record} />}
    </div>
  );
}

function Notices({ place, record }: RecordProps): Html {
  const t = place.locale.texts(knowledgeTexts);
  const { projectId, supersededBy, earlierApproval } = record;
  return (
    <>
      {place.here.revision && (
        <Callout tone="warn">
          {t.oldRevision(record.revision)}
          <a class="button" href={recordLink(projectId, record)}>
            {t.showCurrent}
          </a>
        </Callout>
      )}
      {supersededBy && (
        <Callout tone="neutral">
          {t.supersededBy(supersededBy.revision)} {earlierApproval && t.wasApproved(earlierApproval.revision)}
          <a class="button" href={recordLink(projectId, { kind: "memory", id: supersededBy.id })}>
            {t.showReplacement}
          </a>
        </Callout>
      )}
    </>
  );
}

function HistoryList({ place, record, history }: RecordProps & { history: History }): Html {
  const { locale } = place;
  const t = locale.texts(knowledgeTexts);
  const fields: Record<string, string | undefined> = t.fields;
  return (
    <section class="history">
      <h2>{t.history}</h2>
      <ol>
        {history.items.map(({ revision, action, changed, by, at }) => (
          <li>
            <a class="name" href={recordLink(record.projectId, record, revision)}>
              {t.revision(revision)} · {t.actions[action]}
            </a>
            {action === "updated" && <span>{changed.flatMap((name) => fields[name] ?? []).join(", ")}</span>}
            <span class="muted">
              {nameOf(locale, by)}, <Time locale={locale} at={at} />
            </span>
          </li>
        ))}
      </ol>
      <Pager place={place} nextOffset={history.nextOffset} parameter="historyOffset" />
    </section>
  );
}

export function RecordPage({
  place,
  record,
  history,
  children,
}: RecordProps & { history: History; children?: Child }): Html {
  const { locale } = place;
  const t = locale.texts(knowledgeTexts);
  const { projectId, id, kind, revision, threadId, legacyId, approval, sources } = record;
  return (
    <div class="record-page">
      <div class="stack">
        <Notices place={place} record={record} />
        <article class="card section">
          <header>
            <h2>{record.title}</h2>
            <div class="meta">
              <Labels locale={locale} record={record} />
              <span>
                {nameOf(locale, record.createdBy)}, <Time locale={locale} at={record.createdAt} />
              </span>
              <code>{`${kind}:${id}@${revision}`}</code>
              {legacyId && (
                <span>
                  {t.fields.legacyId}: {legacyId}
                </span>
              )}
              {threadId && (
                <a class="url" href={recordLink(projectId, { kind: "thread", id: threadId })}>
                  {t.showThread}
                </a>
              )}
            </div>
          </header>
          <Markdown text={record.body} />
          {sources && (
            <footer>
              <h3>{t.fields.sources}</h3>
              <Sources place={place} sources={sources} />
              {approval && <p class="good toned">{t.approvedBy(nameOf(locale, approval.by), approval.revision)}</p>}
            </footer>
          )}
        </article>
        {children}
      </div>
      <HistoryList place={place} record={record} history={history} />
    </div>
  );
}
