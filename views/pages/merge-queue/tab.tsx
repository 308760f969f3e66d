import { ListOrdered } from "lucide-static";
import type * as queue from "../../../src/features/merge-queue/index.ts";
import type { ListedMergeRequest } from "../../../src/features/worktrees/index.ts";
import { IfAllowed } from "../../components/actions.tsx";
import { Callout, Empty, type Html, Time } from "../../components/basics.tsx";
import { queueTexts } from "../../i18n/merge-queue.ts";
import { runLink } from "../runs/parts.tsx";
import { EndedEntry, WaitingEntry } from "./entries.tsx";
import type { QueueProps } from "./parts.tsx";
import { Requests } from "./requests.tsx";

function Trial({ locale, trial }: QueueProps & { trial: queue.TrialView }): Html {
  const t = locale.texts(queueTexts);
  const { purpose, branches, runId, expectedAt } = trial;
  return (
    <Callout tone={purpose === "batch" ? "accent" : "warn"}>
      <div class="row wrap grow queue-trial">
        <strong class="grow">{t.trials[purpose](branches.join(", "))}</strong>
        {expectedAt && (
          <span>
            <Time locale={locale} at={expectedAt} within={t.expected} />
          </span>
        )}
        {runId && (
          <a class="button" href={runLink(runId)}>
            {t.log}
          </a>
        )}
      </div>
    </Callout>
  );
}

interface TabProps extends QueueProps, Omit<queue.QueueView, "version"> {
  requests: ListedMergeRequest[];
}

export function QueueTab({ entries, trials, requests, ...project }: TabProps): Html {
  const t = project.locale.texts(queueTexts);
  const ended = entries.filter(({ endedAt }) => endedAt);
  const waiting = Map.groupBy(
    entries.filter(({ endedAt }) => !endedAt),
    ({ into }) => into,
  );
  return (
    <>
      {requests.length > 0 && (
        <IfAllowed<typeof queue.queueMergeRequests> operation="queue_merge_requests">
          <Requests {...project} requests={requests} />
        </IfAllowed>
      )}
      {[...waiting].map(([into, queued]) => (
        <section id={`queue-${encodeURIComponent(into)}`} class="group">
          <h2>{t.waitingFor(into)}</h2>
          {trials.map((trial) => trial.into === into && <Trial {...project} trial={trial} />)}
          <ol class="card task-list queue-list">
            {queued.map((entry) => (
              <WaitingEntry {...project} entry={entry} count={queued.length} />
            ))}
          </ol>
        </section>
      ))}
      {waiting.size + requests.length === 0 && (
        <Empty icon={ListOrdered} title={t.empty} body={t.emptyBody} command="wts wt land NAME…" />
      )}
      {ended.length > 0 && (
        <section id="ended-entries" class="group">
          <h2>{t.ended}</h2>
          <ul class="card task-list queue-list">
            {ended.map((entry) => (
              <EndedEntry {...project} entry={entry} />
            ))}
          </ul>
        </section>
      )}
    </>
  );
}
