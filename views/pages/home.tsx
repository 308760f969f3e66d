import { FolderGit2, Plus } from "lucide-static";
import type { ProjectStatus } from "../../src/features/servers/index.ts";
import { Empty, type Html, Icon, type Localized, PageHeader, Status } from "../components/basics.tsx";
import { Holder, ServerStatus, ServerUrl } from "../components/server-parts.tsx";
import { common } from "../i18n/common.ts";
import { serverTexts } from "../i18n/servers.ts";
import { link, projectLink } from "../links.ts";

function ProjectRow({ locale, project }: Localized & { project: ProjectStatus }): Html {
  const t = locale.texts(serverTexts);
  const memory = project.servers.reduce((sum, { usage }) => sum + (usage?.memoryBytes ?? 0), 0);
  const active = project.servers.find((server) => server.active);
  return (
    <tr id={`project-${project.projectId}`}>
      <td>
        <a class="name truncate" href={projectLink(project.projectId)}>
          {project.name}
        </a>
      </td>
      <td>
        <ServerUrl url={project.url} />
      </td>
      <td>{active ? <span class="truncate">{active.branch}</span> : <span class="muted">{t.noActive}</span>}</td>
      <td>
        {project.up ? <ServerStatus locale={locale} state={project.state} /> : <Status tone="neutral">{t.down}</Status>}
      </td>
      <td>{project.reservation && <Holder locale={locale} reservation={project.reservation} />}</td>
      <td class="number">{memory > 0 && locale.bytes(memory)}</td>
    </tr>
  );
}

export function Home({ locale, projects }: Localized & { projects: ProjectStatus[] }): Html {
  const t = { ...locale.texts(common), ...locale.texts(serverTexts) };
  const add = (
    <a class="button primary" href={link("add")}>
      <Icon svg={Plus} />
      {t.addProject}
    </a>
  );
  return (
    <>
      <PageHeader title={t.overview}>{projects.length > 0 && add}</PageHeader>
      {projects.length === 0 ? (
        <Empty icon={FolderGit2} title={t.noProjects} body={t.noProjectsBody} command="wts up">
          {add}
        </Empty>
      ) : (
        <table class="card table">
          <thead>
            <tr>
              {[t.project, t.stableUrl, t.activeWorktree, t.server, t.holder].map((title) => (
                <th>{title}</th>
              ))}
              <th class="number">{t.memory}</th>
            </tr>
          </thead>
          <tbody>
            {projects.map((project) => (
              <ProjectRow locale={locale} project={project} />
            ))}
          </tbody>
        </table>
      )}
    </>
  );
}
