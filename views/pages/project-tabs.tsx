import type { Child } from "hono/jsx";
import { ChevronDown, RefreshCw, ScrollText, Trash2 } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { removeProject } from "../../src/features/projects/index.ts";
import type * as servers from "../../src/features/servers/index.ts";
import type { LogMatches } from "../../src/system/log-search.ts";
import { Action, ActionForm } from "../components/actions.tsx";
import {
  ActionsHeader,
  Empty,
  Field,
  type Html,
  Icon,
  type Localized,
  Menu,
  Section,
  Status,
} from "../components/basics.tsx";
import { LogView } from "../components/log.tsx";
import { isLive, STATE_TONES } from "../components/server-parts.tsx";
import { common } from "../i18n/common.ts";
import { serverTexts } from "../i18n/servers.ts";
import { projectLink } from "../links.ts";
import type { ProjectProps } from "./project.tsx";

type ServerLog = OutputOf<typeof servers.getRuntimeLogs>;

export type SearchedLog = ServerLog & { matches?: LogMatches };

export function Logs({ locale, log, heading }: Localized & { log?: SearchedLog; heading?: Child }): Html {
  const t = locale.texts(serverTexts);
  if (!log || log.lines.length === 0) {
    return (
      <>
        {heading && <div class="toolbar">{heading}</div>}
        <Empty icon={ScrollText} title={t.noOutput} body={t.noOutputBody} />
      </>
    );
  }
  const source = new URLSearchParams({ project: log.projectId ?? "", worktree: log.worktree });
  return (
    <LogView
      locale={locale}
      id="server-log"
      label={t.logs}
      lines={log.lines}
      isPartial
      matches={log.matches}
      heading={heading}
      fileName={`${log.project}-${log.branch}.log`}
      downloadFrom={`/ui/server-log?${source}`}
    />
  );
}

/** Picks whose log is shown. */
export function LogChoice({ locale, project, shown }: ProjectProps & { shown?: ServerLog }): Html {
  const label = shown?.branch ?? locale.texts(serverTexts).worktree;
  const trigger = (
    <>
      <span class="truncate">{label}</span>
      <Icon svg={ChevronDown} />
    </>
  );
  return (
    <Menu label={label} trigger={trigger}>
      {project.servers.map(({ worktree, branch, state }) => (
        <a class="button" href={projectLink(project.projectId, "logs", { worktree })}>
          <span class={`status ${STATE_TONES[state]}`} />
          <span class="truncate">{branch}</span>
        </a>
      ))}
    </Menu>
  );
}

type DiskRow = OutputOf<typeof servers.getStorage>["worktrees"][number];

const DISK_TONES = ["accent", "warn", "good"] as const;

function diskSizes({ use }: DiskRow): number[] {
  return use ? [use.dependencyBytes, use.cacheBytes, use.otherBytes] : [];
}

function sum(sizes: number[]): number {
  return sizes.reduce((total, size) => total + size, 0);
}

export function Disk({
  locale,
  project: { projectId },
  rows,
  keptInstallBytes,
}: ProjectProps & { rows: DiskRow[]; keptInstallBytes: number }): Html {
  const t = locale.texts(serverTexts);
  const titles = [t.dependencies, t.caches, t.rest];
  const largest = Math.max(...rows.map((row) => sum(diskSizes(row))), 1);
  const percent = (bytes: number): string => `${((100 * bytes) / largest).toFixed(2)}%`;
  return (
    <>
      <div class="toolbar">
        <Action<typeof servers.getStorage>
          operation="get_storage"
          input={{ projectId, refresh: true, wait: true }}
          icon={RefreshCw}
        >
          {t.measureAgain}
        </Action>
      </div>
      <table class="card table">
        <thead>
          <tr>
            <th class="wide">{t.worktree}</th>
            {DISK_TONES.map((tone, index) => (
              <th class="number">
                <Status tone={tone}>{titles[index]}</Status>
              </th>
            ))}
            <ActionsHeader locale={locale} />
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              <td>
                <div class="row">
                  <span class="name truncate">{row.branch}</span>
                  <span class="muted">
                    {row.measuring ? t.measuring : row.use && locale.bytes(sum(diskSizes(row)))}
                  </span>
                </div>
                <svg class="disk-bar" aria-hidden="true">
                  {diskSizes(row).map((size, index, sizes) => (
                    <rect
                      class={DISK_TONES[index]}
                      x={percent(sum(sizes.slice(0, index)))}
                      width={percent(size)}
                      height="6"
                    />
                  ))}
                </svg>
              </td>
              {titles.map((title, index) => (
                <td class="number" data-label={title}>
                  {row.use && locale.bytes(diskSizes(row)[index] ?? 0)}
                </td>
              ))}
              <td class="actions">
                {row.hasNextCache && (
                  <div class="row">
                    <Action<typeof servers.deleteNextCache>
                      operation="delete_next_cache"
                      input={{ projectId, worktreePath: row.worktree, confirm: true }}
                      confirm={t.deleteNextConfirm(row.branch)}
                      icon={Trash2}
                    >
                      {t.deleteNext}
                    </Action>
                  </div>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {keptInstallBytes > 0 && <p class="muted">{t.keptInstalls(locale.bytes(keptInstallBytes))}</p>}
    </>
  );
}

type SettingsProps = ProjectProps & { profiles: string[] };

function ServerSettings({ locale, project, profiles }: SettingsProps): Html {
  const t = locale.texts(serverTexts);
  const { projectId, https } = project;
  const isRunning = project.servers.some(isLive);
  return (
    <>
      <Section title={t.stablePort} body={t.stablePortBody}>
        <ActionForm<typeof servers.setProjectPort>
          id="project-port"
          operation="set_project_port"
          input={{ projectId }}
          done={t.saved}
        >
          <Field label={t.stablePort}>
            <input name="port" type="number" min={1} max={65535} value={project.port} required />
          </Field>
          <button type="submit" class="button">
            {t.changePort}
          </button>
        </ActionForm>
      </Section>
      <Section title={t.profile} body={t.profileBody}>
        <ActionForm<typeof servers.selectServerProfile>
          id="select-profile"
          operation="select_server_profile"
          input={{ projectId }}
          done={t.saved}
        >
          <Field label={t.profile}>
            <select name="name">
              <option value="">{t.noProfile}</option>
              {profiles.map((profile) => (
                <option value={profile} selected={profile === project.profile}>
                  {profile}
                </option>
              ))}
            </select>
          </Field>
          <button type="submit" class="button">
            {locale.texts(common).save}
          </button>
        </ActionForm>
      </Section>
      <Section title={t.https} body={t.httpsBody}>
        <Status tone={https === "off" ? "neutral" : "good"}>{t.httpsState[https]}</Status>
        <ActionForm<typeof servers.setProjectHttps>
          id={`https-${https}`}
          operation="set_project_https"
          input={{ projectId, enabled: https === "off" }}
          done={t.saved}
        >
          {https === "off" && (
            <>
              <Field label={t.certFile}>
                <input name="certFile" />
              </Field>
              <Field label={t.keyFile}>
                <input name="keyFile" />
              </Field>
            </>
          )}
          <button type="submit" class="button" disabled={isRunning}>
            {https === "off" ? t.httpsOn : t.httpsOff}
          </button>
        </ActionForm>
      </Section>
    </>
  );
}

export function ProjectSettings(props: SettingsProps): Html {
  const t = props.locale.texts(serverTexts);
  const { projectId, name, noDevServer } = props.project;
  return (
    <>
      {!noDevServer && <ServerSettings {...props} />}
      <Section title={t.removeProject} body={t.removeBody}>
        <div>
          <Action<typeof removeProject>
            operation="remove_project"
            input={{ projectId }}
            confirm={t.removeConfirm(name)}
            next="/"
            look="danger"
            icon={Trash2}
          >
            {t.removeProject}
          </Action>
        </div>
      </Section>
    </>
  );
}
