import script from "../../../views/client/features/shares.js" with { type: "text" };
import { shareTexts } from "../../../views/i18n/shares.ts";
import { worktreeLink, worktreeName } from "../../../views/links.ts";
import { OpeningPreview, SharedBadge, ShareMenuItem, ShareTab, StopSharing } from "../../../views/pages/shares.tsx";
import styles from "../../../views/styles/shares.css" with { type: "text" };
import { hasRole } from "../../core/callers/caller.ts";
import { notFound } from "../../core/errors.ts";
import { listSharedWorktrees, listShares, openPreview } from "../../features/shares/index.ts";
import type { DashboardModule, Page } from "../module.ts";
import { readAllProjects } from "../statuses.ts";

/** `/?view=preview&url=…` leads a browser on another device to what that URL is on the controller's machine. */
const previewPage: Page = {
  view: "preview",
  accounts: "viewer",
  topics: [],
  async render(visit) {
    const { locale } = visit;
    const url = URL.parse(visit.query("url") ?? "");
    const project = (await readAllProjects(visit)).find((one) => new URL(one.url).port === url?.port);
    if (!url || !project)
      throw notFound("project_not_found", "No project has that address.", "Open a preview's link from the board.");
    const input = { projectId: project.projectId, url: url.href, dashboardHost: new URL(visit.origin).host };
    const opened = await visit.call(openPreview, input);
    return { title: locale.texts(shareTexts).opening, body: <OpeningPreview locale={locale} url={opened.url} /> };
  },
};

export const sharesModule: DashboardModule = {
  styles: [styles],
  scripts: [script],
  pages: [previewPage],
  worktreeTabs: [
    {
      tab: "share",
      needsServer: true,
      accounts: "operator",
      label: (locale) => locale.texts(shareTexts).share,
      topics: ["shares"],
      async render(visit, { projectId }, worktree) {
        const { shares, hosts } = await visit.call(listShares, { projectId });
        return (
          <ShareTab
            locale={visit.locale}
            target={{ projectId, worktreePath: worktree.path }}
            branch={worktreeName(worktree)}
            shares={shares.filter((share) => share.worktree === worktree.path)}
            hosts={hosts}
          />
        );
      },
    },
  ],
  board: {
    topics: ["shares"],
    read({ app, caller, locale }, { repository, project: { projectId } }) {
      const shared = listSharedWorktrees(app, projectId);
      const mayShare = hasRole(caller, repository, "operator");
      return ({ path, missing }) => {
        const until = shared.get(path);
        const href = worktreeLink(projectId, path, "share");
        return {
          badges: until && <SharedBadge locale={locale} href={mayShare ? href : undefined} until={until} />,
          menu: [
            mayShare && !missing && <ShareMenuItem locale={locale} href={href} />,
            mayShare && until && <StopSharing locale={locale} input={{ projectId, worktreePath: path }} />,
          ],
        };
      };
    },
  },
};
