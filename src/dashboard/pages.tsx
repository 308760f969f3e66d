import type { Child } from "hono/jsx";
import { LayoutDashboard, Settings } from "lucide-static";
import { Callout, type Html, PageHeader, Tabs } from "../../views/components/basics.tsx";
import { STATE_TONES } from "../../views/components/server-parts.tsx";
import { Failure } from "../../views/components/toast.tsx";
import { common } from "../../views/i18n/common.ts";
import { serverTexts } from "../../views/i18n/servers.ts";
import { link, projectLink } from "../../views/links.ts";
import { AddProject } from "../../views/pages/add-project.tsx";
import { Board, type RowExtras } from "../../views/pages/board.tsx";
import { Home } from "../../views/pages/home.tsx";
import { ProjectPage } from "../../views/pages/project.tsx";
import { AuditLog } from "../../views/pages/settings.tsx";
import { Frame } from "../../views/shell.tsx";
import { notFound, toAppError } from "../core/errors.ts";
import { listAudit } from "../features/activity/index.ts";
import { browseFolders, listProjects } from "../features/projects/index.ts";
import { getProjectStatus, listProjectStatuses } from "../features/servers/index.ts";
import { listWorktrees, type WorktreeRow } from "../features/worktrees/index.ts";
import type { Page, ProjectTab, SettingsTab } from "./module.ts";
import { MODULES } from "./modules/index.ts";
import type { Visit } from "./visit.ts";

/** A fault in one part is shown in its place, and the rest of the page still works. */
function failureIn({ locale }: Visit, thrown: unknown): Child {
  const error = toAppError(thrown);
  return (
    <Callout tone="bad">
      <Failure locale={locale} kind={error.kind} error={error} />
    </Callout>
  );
}

const rowParts = MODULES.flatMap(({ row }) => row ?? []);

const board: ProjectTab = {
  tab: "worktrees",
  label: (locale) => locale.texts(serverTexts).worktrees,
  topics: ["tick", "worktrees", ...rowParts.flatMap(({ topics }) => topics)],
  async render(visit, project) {
    const { locale } = visit;
    const { worktrees, repository } = await visit.call(listWorktrees, { projectId: project.projectId });
    const { projects } = await visit.call(listProjects, {});
    const extrasFor = (worktree: WorktreeRow): RowExtras => {
      const parts = rowParts.map((part) => part.render(locale, project, worktree));
      return { badges: parts.map(({ badges }) => badges), menu: parts.map(({ menu }) => menu) };
    };
    const hasSiblings = projects.filter((other) => other.repository === repository).length > 1;
    return (
      <Board locale={locale} project={project} worktrees={worktrees} extrasFor={extrasFor} hasSiblings={hasSiblings} />
    );
  },
};

const audit: SettingsTab = {
  tab: "audit",
  label: (locale) => locale.texts(serverTexts).audit,
  topics: ["audit"],
  render: async (visit) => <AuditLog locale={visit.locale} {...(await visit.call(listAudit, {}))} />,
};

const projectTabs = [board, ...MODULES.flatMap((module) => module.projectTabs ?? [])];
const settingsTabs = [...MODULES.flatMap((module) => module.settingsTabs ?? []), audit];

const PAGES: Page[] = [
  {
    view: "home",
    nav: { icon: LayoutDashboard, label: (locale) => locale.texts(common).overview },
    topics: ["tick", "reservations"],
    async render(visit) {
      const { projects } = await visit.call(listProjectStatuses, { everywhere: true });
      return { title: visit.locale.texts(common).overview, body: <Home locale={visit.locale} projects={projects} /> };
    },
  },
  {
    view: "add",
    topics: [],
    async render(visit) {
      const listing = await visit.call(browseFolders, { path: visit.query("path") });
      return {
        title: visit.locale.texts(common).addProject,
        body: <AddProject locale={visit.locale} listing={listing} />,
      };
    },
  },
  {
    view: "project",
    topics: ["reservations"],
    async render(visit) {
      const { locale } = visit;
      const project = await visit.call(getProjectStatus, { projectId: visit.query("project") });
      const shown = projectTabs.find(({ tab }) => tab === visit.query("tab")) ?? board;
      const tabs = projectTabs.map(({ tab, label }) => ({
        label: label(locale),
        href: projectLink(project.projectId, tab),
        current: tab === shown.tab,
      }));
      const content = await shown.render(visit, project).catch((error: unknown) => failureIn(visit, error));
      const body = (
        <ProjectPage locale={locale} project={project} tabs={tabs}>
          {content}
        </ProjectPage>
      );
      return { title: project.name, body, topics: shown.topics };
    },
  },
  ...MODULES.flatMap((module) => module.pages ?? []),
  {
    view: "settings",
    nav: { icon: Settings, label: (locale) => locale.texts(common).settings },
    topics: ["settings"],
    async render(visit) {
      const t = visit.locale.texts(common);
      const shown = settingsTabs.find(({ tab }) => tab === visit.query("tab")) ?? settingsTabs[0] ?? audit;
      const tabs = settingsTabs.map(({ tab, label }) => ({
        label: label(visit.locale),
        href: link("settings", { tab }),
        current: tab === shown.tab,
      }));
      const body = (
        <>
          <PageHeader title={t.settings} />
          <Tabs label={t.sections} tabs={tabs} />
          {await shown.render(visit)}
        </>
      );
      return { title: t.settings, body, topics: shown.topics };
    },
  },
];

/** The view that the query names, inside the frame. */
export async function renderPage(visit: Visit): Promise<Html> {
  const { locale } = visit;
  const t = locale.texts(common);
  const page = PAGES.find(({ view }) => view === (visit.query("view") ?? "home"));
  const rendering = page?.render(visit) ?? Promise.reject(notFound("no_page", t.noPage, ""));
  const {
    title,
    body,
    topics = [],
  } = await rendering.catch((error: unknown) => ({
    title: t.failure[toAppError(error).kind],
    body: failureIn(visit, error),
    topics: [],
  }));
  const pages = PAGES.flatMap(({ view, nav }) =>
    nav ? { label: nav.label(locale), icon: nav.icon, href: link(view), current: view === page?.view } : [],
  );
  const { projects } = await visit.call(listProjectStatuses, { everywhere: true });
  const projectLinks = projects.map(({ projectId, name, state }) => ({
    label: name,
    href: projectLink(projectId),
    current: projectId === visit.query("project"),
    tone: STATE_TONES[state],
  }));
  const allTopics = ["projects", "servers", ...(page?.topics ?? []), ...topics];
  return (
    <Frame locale={locale} title={title} topics={allTopics} pages={pages} projects={projectLinks}>
      {body}
    </Frame>
  );
}
