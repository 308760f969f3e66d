import type { Child } from "hono/jsx";
import { ArrowLeftRight, Eye, Layers, Lock, Play, RotateCw, ScrollText, Square } from "lucide-static";
import type * as servers from "../../src/features/servers/index.ts";
import type { WorktreeRow } from "../../src/features/worktrees/index.ts";
import { Action } from "../components/actions.tsx";
import { Badge, type Html, Icon, type Localized, Menu, Sparkline, Time } from "../components/basics.tsx";
import { ServerStatus, ServerUrl } from "../components/server-parts.tsx";
import { common } from "../i18n/common.ts";
import { serverTexts } from "../i18n/servers.ts";
import { projectLink } from "../links.ts";
import type { ProjectProps } from "./project.tsx";

/** What other features add to a worktree's row. */
export interface RowExtras {
  badges: Child;
  menu: Child;
}

interface RowProps extends ProjectProps {
  worktree: WorktreeRow;
  server?: servers.ServerView;
  extras: RowExtras;
  hasSiblings: boolean;
}

export function worktreeName({ branch, path }: Pick<WorktreeRow, "branch" | "path">): string {
  return branch ?? path.slice(path.lastIndexOf("/") + 1);
}

function Changes({ locale, worktree }: Localized & { worktree: WorktreeRow }): Html {
  const t = locale.texts(serverTexts);
  const { missing, problem, changes, ahead, behind, inProgress, locked } = worktree;
  return (
    <>
      {missing || problem ? (
        <Badge tone="bad">{missing ? t.missing : t.unreadable}</Badge>
      ) : (
        <span class={changes > 0 ? "toned warn" : "muted"}>{changes > 0 ? t.changed(changes) : t.clean}</span>
      )}
      {ahead + behind > 0 && (
        <span class="muted" title={t.distance(ahead, behind)}>
          ↑{ahead} ↓{behind}
        </span>
      )}
      {inProgress && <Badge tone="warn">{t.inProgress(inProgress)}</Badge>}
      {locked && <Badge>{t.gitLocked}</Badge>}
    </>
  );
}

function Memory({ locale, usage }: Localized & { usage: NonNullable<servers.ServerView["usage"]> }): Html {
  const t = locale.texts(serverTexts);
  const peak = t.peak(locale.bytes(usage.peakMemoryBytes));
  return (
    <>
      <div class="row" title={peak}>
        {locale.bytes(usage.memoryBytes)}
        {usage.history.length > 1 && (
          <Sparkline values={usage.history.map(({ memoryBytes }) => memoryBytes)} label={peak} />
        )}
      </div>
      <small class="muted truncate">{t.usage(Math.round(usage.cpuPercent), usage.processes)}</small>
    </>
  );
}

function RowActions({ locale, project, worktree, server, extras, hasSiblings }: RowProps): Html {
  const t = locale.texts(serverTexts);
  const name = worktreeName(worktree);
  const input = { projectId: project.projectId, worktreePath: worktree.path };
  const isLive = server?.state === "running" || server?.state === "starting";
  const isSwitch = project.activeWorktree !== null && !server?.active;
  const isPinnedElsewhere = project.reservation !== null && project.reservation.worktree !== worktree.path;
  const unavailable = worktree.missing || isPinnedElsewhere;
  return (
    <div class="row">
      {server?.active && isLive ? (
        <Action<typeof servers.stopProject>
          operation="stop_project"
          input={input}
          done={t.stopped(name)}
          icon={Square}
          look="quiet"
        >
          {t.stop}
        </Action>
      ) : (
        <Action<typeof servers.startProject>
          operation="start_project"
          input={input}
          done={t.switched(name)}
          icon={isSwitch ? ArrowLeftRight : Play}
          disabled={unavailable}
        >
          {isSwitch ? t.switch : t.start}
        </Action>
      )}
      <Menu label={locale.texts(common).more(name)}>
        {isLive ? (
          <Action<typeof servers.restartProject>
            operation="restart_project"
            input={input}
            done={t.started(name)}
            icon={RotateCw}
          >
            {t.restart}
          </Action>
        ) : (
          <Action<typeof servers.previewWorktree>
            operation="preview_worktree"
            input={input}
            done={t.started(name)}
            icon={Eye}
            disabled={worktree.missing}
          >
            {t.preview}
          </Action>
        )}
        {server && server.state !== "stopped" && !(server.active && isLive) && (
          <Action<typeof servers.stopProject>
            operation="stop_project"
            input={input}
            done={t.stopped(name)}
            icon={Square}
          >
            {t.stop}
          </Action>
        )}
        {hasSiblings && (
          <Action<typeof servers.startProject>
            operation="start_project"
            input={{ ...input, all: true }}
            done={t.switched(name)}
            icon={Layers}
            disabled={unavailable}
          >
            {t.switchAll}
          </Action>
        )}
        {!server?.active && (
          <Action<typeof servers.lockProject>
            operation="lock_project"
            input={input}
            done={t.locked}
            icon={Lock}
            disabled={worktree.missing}
          >
            {t.lockHere}
          </Action>
        )}
        <a class="button" href={projectLink(project.projectId, "logs", { worktree: worktree.path })}>
          <Icon svg={ScrollText} />
          {t.logs}
        </a>
        {extras.menu}
      </Menu>
    </div>
  );
}

function Row(props: RowProps): Html {
  const { locale, worktree, server, extras } = props;
  const t = locale.texts(serverTexts);
  const { branch, head, subject, committedAt, path, context } = worktree;
  const previewUrl = worktree.servers?.[0]?.previewUrl;
  return (
    <tr id={`worktree-${encodeURIComponent(path)}`} class={server?.active ? "is-active" : undefined}>
      <td>
        <div class="row">
          <span class="name truncate" title={path}>
            {worktreeName(worktree)}
          </span>
          {server?.active && <Badge tone="accent">{t.active}</Badge>}
          {!branch && head && <Badge>{t.detached(head.slice(0, 7))}</Badge>}
        </div>
        <small class="muted truncate">
          {committedAt && (
            <>
              <Time locale={locale} at={committedAt} /> ·{" "}
            </>
          )}
          {context ?? (head ? subject : t.noCommits)}
        </small>
      </td>
      <td>
        <div class="row wrap">
          <Changes locale={locale} worktree={worktree} />
          {extras.badges}
        </div>
      </td>
      <td>
        <ServerStatus locale={locale} state={server?.state ?? "stopped"} />
        {previewUrl && !worktree.missing && (
          <small>
            <ServerUrl url={previewUrl} />
          </small>
        )}
      </td>
      <td>{server?.usage && <Memory locale={locale} usage={server.usage} />}</td>
      <td class="actions">
        <RowActions {...props} />
      </td>
    </tr>
  );
}

interface BoardProps extends ProjectProps {
  worktrees: WorktreeRow[];
  extrasFor(worktree: WorktreeRow): RowExtras;
  hasSiblings: boolean;
}

export function Board({ worktrees, extrasFor, ...shared }: BoardProps): Html {
  const t = shared.locale.texts(serverTexts);
  const serverIn = new Map(shared.project.servers.map((server) => [server.worktree, server]));
  return (
    <>
      <table id="board" class="card table">
        <thead>
          <tr>
            <th class="wide">{t.worktree}</th>
            <th>{t.changes}</th>
            <th>{t.server}</th>
            <th>{t.memory}</th>
            <th class="actions">
              <span class="visually-hidden">{t.actions}</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {worktrees.map((worktree) => (
            <Row {...shared} worktree={worktree} server={serverIn.get(worktree.path)} extras={extrasFor(worktree)} />
          ))}
        </tbody>
      </table>
      {!shared.project.usageAvailable && <p class="muted">{t.usageUnavailable}</p>}
    </>
  );
}
