import {
  Bot,
  CircleCheck,
  CircleDashed,
  CircleX,
  GitPullRequest,
  MessageSquareWarning,
  ThumbsUp,
  Upload,
} from "lucide-static";
import type * as forge from "../../../src/features/forge/index.ts";
import type { WorktreeRow } from "../../../src/features/worktrees/index.ts";
import { Action } from "../../components/actions.tsx";
import { Badge, type Html, Icon, personName, type Tone } from "../../components/basics.tsx";
import { PageLink } from "../../components/page-link.tsx";
import { forgeTexts } from "../../i18n/forge.ts";
import type { Locale } from "../../i18n/locale.ts";
import { worktreeLink, worktreeName } from "../../links.ts";
import type { Attention, RowParts } from "../../parts.ts";
import type { TaskProps } from "../worktrees/actions.tsx";

type Standing = NonNullable<WorktreeRow["pullRequest"]>;

export const STATE_TONES: Record<Standing["state"], Tone> = {
  open: "accent",
  draft: "neutral",
  merged: "good",
  closed: "neutral",
};
const CHECK_ICONS = { passing: CircleCheck, failing: CircleX, pending: CircleDashed, none: undefined };
const REVIEW_ICONS = {
  approved: ThumbsUp,
  changes_requested: MessageSquareWarning,
  awaited: undefined,
  none: undefined,
};

export function isOpen({ state }: Standing): boolean {
  return state === "open" || state === "draft";
}

function needsWork(pullRequest: Standing | undefined): pullRequest is Standing {
  if (!pullRequest || !isOpen(pullRequest)) return false;
  return pullRequest.checks === "failing" || pullRequest.review === "changes_requested";
}

function describeStanding(locale: Locale, { checks, review }: Standing): string {
  const t = locale.texts(forgeTexts);
  return `${t.checks[checks]}, ${t.reviews[review]}`;
}

export function SendFeedback({ locale, projectId, worktree }: TaskProps): Html {
  const t = locale.texts(forgeTexts);
  return (
    <Action<typeof forge.sendPullRequestFeedback>
      operation="send_pull_request_feedback"
      input={{ projectId, worktreePath: worktree.path }}
      done={t.sentToAgent}
      icon={Bot}
    >
      {t.sendToAgent}
    </Action>
  );
}

function PullRequestBadge({
  locale,
  pullRequest,
  href,
}: {
  locale: Locale;
  pullRequest: Standing;
  href: string;
}): Html {
  const { number, state, checks, review } = pullRequest;
  const name = `#${number} ${locale.texts(forgeTexts).states[state]}`;
  const label = isOpen(pullRequest) ? `${name}, ${describeStanding(locale, pullRequest)}` : name;
  const icons = isOpen(pullRequest) ? [CHECK_ICONS[checks], REVIEW_ICONS[review]] : [];
  return (
    <PageLink class="pull-request" href={href} title={label} aria-label={label}>
      <Badge tone={needsWork(pullRequest) ? "bad" : STATE_TONES[state]}>
        {name}
        {icons.map((svg) => svg && <Icon svg={svg} />)}
      </Badge>
    </PageLink>
  );
}

export function forgeRowParts(task: TaskProps): RowParts {
  const { locale, projectId, worktree } = task;
  const { pullRequest, pushRequested, path, base, missing, agents = [] } = worktree;
  const t = locale.texts(forgeTexts);
  const href = worktreeLink(projectId, path, "pull-request");
  return {
    badges: (
      <>
        {pullRequest && <PullRequestBadge {...{ locale, pullRequest, href }} />}
        {pushRequested && (
          <PageLink href={href}>
            <Badge tone="accent">{t.requested[pushRequested]}</Badge>
          </PageLink>
        )}
      </>
    ),
    menu: base && !missing && (
      <>
        <PageLink class="button" href={href}>
          <Icon svg={Upload} />
          {t.pullRequest}…
        </PageLink>
        {needsWork(pullRequest) && agents.length > 0 && <SendFeedback {...task} />}
      </>
    ),
  };
}

export function describeRequest(locale: Locale, { branch, proposal }: forge.PushRequestView): string {
  const t = locale.texts(forgeTexts);
  return proposal ? t.asksToPropose(branch, proposal.base) : t.asksToPush(branch);
}

export function forgeAttention(
  locale: Locale,
  { projectId, name: project }: { projectId: string; name: string },
  worktrees: WorktreeRow[],
  requests: forge.PushRequestView[],
): Attention[] {
  const t = locale.texts(forgeTexts);
  const goTo = (path: string): Pick<Attention, "href" | "action"> => {
    const href = worktreeLink(projectId, path, "pull-request");
    return {
      href,
      action: (
        <PageLink class="button" href={href}>
          {t.review}
        </PageLink>
      ),
    };
  };
  const approvals = requests.map(
    (request): Attention => ({
      ...{ id: `push-${request.requestId}`, tone: "accent", icon: Upload, project, at: request.requestedAt },
      ...{ title: describeRequest(locale, request), detail: t.askedBy(personName(locale, request.requestedBy)) },
      ...goTo(request.path),
    }),
  );
  const troubles = worktrees.flatMap((worktree): Attention[] => {
    const { pullRequest, pushRequested, untrusted, path, agents = [] } = worktree;
    const isInHand = pushRequested || agents.some(({ state }) => state === "running");
    if (!needsWork(pullRequest) || isInHand || untrusted) return [];
    return [
      {
        ...{ id: `pull-request-${path}`, tone: "warn", icon: GitPullRequest, project },
        ...{
          title: t.needsWork(worktreeName(worktree), pullRequest.number),
          detail: describeStanding(locale, pullRequest),
        },
        ...goTo(path),
        ...(agents.length > 0 && { action: <SendFeedback {...{ locale, projectId, worktree }} /> }),
      },
    ];
  });
  return [...approvals, ...troubles];
}
