import { basename } from "node:path";
import { Bot } from "lucide-static";
import script from "../../../views/client/features/agents.js" with { type: "text" };
import { type Html, PageHeader } from "../../../views/components/basics.tsx";
import { agentTexts } from "../../../views/i18n/agents.ts";
import { AgentDetail, StartAgent } from "../../../views/pages/agents/detail.tsx";
import { AgentGroup, AgentsPage } from "../../../views/pages/agents/list.tsx";
import { agentAttention, agentLocation, agentRowParts, agentsNeedingUser } from "../../../views/pages/agents/parts.tsx";
import styles from "../../../views/styles/agents.css" with { type: "text" };
import type { Topic } from "../../core/events/events.ts";
import {
  type AgentView,
  getAgentConversation,
  getAgentLogs,
  listAgentTypes,
  monitorAgents,
} from "../../features/agents/index.ts";
import { findMatches } from "../log-search.ts";
import type { DashboardModule } from "../module.ts";
import type { Visit } from "../visit.ts";
import { agentRoutes } from "./agents-routes.tsx";

const TOPICS: Topic[] = ["agents", "external-agents", "agent-output", "agent-usage", "agent-screen", "worktrees"];

async function renderAgentDetail(visit: Visit, agent: AgentView): Promise<Html> {
  const hasTranscript = agent.ours && agent.mode !== "placeholder";
  const conversation = hasTranscript ? await visit.call(getAgentConversation, { agent: agent.id }) : undefined;
  const hasScreen = agent.live && agent.mode === "tmux";
  const screen = hasScreen ? (await visit.call(getAgentLogs, { agent: agent.id, lines: 1 })).screen : undefined;
  const transcript = conversation?.isCut ? await visit.call(getAgentLogs, { agent: agent.id, lines: 1 }) : undefined;
  const matches = await findMatches(visit, transcript?.file);
  return <AgentDetail locale={visit.locale} {...{ agent, conversation, matches, screen }} />;
}

export const agentsModule: DashboardModule = {
  styles: [styles],
  scripts: [script],
  routes: agentRoutes,
  pages: [
    {
      view: "agents",
      accounts: "operator",
      nav: { icon: Bot, label: (locale) => locale.texts(agentTexts).agents },
      topics: TOPICS,
      async render(visit) {
        const { locale } = visit;
        const { agents } = await visit.call(monitorAgents, { fresh: false });
        const chosen = agents.find(({ id }) => id === visit.query("agent"));
        if (!chosen)
          return { title: locale.texts(agentTexts).agents, body: <AgentsPage locale={locale} agents={agents} /> };
        const body = (
          <>
            <PageHeader title={agentLocation(chosen)} meta={chosen.worktree} />
            {await renderAgentDetail(visit, chosen)}
          </>
        );
        return { title: agentLocation(chosen), body };
      },
    },
  ],
  worktreeTabs: [
    {
      tab: "agent",
      accounts: "operator",
      label: (locale) => locale.texts(agentTexts).agent,
      count: ({ agents = [] }) => agents.filter(({ state }) => state === "waiting").length,
      topics: [...TOPICS, "agent-types"],
      async render(visit, { projectId }, { path }) {
        const { locale } = visit;
        const { agents } = await visit.call(monitorAgents, { worktree_paths: [path], fresh: false });
        const newest = agents.toSorted(
          (a, b) => Number(b.live) - Number(a.live) || b.startedAt.localeCompare(a.startedAt),
        );
        const shown = agents.find(({ id }) => id === visit.query("agent")) ?? newest[0];
        const isFree = !agents.some(({ live }) => live);
        const types = isFree && (await visit.call(listAgentTypes, {})).types;
        return (
          <div class="stack">
            {shown && (await renderAgentDetail(visit, shown))}
            {types && <StartAgent locale={locale} projectId={projectId} worktreePath={path} types={types} />}
            <AgentGroup
              locale={locale}
              id="agents-earlier"
              title={locale.texts(agentTexts).earlier}
              agents={newest.filter((agent) => agent !== shown)}
            />
          </div>
        );
      },
    },
  ],
  board: {
    topics: ["agents", "external-agents"],
    read:
      ({ locale }, { project }) =>
      (worktree) =>
        agentRowParts(locale, project.projectId, worktree),
  },
  attention: {
    topics: ["agents", "external-agents"],
    async list(visit, listings) {
      const nameOf = ({ worktree }: AgentView): string =>
        listings.find(({ worktrees }) => worktrees.some(({ path }) => path === worktree))?.project.name ??
        basename(worktree);
      const { agents } = await visit.call(monitorAgents, { fresh: false });
      return agentsNeedingUser(agents).map((agent) => agentAttention(visit.locale, agent, nameOf(agent)));
    },
  },
};
