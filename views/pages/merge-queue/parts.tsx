// The merge queue's share of other pages.

import { ListPlus, ListX } from "lucide-static";
import type { InputOf } from "../../../src/core/operations/operation.ts";
import type * as queue from "../../../src/features/merge-queue/index.ts";
import type { WorktreeRow } from "../../../src/features/worktrees/index.ts";
import { Action } from "../../components/actions.tsx";
import { Badge, type Html, type Localized } from "../../components/basics.tsx";
import type { Locale } from "../../i18n/locale.ts";
import { queueTexts } from "../../i18n/merge-queue.ts";
import { translate } from "../../i18n/messages.ts";
import { projectLink, worktreeName } from "../../links.ts";
import type { Attention, RowParts } from "../../parts.ts";

export interface QueueProps extends Localized {
  projectId: string;
}

export function queueLink(projectId: string): string {
  return projectLink(projectId, "queue");
}

/** In the reader's language, for the reasons that the queue itself finds. */
export function describeReason(locale: Locale, { into, reason }: queue.EntryView): string | undefined {
  const t = locale.texts(queueTexts);
  const other = reason?.other ?? "";
  const sentences: Record<string, string> = {
    fails_alone: t.failsAlone(into),
    fails_with: t.failsWith(other),
    fails_unexplained: t.failsUnexplained(into),
    no_result: t.noResult(into),
    target_failing: t.targetFailing(into),
    parent_dropped: t.parentDropped(other),
    merge_conflict: t.conflicts(into),
    push_paused: t.paused,
  };
  return sentences[reason?.code ?? ""];
}

interface AddProps extends QueueProps {
  worktree: WorktreeRow;
  input: Partial<InputOf<typeof queue.queueWorktrees>>;
  id?: string;
}

/** Inside a merge's form, it also sends the choices made there. */
export function AddToQueue({ locale, projectId, worktree, input, id }: AddProps): Html {
  const t = locale.texts(queueTexts);
  return (
    <Action<typeof queue.queueWorktrees>
      operation="queue_worktrees"
      input={{ projectId, worktrees: [worktree.path], ...input }}
      asFirstSeen={id}
      confirm={t.confirmAdd(worktreeName(worktree))}
      done={t.added}
      next={id && queueLink(projectId)}
      icon={ListPlus}
    >
      {t.add}
    </Action>
  );
}

export function ApproveIntoQueue({ locale, projectId, requestId }: QueueProps & { requestId: string }): Html {
  const t = locale.texts(queueTexts);
  return (
    <Action<typeof queue.queueMergeRequests>
      operation="queue_merge_requests"
      input={{ projectId, requestIds: [requestId] }}
      asFirstSeen="approve-into-queue"
      done={t.added}
      next={queueLink(projectId)}
      icon={ListPlus}
    >
      {t.approve}
    </Action>
  );
}

export function queueRowParts(props: QueueProps, worktree: WorktreeRow, entries: queue.EntryView[]): RowParts {
  const { path, base, isMain, missing, untrusted, dirty, merged, ahead, head } = worktree;
  const state = entries.find((entry) => entry.path === path)?.state;
  if (state === "queued" || state === "testing") {
    const badges = (
      <a href={queueLink(props.projectId)}>
        <Badge tone="accent">{props.locale.texts(queueTexts).badges[state]}</Badge>
      </a>
    );
    return { badges };
  }
  const isReady = base !== null && ahead > 0 && !(isMain || missing || untrusted || dirty || merged);
  return { menu: isReady && <AddToQueue {...props} worktree={worktree} input={{ expectedHead: head ?? undefined }} /> };
}

/** The dropped tasks that are still as they were, and that no agent has in hand. */
export function queueAttention(
  { locale, projectId }: QueueProps,
  project: string,
  dropped: queue.EntryView[],
): Attention[] {
  const t = locale.texts(queueTexts);
  const href = queueLink(projectId);
  return dropped.map((entry) => ({
    ...{ id: `queue-${entry.entryId}`, tone: "bad", icon: ListX, project, at: entry.endedAt, href },
    title: t.dropped(entry.branch, entry.into),
    detail: describeReason(locale, entry) ?? (entry.reason && translate(locale, entry.reason.message)),
    action: (
      <a class="button" href={href}>
        {t.see}
      </a>
    ),
  }));
}
