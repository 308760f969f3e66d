import { Download } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type { ContextEntry, getThread, RecordSummary, TaskContext } from "../../../src/features/knowledge/index.ts";
import { Badge, type Html, Icon, Section, type Tone } from "../../components/basics.tsx";
import { Markdown } from "../../components/markdown.tsx";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import { BodyField, WriteForm } from "./forms.tsx";
import { Byline, type KnowledgeProps, Pager, RecordList, recordLink, Sources } from "./parts.tsx";

export function Discussion({
  place,
  thread,
  tasks,
}: KnowledgeProps & { thread: OutputOf<typeof getThread>; tasks: RecordSummary[] }): Html {
  const { locale, projectId, permissions } = place;
  const t = locale.texts(knowledgeTexts);
  return (
    <>
      {thread.replies.map((reply) => (
        <article class="card section" id={`record-${reply.id}`}>
          <a href={recordLink(projectId, reply)}>
            <Byline locale={locale} by={reply.createdBy} at={reply.createdAt} />
          </a>
          <Markdown text={reply.body} />
        </article>
      ))}
      <Pager place={place} nextOffset={thread.nextOffset} />
      {permissions.includes("knowledge:write") && thread.state === "active" && (
        <WriteForm place={place} operation="create_reply" subject={thread} submit={t.reply}>
          <BodyField label={t.yourReply} rows={3} required />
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

function Entry({ place, entry }: KnowledgeProps & { entry: ContextEntry }): Html {
  const t = place.locale.texts(knowledgeTexts);
  return (
    <div class="context-entry">
      <div class="row wrap">
        <span class="name">{entry.title}</span>
        {entry.linked && <Badge tone="accent">{t.linked}</Badge>}
        <span class="muted excerpt-label">
          {t.excerpt}
          {" · "}
          <a class="url" href={recordLink(place.projectId, { kind: "memory", id: entry.id })}>
            {t.fullRecord}
            <span class="visually-hidden">: {entry.title}</span>
          </a>
        </span>
      </div>
      <Markdown text={entry.excerpt} />
      <Sources place={place} sources={entry.sources} />
    </div>
  );
}

const SECTION_TONES = {
  approvedDecisions: "good",
  openQuestions: "accent",
  proposals: "warn",
  approvedNotes: "good",
} satisfies Record<string, Tone>;

export function NextSession({ place, context }: KnowledgeProps & { context: TaskContext }): Html {
  const t = place.locale.texts(knowledgeTexts);
  const { projectId, taskId, offset } = context;
  const names = (Object.keys(t.sections) as (keyof typeof t.sections)[]).filter((name) => context[name].length > 0);
  return (
    <Section id="next-session" title={t.context} body={names.length > 0 ? t.contextBody : t.contextEmpty}>
      {names.map((name) => (
        <div class={`context-group ${SECTION_TONES[name]}`}>
          <h3>{t.sections[name]}</h3>
          {context[name].map((entry) => (
            <Entry place={place} entry={entry} />
          ))}
        </div>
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

/** views/client/features/knowledge.js saves it as a file and removes it. */
export function ExportedFile({ name, content }: { name: string; content: string }): Html {
  return <span hidden data-file-name={name} data-file-content={JSON.stringify(content)} />;
}
