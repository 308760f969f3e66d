import { common } from "../../../views/i18n/common.ts";
import { serverTexts } from "../../../views/i18n/servers.ts";
import { Disk, Logs, ProjectSettings } from "../../../views/pages/project-tabs.tsx";
import { ServerLimits, ServerProfiles } from "../../../views/pages/settings.tsx";
import styles from "../../../views/styles/servers.css" with { type: "text" };
import { getRuntimeLogs, getServerCapacity, getStorage, listServerProfiles } from "../../features/servers/index.ts";
import type { DashboardModule } from "../module.ts";

export const serversModule: DashboardModule = {
  styles: [styles],
  projectTabs: [
    {
      tab: "logs",
      label: (locale) => locale.texts(serverTexts).logs,
      topics: ["logs"],
      async render(visit, project) {
        const input = { projectId: project.projectId, worktreePath: visit.query("worktree"), lines: 500, colour: true };
        return <Logs locale={visit.locale} project={project} log={await visit.call(getRuntimeLogs, input)} />;
      },
    },
    {
      tab: "disk",
      label: (locale) => locale.texts(serverTexts).disk,
      topics: ["storage"],
      async render(visit, project) {
        const { worktrees } = await visit.call(getStorage, { projectId: project.projectId });
        return <Disk locale={visit.locale} project={project} rows={worktrees} />;
      },
    },
    {
      tab: "settings",
      label: (locale) => locale.texts(common).settings,
      topics: [],
      async render(visit, project) {
        const { profiles } = await visit.call(listServerProfiles, {});
        return <ProjectSettings locale={visit.locale} project={project} profiles={profiles.map(({ name }) => name)} />;
      },
    },
  ],
  settingsTabs: [
    {
      tab: "servers",
      label: (locale) => locale.texts(serverTexts).servers,
      topics: [],
      render: async (visit) => (
        <>
          <ServerLimits locale={visit.locale} capacity={await visit.call(getServerCapacity, {})} />
          <ServerProfiles locale={visit.locale} profiles={(await visit.call(listServerProfiles, {})).profiles} />
        </>
      ),
    },
  ],
};
