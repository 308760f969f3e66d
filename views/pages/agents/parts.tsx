import type { Child } from "hono/jsx";
import { Bot, CircleAlert, MessageCircleQuestion, Square, X } from "lucide-static";
import type { AgentState, AgentView, forgetAgent, stopAgent } from "../../../src/features/agents/index.ts";
import type { WorktreeRow } from "../../../src/features/worktrees/index.ts";
import { TIME_FORMATS } from "../../client/time/time-text.js";
import { Action } from "../../components/actions.tsx";
import { type Html, Icon, type Localized, Status, Time, type Tone } from "../../components/basics.tsx";
import { PageLink } from "../../components/page-link.tsx";
import { agentTexts } from "../../i18n/agents.ts";
import type { Locale } from "../../i18n/locale.ts";
import { translateActivity } from "../../i18n/messages.ts";
import { link, worktreeLink, worktreeName } from "../../links.ts";
import type { Attention, RowParts } from "../../parts.ts";

export interface AgentProps extends Localized {
  agent: AgentView;
}

const TONES: Partial<Record<AgentState, Tone>> = {
  waiting: "warn",
  running: "accent",
  failed: "bad",
  finished: "good",
};

export function agentLocation({ branch, worktree }: AgentView): string {
  return worktreeName({ branch, path: worktree });
}

/** An agent in a repository with no project has no worktree page to appear on. */
export function agentLink({ id, projectId, worktree }: AgentView): string {
  return projectId ? worktreeLink(projectId, worktree, "agent", { agent: id }) : link("agents", { agent: id });
}

export function AgentStatus({ locale, state }: Localized & { state: AgentState }): Html {
  return (
    <Status tone={TONES[state] ?? "neutral"} busy={state === "running"}>
      {locale.texts(agentTexts).state[state]}
    </Status>
  );
}

export function formatUptime(locale: Locale, { live, startedAt, uptimeSeconds }: AgentView): Child {
  if (live) return <Time locale={locale} at={startedAt} format="uptime" />;
  return TIME_FORMATS.uptime(locale.language, uptimeSeconds * 1000);
}

export function formatResources(locale: Locale, { memoryBytes, cpuPercent = 0 }: AgentView): string {
  return memoryBytes ? `${locale.bytes(memoryBytes)} · ${Math.round(cpuPercent)}%` : "";
}

export function formatSpending(
  { language }: Locale,
  { inputTokens = 0, outputTokens = 0, costUsd }: AgentView,
): string {
  const tokens = inputTokens + outputTokens;
  const parts = [
    tokens && new Intl.NumberFormat(language, { notation: "compact" }).format(tokens),
    costUsd && new Intl.NumberFormat(language, { style: "currency", currency: "USD" }).format(costUsd),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Stop while it runs, and Dismiss after. One that the user started has neither. */
export function EndAction({ locale, agent }: AgentProps): Html {
  const t = locale.texts(agentTexts);
  if (!agent.ours) return <small class="muted">{t.yours}</small>;
  if (agent.live) {
    return (
      <Action<typeof stopAgent>
        operation="stop_agent"
        input={{ agent: agent.id }}
        icon={Square}
        confirm={t.confirmStop(agentLocation(agent))}
        done={t.stopped}
      >
        {t.stop}
      </Action>
    );
  }
  return (
    <Action<typeof forgetAgent>
      operation="forget_agent"
      input={{ agent: agent.id }}
      icon={X}
      look="quiet"
      confirm={t.confirmDismiss}
      done={t.dismissed}
    >
      {t.dismiss}
    </Action>
  );
}

export function agentRowParts(locale: Locale, projectId: string, worktree: WorktreeRow): RowParts {
  const t = locale.texts(agentTexts);
  const { agents = [], path } = worktree;
  const href = worktreeLink(projectId, path, "agent");
  const shown = agents.find(({ state }) => state === "waiting") ?? agents[0];
  return {
    agent: shown && (
      <PageLink href={href} title={agents.map(({ type }) => type).join(", ")}>
        <AgentStatus locale={locale} state={shown.state as AgentState} />
      </PageLink>
    ),
    menu: (
      <PageLink class="button" href={href}>
        <Icon svg={Bot} />
        {shown ? t.agent : t.startAgent}
      </PageLink>
    ),
  };
}

/** Those that have asked something, failed or lost their supervisor. */
export function agentsNeedingUser(agents: AgentView[]): AgentView[] {
  return agents.filter(({ need }) => need !== undefined && need !== "review");
}

export function attentionHeadline(locale: Locale, agent: AgentView): string {
  const t = locale.texts(agentTexts);
  return (agent.need === "question" ? t.waits : t.hasFailed)(agentLocation(agent));
}

export function agentAttention(locale: Locale, agent: AgentView, project: string): Attention {
  const t = locale.texts(agentTexts);
  const waits = agent.need === "question";
  return {
    id: `agent-${agent.id}`,
    tone: waits ? "warn" : "bad",
    icon: waits ? MessageCircleQuestion : CircleAlert,
    title: attentionHeadline(locale, agent),
    detail: translateActivity(locale, agent),
    project,
    at: agent.lastActivityAt,
    href: agentLink(agent),
    action: (
      <a class="button" href={agentLink(agent)}>
        {waits && (agent.mode === "headless" || agent.mode === "acp") ? t.answer : t.open}
      </a>
    ),
  };
}
