import type { Child } from "hono/jsx";
import { Play } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type { listAgentTypes, startAgent } from "../../../src/features/agents/index.ts";
import type { LogMatches } from "../../../src/system/log-search.ts";
import { ActionForm } from "../../components/actions.tsx";
import { Field, type Html, Icon, type Localized, Section, Time, WithCode } from "../../components/basics.tsx";
import { LogView } from "../../components/log.tsx";
import { agentTexts } from "../../i18n/agents.ts";
import { worktreeLink } from "../../links.ts";
import { Interrupt, MessageForm, StoppedAt, takesMessages } from "./asking.tsx";
import { Conversation, type ConversationPage } from "./conversation.tsx";
import { type AgentProps, AgentStatus, EndAction, formatResources, formatSpending, formatUptime } from "./parts.tsx";

interface DetailProps extends AgentProps {
  conversation?: ConversationPage;
  matches?: LogMatches;
  /** What an interactive agent's terminal shows. */
  screen?: string[];
}

function Facts({ locale, agent }: AgentProps): Html {
  const t = locale.texts(agentTexts);
  const { lastActivityAt, lastCommit, server } = agent;
  const facts: [string, Child][] = [
    [t.lastActivity, lastActivityAt && <Time locale={locale} at={lastActivityAt} />],
    [t.uptime, formatUptime(locale, agent)],
    [t.resources, formatResources(locale, agent)],
    [t.spending, formatSpending(locale, agent)],
    [t.server, server && `:${server.port}`],
    [t.lastCommit, lastCommit],
  ];
  return (
    <dl class="agent-facts">
      {facts
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div>
            <dt>{name}</dt>
            <dd class="truncate">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function AgentDetail({ locale, agent, conversation, matches, screen }: DetailProps): Html {
  const t = locale.texts(agentTexts);
  const { id, type, state, mode, live, task } = agent;
  const notes = {
    tmux: live && t.attach(id),
    placeholder: t.occupiedBody,
    headless: false,
    acp: false,
    terminal: false,
    window: false,
  };
  const note = mode ? notes[mode] : t.yoursBody;
  return (
    <div id={`agent-detail-${id}`} class="stack">
      <section class="card section">
        <div class="row wrap">
          <h2>{type}</h2>
          <AgentStatus locale={locale} state={state} />
          <span class="muted grow truncate" title={task}>
            {task}
          </span>
          <Interrupt locale={locale} agent={agent} />
          <EndAction locale={locale} agent={agent} />
        </div>
        <StoppedAt locale={locale} agent={agent} />
        <Facts locale={locale} agent={agent} />
        {typeof note === "string" && (
          <p class="muted">
            <WithCode text={note} />
          </p>
        )}
      </section>
      {conversation && <Conversation locale={locale} page={conversation} matches={matches} />}
      {screen && (
        <LogView locale={locale} id="agent-screen" label={t.screen} heading={<h2>{t.screen}</h2>} lines={screen} />
      )}
      {takesMessages(agent) && <MessageForm locale={locale} agent={agent} rows={3} />}
    </div>
  );
}

interface StartProps extends Localized {
  projectId: string;
  worktreePath: string;
  types: OutputOf<typeof listAgentTypes>["types"];
}

export function StartAgent({ locale, projectId, worktreePath, types }: StartProps): Html {
  const t = locale.texts(agentTexts);
  const usable = types.filter(({ installed, editor }) => installed && !editor);
  return (
    <Section id="start-agent" title={t.startAgent} body={usable.length > 0 ? t.startBody : t.noneInstalled}>
      {usable.length > 0 && (
        <ActionForm<typeof startAgent>
          id="start-agent-form"
          operation="start_agent"
          input={{ projectId, worktreePath }}
          done={t.started}
          next={worktreeLink(projectId, worktreePath, "agent")}
          reset
        >
          <Field label={t.task}>
            <textarea id="start-agent-prompt" name="prompt" rows={3} required />
          </Field>
          <div class="row wrap">
            <select id="start-agent-type" name="type" aria-label={t.agent}>
              {usable.map(({ name, isDefault }) => (
                <option selected={isDefault}>{name}</option>
              ))}
            </select>
            <button type="submit" class="button">
              <Icon svg={Play} />
              {t.start}
            </button>
          </div>
        </ActionForm>
      )}
    </Section>
  );
}
