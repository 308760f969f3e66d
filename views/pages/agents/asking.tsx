import { Hand, SendHorizontal } from "lucide-static";
import type * as agents from "../../../src/features/agents/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import { Callout, Field, type Html, Icon, WithCode } from "../../components/basics.tsx";
import { Markdown } from "../../components/markdown.tsx";
import { agentTexts } from "../../i18n/agents.ts";
import { translateActivity } from "../../i18n/messages.ts";
import { talkTexts } from "../../i18n/talk.ts";
import type { AgentProps } from "./parts.tsx";

type RequestField = NonNullable<agents.AgentRequest["fields"]>[number];

const DIFF_TONES: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };

const FENCE = /^ *```/m;
const INDENTED_LINE = /^[ \t]+(?![ \t]|[-*+] |\d+[.)] |$)/m;

/** Markdown would drop the indentation of code that has no fence, so a message with such code stays as it was written. */
export function AgentText({ text }: { text: string }): Html {
  const isPlain = text.split(FENCE).some((part, index) => index % 2 === 0 && INDENTED_LINE.test(part));
  return isPlain ? <pre>{text}</pre> : <Markdown text={text} />;
}

export function UnifiedDiff({ diff }: { diff: string }): Html {
  return (
    <pre class="verbatim">
      {diff.split("\n").map((line) => (
        <span class={DIFF_TONES[line[0] ?? ""]}>{`${line}\n`}</span>
      ))}
    </pre>
  );
}

function FormField({ field: { name, title, type, required, choices } }: { field: RequestField }): Html {
  const control = `values.${name}`;
  if (!choices) {
    return (
      <Field label={title}>
        <input name={control} type={type === "number" ? "number" : "text"} step="any" required={required} />
      </Field>
    );
  }
  return (
    <fieldset class="full choices">
      <legend>{title}</legend>
      {choices.map(({ id, name }) => (
        <label>
          <input
            type={type === "choice" ? "radio" : "checkbox"}
            name={control}
            value={id}
            required={required && type === "choice"}
          />
          {name}
        </label>
      ))}
    </fieldset>
  );
}

/** Each control names the request that it stands under, so that it can answer no other. */
function OpenRequest({ locale, agent, request }: AgentProps & { request: agents.AgentRequest }): Html {
  const t = locale.texts(talkTexts);
  const { id, kind, title, command, detail, diff, file, options, fields } = request;
  const input = { agent: agent.id, requestId: id };
  const buttons = options
    .filter((option) => !fields || option.id !== "submit")
    .map((option) => (
      <Action<typeof agents.answerAgent>
        operation="answer_agent"
        input={{ ...input, option: option.id }}
        look={option.kind === "allow_once" ? "primary" : undefined}
        done={t.answered}
      >
        {kind === "question" && option.kind === "reject_once" ? t.decline : option.name}
      </Action>
    ));
  return (
    <div id={`asking-${id}`} class="asking warn" data-pinned="">
      {kind === "permission" && <small class="toned">{t.needsPermission}</small>}
      <p class="asked">{title}</p>
      {command && <pre class="verbatim">{command}</pre>}
      {detail && <pre class="verbatim muted">{detail}</pre>}
      {diff && <UnifiedDiff diff={diff} />}
      {file && (
        <p class="toned">
          <WithCode text={t.tooLong(file)} />
        </p>
      )}
      {fields && (
        <ActionForm<typeof agents.answerAgent>
          id={`answer-${id}`}
          operation="answer_agent"
          input={{ ...input, option: "submit" }}
          done={t.answered}
        >
          {fields.map((field) => (
            <FormField field={field} />
          ))}
          <button type="submit" class="button primary">
            {locale.texts(agentTexts).send}
          </button>
        </ActionForm>
      )}
      <div class="row wrap" data-options="">
        {buttons}
      </div>
    </div>
  );
}

/** What an agent has stopped at: its request or its question in full, or why it ended. */
export function StoppedAt({ locale, agent }: AgentProps): Html {
  const t = locale.texts(talkTexts);
  const { request, question, state, exitCode } = agent;
  const activity = translateActivity(locale, agent);
  if (request) return <OpenRequest locale={locale} agent={agent} request={request} />;
  if (question) {
    const isRefusal = question.startsWith("Needs permission: ");
    return (
      <div class="asking warn">
        {isRefusal ? <pre>{translateActivity(locale, { activity: question })}</pre> : <AgentText text={question} />}
      </div>
    );
  }
  const tone = ({ waiting: "warn", failed: "bad", offline: "neutral" } as const)[state as string as "waiting"];
  const addsCode = state === "failed" && exitCode && !activity.includes(`code ${exitCode}`);
  return (
    <>
      {activity && tone && (
        <Callout tone={tone}>{addsCode ? `${t.exitCode(exitCode)}: ${activity}` : activity}</Callout>
      )}
    </>
  );
}

function isInMidTurn({ live, state, mode, request }: agents.AgentView): boolean {
  return (
    live &&
    (state === "running" || state === "unknown" || request !== undefined || (mode === "tmux" && state === "waiting"))
  );
}

export function takesMessages({ takesFollowUp, live, mode }: agents.AgentView): boolean {
  return takesFollowUp && !(live && mode === "terminal");
}

export function MessageForm({ locale, agent, rows }: AgentProps & { rows: number }): Html {
  const [t, talk] = [locale.texts(agentTexts), locale.texts(talkTexts)];
  const { id } = agent;
  return (
    <ActionForm<typeof agents.messageAgent>
      id={`follow-up-${id}`}
      operation="message_agent"
      input={{ agent: id }}
      done={t.sent}
      reset
    >
      <Field label={t.followUp}>
        <textarea id={`follow-up-text-${id}`} name="message" rows={rows} required data-message="" />
      </Field>
      <div class="row wrap">
        <button type="submit" class="button primary">
          <Icon svg={SendHorizontal} />
          {t.send}
        </button>
        {isInMidTurn(agent) && (
          <>
            <button type="submit" class="button" name="now" value="true">
              {talk.sendNow}
            </button>
            <small class="muted">{talk.sendsLater}</small>
          </>
        )}
      </div>
    </ActionForm>
  );
}

export function Interrupt({ locale, agent }: AgentProps): Html {
  const t = locale.texts(talkTexts);
  return (
    <>
      {isInMidTurn(agent) && takesMessages(agent) && (
        <Action<typeof agents.interruptAgent>
          operation="interrupt_agent"
          input={{ agent: agent.id }}
          icon={Hand}
          done={t.interrupted}
        >
          {t.interrupt}
        </Action>
      )}
    </>
  );
}
