import type { Child } from "hono/jsx";
import { BookOpen } from "lucide-static";
import script from "../../../views/client/features/knowledge.js" with { type: "text" };
import { Callout } from "../../../views/components/basics.tsx";
import { Failure } from "../../../views/components/failure.tsx";
import { knowledgeTexts } from "../../../views/i18n/knowledge.ts";
import { KnowledgeFrame } from "../../../views/pages/knowledge/frame.tsx";
import { ListTab, SearchTab, TAB_ICONS } from "../../../views/pages/knowledge/lists.tsx";
import { type KnowledgeContext, type KnowledgeTab, knowledgeLink } from "../../../views/pages/knowledge/parts.tsx";
import { RecordPage } from "../../../views/pages/knowledge/record.tsx";
import { RecordActions } from "../../../views/pages/knowledge/record-actions.tsx";
import { Discussion, NextSession } from "../../../views/pages/knowledge/related.tsx";
import styles from "../../../views/styles/knowledge.css" with { type: "text" };
import markdownStyles from "../../../views/styles/markdown.css" with { type: "text" };
import { toAppError } from "../../core/errors.ts";
import type { InputOf } from "../../core/operations/operation.ts";
import { getIdentity } from "../../features/identity/index.ts";
import * as knowledge from "../../features/knowledge/index.ts";
import type { DashboardModule } from "../module.ts";
import type { Visit } from "../visit.ts";
import { repositoriesWithoutKnowledge } from "./knowledge-access.tsx";
import { knowledgeRoutes, splitItems } from "./knowledge-routes.tsx";

const TABS: KnowledgeTab[] = ["backlog", "discussions", "memory", "search"];
const FILTERS = ["show", "q", "type", "state", "tags", "legacyId", "inactive"];
const PARAMETERS = ["knowledgeProject", "knowledgeTab", "record", "revision", "offset", "historyOffset", ...FILTERS];

function parseNumber(text: string | undefined): number | undefined {
  return text === undefined ? undefined : Number(text);
}

/** For a list that is shown with no pager. */
async function readAllPages<T>(
  read: (offset: number) => Promise<{ items: T[]; nextOffset: number | null }>,
): Promise<T[]> {
  const items: T[] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const page = await read(offset);
    items.push(...page.items);
    offset = page.nextOffset;
  }
  return items;
}

async function withCitable(visit: Visit, place: KnowledgeContext): Promise<KnowledgeContext> {
  if (!place.permissions.includes("knowledge:write")) return place;
  const lists = [knowledge.listTasks, knowledge.listThreads, knowledge.listMemories];
  const pages = await Promise.all(lists.map((list) => visit.call(list, { projectId: place.projectId })));
  return { ...place, citable: pages.flatMap(({ items }) => items) };
}

async function renderList(visit: Visit, place: KnowledgeContext, tab: KnowledgeTab): Promise<Child> {
  const { projectId, here } = place;
  const paging = { projectId, offset: parseNumber(here.offset) };
  if (tab === "search") {
    const filters = { types: here.type ? [here.type] : knowledge.KINDS, state: here.state, legacyId: here.legacyId };
    const input = {
      ...paging,
      ...filters,
      query: here.q,
      tags: splitItems(here.tags ?? "", ","),
      includeInactive: Boolean(here.inactive),
    };
    return (
      <SearchTab
        place={{ ...place, terms: knowledge.splitTerms(here.q ?? "") }}
        page={await visit.call(knowledge.search, input as InputOf<typeof knowledge.search>)}
      />
    );
  }
  const list = { backlog: knowledge.listTasks, discussions: knowledge.listThreads, memory: knowledge.listMemories }[
    tab
  ];
  const isApproval = here.show === "approved" || here.show === "proposed";
  const filter = isApproval ? { approved: here.show === "approved" } : { state: here.show };
  return (
    <ListTab
      place={tab === "memory" ? await withCitable(visit, place) : place}
      tab={tab}
      page={await visit.call(list, { ...paging, ...filter } as InputOf<typeof list>)}
    />
  );
}

async function renderRelated(visit: Visit, place: KnowledgeContext, record: knowledge.RecordDetail): Promise<Child> {
  const { projectId, id, kind } = record;
  const paging = { projectId, offset: parseNumber(place.here.offset) };
  const memories = kind === "memory" ? (await visit.call(knowledge.listMemories, { projectId, limit: 100 })).items : [];
  return (
    <>
      <RecordActions
        place={await withCitable(visit, place)}
        record={record}
        replacements={memories.filter((other) => other.id !== id)}
      />
      {kind === "task" && (
        <NextSession place={place} context={await visit.call(knowledge.getTaskContext, { ...paging, taskId: id })} />
      )}
      {kind === "thread" && (
        <Discussion
          place={place}
          thread={await visit.call(knowledge.getThread, { ...paging, threadId: id, limit: 100 })}
          tasks={await readAllPages((offset) => visit.call(knowledge.listTasks, { projectId, threadId: id, offset }))}
        />
      )}
    </>
  );
}

async function renderRecord(visit: Visit, place: KnowledgeContext, recordId: string): Promise<Child> {
  const { projectId, here } = place;
  const record = await visit.call(knowledge.getRecord, { projectId, recordId, revision: parseNumber(here.revision) });
  const history = await visit.call(knowledge.getHistory, {
    projectId,
    recordId,
    offset: parseNumber(here.historyOffset),
  });
  return (
    <RecordPage place={place} record={record} history={history}>
      {here.revision ? null : await renderRelated(visit, place, record)}
    </RecordPage>
  );
}

async function renderKnowledge(visit: Visit): Promise<Child> {
  const { locale } = visit;
  const identity = await visit.call(getIdentity, {});
  const here = Object.fromEntries(PARAMETERS.map((name) => [name, visit.query(name)]));
  const projects = identity.projects.filter(({ permissions }) => permissions.includes("knowledge:read"));
  const projectId = here.knowledgeProject ?? projects[0]?.id;
  const project = projects.find(({ id, name }) => id === projectId || name === projectId);
  const tab = TABS.find((name) => name === here.knowledgeTab) ?? "backlog";
  // A project that the reader may not see is still asked for: the refusal says what is missing.
  const place = projectId && {
    locale,
    here,
    projectId: project?.id ?? projectId,
    permissions: project?.permissions ?? [],
  };
  const rendering = place
    ? here.record
      ? renderRecord(visit, place, here.record)
      : renderList(visit, place, tab)
    : undefined;
  const content = await rendering?.catch((thrown: unknown) => {
    const error = toAppError(thrown);
    return (
      <Callout tone="bad">
        <Failure locale={locale} error={error} />
      </Callout>
    );
  });
  return (
    <KnowledgeFrame
      locale={locale}
      identity={{ ...identity, projects }}
      project={project}
      tab={tab}
      bare={identity.principal.kind === "owner" && !content ? await repositoriesWithoutKnowledge(visit) : []}
    >
      {content}
    </KnowledgeFrame>
  );
}

export const knowledgeModule: DashboardModule = {
  styles: [markdownStyles, styles],
  scripts: [script],
  routes: knowledgeRoutes,
  async commands(visit) {
    const t = visit.locale.texts(knowledgeTexts);
    const items = await readAllPages((offset) => visit.call(knowledge.listProjects, { offset }));
    return items.flatMap(({ id, name }) =>
      TABS.map((tab) => ({
        label: t.tabs[tab],
        icon: TAB_ICONS[tab],
        hint: `${t.knowledge} · ${name}`,
        href: knowledgeLink(id, tab),
      })),
    );
  },
  pages: [
    {
      view: "knowledge",
      accounts: "anyone",
      nav: { icon: BookOpen, label: (locale) => locale.texts(knowledgeTexts).knowledge },
      topics: ["knowledge", "knowledge-access"],
      render: async (visit) => ({
        title: visit.locale.texts(knowledgeTexts).knowledge,
        body: await renderKnowledge(visit),
      }),
    },
  ],
};
