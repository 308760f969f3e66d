import { Circle, CircleCheck, CircleDot, CircleX } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type { getAgentConversation } from "../../../src/features/agents/index.ts";
import type { LogMatches } from "../../../src/system/log-search.ts";
import { type Html, Icon, type Localized } from "../../components/basics.tsx";
import { LogView } from "../../components/log.tsx";
import { agentTexts } from "../../i18n/agents.ts";
import { talkTexts } from "../../i18n/talk.ts";
import { AgentText, UnifiedDiff } from "./asking.tsx";

export type ConversationPage = OutputOf<typeof getAgentConversation>;
type Entry = ConversationPage["entries"][number];
type EntryProps = Localized & { entry: Entry };

const PROGRESS = {
  pending: [Circle, "neutral"],
  in_progress: [CircleDot, "accent"],
  completed: [CircleCheck, "good"],
  failed: [CircleX, "bad"],
} as const;

function ProgressMark({ locale, status }: Localized & { status: keyof typeof PROGRESS }): Html {
  const [icon, tone] = PROGRESS[status];
  return (
    <span class={`progress-mark toned ${tone}`} role="img" aria-label={locale.texts(talkTexts).progress[status]}>
      <Icon svg={icon} />
    </span>
  );
}

/** One line, with the rest folded under it. */
function Folded({ locale, entry: { kind, text, status, detail, diff } }: EntryProps): Html {
  const line = (
    <>
      {status && <ProgressMark locale={locale} status={status} />}
      {text}
    </>
  );
  if (!detail && !diff) return <p class={`folded ${kind}`}>{line}</p>;
  return (
    <details class={`folded ${kind}`}>
      <summary>{line}</summary>
      {detail && <pre class="verbatim">{detail}</pre>}
      {diff && <UnifiedDiff diff={diff} />}
    </details>
  );
}

function Said({ locale, entry }: EntryProps): Html {
  const t = locale.texts(talkTexts);
  const { kind, text, steps = [] } = entry;
  switch (kind) {
    case "message":
      return (
        <div class="speech">
          <AgentText text={text} />
        </div>
      );
    case "output":
      return <pre class="speech">{text}</pre>;
    case "prompt":
      return <p class="prompt">{text}</p>;
    case "answer":
      return <p class="prompt">{`${t.youAnswered}: ${text}`}</p>;
    case "thought":
      return <Folded locale={locale} entry={{ kind, text: t.thinking, detail: text }} />;
    case "plan":
      return (
        <div class="plan">
          <strong>{t.plan}</strong>
          <ol>
            {steps.map((step) => (
              <li>
                <ProgressMark locale={locale} status={step.status} />
                {step.text}
              </li>
            ))}
          </ol>
        </div>
      );
    default:
      return <Folded locale={locale} entry={entry} />;
  }
}

/** Tool calls that follow each other share a group. Every other entry has its own. */
function groupToolCalls(entries: Entry[]): [Entry, ...Entry[]][] {
  const groups: [Entry, ...Entry[]][] = [];
  for (const entry of entries) {
    const last = groups.at(-1);
    if (entry.kind === "tool" && last?.[0].kind === "tool") last.push(entry);
    else groups.push([entry]);
  }
  return groups;
}

function ToolCalls({ locale, calls }: Localized & { calls: Entry[] }): Html {
  return (
    <details class="folded tool">
      <summary>
        {calls.some(({ status }) => status === "failed") && <ProgressMark locale={locale} status="failed" />}
        {`${locale.texts(talkTexts).toolCalls(calls.length)} · ${calls.at(-1)?.text}`}
      </summary>
      {calls.map((entry) => (
        <Folded locale={locale} entry={entry} />
      ))}
    </details>
  );
}

export function Conversation({
  locale,
  page: { id, entries, isCut },
  matches,
}: Localized & { page: ConversationPage; matches?: LogMatches }): Html {
  const t = locale.texts(agentTexts);
  return (
    <LogView
      locale={locale}
      id="transcript"
      isPartial={isCut}
      matches={matches}
      label={t.transcript}
      heading={<h2>{t.transcript}</h2>}
      fileName={`agent-${id}.log`}
      downloadFrom={`/ui/agent-transcript?agent=${id}`}
    >
      {isCut && <p class="folded note">{locale.texts(talkTexts).earlierCut}</p>}
      {groupToolCalls(entries).map((group) =>
        group.length > 1 ? <ToolCalls locale={locale} calls={group} /> : <Said locale={locale} entry={group[0]} />,
      )}
    </LogView>
  );
}
