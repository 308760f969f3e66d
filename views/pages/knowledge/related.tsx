import { Download } from "lucide-static";
import type { OutputOf } from "../../../src/core/operation.ts";
import type { ContextEntry, getThread, RecordSummary, TaskContext } from "../../../src/features/knowledge/index.ts";
import { Badge, type Html, Icon, Section, Time } from "../../components/basics.tsx";
import { Markdown } from "../../components/markdown.tsx";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import { BodyField, WriteForm } from "./forms.tsx";
import { nameOf, Pager, type Placed, RecordList, recordLink, Sources } from "./parts.tsx";

export function Discussion({
  place,
  thread,
  tasks,
}: Placed & { thread: OutputOf<typeof getThread>; tasks: RecordSummary[] }): Html {
  const { locale, projectId, permissions } = place;
  const t = locale.texts(knowledgeTexts);
  return (
    <>
      {thread.replies.map((reply) => (
        <article class="card section" id={`record-${reply.id}`}>
          <a class="row" href={recordLink(projectId, reply)}>
            <span class="name truncate">{nameOf(locale, reply.createdBy)}</span>
            <span class="muted">
              <Time locale={locale} at={reply.createdAt} />
            </span>
          </a>
          <Markdown text={reply.body} />
        </article>
      ))}
      <Pager place={place} nextOffset={thread.nextOffset} />
      {permissions.includes("knowledge:write") && thread.state === "active" && (
        <WriteForm place={place} operation="create_reply" subject={thread} submit={t.reply}>
          <BodyField label={t.yourReply} required />
        </WriteForm>
      )}
      {tasks.length > 0 && (
        <>
          <h2>{t.tasksOfThread}</h2>
          <RecordList locale={locale} items={tasks} />
        </>
      )}
    </>
  );
}

function Entry({ place, entry }: Placed & { entry: ContextEntry }): Html {
  const t = place.locale.texts(knowledgeTexts);
  return (
    <div class="context-entry">
      <div class="row wrap">
        <a class="name" href={recordLink(place.projectId, { kind: "memory", id: entry.id })}>
          {entry.title}
        </a>
        {entry.linked && <Badge tone="accent">{t.linked}</Badge>}
      </div>
      <p class="excerpt">
        <span class="muted">{t.excerpt}: </span>
        {entry.excerpt}
      </p>
      <Sources place={place} sources={entry.sources} />
    </div>
  );
}

export function NextSession({ place, context }: Placed & { context: TaskContext }): Html {
  const t = place.locale.texts(knowledgeTexts);
  const { projectId, taskId, offset } = context;
  const names = (Object.keys(t.sections) as (keyof typeof t.sections)[]).filter((name) => context[name].length > 0);
  return (
    <Section id="next-session" title={t.context} body={names.length > 0 ? t.contextBody : t.contextEmpty}>
      {names.map((name) => (
        <>
          <h3>{t.sections[name]}</h3>
          {context[name].map((entry) => (
            <Entry place={place} entry={entry} />
          ))}
        </>
      ))}
      <Pager place={place} nextOffset={context.nextOffset} />
      {place.permissions.includes("knowledge:export") && (
        <div class="toolbar">
          {["Markdown", "JSON"].map((format) => (
            <button
              type="button"
              class="button"
              hx-post="/ui/knowledge/export"
              hx-vals={JSON.stringify({ projectId, taskId, offset, format: format.toLowerCase() })}
              hx-target="#toasts"
              hx-swap="beforeend"
            >
              <Icon svg={Download} />
              {t.exportAs(format)}
            </button>
          ))}
        </div>
      )}
    </Section>
  );
}

/** views/client/knowledge.js saves it as a file and removes it. */
export function ExportedFile({ name, content }: { name: string; content: string }): Html {
  return <span hidden data-file-name={name} data-file-content={JSON.stringify(content)} />;
}
