import type { RunSummary } from "../../../src/features/runs/index.ts";
import { layOutTimeline } from "../../client/time/timeline.js";
import { Badge, type Html, type Localized, Section } from "../../components/basics.tsx";
import { runTexts } from "../../i18n/runs.ts";
import { CancelButton, describeTiming, RunStatus, runLink, runLocation, runTone } from "./parts.tsx";

const RECENT_MS = 10 * 60_000;
const RECENT_RUNS = 3;

function chooseShown(runs: RunSummary[], now: number): RunSummary[] {
  const recent = runs.filter(
    ({ durationMs, finishedAt }) => durationMs !== null && now - Date.parse(finishedAt ?? "") < RECENT_MS,
  );
  return [...recent.slice(0, RECENT_RUNS).reverse(), ...runs.filter(({ outcome }) => !outcome)];
}

export function Timeline({ locale, runs, parallel }: Localized & { runs: RunSummary[]; parallel: number }): Html {
  const t = locale.texts(runTexts);
  const now = Date.now();
  const isBusy = runs.some(({ outcome }) => !outcome);
  const shown = chooseShown(runs, now);
  const timings = shown.map(({ startedAt, finishedAt, expectedStartAt, expectedMs, durationMs }) => ({
    ...{ startedAt, finishedAt, expectedStartAt, expectedMs, durationMs },
  }));
  const shapes = layOutTimeline(timings, now, locale.language);
  const shape = (name: string): Record<string, string | undefined> => ({
    ...shapes[name],
    text: undefined,
    "data-shape": name,
  });
  return (
    <Section
      id="test-queue"
      title={t.queue}
      body={isBusy ? t.queueBody(parallel) : `${t.idle} ${t.queueBody(parallel)}`}
    >
      {isBusy && (
        <ol class="timeline" data-bars={JSON.stringify(timings)}>
          {shown.map((run, index) => (
            <li id={`queued-${run.id}`}>
              <a class="link truncate" href={runLink(run.id)}>
                <span class="name">{run.preset}</span> <span class="muted">{runLocation(run)}</span>
              </a>
              <svg class={`track ${runTone(run)}`} aria-hidden="true">
                <rect class="ahead" {...shape(`ahead-${index}`)} y="11" height="12" rx="3" />
                <rect {...shape(`done-${index}`)} y="11" height="12" rx="3" />
                <line {...shape("line")} y1="0" y2="100%" />
              </svg>
              <span class="row">
                <RunStatus locale={locale} run={run} />
                {run.pool && <Badge tone="accent">{run.worker ?? run.pool}</Badge>}
                {run.lane === "quick" && <Badge tone="accent">{t.quickLane}</Badge>}
                <small class="muted truncate">{describeTiming(locale, run)}</small>
              </span>
              {!run.outcome && <CancelButton locale={locale} run={run} look="quiet" />}
            </li>
          ))}
          <li aria-hidden="true">
            <svg class="track axis" aria-hidden="true">
              <text {...shape("past")} y="13">
                {shapes.past?.text}
              </text>
              <text {...shape("now")} y="13">
                {t.now}
              </text>
              <text {...shape("future")} x="100%" y="13" text-anchor="end">
                {shapes.future?.text}
              </text>
            </svg>
          </li>
        </ol>
      )}
    </Section>
  );
}
