import { Check, ExternalLink, FileDiff, GitPullRequest, RefreshCw, Upload, X } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type * as forge from "../../../src/features/forge/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import {
  Badge,
  Callout,
  Field,
  type Html,
  Icon,
  type Localized,
  personName,
  Section,
  Status,
  Time,
} from "../../components/basics.tsx";
import { forgeTexts } from "../../i18n/forge.ts";
import { translate } from "../../i18n/messages.ts";
import { worktreeLink, worktreeName } from "../../links.ts";
import type { TaskProps } from "../worktrees/actions.tsx";
import { UntrustedNotice } from "../worktrees/diff.tsx";
import { ForgeNotice } from "./notice.tsx";
import { describeRequest, isOpen, SendFeedback, STATE_TONES } from "./row.tsx";

interface TabProps extends TaskProps {
  check: OutputOf<typeof forge.checkPush>;
}

const CHECK_TONES = { passing: "good", failing: "bad", pending: "warn", none: "neutral" } as const;
const REVIEW_TONES = { approved: "good", changes_requested: "bad", awaited: "warn", none: "neutral" } as const;

function Standing({ pullRequest, ...task }: TaskProps & { pullRequest: forge.PullRequest }): Html {
  const t = task.locale.texts(forgeTexts);
  const { number, title, state, base, checks, review, url } = pullRequest;
  return (
    <Section id="pull-request" title={`#${number} ${title}`} body={state === "merged" ? t.mergedBody : undefined}>
      <div class="row wrap">
        <Badge tone={STATE_TONES[state]}>{t.states[state]}</Badge>
        <span class="muted">{t.into(base)}</span>
        {isOpen(pullRequest) && <Status tone={CHECK_TONES[checks]}>{t.checks[checks]}</Status>}
        {isOpen(pullRequest) && <Status tone={REVIEW_TONES[review]}>{t.reviews[review]}</Status>}
      </div>
      <div class="toolbar">
        <a class="button" href={url} target="_blank" rel="noreferrer">
          <Icon svg={ExternalLink} />
          {t.openOnForge}
        </a>
        {isOpen(pullRequest) && <SendFeedback {...task} />}
        <Action<typeof forge.refreshPullRequests>
          operation="refresh_pull_requests"
          input={{ projectId: task.projectId }}
          done={t.refreshed}
          icon={RefreshCw}
        >
          {t.refresh}
        </Action>
      </div>
    </Section>
  );
}

function ProposedText({ proposal: { summary, tests } }: { proposal: forge.Proposal }): Html {
  return <pre class="proposed-text">{`${summary}\n\n${tests}`}</pre>;
}

export function ApprovePush({
  locale,
  requestId,
  asFirstSeen,
}: Localized & { requestId: string; asFirstSeen?: string }): Html {
  const t = locale.texts(forgeTexts);
  return (
    <Action<typeof forge.approvePush>
      asFirstSeen={asFirstSeen}
      operation="approve_push"
      input={{ requestId }}
      done={t.approved}
      icon={Check}
      look="primary"
    >
      {t.approve}
    </Action>
  );
}

export function RejectPush({ locale, requestId }: Localized & { requestId: string }): Html {
  const t = locale.texts(forgeTexts);
  return (
    <Action<typeof forge.rejectPush> operation="reject_push" input={{ requestId }} done={t.rejected} icon={X}>
      {t.reject}
    </Action>
  );
}

/** All that an approval would send, and where. */
export function RequestedPush({ locale, request }: Localized & { request: forge.PushRequestView }): Html {
  const t = locale.texts(forgeTexts);
  const { commit, remoteBranch, remoteUrl, replacing, proposal } = request;
  return (
    <>
      <p class="muted">
        {t.askedBy(personName(locale, request.requestedBy))} · <Time locale={locale} at={request.requestedAt} />
      </p>
      <p>{t.pushesTo(commit.slice(0, 12), remoteBranch, remoteUrl)}</p>
      {replacing && <Status tone="warn">{t.replaces(replacing.slice(0, 12))}</Status>}
      {proposal && (
        <>
          <p>{t.proposedTo(proposal.repository)}</p>
          <p>
            <strong>{proposal.title}</strong> {proposal.draft && <Badge>{t.states.draft}</Badge>}
          </p>
          <ProposedText proposal={proposal} />
        </>
      )}
    </>
  );
}

function Approval({ locale, projectId, request }: TaskProps & { request: forge.PushRequestView }): Html {
  const t = locale.texts(forgeTexts);
  const { requestId } = request;
  return (
    <Section id="push-request" title={describeRequest(locale, request)}>
      <RequestedPush locale={locale} request={request} />
      <div class="toolbar">
        <ApprovePush locale={locale} requestId={requestId} asFirstSeen="approve-push" />
        <a class="button" href={worktreeLink(projectId, request.path, "diff")}>
          <Icon svg={FileDiff} />
          {t.review}
        </a>
        <RejectPush locale={locale} requestId={requestId} />
      </div>
    </Section>
  );
}

function ProposalForm({ locale, projectId, worktree, check, proposal }: TabProps & { proposal: forge.Proposal }): Html {
  const t = locale.texts(forgeTexts);
  const updates = check.pullRequest !== undefined && isOpen(check.pullRequest);
  const label = updates ? t.update : t.open;
  return (
    <Section id="propose" title={label} body={updates ? t.updateBody : t.openBody(proposal.base)}>
      <ActionForm<typeof forge.proposeWorktree>
        id="propose-form"
        editsOnly
        asFirstSeen
        operation="propose_worktree"
        input={{ projectId, worktreePath: worktree.path, expectedHead: check.commit, expectedText: check.textVersion }}
        done={updates ? t.updated : t.opened}
      >
        {!updates && (
          <Field label={t.title}>
            <input id="pull-request-title" name="title" value={proposal.title} required maxlength={240} />
          </Field>
        )}
        <ProposedText proposal={proposal} />
        {!updates && (
          <label id="as-draft" class="row">
            <input type="checkbox" name="draft" />
            {t.asDraft}
          </label>
        )}
        <button type="submit" class="button primary">
          <Icon svg={GitPullRequest} />
          {label}
        </button>
      </ActionForm>
    </Section>
  );
}

function Push({ locale, projectId, worktree, check }: TabProps): Html {
  const t = locale.texts(forgeTexts);
  const { commit, destination, request, obstacle } = check;
  const place = destination ? `${destination.remote}/${destination.branch}` : t.itsBranch;
  return (
    <Section id="push" title={t.push} body={t.pushBody(commit.slice(0, 7), place)}>
      {request && (
        <div id="outdated-push-request" class="row wrap">
          <Status tone="warn">{t.requestOutdated(personName(locale, request.requestedBy))}</Status>
          <RejectPush locale={locale} requestId={request.requestId} />
        </div>
      )}
      {obstacle && <ForgeNotice locale={locale} error={obstacle} />}
      <div class="toolbar">
        <Action<typeof forge.pushWorktree>
          asFirstSeen="push-button"
          operation="push_worktree"
          input={{ projectId, worktreePath: worktree.path, expectedHead: commit }}
          done={t.pushed(worktreeName(worktree))}
          icon={Upload}
        >
          {t.push}
        </Action>
      </div>
    </Section>
  );
}

export function PullRequestTab(props: TabProps): Html {
  const { check, ...task } = props;
  const { pullRequest, request, requestOutdated, proposal } = check;
  const waiting = requestOutdated ? undefined : request;
  const mayPush = !waiting && !task.worktree.untrusted;
  return (
    <>
      {check.notes.length > 0 && (
        <Callout tone="warn">
          <p>{check.notes.map((note) => translate(task.locale, note)).join(" ")}</p>
        </Callout>
      )}
      {waiting && <Approval {...task} request={waiting} />}
      {pullRequest && <Standing {...task} pullRequest={pullRequest} />}
      {mayPush && proposal && !task.worktree.merged && <ProposalForm {...props} proposal={proposal} />}
      {mayPush && <Push {...props} />}
      {task.worktree.untrusted && <UntrustedNotice {...task} />}
    </>
  );
}
