import { GitCompareArrows, GitMerge, GitPullRequest, PackageX, ScrollText } from "lucide-static";
import type { MergeRequestView, WorktreeRow } from "../../../src/features/worktrees/index.ts";
import { Badge, type Html, Icon, personName, Status } from "../../components/basics.tsx";
import { PageLink } from "../../components/page-link.tsx";
import type { Locale } from "../../i18n/locale.ts";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { link, projectLink, worktreeLink, worktreeName } from "../../links.ts";
import type { Attention, RowParts } from "../../parts.ts";
import { Clean, Discard, SetUp, Sync, type TaskProps, TrustAction } from "./actions.tsx";

const CONFLICTS_IN_TOOLTIP = 10;
const SETUP_TONES = { running: "warn", failed: "bad", skipped: "neutral" } as const;

function setupLink(project: string, { path }: WorktreeRow): string {
  return link("worktree-setup", { project, worktree: path });
}

function Badges({ locale, projectId, worktree, defaultBranch }: TaskProps & { defaultBranch: string | null }): Html {
  const t = locale.texts(worktreeTexts);
  const { base, needsSync, merged, mergeRequested, untrusted, setup, path } = worktree;
  return (
    <>
      {base && base !== defaultBranch && <Badge>{t.stackedOn(base)}</Badge>}
      {needsSync && <Badge tone="warn">{t.needsSync}</Badge>}
      {merged && <Badge tone="good">{t.merged}</Badge>}
      {mergeRequested && (
        <PageLink href={worktreeLink(projectId, path, "merge")}>
          <Badge tone="accent">{t.mergeRequested}</Badge>
        </PageLink>
      )}
      {untrusted && <Badge tone="warn">{t.untrusted}</Badge>}
      {!untrusted && setup && setup !== "done" && (
        <PageLink href={setupLink(projectId, worktree)}>
          <Badge tone={SETUP_TONES[setup]}>{t.setupStates[setup]}</Badge>
        </PageLink>
      )}
    </>
  );
}

function ConflictCell({ locale, projectId, worktree: { conflicts } }: TaskProps): Html {
  const t = locale.texts(worktreeTexts);
  if (!conflicts) return <span class="muted">{t.checking}</span>;
  const lines = conflicts.slice(0, CONFLICTS_IN_TOOLTIP).map((other) => `${other.with}: ${other.files.join(", ")}`);
  const details = lines.join("\n") + (conflicts.length > lines.length ? "\n…" : "");
  return (
    <a class="link conflict-cell" href={projectLink(projectId, "conflicts")} title={details}>
      <Status tone="warn">
        <span class="truncate">{t.conflictsWith(conflicts.map((other) => other.with))}</span>
      </Status>
    </a>
  );
}

function RowMenu(task: TaskProps): Html {
  const { locale, projectId, worktree } = task;
  const { path, base, isMain, missing, untrusted, behind, setup } = worktree;
  const isTask = base !== null && !missing;
  return (
    <>
      {untrusted && !missing && <TrustAction {...task} />}
      {!untrusted && !missing && (setup === "failed" || setup === "skipped") && <SetUp {...task} />}
      {setup === "done" && (
        <PageLink class="button" href={setupLink(projectId, worktree)}>
          <Icon svg={ScrollText} />
          {locale.texts(worktreeTexts).setupLog}
        </PageLink>
      )}
      {isTask && behind > 0 && <Sync {...task} base={base} />}
      {isTask && (
        <PageLink class="button" href={worktreeLink(projectId, path, "merge")}>
          <Icon svg={GitPullRequest} />
          {locale.texts(worktreeTexts).mergeInto(base)}…
        </PageLink>
      )}
      {isTask && !isMain && !untrusted && <Clean {...task} base={base} />}
      {!isMain && <Discard {...task} />}
    </>
  );
}

export function rowParts(task: TaskProps, defaultBranch: string | null): RowParts {
  return {
    badges: <Badges {...task} defaultBranch={defaultBranch} />,
    conflicts: task.worktree.conflicts?.length === 0 ? undefined : <ConflictCell {...task} />,
    menu: <RowMenu {...task} />,
  };
}

function goTo(href: string, label: string): Pick<Attention, "href" | "action"> {
  const action = (
    <a class="button" href={href}>
      {label}
    </a>
  );
  return { href, action };
}

export function worktreeAttention(
  locale: Locale,
  { projectId, name: project }: { projectId: string; name: string },
  { worktrees, defaultBranch }: { worktrees: WorktreeRow[]; defaultBranch: string | null },
  requests: MergeRequestView[],
): Attention[] {
  const t = locale.texts(worktreeTexts);
  const approvals = requests.map(
    (request): Attention => ({
      ...{ id: `merge-${request.requestId}`, tone: "accent", icon: GitMerge, project, at: request.requestedAt },
      title: t.asks(request.branch, request.into),
      detail: t.askedBy(personName(locale, request.requestedBy)),
      ...goTo(worktreeLink(projectId, request.path, "merge"), t.review),
    }),
  );
  const setups = worktrees
    .filter(({ setup, missing }) => setup === "failed" && !missing)
    .map(
      (worktree): Attention => ({
        ...{ id: `setup-${worktree.path}`, tone: "bad", icon: PackageX, project },
        title: t.setupFailed(worktreeName(worktree)),
        href: setupLink(projectId, worktree),
        action: <SetUp locale={locale} projectId={projectId} worktree={worktree} />,
      }),
    );
  // Both worktrees of a pair list it.
  const conflicts = worktrees.flatMap((worktree) => {
    const name = worktreeName(worktree);
    const own = (worktree.conflicts ?? []).filter((other) => other.with === defaultBranch || name < other.with);
    return (name === defaultBranch ? [] : own).map(
      (other): Attention => ({
        ...{ id: `conflict-${worktree.path}-${other.with}`, tone: "warn", icon: GitCompareArrows, project },
        title: t.pair(name, other.with),
        detail: other.files.join(", ") + (other.fileCount > other.files.length ? ", …" : ""),
        ...goTo(projectLink(projectId, "conflicts"), t.see),
      }),
    );
  });
  return [...approvals, ...setups, ...conflicts];
}
