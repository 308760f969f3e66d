import script from "../../../views/client/features/review.js" with { type: "text" };
import { Badge, type Html } from "../../../views/components/basics.tsx";
import { PageLink } from "../../../views/components/page-link.tsx";
import { steeringTexts } from "../../../views/i18n/steering.ts";
import { projectLink } from "../../../views/links.ts";
import type { Side } from "../../../views/pages/compare.tsx";
import { AttemptComparison, AttemptGroups, StartAttempts } from "../../../views/pages/steering/attempts.tsx";
import { GiveUp, GoalBadge } from "../../../views/pages/steering/goal.tsx";
import type { ShownFile } from "../../../views/pages/worktrees/diff.tsx";
import styles from "../../../views/styles/steering.css" with { type: "text" };
import { listAgentTypes } from "../../features/agents/index.ts";
import type { ProjectStatus } from "../../features/servers/index.ts";
import {
  type AttemptView,
  compareAttempts,
  GoalStore,
  isOpen,
  listAttemptGroups,
} from "../../features/steering/index.ts";
import { listWorktrees, reviewWorktree } from "../../features/worktrees/index.ts";
import type { DashboardModule } from "../module.ts";
import type { Visit } from "../visit.ts";
import { readSide } from "./compare.tsx";
import { fitPatches } from "./worktrees-diff.tsx";

const LINES_OF_AN_ATTEMPT = 400;

async function renderComparison(visit: Visit, project: ProjectStatus, name: string): Promise<Html> {
  const { projectId } = project;
  const group = await visit.call(compareAttempts, { projectId, name });
  const readPatches = async ({ path, diff: summary }: AttemptView): Promise<ShownFile[]> => {
    if (!path || !summary) return [];
    const { files, diff } = await visit.call(reviewWorktree, { projectId, worktreePath: path });
    return fitPatches(files, diff, false, LINES_OF_AN_ATTEMPT);
  };
  const patches = await Promise.all(group.attempts.map(readPatches));
  const { worktrees } = await visit.call(listWorktrees, { projectId, freshness: "recent" });
  const readPreview = async ({ path }: AttemptView): Promise<Side | undefined> => {
    const worktree = worktrees.find((row) => row.path === path);
    return worktree && project.mode !== "direct" ? readSide(visit, project, worktree, "/") : undefined;
  };
  const sides = await Promise.all(group.attempts.map(readPreview));
  return <AttemptComparison locale={visit.locale} {...{ projectId, group, patches, sides }} />;
}

export const steeringModule: DashboardModule = {
  styles: [styles],
  scripts: [script],
  projectTabs: [
    {
      tab: "attempts",
      accounts: "operator",
      label: (locale) => locale.texts(steeringTexts).attempts,
      topics: ["attempts", "goals", "agents", "agent-types", "runs", "worktrees", "worktree-files"],
      async render(visit, project) {
        const [{ locale }, { projectId }] = [visit, project];
        const { groups } = await visit.call(listAttemptGroups, { projectId });
        const current = (groups.find(({ groupId }) => groupId === visit.query("group")) ?? groups[0])?.groupId;
        const { types } = await visit.call(listAgentTypes, {});
        const installed = types.filter((type) => type.installed).map(({ name }) => name);
        return (
          <div class="stack">
            {groups.length > 1 && <AttemptGroups {...{ locale, projectId, groups, current }} />}
            {current && (await renderComparison(visit, project, current))}
            <StartAttempts {...{ locale, projectId }} types={installed} />
          </div>
        );
      },
    },
  ],
  board: {
    topics: ["goals", "attempts"],
    async read(visit, { project: { projectId } }) {
      const { app, locale } = visit;
      const { groups } = await visit.call(listAttemptGroups, { projectId });
      return ({ path, agents = [] }) => {
        const goal = app.use(GoalStore).get(agents[0]?.id);
        const group = groups.find(({ paths }) => paths.length > 1 && paths.includes(path));
        const badges = [
          group && (
            <PageLink href={projectLink(projectId, "attempts", { group: group.groupId })}>
              <Badge>{locale.texts(steeringTexts).attempt}</Badge>
            </PageLink>
          ),
          // Once it is reached, the receipt says how things stand.
          goal && goal.state !== "verified" && <GoalBadge locale={locale} goal={goal} />,
        ];
        return { badges, menu: goal && isOpen(goal) && <GiveUp locale={locale} agentId={goal.agentId} /> };
      };
    },
  },
};
