import { ArrowDown, ArrowUp, ArrowUpToLine, Play, X } from "lucide-static";
import type * as queue from "../../../src/features/merge-queue/index.ts";
import { Action } from "../../components/actions.tsx";
import { Callout, type Html, Menu, Status, Time, WithCode } from "../../components/basics.tsx";
import { Advice } from "../../components/failure.tsx";
import { Message } from "../../components/message.tsx";
import { common } from "../../i18n/common.ts";
import { queueTexts } from "../../i18n/merge-queue.ts";
import { runLink } from "../runs/parts.tsx";
import { describeReason, type QueueProps } from "./parts.tsx";

interface EntryProps extends QueueProps {
  entry: queue.EntryView;
}

const TONES = {
  queued: "neutral",
  testing: "accent",
  landed: "good",
  failed: "bad",
  conflict: "bad",
  cancelled: "neutral",
} as const;

function State({ locale, entry: { state } }: EntryProps): Html {
  return (
    <Status tone={TONES[state]} busy={state === "testing"}>
      {locale.texts(queueTexts).states[state]}
    </Status>
  );
}

function Moves({ locale, projectId, entry, count }: EntryProps & { count: number }): Html {
  const t = locale.texts(queueTexts);
  const { entryId, branch, position = 1 } = entry;
  const moves = [
    { label: t.toFront, icon: ArrowUpToLine, to: 1 },
    { label: t.up, icon: ArrowUp, to: position - 1 },
    { label: t.down, icon: ArrowDown, to: position + 1 },
  ];
  return (
    <Menu label={locale.texts(common).more(branch)}>
      {moves.map(({ label, icon, to }) => (
        <Action<typeof queue.moveQueueEntry>
          operation="move_queue_entry"
          input={{ projectId, worktreePath: entryId, position: to }}
          disabled={to === position || to < 1 || to > count}
          icon={icon}
        >
          {label}
        </Action>
      ))}
    </Menu>
  );
}

function Paused({ locale, projectId, entry }: EntryProps): Html {
  const t = locale.texts(queueTexts);
  return (
    <Callout tone="warn">
      <div class="failure">
        <strong>{t.paused}</strong>
        <span>
          <WithCode text={t.pausedBody} />
        </span>
        <pre lang="en">{entry.reason?.log?.join("\n")}</pre>
        <div class="toolbar">
          <Action<typeof queue.resumeMergeQueue> operation="resume_merge_queue" input={{ projectId }} icon={Play}>
            {t.tryAgain}
          </Action>
        </div>
      </div>
    </Callout>
  );
}

export function WaitingEntry(props: EntryProps & { count: number }): Html {
  const { locale, projectId, entry } = props;
  const t = locale.texts(queueTexts);
  const { entryId, branch, position, parent, attempt, push, queuedAt, expectedAt } = entry;
  const facts = [parent && t.after(parent), attempt > 1 && t.attempt(attempt), push && t.pushes].filter(Boolean);
  return (
    <li id={`entry-${entryId}`}>
      <span class="muted queue-position">{position}</span>
      <div class="grow">
        <span class="name">{branch}</span>
        <small class="muted">
          <Time locale={locale} at={expectedAt ?? queuedAt} within={expectedAt ? t.expected : t.queuedAt} />
          {facts.map((fact) => ` · ${fact}`)}
        </small>
      </div>
      <State {...props} />
      <Action<typeof queue.cancelQueueEntries>
        operation="cancel_queue_entries"
        input={{ projectId, worktrees: [entryId] }}
        done={t.cancelled(branch)}
        icon={X}
      >
        {t.cancel}
      </Action>
      <Moves {...props} />
      {entry.paused && <Paused {...props} />}
    </li>
  );
}

function WhyDropped({ locale, entry }: EntryProps): Html | null {
  const { reason, state } = entry;
  if (!reason || state === "cancelled") return null;
  const { message, files = [], log = [], runId } = reason;
  // A run with no failing lines, such as one that could not start, has its cause only in the message.
  const sentence = runId && log.length === 0 ? undefined : describeReason(locale, entry);
  return (
    <Callout tone="bad">
      <div class="failure">
        {sentence ? (
          <strong>{sentence}</strong>
        ) : (
          <>
            <Message locale={locale} text={message} />
            <Advice locale={locale} error={reason} />
          </>
        )}
        {files.length > 0 && <code>{files.join(", ")}</code>}
        {log.length > 0 && <pre>{log.join("\n")}</pre>}
        {runId && (
          <div class="toolbar">
            <a class="button" href={runLink(runId)}>
              {locale.texts(queueTexts).log}
            </a>
          </div>
        )}
      </div>
    </Callout>
  );
}

export function EndedEntry(props: EntryProps): Html {
  const { locale, entry } = props;
  const t = locale.texts(queueTexts);
  const { entryId, branch, into, commit, verified, attempt, repair, since, flaky, notes = [], endedAt = "" } = entry;
  const facts = [
    commit ? `${into} ${commit.slice(0, 7)}` : into,
    verified && (verified.length > 0 ? t.verifiedBy(verified.join(", ")) : t.notVerified),
    attempt > 1 && t.attempt(attempt),
    repair && t.repairs[repair],
    since && t.since[since],
  ];
  return (
    <li id={`entry-${entryId}`}>
      <div class="grow">
        <span class="name">{branch}</span>
        <small class="muted">
          {facts.filter(Boolean).join(" · ")} · <Time locale={locale} at={endedAt} />
        </small>
        {flaky && (
          <small>
            <a class="toned warn" href={runLink(flaky.runId)}>
              {t.flaky(flaky.preset)}
            </a>
          </small>
        )}
        {notes.map((note) => (
          <small class="toned warn">
            <Message locale={locale} text={note} />
          </small>
        ))}
      </div>
      <State {...props} />
      <WhyDropped {...props} />
    </li>
  );
}
