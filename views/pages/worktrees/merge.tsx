import { Check, FileDiff, GitMerge, X } from "lucide-static";
import type { OutputOf } from "../../../src/core/operation.ts";
import type * as worktrees from "../../../src/features/worktrees/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import { Callout, Field, type Html, Icon, Section, Status, Time, WithCode } from "../../components/basics.tsx";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { projectLink, worktreeLink, worktreeName } from "../../links.ts";
import { Discard, Sync, type TaskProps, undoRemoval } from "./actions.tsx";
import { ConflictList } from "./conflicts.tsx";
import { UntrustedNotice } from "./diff.tsx";

interface MergeProps extends TaskProps {
  check: OutputOf<typeof worktrees.checkMerge>;
  defaultBranch: string;
  conflicts: worktrees.ForecastConflict[];
}

function Outlook({ locale, check: { obstacle, upToDate, into, requires } }: MergeProps): Html {
  const t = locale.texts(worktreeTexts);
  return (
    <div id="merge-outlook" class="group">
      {obstacle ? (
        <Callout tone="bad">
          <div class="failure" lang="en">
            <p>
              <WithCode text={obstacle.message} />
            </p>
            <p class="muted">
              <WithCode text={obstacle.hint} />
            </p>
          </div>
        </Callout>
      ) : (
        <Status tone="good">{upToDate ? t.upToDate(into) : t.ready(into)}</Status>
      )}
      {requires.length > 0 && <Status tone="neutral">{t.requires(requires.join(", "))}</Status>}
    </div>
  );
}

function Approval({ request, ...props }: MergeProps & { request: worktrees.MergeRequestView }): Html {
  const { locale, projectId } = props;
  const t = locale.texts(worktreeTexts);
  const { requestId, branch, into, strategy, commitMessage, keep } = request;
  return (
    <Section id="merge-request" title={t.asks(branch, into)}>
      <p class="muted">
        {[t.askedBy(request.requestedBy), t.strategies[strategy], ...(keep ? [t.keep] : [])].join(" · ")} ·{" "}
        <Time locale={locale} at={request.requestedAt} />
      </p>
      {commitMessage && <p>{t.commitsAs(commitMessage)}</p>}
      <Outlook {...props} />
      <div class="toolbar">
        <Action<typeof worktrees.approveMerge>
          operation="approve_merge"
          input={{ requestId }}
          done={t.mergedInto(branch, into)}
          undo={undoRemoval(locale, projectId, branch)}
          next={projectLink(projectId)}
          icon={Check}
          look="primary"
        >
          {t.approve}
        </Action>
        <a class="button" href={worktreeLink(projectId, request.path, "diff")}>
          <Icon svg={FileDiff} />
          {t.review}
        </a>
        <Action<typeof worktrees.rejectMerge> operation="reject_merge" input={{ requestId }} done={t.rejected} icon={X}>
          {t.reject}
        </Action>
      </div>
    </Section>
  );
}

function MergeForm(props: MergeProps): Html {
  const { locale, projectId, worktree } = props;
  const t = locale.texts(worktreeTexts);
  const { into } = props.check;
  const name = worktreeName(worktree);
  return (
    <Section id="merge" title={t.mergeInto(into)} body={t.mergeBody}>
      <Outlook {...props} />
      <ActionForm<typeof worktrees.finishWorktree>
        id="merge-form"
        operation="finish_worktree"
        input={{ projectId, worktreePath: worktree.path, into, keep: worktree.isMain || undefined }}
        confirm={t.confirmMerge(name, into)}
        done={t.mergedInto(name, into)}
        undo={undoRemoval(locale, projectId, name)}
        next={projectLink(projectId)}
      >
        <Field label={t.strategy}>
          <select name="strategy">
            {Object.entries(t.strategies).map(([value, label]) => (
              <option value={value}>{label}</option>
            ))}
          </select>
        </Field>
        {worktree.dirty && (
          <Field label={t.commitMessage}>
            <input id="commit-message" name="commitMessage" required maxlength={10_000} />
          </Field>
        )}
        {!worktree.isMain && (
          <div id="merge-choices" class="choices">
            <label class="row">
              <input type="checkbox" name="keep" />
              {t.keep}
            </label>
            <label class="row">
              <input type="checkbox" name="removeBranch" checked />
              {t.removeBranch}
            </label>
          </div>
        )}
        <button type="submit" class="button primary">
          <Icon svg={GitMerge} />
          {t.mergeInto(into)}
        </button>
      </ActionForm>
    </Section>
  );
}

export function Merge(props: MergeProps): Html {
  const { locale, worktree, check, defaultBranch, conflicts } = props;
  const t = locale.texts(worktreeTexts);
  if (worktree.untrusted) return <UntrustedNotice {...props} />;
  return (
    <>
      {check.request ? <Approval {...props} request={check.request} /> : <MergeForm {...props} />}
      {conflicts.length > 0 && <ConflictList {...props} />}
      {worktree.behind > 0 && (
        <Section id="sync" title={t.sync} body={t.syncBody(defaultBranch, worktree.behind)}>
          <div class="toolbar">
            <Sync {...props} base={defaultBranch} />
          </div>
        </Section>
      )}
    </>
  );
}

export function Removal(task: TaskProps): Html {
  const t = task.locale.texts(worktreeTexts);
  return (
    <Section id="discard" title={t.discard} body={t.discardBody}>
      <div class="toolbar">
        <Discard {...task} />
      </div>
    </Section>
  );
}
