import { CircleUser, SearchX } from "lucide-static";
import type { Html } from "../../../views/components/basics.tsx";
import { Empty } from "../../../views/components/basics.tsx";
import { Advice, failureTitle } from "../../../views/components/failure.tsx";
import { Remedies } from "../../../views/components/remedies.tsx";
import { STATE_TONES } from "../../../views/components/server-parts.tsx";
import { common } from "../../../views/i18n/common.ts";
import { translate } from "../../../views/i18n/messages.ts";
import { link, projectLink } from "../../../views/links.ts";
import { Frame } from "../../../views/shell.tsx";
import { roleRequiredError } from "../../core/callers/roles.ts";
import { notFound, toAppError } from "../../core/errors.ts";
import { ChangeDetectors } from "../../core/events/change-detectors.ts";
import type { Topic } from "../../core/events/events.ts";
import { ATTENTION_TOPICS } from "../attention.ts";
import type { Page } from "../module.ts";
import { MODULES } from "../modules/index.ts";
import { findClosedPart } from "../reader.ts";
import { readAllProjects } from "../statuses.ts";
import type { Visit } from "../visit.ts";
import { addPage, homePage } from "./home.tsx";
import { projectPage } from "./project.tsx";
import { settingsPage } from "./settings.tsx";
import { worktreePage } from "./worktree.tsx";

type Rendered = Awaited<ReturnType<Page["render"]>>;

export const PAGES: Page[] = [
  homePage,
  addPage,
  projectPage,
  worktreePage,
  ...MODULES.flatMap((module) => module.pages ?? []),
  settingsPage,
];

function failedPage({ locale }: Visit, thrown: unknown): Rendered {
  const t = locale.texts(common);
  const error = toAppError(thrown);
  const title = failureTitle(locale, error);
  const body = (
    <>
      <h1>{title}</h1>
      <Empty icon={SearchX} title={translate(locale, error.message)}>
        <Advice locale={locale} error={error} />
        <Remedies locale={locale} remedies={error.remedies} />
        <a class="button" href="/">
          {t.backToOverview}
        </a>
      </Empty>
    </>
  );
  return { title, body };
}

async function renderIfAllowed(visit: Visit, page: Page | undefined): Promise<Rendered> {
  if (!page) throw notFound("no_page", visit.locale.texts(common).noPage, "");
  const closed = findClosedPart(visit, page, visit.parameters);
  if (closed) throw roleRequiredError(closed.accounts);
  return page.render(visit);
}

/** The view that the query names, inside the frame. */
export async function renderPage(visit: Visit): Promise<Html> {
  const { locale } = visit;
  const page = PAGES.find(({ view }) => view === (visit.query("view") ?? "home"));
  const rendering = renderIfAllowed(visit, page);
  const { title, body, topics = [] } = await rendering.catch((error: unknown) => failedPage(visit, error));
  const pages = PAGES.flatMap(({ view, nav }) =>
    nav ? { label: nav.label(locale), icon: nav.icon, href: link(view), current: view === page?.view } : [],
  );
  const { account, name } = visit.caller;
  if (account) pages.push({ label: name, icon: CircleUser, href: link("account"), current: page?.view === "account" });
  const projects = await readAllProjects(visit);
  const projectLinks = projects.map(({ projectId, name, state }) => ({
    label: name,
    href: projectLink(projectId),
    current: projectId === visit.query("project"),
    tone: STATE_TONES[state],
  }));
  const followed: Topic[] = ["projects", "servers", "server-profiles", ...(page?.topics ?? []), ...topics];
  return (
    <Frame
      locale={locale}
      title={title}
      topics={followed}
      sampledTopics={visit.app.use(ChangeDetectors).sampledAmong(followed)}
      attentionTopics={ATTENTION_TOPICS}
      pages={pages}
      projects={projectLinks}
    >
      {body}
    </Frame>
  );
}
