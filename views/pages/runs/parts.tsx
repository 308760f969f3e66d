import type { Child } from "hono/jsx";
import { Play, X } from "lucide-static";
import type { cancelTestRun, Receipt, RunSummary, runTest } from "../../../src/features/runs/index.ts";
import { TIME_FORMATS } from "../../client/time/time-text.js";

import { Action } from "../../components/actions.tsx";
import { type Html, type Localized, Status, Time, type Tone } from "../../components/basics.tsx";
import { clusterTexts } from "../../i18n/cluster.ts";
import type { Locale } from "../../i18n/locale.ts";
import { runTexts } from "../../i18n/runs.ts";
import { link, worktreeName } from "../../links.ts";

export type RunProps = Localized & { run: RunSummary };

export const RECEIPT_TONES: Record<Receipt["state"], Tone> = {
  passed: "good",
  unverified: "warn",
  stale: "warn",
  failed: "bad",
  none: "neutral",
};

export function runLink(run: string): string {
  return link("run", { run });
}

export function runLocation({ isolation, branch, worktree }: RunSummary): string {
  return isolation?.label ?? worktreeName({ branch, path: worktree });
}

export function formatDuration({ language }: Locale, ms: number): string {
  return TIME_FORMATS.duration(language, ms);
}

/** A pass is green only when it is verified. */
export function runTone({ state, outcome, verified, uncertain }: RunSummary): Tone {
  if (uncertain) return "warn";
  if (state === "running") return "accent";
  if (outcome === "passed") return verified ? "good" : "warn";
  return !outcome || outcome === "cancelled" ? "neutral" : "bad";
}

export function RunStatus({ locale, run }: RunProps): Html {
  const t = locale.texts(runTexts);
  const { outcome, verification, position } = run;
  const remote = locale.texts(clusterTexts);
  const queued = position ? t.queuedAt(position) : remote.waitingForWorker;
  const running = run.uncertain ? remote.uncertain : t.running;
  const active = position || (run.pool && !run.worker) ? queued : running;
  return (
    <Status tone={runTone(run)} busy={run.state === "running" && !run.uncertain}>
      {verification ? t.verifications[verification] : outcome ? t.outcomes[outcome] : active}
    </Status>
  );
}

/** How long it took, how far it is, or what it waits for. */
export function describeTiming(locale: Locale, run: RunSummary): Child {
  const t = locale.texts(runTexts);
  const { durationMs, startedAt, expectedMs, expectedStartAt, waitingFor } = run;
  if (run.outcome) return durationMs === null ? "" : formatDuration(locale, durationMs);
  if (startedAt) {
    const within = (elapsed: string): string =>
      expectedMs === null ? elapsed : t.elapsedOf(elapsed, formatDuration(locale, expectedMs));
    return <Time locale={locale} at={startedAt} format="duration" within={within} />;
  }
  const waitMs = expectedStartAt && waitingFor !== "memory" ? Date.parse(expectedStartAt) - Date.now() : 0;
  if (expectedStartAt && waitMs >= 1_000)
    return <Time locale={locale} at={expectedStartAt} format="countdown" within={t.startsIn} />;
  return waitingFor ? t.waitsFor[waitingFor] : "";
}

export function shortFileList(locale: Locale, files: string[], count: number, shown: number): string {
  const more = count - Math.min(files.length, shown);
  return files.slice(0, shown).join(", ") + (more > 0 ? ` ${locale.texts(runTexts).andMore(more)}` : "");
}

interface RunButtonProps extends Localized {
  worktreePath: string;
  preset: string;
  on?: string;
  label: string;
}

export function RunButton({ locale, label, ...input }: RunButtonProps): Html {
  return (
    <Action<typeof runTest>
      operation="run_test"
      input={input}
      done={locale.texts(runTexts).submitted(input.preset)}
      icon={Play}
    >
      {label}
    </Action>
  );
}

export function CancelButton({ locale, run, look }: RunProps & { look?: "quiet" }): Html {
  const t = locale.texts(runTexts);
  return (
    <Action<typeof cancelTestRun>
      operation="cancel_test_run"
      input={{ runId: run.id }}
      done={run.worker ? locale.texts(clusterTexts).cancelAsked : t.cancelled}
      icon={X}
      look={look}
    >
      {t.cancel}
    </Action>
  );
}
