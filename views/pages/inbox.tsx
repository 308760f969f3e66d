import type { Child } from "hono/jsx";
import { Check, Inbox, ListPlus, X } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { AgentView, markAgentSeen } from "../../src/features/agents/index.ts";
import type { PushRequestView } from "../../src/features/forge/index.ts";
import type { getInbox, InboxItem } from "../../src/features/inbox/index.ts";
import type { queueMergeRequests } from "../../src/features/merge-queue/index.ts";
import type { approveMerge, MergeRequestView, rejectMerge } from "../../src/features/worktrees/index.ts";
import { Action } from "../components/actions.tsx";
import {
  Badge,
  Callout,
  Empty,
  type Html,
  type Localized,
  PageHeader,
  personName,
  Time,
  WithCode,
} from "../components/basics.tsx";
import { Message } from "../components/message.tsx";
import { agentTexts } from "../i18n/agents.ts";
import { queueTexts } from "../i18n/merge-queue.ts";
import { translate, translateActivity } from "../i18n/messages.ts";
import { talkTexts } from "../i18n/talk.ts";
import { worktreeTexts } from "../i18n/worktrees.ts";
import { worktreeLink, worktreeName } from "../links.ts";
import { MessageForm, StoppedAt, takesMessages } from "./agents/asking.tsx";
import { agentLink } from "./agents/parts.tsx";
import { describeRequest } from "./forge/row.tsx";
import { ApprovePush, RejectPush, RequestedPush } from "./forge/tab.tsx";
import { describeReason, queueLink } from "./merge-queue/parts.tsx";

type ItemProps = Localized & { item: InboxItem };

const RECEIPT_TONES = { passed: "good", unverified: "warn", failed: "bad", stale: "warn", none: "neutral" } as const;

/** Where to read more. A repository with no project has pages only for its agents. */
function itemLink({ kind, projectId, worktree, agent, merge, push, queueEntry }: InboxItem): string | undefined {
  if (agent && (kind !== "review" || !projectId)) return agentLink(agent);
  if (!projectId) return undefined;
  if (queueEntry) return queueLink(projectId);
  return worktreeLink(projectId, worktree, merge ? "merge" : push ? "pull-request" : "diff");
}

function Work({ locale, item: { work } }: ItemProps): Html {
  const t = locale.texts(talkTexts);
  if (!work) return <span />;
  return (
    <div class="row wrap">
      {work.commits > 0 && <Badge>{t.commits(work.commits)}</Badge>}
      {work.uncommitted > 0 && <Badge>{t.uncommitted(work.uncommitted)}</Badge>}
      {work.receipts?.map(({ preset, state }) => (
        <Badge tone={RECEIPT_TONES[state]}>{`${preset}: ${t.receipts[state]}`}</Badge>
      ))}
      {work.conflictsWith.length > 0 && <Badge tone="warn">{t.conflictsWith(work.conflictsWith.join(", "))}</Badge>}
    </div>
  );
}

function MergeApproval({ locale, item, request }: ItemProps & { request: MergeRequestView }): Html {
  const [t, queue] = [locale.texts(worktreeTexts), locale.texts(queueTexts)];
  const { requestId, branch, into, strategy, keep, commitMessage } = request;
  const { projectId } = item;
  return (
    <>
      <p class="asked">{t.asks(branch, into)}</p>
      <p class="muted">
        {[t.askedBy(personName(locale, request.requestedBy)), t.strategies[strategy], ...(keep ? [t.keep] : [])].join(
          " · ",
        )}
      </p>
      {commitMessage && <p>{t.commitsAs(commitMessage)}</p>}
      <Work locale={locale} item={item} />
      <div class="row wrap" data-options="">
        <Action<typeof approveMerge>
          operation="approve_merge"
          input={{ requestId }}
          done={t.mergedInto(branch, into)}
          icon={Check}
          look="primary"
        >
          {t.approve}
        </Action>
        {projectId && (
          <Action<typeof queueMergeRequests>
            operation="queue_merge_requests"
            input={{ projectId, requestIds: [requestId] }}
            done={queue.added}
            icon={ListPlus}
          >
            {queue.approve}
          </Action>
        )}
        <Action<typeof rejectMerge> operation="reject_merge" input={{ requestId }} done={t.rejected} icon={X}>
          {t.reject}
        </Action>
      </div>
    </>
  );
}

function PushApproval({ locale, item, request }: ItemProps & { request: PushRequestView }): Html {
  const { requestId } = request;
  return (
    <>
      <p class="asked">{describeRequest(locale, request)}</p>
      <RequestedPush locale={locale} request={request} />
      <Work locale={locale} item={item} />
      <div class="row wrap" data-options="">
        <ApprovePush locale={locale} requestId={requestId} />
        <RejectPush locale={locale} requestId={requestId} />
      </div>
    </>
  );
}

function AgentNeed({ locale, item, agent }: ItemProps & { agent: AgentView }): Html {
  const asksInTerminal = agent.live && agent.mode === "tmux" && agent.state === "waiting";
  const elsewhere = asksInTerminal
    ? locale.texts(agentTexts).attach(agent.id)
    : !agent.ours && locale.texts(agentTexts).yours;
  const bodies: Partial<Record<InboxItem["kind"], Child>> = {
    lost: <Callout tone="bad">{locale.texts(talkTexts).lostBody}</Callout>,
    review: [agent.activity && <p>{translateActivity(locale, agent)}</p>, <Work locale={locale} item={item} />],
  };
  return (
    <>
      {bodies[item.kind] ?? <StoppedAt locale={locale} agent={agent} />}
      {elsewhere && (
        <p class="muted">
          <WithCode text={elsewhere} />
        </p>
      )}
      {takesMessages(agent) && !agent.request && !asksInTerminal && (
        <MessageForm locale={locale} agent={agent} rows={1} />
      )}
    </>
  );
}

function ItemBody(props: ItemProps): Html {
  const { locale, item } = props;
  const { agent, merge, push, queueEntry } = item;
  if (agent) return <AgentNeed {...props} agent={agent} />;
  if (merge) return <MergeApproval {...props} request={merge} />;
  if (push) return <PushApproval {...props} request={push} />;
  const name = worktreeName({ branch: item.branch, path: item.worktree });
  if (!queueEntry) return <Callout tone="bad">{locale.texts(worktreeTexts).setupFailed(name)}</Callout>;
  const why = describeReason(locale, queueEntry) ?? translate(locale, queueEntry.reason?.message ?? "");
  return <Callout tone="bad">{`${locale.texts(queueTexts).dropped(name, queueEntry.into)}. ${why}`}</Callout>;
}

function Item({ locale, item }: ItemProps): Html {
  const t = locale.texts(talkTexts);
  const { id, agent, branch, worktree, project, since } = item;
  const href = itemLink(item);
  return (
    <li id={`inbox-${id}`} class="card section inbox-item" tabindex={-1} data-pinned="">
      <div class="row wrap">
        <h3 class="truncate">{worktreeName({ branch, path: worktree })}</h3>
        <small class="muted grow truncate" title={agent?.task}>
          {[project, agent?.type, agent?.task].filter(Boolean).join(" · ")}
        </small>
        <small class="muted">{since && <Time locale={locale} at={since} />}</small>
        {href && (
          <a class="button" href={href} data-open="">
            {item.kind === "review" || item.kind === "approval" ? t.review : locale.texts(agentTexts).open}
          </a>
        )}
        {agent?.ours && agent.lastActivityAt && !agent.request && (
          <span data-done="">
            <Action<typeof markAgentSeen>
              operation="mark_agent_seen"
              input={{ agent: agent.id, lastActivityAt: agent.lastActivityAt }}
              look="quiet"
              icon={Check}
              done={t.markedDone}
            >
              {t.markDone}
            </Action>
          </span>
        )}
      </div>
      <ItemBody locale={locale} item={item} />
    </li>
  );
}

export function InboxPage({ locale, items, notices }: Localized & OutputOf<typeof getInbox>): Html {
  const t = locale.texts(talkTexts);
  const keys = { "j k": t.keys.move, "1–9": t.keys.choose, r: t.keys.reply, o: t.keys.open, e: t.keys.done };
  return (
    <div id="inbox">
      <PageHeader title={t.inbox} meta={items.length > 0 && t.waiting(items.length)}>
        {items.length > 0 &&
          Object.entries(keys).map(([key, does]) => (
            <small class="muted key-hint">
              <kbd>{key}</kbd> {does}
            </small>
          ))}
      </PageHeader>
      {notices.map((notice) => (
        <Callout tone="warn">
          <Message locale={locale} text={notice} />
        </Callout>
      ))}
      {items.length === 0 && <Empty icon={Inbox} title={t.empty} body={t.emptyBody} />}
      {[...Map.groupBy(items, ({ kind }) => kind)].map(([kind, group]) => (
        <section id={`inbox-${kind}`} class="group">
          <h2>
            {t.kinds[kind]}
            <span class="count">{group.length}</span>
          </h2>
          <ul class="stack">
            {group.map((item) => (
              <Item locale={locale} item={item} />
            ))}
          </ul>
        </section>
      ))}
    </div>
  );
}
