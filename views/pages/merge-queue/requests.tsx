import { Check, CheckCheck } from "lucide-static";
import type * as queue from "../../../src/features/merge-queue/index.ts";
import type { ListedMergeRequest } from "../../../src/features/worktrees/index.ts";
import { Action, ActionForm } from "../../components/actions.tsx";
import { type Html, Icon, personName, Status, Time } from "../../components/basics.tsx";
import { queueTexts } from "../../i18n/merge-queue.ts";
import { worktreeLink } from "../../links.ts";
import type { QueueProps } from "./parts.tsx";

/** A box stands for one request, so a request that is replaced or outdated is no longer chosen. */
function Request({ locale, projectId, request }: QueueProps & { request: ListedMergeRequest }): Html {
  const t = locale.texts(queueTexts);
  const { requestId, branch, path, into, requestedBy, requestedAt, outdated } = request;
  return (
    <li id={`request-${requestId}`}>
      <input
        id={`${outdated ? "outdated" : "choose"}-${requestId}`}
        type="checkbox"
        name="requestIds"
        value={requestId}
        aria-label={branch}
        disabled={outdated}
      />
      <div class="grow">
        <span class="name">{branch}</span>
        <small class="muted">
          {t.askedBy(into, personName(locale, requestedBy))} · <Time locale={locale} at={requestedAt} />
        </small>
      </div>
      {outdated && <Status tone="warn">{t.outdated}</Status>}
      <a class="button" href={worktreeLink(projectId, path, "diff")}>
        {t.review}
      </a>
    </li>
  );
}

export function Requests({ requests, ...project }: QueueProps & { requests: ListedMergeRequest[] }): Html {
  const { locale, projectId } = project;
  const t = locale.texts(queueTexts);
  const current = requests.filter(({ outdated }) => !outdated);
  return (
    <section id="queue-requests" class="group">
      <h2>{t.requests}</h2>
      <ActionForm<typeof queue.queueMergeRequests>
        operation="queue_merge_requests"
        input={{ projectId }}
        done={t.added}
      >
        <ul class="card task-list queue-list full">
          {requests.map((request) => (
            <Request {...project} request={request} />
          ))}
        </ul>
        {current.length > 0 && (
          <div class="toolbar">
            <button type="submit" class="button primary">
              <Icon svg={Check} />
              {t.approveChosen}
            </button>
            <Action<typeof queue.queueMergeRequests>
              operation="queue_merge_requests"
              input={{ projectId, requestIds: current.map(({ requestId }) => requestId) }}
              confirm={t.confirmAdd(current.map(({ branch }) => branch).join(", "))}
              done={t.added}
              icon={CheckCheck}
            >
              {current.length < requests.length ? t.approveUnchanged(current.length) : t.approveAll(current.length)}
            </Action>
            <label class="row">
              <input id="queue-push" type="checkbox" name="push" data-confirm-note={t.confirmPush} />
              {t.push}
            </label>
          </div>
        )}
      </ActionForm>
    </section>
  );
}
