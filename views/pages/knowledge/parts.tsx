import type { Permission, Principal } from "../../../src/features/identity/index.ts";
import type { CheckedSource, Kind, RecordSummary, State } from "../../../src/features/knowledge/index.ts";
import { Badge, type Html, type Localized, Status, Time, type Tone } from "../../components/basics.tsx";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import type { Locale } from "../../i18n/locale.ts";
import { link } from "../../links.ts";

export type KnowledgeTab = "backlog" | "discussions" | "memory" | "search";
export type Parameters = Record<string, string | undefined>;

/** Where the reader is, and what they may do there. */
export interface Place extends Localized {
  projectId: string;
  permissions: Permission[];
  /** The query of the page that is shown. */
  here: Parameters;
}

export interface Placed {
  place: Place;
}

export interface Paged<T> {
  items: T[];
  nextOffset: number | null;
}

export const TAB_OF: Record<Kind, KnowledgeTab> = {
  task: "backlog",
  thread: "discussions",
  reply: "discussions",
  memory: "memory",
};

export function knowledgeLink(
  knowledgeProject: string,
  knowledgeTab?: KnowledgeTab,
  parameters: Parameters = {},
): string {
  return link("knowledge", { knowledgeProject, knowledgeTab, ...parameters });
}

export function recordLink(projectId: string, { kind, id }: { kind: Kind; id: string }, revision?: number): string {
  return knowledgeLink(projectId, TAB_OF[kind], { record: id, revision: revision?.toString() });
}

export function nameOf(locale: Locale, { kind, name }: Principal): string {
  return kind === "owner" ? locale.texts(knowledgeTexts).owner : name;
}

const STATE_TONES: Partial<Record<State, Tone>> = { in_progress: "accent", blocked: "bad", done: "good" };

type Labelled = Pick<RecordSummary, "kind" | "state" | "priority" | "category" | "approval" | "tags">;

/** A record's state, priority, category and tags. */
export function Labels({ locale, record }: Localized & { record: Labelled }): Html {
  const t = locale.texts(knowledgeTexts);
  const { kind, state, priority, category, approval, tags = [] } = record;
  return (
    <>
      {tags.map((tag) => (
        <span class="muted">#{tag}</span>
      ))}
      {priority && priority !== "normal" && (
        <Badge tone={priority === "urgent" ? "bad" : priority === "high" ? "warn" : "neutral"}>
          {t.priorities[priority]}
        </Badge>
      )}
      {category && <Badge>{t.categories[category]}</Badge>}
      {state !== "active" && (
        <Status tone={STATE_TONES[state] ?? "neutral"}>{{ ...t.taskStates, ...t.otherStates }[state]}</Status>
      )}
      {state === "active" && kind === "memory" && (
        <Status tone={approval ? "good" : "warn"}>{approval ? t.approved : t.proposed}</Status>
      )}
    </>
  );
}

export function RecordList({
  locale,
  items,
  withKinds,
}: Localized & { items: RecordSummary[]; withKinds?: boolean }): Html {
  const t = locale.texts(knowledgeTexts);
  return (
    <ul class="card records">
      {items.map((record) => (
        <li id={`record-${record.id}`}>
          <a href={recordLink(record.projectId, record)}>
            <span class="record-text">
              <span class="name truncate">{record.title}</span>
              <span class="muted truncate">{record.excerpt}</span>
            </span>
            <span class="row wrap">
              {withKinds && <span class="muted">{t.kinds[record.kind]}</span>}
              {record.replyCount !== undefined && <span class="muted">{t.replies(record.replyCount)}</span>}
              <Labels locale={locale} record={record} />
              <Time locale={locale} at={record.updatedAt} />
            </span>
          </a>
        </li>
      ))}
    </ul>
  );
}

/** `parameter` names the offset in the query, as a page may have several lists. */
export function Pager({
  place,
  nextOffset,
  parameter = "offset",
}: Placed & { nextOffset: number | null; parameter?: string }): Html {
  const t = place.locale.texts(knowledgeTexts);
  const to = (offset?: number): string => link("knowledge", { ...place.here, [parameter]: offset?.toString() });
  return (
    <div class="toolbar pager">
      {place.here[parameter] && (
        <a class="button" href={to()}>
          {t.firstPage}
        </a>
      )}
      {nextOffset !== null && (
        <a class="button" href={to(nextOffset)}>
          {t.nextPage}
        </a>
      )}
    </div>
  );
}

export function Sources({ place, sources }: Placed & { sources: CheckedSource[] }): Html {
  const t = place.locale.texts(knowledgeTexts);
  return (
    <ul class="sources">
      {sources.map((source) =>
        source.kind === "link" ? (
          <li>
            <a class="url" href={source.url} target="_blank" rel="noopener noreferrer">
              {source.url}
            </a>
          </li>
        ) : (
          <li>
            <a class="url" href={recordLink(place.projectId, source, source.stale ? source.revision : undefined)}>
              {t.kinds[source.kind]}: {source.title}
            </a>
            <span class="muted">{t.revision(source.revision)}</span>
            {source.stale && <Badge tone="warn">{t.stale(source.currentRevision)}</Badge>}
            {source.inactive && <Badge tone="warn">{t.inactive}</Badge>}
          </li>
        ),
      )}
    </ul>
  );
}
