import type { Child } from "hono/jsx";
import { BadgeCheck } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type * as knowledge from "../../../src/features/knowledge/index.ts";
import { Callout, type Html, Icon, Time } from "../../components/basics.tsx";
import { Markdown } from "../../components/markdown.tsx";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import {
  Byline,
  type KnowledgeProps,
  knowledgeLink,
  Labels,
  Pager,
  principalName,
  recordLink,
  Sources,
} from "./parts.tsx";

export interface RecordProps extends KnowledgeProps {
  record: knowledge.RecordDetail;
}

type History = OutputOf<typeof knowledge.getHistory>;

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
    <section class="record-history">
      <h2>{t.history}</h2>
      <ol>
        {history.items.map(({ revision, action, changed, by, at }) => (
          <li class={action === "approved" ? "good" : "neutral"}>
            <a class="name" href={recordLink(record.projectId, record, revision)}>
              {t.revision(revision)} · {t.actions[action]}
            </a>
            {action === "updated" && <span>{t.changed(changed.flatMap((name) => fields[name] ?? []))}</span>}
            <span class="muted">
              {principalName(locale, by)}, <Time locale={locale} at={at} />
            </span>
          </li>
        ))}
      </ol>
      <Pager place={place} nextOffset={history.nextOffset} parameter="historyOffset" />
    </section>
  );
}

function Facts({ place, record }: RecordProps): Html {
  const t = place.locale.texts(knowledgeTexts);
  const { projectId, id, kind, revision, threadId, legacyId, tags = [] } = record;
  const facts: [string, Child][] = [
    [t.reference, <code>{`${kind}:${id}@${revision}`}</code>],
    [t.fields.legacyId, legacyId],
    [
      t.fields.tags,
      tags.length > 0 &&
        tags.map((tag) => (
          <a class="url" href={knowledgeLink(projectId, "search", { tags: tag })}>
            #{tag}
          </a>
        )),
    ],
    [
      t.kinds.thread,
      threadId && (
        <a class="url" href={recordLink(projectId, { kind: "thread", id: threadId })}>
          {t.showThread}
        </a>
      ),
    ],
  ];
  return (
    <dl class="record-facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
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
  const { approval, sources } = record;
  return (
    <div class="record-page">
      <div class="stack">
        <Notices place={place} record={record} />
        <article class="card section">
          <header>
            <h2>{record.title}</h2>
            <div class="meta">
              <Labels locale={locale} record={record} />
              <Byline locale={locale} by={record.createdBy} at={record.createdAt} />
            </div>
          </header>
          <Markdown text={record.body} />
          {sources && (
            <footer>
              <h3>{t.fields.sources}</h3>
              <Sources place={place} sources={sources} />
            </footer>
          )}
          {approval && (
            <p class="row good toned">
              <Icon svg={BadgeCheck} />
              {t.approvedBy(principalName(locale, approval.by), approval.revision)}
            </p>
          )}
        </article>
        {children}
      </div>
      <div class="stack">
        <Facts place={place} record={record} />
        <HistoryList place={place} record={record} history={history} />
      </div>
    </div>
  );
}
