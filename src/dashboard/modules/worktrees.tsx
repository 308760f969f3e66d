import { GitBranch, GitBranchPlus } from "lucide-static";
import { Empty, type Html } from "../../../views/components/basics.tsx";
import { worktreeTexts } from "../../../views/i18n/worktrees.ts";
import { link } from "../../../views/links.ts";
import { MergedBranches, Merges, Prunable, Removed } from "../../../views/pages/worktrees/cleanup.tsx";
import { Conflicts } from "../../../views/pages/worktrees/conflicts.tsx";
import { Commits } from "../../../views/pages/worktrees/diff.tsx";
import { Merge, Removal } from "../../../views/pages/worktrees/merge.tsx";
import { rowParts, worktreeAttention } from "../../../views/pages/worktrees/row.tsx";
import { NewWorktreePage, SetupPage } from "../../../views/pages/worktrees/start.tsx";
import styles from "../../../views/styles/worktrees.css" with { type: "text" };
import type { ProjectStatus } from "../../features/servers/index.ts";
import * as worktrees from "../../features/worktrees/index.ts";
import { findMatches } from "../log-search.ts";
import type { DashboardModule } from "../module.ts";
import { readProject } from "../statuses.ts";
import type { Visit } from "../visit.ts";
import { renderDiff } from "./worktrees-diff.tsx";

async function renderMerge(visit: Visit, { projectId }: ProjectStatus, worktree: worktrees.WorktreeRow): Promise<Html> {
  const { locale } = visit;
  const t = locale.texts(worktreeTexts);
  const task = { locale, projectId, worktree };
  if (worktree.missing) return <Removal {...task} />;
  const target = { projectId, worktreePath: worktree.path };
  const [check, { conflicts, defaultBranch }] = await Promise.all([
    visit.call(worktrees.checkMerge, target),
    visit.call(worktrees.checkConflicts, { ...target, freshness: "recent" }),
  ]);
  return (
    <>
      {check.into === worktree.branch ? (
        <Empty icon={GitBranch} title={t.isDefault} body={t.isDefaultBody} />
      ) : (
        <Merge {...task} check={check} conflicts={conflicts} defaultBranch={defaultBranch ?? check.into} />
      )}
      {!worktree.isMain && <Removal {...task} />}
    </>
  );
}

export const worktreesModule: DashboardModule = {
  styles: [styles],
  pages: [
    {
      view: "new-worktree",
      accounts: "operator",
      topics: [],
      async render(visit) {
        const { locale } = visit;
        const { projectId, name } = await readProject(visit);
        const body = <NewWorktreePage locale={locale} projectId={projectId} name={name} />;
        return { title: locale.texts(worktreeTexts).newWorktree, body };
      },
    },
    {
      view: "worktree-setup",
      accounts: "operator",
      topics: ["worktrees", "setup-logs"],
      async render(visit) {
        const { locale } = visit;
        const { projectId } = await readProject(visit);
        const log = await visit.call(worktrees.getSetupLog, {
          projectId,
          worktreePath: visit.query("worktree"),
          lines: 1_000,
          colour: true,
        });
        return {
          title: locale.texts(worktreeTexts).setupLog,
          body: (
            <SetupPage
              locale={locale}
              projectId={projectId}
              log={log}
              matches={await findMatches(visit, log.logFile)}
            />
          ),
        };
      },
    },
  ],
  projectTabs: [
    {
      tab: "conflicts",
      accounts: "viewer",
      label: (locale) => locale.texts(worktreeTexts).conflicts,
      topics: ["worktrees"],
      async render(visit, { projectId }) {
        const forecast = await visit.call(worktrees.checkConflicts, { projectId, freshness: "recent" });
        return <Conflicts locale={visit.locale} projectId={projectId} {...forecast} />;
      },
    },
    {
      tab: "cleanup",
      accounts: "operator",
      label: (locale) => locale.texts(worktreeTexts).cleanup,
      topics: ["worktrees"],
      async render(visit, { projectId }) {
        const [prunable, removed, { merges }] = await Promise.all([
          visit.call(worktrees.listPrunableWorktrees, { projectId }),
          visit.call(worktrees.listRemovedWorktrees, { projectId }),
          visit.call(worktrees.listMerges, { projectId }),
        ]);
        return (
          <>
            <Prunable locale={visit.locale} projectId={projectId} candidates={prunable.worktrees} />
            <MergedBranches locale={visit.locale} projectId={projectId} branches={prunable.branches} />
            <Removed locale={visit.locale} projectId={projectId} removals={removed.worktrees} />
            <Merges locale={visit.locale} projectId={projectId} merges={merges} />
          </>
        );
      },
    },
  ],
  worktreeTabs: [
    {
      tab: "diff",
      accounts: "viewer",
      label: (locale) => locale.texts(worktreeTexts).diff,
      topics: ["worktree-files", "reviews", "agents"],
      render: renderDiff,
    },
    {
      tab: "commits",
      accounts: "viewer",
      label: (locale) => locale.texts(worktreeTexts).commits,
      topics: [],
      count: ({ ahead }) => ahead,
      async render(visit, { projectId }, { path }) {
        const { commits } = await visit.call(worktrees.reviewWorktree, { projectId, worktreePath: path, patch: false });
        return <Commits locale={visit.locale} commits={commits} />;
      },
    },
    {
      tab: "merge",
      accounts: "operator",
      label: (locale) => locale.texts(worktreeTexts).merge,
      topics: ["worktree-files"],
      render: renderMerge,
    },
  ],
  board: {
    topics: ["worktrees"],
    read:
      ({ locale }, { project: { projectId }, defaultBranch }) =>
      (worktree) =>
        rowParts({ locale, projectId, worktree }, defaultBranch),
  },
  attention: {
    topics: ["worktrees"],
    async list(visit, listings) {
      const lists = listings.map(async (listing) => {
        const { projectId } = listing.project;
        const { requests } = await visit.call(worktrees.listMergeRequests, { projectId, freshness: "recent" });
        return worktreeAttention(visit.locale, listing.project, listing, requests);
      });
      return (await Promise.all(lists)).flat();
    },
  },
  commands: ({ locale }, projects) =>
    projects.map(({ projectId, name }) => ({
      label: locale.texts(worktreeTexts).newWorktree,
      icon: GitBranchPlus,
      hint: name,
      href: link("new-worktree", { project: projectId }),
    })),
};
