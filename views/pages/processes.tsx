import { Cog, Play, RotateCw, Square } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { controlProcess, getRuntimeLogs, ProcessView } from "../../src/features/servers/index.ts";
import type { LogMatches } from "../../src/system/log-search.ts";
import { Action } from "../components/actions.tsx";
import { ActionsHeader, Badge, Callout, Empty, type Html, type Localized, Section } from "../components/basics.tsx";
import { Failure } from "../components/failure.tsx";
import { LogView } from "../components/log.tsx";
import { isLive, ServerStatus } from "../components/server-parts.tsx";
import type { Locale } from "../i18n/locale.ts";
import { translate } from "../i18n/messages.ts";
import { processTexts } from "../i18n/processes.ts";
import { serverTexts } from "../i18n/servers.ts";
import { worktreeLink } from "../links.ts";
import type { Attention } from "../parts.ts";

interface InProject extends Localized {
  projectId: string;
}

const ICONS = { start: Play, restart: RotateCw, stop: Square };

function processLink(projectId: string, { worktree, name }: ProcessView): string {
  return worktreeLink(projectId, worktree, "processes", { process: name });
}

function Control({
  locale,
  projectId,
  one,
  action,
}: InProject & { one: ProcessView; action: keyof typeof ICONS }): Html {
  const t = locale.texts(serverTexts);
  return (
    <Action<typeof controlProcess>
      operation="control_process"
      input={{ action, name: one.name, projectId, worktreePath: one.worktree }}
      done={action === "stop" ? t.stopped(one.name) : t.started(one.name)}
      icon={ICONS[action]}
    >
      {t[action]}
    </Action>
  );
}

function ProcessTable({ locale, projectId, processes }: InProject & { processes: ProcessView[] }): Html {
  const t = locale.texts(processTexts);
  const { memory } = locale.texts(serverTexts);
  return (
    <table class="card table">
      <thead>
        <tr>
          <th class="wide">{t.name}</th>
          <th>{t.state}</th>
          <th>{t.port}</th>
          <th>{memory}</th>
          <th>{t.needs}</th>
          <ActionsHeader locale={locale} />
        </tr>
      </thead>
      <tbody>
        {processes.map((one) => (
          <tr>
            <td>
              <a class="name truncate" href={processLink(projectId, one)}>
                {one.name}
              </a>
            </td>
            <td data-label={t.state}>
              <ServerStatus locale={locale} state={one.state} />
            </td>
            <td data-label={t.port}>{one.port}</td>
            <td data-label={memory}>{one.usage && locale.bytes(one.usage.memoryBytes)}</td>
            <td data-label={t.needs}>{one.needs.join(", ")}</td>
            <td class="actions">
              <div class="row">
                {(isLive(one) ? (["restart", "stop"] as const) : (["start"] as const)).map((action) => (
                  <Control {...{ locale, projectId, one, action }} />
                ))}
              </div>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Variables({
  locale,
  variables,
  href,
}: Localized & { variables?: Record<string, string>; href: string }): Html {
  const t = locale.texts(processTexts);
  const lines = Object.entries(variables ?? {}).map(([name, value]) => `${name}=${value}`);
  return (
    <Section title={t.environment} body={t.environmentBody}>
      {variables ? (
        <pre class="variables">{lines.join("\n")}</pre>
      ) : (
        <div>
          <a class="button" href={href}>
            {t.showEnvironment}
          </a>
        </div>
      )}
    </Section>
  );
}

interface TabProps extends InProject {
  worktree: string;
  processes: ProcessView[];
  log?: OutputOf<typeof getRuntimeLogs>;
  matches?: LogMatches;
  /** Set once the reader has asked for them. */
  variables?: Record<string, string>;
}

export function ProcessesTab({ locale, projectId, worktree, processes, log, matches, variables }: TabProps): Html {
  const t = locale.texts(processTexts);
  const withVariables = worktreeLink(projectId, worktree, "processes", { process: log?.process, variables: "shown" });
  return (
    <>
      {processes.map(
        ({ failure }) =>
          failure && (
            <Callout tone="bad">
              <Failure locale={locale} error={{ ...failure, details: { log: failure.log } }} />
            </Callout>
          ),
      )}
      {processes.length > 0 ? (
        <ProcessTable {...{ locale, projectId, processes }} />
      ) : (
        <Empty icon={Cog} title={t.none} body={t.noneBody} />
      )}
      {log && log.lines.length > 0 && (
        <LogView
          locale={locale}
          id="process-log"
          label={locale.texts(serverTexts).logs}
          lines={log.lines}
          isPartial
          matches={matches}
          heading={<span class="name">{log.process}</span>}
          fileName={`${log.process}-${log.branch}.log`}
          downloadFrom={`/ui/server-log?${new URLSearchParams({ project: projectId, worktree, process: log.process ?? "" })}`}
        />
      )}
      <Variables locale={locale} variables={variables} href={withVariables} />
    </>
  );
}

export function FailedProcess({ locale, projectId, one }: InProject & { one: ProcessView }): Html {
  return (
    <a href={processLink(projectId, one)}>
      <Badge tone="bad">{locale.texts(processTexts).failedBadge(one.name)}</Badge>
    </a>
  );
}

export function processAttention(
  locale: Locale,
  { projectId, name }: { projectId: string; name: string },
  one: ProcessView,
): Attention {
  return {
    id: `process-${one.name}-${one.worktree}`,
    tone: "bad",
    icon: Cog,
    title: locale.texts(processTexts).failed(one.name, one.branch),
    detail: translate(locale, one.failure?.message ?? ""),
    project: name,
    href: processLink(projectId, one),
    action: <Control {...{ locale, projectId, one }} action="restart" />,
  };
}
