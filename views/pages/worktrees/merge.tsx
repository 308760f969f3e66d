import { Check, FileDiff, GitMerge, X } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type * as worktrees from "../../../src/features/worktrees/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import {
  Callout,
  Field,
  type Html,
  Icon,
  type Localized,
  personName,
  Section,
  Status,
  Time,
  WithCode,
} from "../../components/basics.tsx";
import { Failure } from "../../components/failure.tsx";
import { Message } from "../../components/message.tsx";
import { translate } from "../../i18n/messages.ts";
import { worktreeTexts } from "../../i18n/worktrees.ts";
import { projectLink, worktreeLink, worktreeName } from "../../links.ts";
import { AddToQueue, ApproveIntoQueue } from "../merge-queue/parts.tsx";
import { runLink } from "../runs/parts.tsx";
import { Discard, type TaskProps, undoMerge, withWarning } from "./actions.tsx";
import { Collision } from "./collisions.tsx";
import { ConflictList } from "./conflicts.tsx";
import { UntrustedNotice } from "./diff.tsx";
import { SyncSection } from "./sync.tsx";

interface MergeProps extends TaskProps {
  check: OutputOf<typeof worktrees.checkMerge>;
  defaultBranch: string;
  conflicts: worktrees.ForecastConflict[];
}

/** What the merge will test and what it will not. */
function Checks({ locale, check: { into, requires, gateChanges, failing, migrationCollisions } }: MergeProps): Html {
  const t = locale.texts(worktreeTexts);
  return (
    <>
      {requires.length === 0 && (
        <Status tone="neutral">
          <span>
            <WithCode text={t.requiresNothing(into)} />
          </span>
        </Status>
      )}
      {requires.length > 0 && <Status tone="neutral">{t.requires(requires.join(", "))}</Status>}
      {failing.map(({ preset, runId }) => (
        <a class="link" href={runLink(runId)}>
          <Status tone="bad">{t.failing(preset)}</Status>
        </a>
      ))}
      {migrationCollisions.map((collision) => (
        <Callout tone="warn">
          <Collision locale={locale} collision={collision} />
        </Callout>
      ))}
      {gateChanges.length > 0 && (
        <Callout tone="warn">
          <div class="failure">
            <p>{t.changesGate(into)}</p>
            {gateChanges.map((change) => (
              <p class="muted">
                <Message locale={locale} text={change} />
              </p>
            ))}
          </div>
        </Callout>
      )}
    </>
  );
}

function GateConsent({ locale, check }: MergeProps): Html | null {
  if (check.gateChanges.length === 0) return null;
  return (
    <label id="gate-consent" class="row">
      <input type="checkbox" name="acceptGateChange" required />
      {locale.texts(worktreeTexts).acceptGateChange}
    </label>
  );
}

function MergeForecast(props: MergeProps): Html {
  const { locale, check } = props;
  const { obstacle, upToDate, into } = check;
  const t = locale.texts(worktreeTexts);
  return (
    <div id="merge-outlook" class="group">
      {obstacle ? (
        <Callout tone="bad">
          <Failure locale={locale} error={{ ...obstacle, kind: "conflict" }} />
        </Callout>
      ) : (
        (upToDate || check.migrationCollisions.length === 0) && (
          <Status tone="good">{upToDate ? t.upToDate(into) : t.ready(into)}</Status>
        )
      )}
      {!upToDate && <Checks {...props} />}
    </div>
  );
}

function Reject({ locale, requestId }: Localized & { requestId: string }): Html {
  const t = locale.texts(worktreeTexts);
  return (
    <Action<typeof worktrees.rejectMerge> operation="reject_merge" input={{ requestId }} done={t.rejected} icon={X}>
      {t.reject}
    </Action>
  );
}

function Approval({ request, ...props }: MergeProps & { request: worktrees.MergeRequestView }): Html {
  const { locale, projectId } = props;
  const t = locale.texts(worktreeTexts);
  const { requestId, branch, into, strategy, commitMessage, keep } = request;
  return (
    <Section id="merge-request" title={t.asks(branch, into)}>
      <p class="muted">
        {[t.askedBy(personName(locale, request.requestedBy)), t.strategies[strategy], ...(keep ? [t.keep] : [])].join(
          " · ",
        )}{" "}
        · <Time locale={locale} at={request.requestedAt} />
      </p>
      {commitMessage && <p>{t.commitsAs(commitMessage)}</p>}
      <MergeForecast {...props} />
      <ActionForm<typeof worktrees.approveMerge>
        id="approval-form"
        asFirstSeen
        operation="approve_merge"
        input={{ requestId }}
        done={t.mergedInto(branch, into)}
        undo={undoMerge(locale, projectId, branch, props.check.upToDate)}
        next={projectLink(projectId)}
      >
        <GateConsent {...props} />
        <div class="toolbar">
          <button type="submit" class="button primary">
            <Icon svg={Check} />
            {t.approve}
          </button>
          {props.check.gateChanges.length === 0 && <ApproveIntoQueue {...props} requestId={requestId} />}
          <a class="button" href={worktreeLink(projectId, request.path, "diff")}>
            <Icon svg={FileDiff} />
            {t.review}
          </a>
          <Reject locale={locale} requestId={requestId} />
        </div>
      </ActionForm>
    </Section>
  );
}

function MergeForm(props: MergeProps): Html {
  const { locale, projectId, worktree } = props;
  const t = locale.texts(worktreeTexts);
  const { into, snapshot, head, failing, upToDate, request } = props.check;
  const name = worktreeName(worktree);
  const version = { keep: worktree.isMain || undefined, expectedSnapshot: snapshot, expectedHead: head };
  const collisions = props.check.migrationCollisions.map(({ message }) => translate(locale, message));
  return (
    <Section id="merge" title={t.mergeInto(into)} body={t.mergeBody}>
      {request && (
        <div id="outdated-request" class="row wrap">
          <Status tone="warn">{t.requestOutdated(personName(locale, request.requestedBy))}</Status>
          <Reject locale={locale} requestId={request.requestId} />
        </div>
      )}
      <MergeForecast {...props} />
      <ActionForm<typeof worktrees.finishWorktree>
        id="merge-form"
        asFirstSeen
        operation="finish_worktree"
        input={{ projectId, worktreePath: worktree.path, into, ...version }}
        confirm={withWarning(locale, [t.confirmMerge(name, into), ...collisions].join("\n"), failing)}
        done={t.mergedInto(name, into)}
        undo={undoMerge(locale, projectId, name, upToDate)}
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
        <GateConsent {...props} />
        <div class="toolbar">
          <button type="submit" class="button primary">
            <Icon svg={GitMerge} />
            {t.mergeInto(into)}
          </button>
          <AddToQueue {...props} id="add-to-queue" input={{ into, ...version }} />
        </div>
      </ActionForm>
    </Section>
  );
}

export function Merge(props: MergeProps): Html {
  const { worktree, check, conflicts } = props;
  if (worktree.untrusted) return <UntrustedNotice {...props} />;
  return (
    <>
      {check.request && !check.requestOutdated ? (
        <Approval {...props} request={check.request} />
      ) : (
        <MergeForm {...props} />
      )}
      {conflicts.length > 0 && <ConflictList {...props} />}
      <SyncSection {...props} />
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
