import type { Child } from "hono/jsx";
import { ChevronRight, RotateCw } from "lucide-static";
import type { Outcome, RunReceipt, runTest } from "../../../src/features/runs/index.ts";
import type { LogMatches } from "../../../src/system/log-search.ts";
import { Action } from "../../components/actions.tsx";
import {
  Actor,
  Badge,
  Callout,
  type Html,
  Icon,
  type Localized,
  PageHeader,
  Section,
  Time,
} from "../../components/basics.tsx";
import { Advice } from "../../components/failure.tsx";
import { LogView } from "../../components/log.tsx";
import { Message } from "../../components/message.tsx";
import { common } from "../../i18n/common.ts";
import { translate } from "../../i18n/messages.ts";
import { runTexts } from "../../i18n/runs.ts";
import { serverTexts } from "../../i18n/servers.ts";
import { projectLink } from "../../links.ts";
import { CancelButton, describeTiming, RunStatus, runLocation, runTone, shortFileList } from "./parts.tsx";
import { listWorkerFacts, WorkerNotices } from "./remote.tsx";

type Props = Localized & { run: RunReceipt };

function Verdict({ locale, run, outcome }: Props & { outcome: Outcome }): Html {
  const t = locale.texts(runTexts);
  const { verification, source, reason, failure } = run;
  const doubted = verification === "changed" || verification === "uncertain" ? source : null;
  const files =
    doubted?.files.map(({ path, reason }) => (reason ? `${path} (${translate(locale, reason)})` : path)) ??
    (verification ? run.files : []);
  const ending = outcome === "passed" || outcome === "failed" ? t.commandFailed(run.exitCode) : t.endings[outcome];
  return (
    <Callout tone={runTone(run)}>
      <div class="failure">
        <strong>{verification ? t.verdicts[verification] : ending}</strong>
        {files.length > 0 && <code>{shortFileList(locale, files, doubted?.fileCount ?? files.length, 20)}</code>}
        {doubted && doubted.ignoreHint.length > 0 && <span>{t.looksLikeOutput(doubted.ignoreHint.join(", "))}</span>}
        {run.verified && !run.portable && (
          <span>{run.isolation && run.isolation.kind !== "worktree" ? t.notReused : t.countsOnlyHere}</span>
        )}
        {reason && (outcome !== "interrupted" || run.worker) && (
          <>
            <Message locale={locale} text={reason.message} />
            {outcome !== "cancelled" && <Advice locale={locale} error={reason} />}
          </>
        )}
        {failure && failure.length > 0 && <pre>{failure.join("\n")}</pre>}
      </div>
    </Callout>
  );
}

function Facts({ locale, run }: Props): Html {
  const t = { ...locale.texts(serverTexts), ...locale.texts(runTexts) };
  const observed = (["submitted", "started", "finished"] as const).map((moment): [string, Child] => {
    const seen = run.observed[moment];
    return [
      t.moments[moment],
      seen && (
        <>
          {seen.branch} <code>{seen.commit?.slice(0, 8)}</code> {seen.dirty && t.dirty}
          <span class="muted"> · {t.snapshot} </span>
          <code title={seen.snapshot}>{seen.snapshot.slice(0, 8)}</code>
        </>
      ),
    ];
  });

  const facts: [string, Child][] = [
    [t.command, run.commandLine && <code>{run.commandLine}</code>],
    ...observed,
    ...listWorkerFacts(locale, run),
    [t.inputs, run.inputs.length > 0 && <code>{run.inputs.join(", ")}</code>],
    [
      t.beyondSnapshot,
      run.beyondSnapshot.length > 0 &&
        run.beyondSnapshot.map(({ path, reason }) => (
          <div>
            <code>{path}</code>{" "}
            <span class="muted">
              <Message locale={locale} text={reason} />
            </span>
          </div>
        )),
    ],
    [t.toolchain, run.toolchain.map(({ name, version }) => (version ? `${name} (${version})` : name)).join(", ")],
    [t.profile, run.profile],
    ...run.servers.map(({ project, url }): [string, Child] => [t.server, `${project} · ${url}`]),
    [t.variables, run.variables.length > 0 && <code class="muted">{run.variables.join(" ")}</code>],
  ];
  return (
    <Section id="run-receipt" title={t.receipt}>
      <dl class="receipt">{facts.map(([label, value]) => value && [<dt>{label}</dt>, <dd>{value}</dd>])}</dl>
    </Section>
  );
}

/** A commit is tested again. Merged worktrees are merged anew, as they are now. */
function contentToRerun({ isolation }: RunReceipt): { commit?: string; with?: string[] } {
  if (!isolation || isolation.kind === "worktree") return {};
  if (isolation.kind === "commit") return { commit: isolation.commit };
  // Version 0.1.0 kept only the label, which names the branches.
  return { with: isolation.with ?? isolation.label.split(/ \+ | into /).slice(1) };
}

function RunAgain({ locale, run }: Props): Html {
  const { worktree: worktreePath, preset, files, pool } = run;
  const input = { worktreePath, preset, files, on: pool ?? undefined, ...contentToRerun(run) };
  return (
    <Action<typeof runTest> operation="run_test" input={input} next="/?view=run&run={id}" icon={RotateCw}>
      {locale.texts(runTexts).runAgain}
    </Action>
  );
}

export function RunPage({
  locale,
  run,
  lines,
  matches,
  project,
}: Props & { lines: string[]; matches?: LogMatches; project?: { id: string; name: string } }): Html {
  const t = { ...locale.texts(common), ...locale.texts(runTexts) };
  const { id, isolation, outcome, changedBeforeStart } = run;
  const meta = (
    <>
      <RunStatus locale={locale} run={run} />
      {isolation && <Badge>{t.isolations[isolation.kind]}</Badge>}
      {run.worker && <Badge tone="accent">{run.worker}</Badge>}
      <span>{describeTiming(locale, run)}</span>
      <Time locale={locale} at={run.finishedAt ?? run.submittedAt} />
      <Actor locale={locale} name={run.owner} />
    </>
  );
  return (
    <>
      {project && (
        <nav class="crumbs" aria-label={t.breadcrumbs}>
          <a class="link truncate" href={projectLink(project.id)}>
            {project.name}
          </a>
          <Icon svg={ChevronRight} />
          <a class="link" href={projectLink(project.id, "tests", { worktree: run.worktree })}>
            {t.tests}
          </a>
          <Icon svg={ChevronRight} />
          <code>{id.slice(0, 8)}</code>
        </nav>
      )}
      <PageHeader title={`${run.preset} · ${runLocation(run)}`} meta={meta}>
        {outcome ? <RunAgain locale={locale} run={run} /> : <CancelButton locale={locale} run={run} />}
      </PageHeader>
      <div id="run-notices" class="stack notices">
        {outcome && <Verdict locale={locale} run={run} outcome={outcome} />}
        <WorkerNotices locale={locale} run={run} />
        {run.differsFromSubmitted && (
          <Callout tone="neutral">
            <div class="failure">
              {t.differs}
              <code>{shortFileList(locale, changedBeforeStart, changedBeforeStart.length, 20)}</code>
            </div>
          </Callout>
        )}
      </div>
      {lines.length > 0 && (
        <LogView
          locale={locale}
          id="run-log"
          label={t.output}
          heading={<span class="muted log-title">{run.logFile ? t.output : t.logGone}</span>}
          lines={lines}
          isPartial={Boolean(run.logFile)}
          matches={matches}
          fileName={`run-${id.slice(0, 8)}.log`}
          downloadFrom={run.logFile ? `/ui/run-log?run=${id}` : undefined}
        />
      )}
      <Facts locale={locale} run={run} />
    </>
  );
}
