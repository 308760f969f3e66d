import { serverTexts } from "../../../views/i18n/servers.ts";
import { projectLink } from "../../../views/links.ts";
import { Board } from "../../../views/pages/board.tsx";
import { ProjectPage } from "../../../views/pages/project.tsx";
import { listProjects } from "../../features/projects/index.ts";
import { inStackOrder } from "../../presentation/stack-order.ts";
import { loadListing, loadRowParts, ROW_TOPICS } from "../listings.ts";
import { type Page, type ProjectTab, tabsFor } from "../module.ts";
import { MODULES } from "../modules/index.ts";
import { readProject } from "../statuses.ts";
import type { Visit } from "../visit.ts";
import { renderFailure } from "./failure.tsx";

export async function hasSiblingProjects(visit: Visit, repository: string): Promise<boolean> {
  const { projects } = await visit.call(listProjects, {});
  return projects.filter((project) => project.repository === repository).length > 1;
}

const board: ProjectTab = {
  tab: "worktrees",
  accounts: "viewer",
  label: (locale) => locale.texts(serverTexts).worktrees,
  topics: ROW_TOPICS,
  async render(visit, project) {
    const listing = await loadListing(visit, project);
    const above = await Promise.all(MODULES.map((module) => module.aboveBoard?.(visit, project)));
    return (
      <>
        {above}
        <Board
          locale={visit.locale}
          project={project}
          worktrees={listing.worktrees}
          upstreamLead={listing.upstreamLead}
          notices={listing.notices}
          inStackOrder={inStackOrder}
          sort={visit.query("sort")}
          partsOf={await loadRowParts(visit, listing)}
          hasSiblings={await hasSiblingProjects(visit, listing.repository)}
        />
      </>
    );
  },
};

export const PROJECT_TABS: ProjectTab[] = [board, ...MODULES.flatMap((module) => module.projectTabs ?? [])];

export const projectPage: Page = {
  view: "project",
  accounts: "viewer",
  tabs: PROJECT_TABS,
  topics: ["reservations"],
  async render(visit) {
    const { locale } = visit;
    const project = await readProject(visit);
    const shown = PROJECT_TABS.find(({ tab }) => tab === visit.query("tab")) ?? board;
    const tabs = tabsFor(project, PROJECT_TABS).map(({ tab, label }) => ({
      label: label(locale),
      href: projectLink(project.projectId, tab),
      current: tab === shown.tab,
    }));
    const content = await shown.render(visit, project).catch((error: unknown) => renderFailure(visit, error));
    const body = (
      <ProjectPage locale={locale} project={project} tabs={tabs}>
        {content}
      </ProjectPage>
    );
    return { title: project.name, body, topics: shown.topics };
  },
};
