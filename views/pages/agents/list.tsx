import { Bell, BellOff, Bot } from "lucide-static";
import type { AgentView } from "../../../src/features/agents/index.ts";
import { ActionsHeader, Empty, type Html, Icon, type Localized, PageHeader, Time } from "../../components/basics.tsx";
import { agentTexts } from "../../i18n/agents.ts";
import { translateActivity } from "../../i18n/messages.ts";
import {
  type AgentProps,
  AgentStatus,
  agentLink,
  agentLocation,
  agentsNeedingUser,
  EndAction,
  formatResources,
  formatSpending,
  formatUptime,
} from "./parts.tsx";

function Row({ locale, agent }: AgentProps): Html {
  const { id, type, task, lastActivityAt, lastCommit, server } = agent;
  const activity = translateActivity(locale, agent);
  return (
    <tr id={`agent-${id}`}>
      <td>
        <a class="name truncate" href={agentLink(agent)}>
          {agentLocation(agent)}
        </a>
        <small class="muted truncate" title={task}>
          {task ? `${type} · ${task}` : type}
        </small>
      </td>
      <td>
        <AgentStatus locale={locale} state={agent.state} />
        <small class="muted truncate">
          {formatUptime(locale, agent)}
          {server && (
            <>
              {" · "}
              <a class="link" href={server.previewUrl} target="_blank" rel="noreferrer" title={server.previewUrl}>
                :{server.port}
              </a>
            </>
          )}
        </small>
      </td>
      <td class="agent-activity">
        <span class="truncate" title={activity}>
          {activity}
        </span>
        <small class="muted truncate" title={lastCommit}>
          {lastActivityAt && <Time locale={locale} at={lastActivityAt} />}
          {lastActivityAt && lastCommit && " · "}
          {lastCommit}
        </small>
      </td>
      <td>
        <span class="truncate">{formatResources(locale, agent)}</span>
        <small class="muted truncate">{formatSpending(locale, agent)}</small>
      </td>
      <td class="actions">
        <div class="row">
          {agent.need === "question" && agent.takesFollowUp ? (
            <a class="button" href={agentLink(agent)}>
              {locale.texts(agentTexts).answer}
            </a>
          ) : (
            <EndAction locale={locale} agent={agent} />
          )}
        </div>
      </td>
    </tr>
  );
}

export function AgentGroup({
  locale,
  id,
  title,
  agents,
}: Localized & { id: string; title: string; agents: AgentView[] }): Html {
  const t = locale.texts(agentTexts);
  return (
    <section id={id} class="group" hidden={agents.length === 0}>
      <h2>
        {title}
        <span class="count">{agents.length}</span>
      </h2>
      <table class="card table agents">
        <thead>
          <tr>
            <th>{t.agent}</th>
            <th class="narrow">{t.stateTitle}</th>
            <th>{t.lastActivity}</th>
            <th class="narrow">{t.usage}</th>
            <ActionsHeader locale={locale} />
          </tr>
        </thead>
        <tbody>
          {agents.map((agent) => (
            <Row locale={locale} agent={agent} />
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** The script shows the one of these that fits, by a mark on the root element. */
function NotificationSwitch({ locale }: Localized): Html {
  const t = locale.texts(agentTexts);
  return (
    <>
      <button type="button" class="button" data-notify="on">
        <Icon svg={Bell} />
        {t.notifyOn}
      </button>
      <button type="button" class="button" data-notify="off">
        <Icon svg={BellOff} />
        {t.notifyOff}
      </button>
      <small class="muted" data-notify-blocked="">
        {t.notifyBlocked}
      </small>
    </>
  );
}

export function AgentsPage({ locale, agents }: Localized & { agents: AgentView[] }): Html {
  const t = locale.texts(agentTexts);
  const urgent = agentsNeedingUser(agents);
  const others = agents.filter((agent) => !urgent.includes(agent));
  const working = others.filter(({ live }) => live);
  const waiting = urgent.filter(({ need }) => need === "question");
  return (
    <>
      <PageHeader title={t.agents} meta={agents.length > 0 && t.summary(working.length, waiting.length)}>
        <NotificationSwitch locale={locale} />
      </PageHeader>
      {agents.length === 0 && (
        <Empty icon={Bot} title={t.noAgents} body={t.noAgentsBody} command={'wts wt agent NAME --spec "PROMPT"'} />
      )}
      <AgentGroup locale={locale} id="agents-urgent" title={t.needYou} agents={urgent} />
      <AgentGroup locale={locale} id="agents-working" title={t.atWork} agents={working} />
      <AgentGroup locale={locale} id="agents-ended" title={t.ended} agents={others.filter(({ live }) => !live)} />
    </>
  );
}
