import { ArrowDownUp, Check, CornerDownRight, GitBranchPlus } from "lucide-static";
import type { ListingNotice } from "../../src/features/projects/index.ts";
import type { WorktreeRow } from "../../src/features/worktrees/index.ts";
import type { Stacked } from "../../src/presentation/stack-order.ts";
import type { UpstreamLead } from "../../src/system/git/bases.ts";
import { Badge, Empty, type Html, Icon, type Localized, Menu, Time, WithCode } from "../components/basics.tsx";
import { CpuUse, MemoryUse } from "../components/charts.tsx";
import { Filter } from "../components/filter.tsx";
import { PageLink } from "../components/page-link.tsx";
import { ServerStatus, ServerUrl } from "../components/server-parts.tsx";
import { boardTexts } from "../i18n/board.ts";
import { common } from "../i18n/common.ts";
import { translate } from "../i18n/messages.ts";
import { serverTexts } from "../i18n/servers.ts";
import { projectLink, worktreeLink, worktreeName } from "../links.ts";
import type { RowParts } from "../parts.ts";
import { ForgeNotice } from "./forge/notice.tsx";
import { findServer, type RowProps, shownPreviewUrl, WorktreeActions } from "./worktree-actions.tsx";
import { SyncAll } from "./worktrees/actions.tsx";
import { MoveNotice } from "./worktrees/move-notice.tsx";
import { NewWorktree } from "./worktrees/start.tsx";

export { worktreeName };

type WorktreeProps = Localized & { worktree: WorktreeRow };

export function Changes({ locale, worktree: { missing, problem, changes } }: WorktreeProps): Html {
  const t = locale.texts(boardTexts);
  if (missing || problem)
    return (
      <span class="toned bad" title={problem && translate(locale, problem)}>
        {missing ? t.missing : t.unreadable}
      </span>
    );
  return <span class={changes > 0 ? undefined : "muted"}>{changes > 0 ? t.changed(changes) : t.clean}</span>;
}

export function Distance({ locale, worktree: { ahead, behind } }: WorktreeProps): Html {
  const label = locale.texts(boardTexts).distance(ahead, behind);
  return (
    <span class="distance muted" role="img" aria-label={label} title={label}>
      <span>↑{ahead}</span> <span>↓{behind}</span>
    </span>
  );
}

export function Marks(props: RowProps): Html {
  const t = props.locale.texts(boardTexts);
  const { branch, head, inProgress, locked } = props.worktree;
  return (
    <>
      {findServer(props)?.active && <Badge tone="accent">{t.active}</Badge>}
      {!branch && head && <Badge>{t.detached(head.slice(0, 7))}</Badge>}
      {inProgress && <Badge tone="warn">{t.inProgress(inProgress)}</Badge>}
      {locked && <Badge>{t.gitLocked}</Badge>}
      {props.parts.badges}
    </>
  );
}

function StackIndent({ depth }: { depth: number }): Html | null {
  if (depth === 0) return null;
  return (
    <span class="stack-indent muted">
      {Array.from({ length: depth - 1 }, () => (
        <span />
      ))}
      <Icon svg={CornerDownRight} />
    </span>
  );
}

function Row({ depth, ...props }: RowProps & { depth: number }): Html {
  const { locale, project, worktree, parts } = props;
  const t = locale.texts(boardTexts);
  const { head, subject, committedAt, path, context, ahead, behind } = worktree;
  const name = worktreeName(worktree);
  const server = findServer(props);
  const previewUrl = shownPreviewUrl(props);
  const summary = context ?? (head ? subject : t.noCommits) ?? "";
  return (
    <tr
      id={`worktree-${encodeURIComponent(path)}`}
      class={server?.active ? "is-active" : undefined}
      data-words={`${name} ${summary}`}
    >
      <td>
        <div class="row title">
          <StackIndent depth={depth} />
          <a class="name truncate" href={worktreeLink(project.projectId, path)} title={name}>
            {name}
          </a>
          <Marks {...props} />
        </div>
        <small class="muted truncate" title={summary}>
          {committedAt && !context && (
            <>
              <Time locale={locale} at={committedAt} /> ·{" "}
            </>
          )}
          {summary}
        </small>
      </td>
      <td class="changes">
        <Changes locale={locale} worktree={worktree} />
        <small>{ahead + behind > 0 && <Distance locale={locale} worktree={worktree} />}</small>
      </td>
      {!project.noDevServer && (
        <>
          <td class="server">
            <PageLink
              class="link"
              href={worktreeLink(project.projectId, path, "logs")}
              title={server?.failure ? translate(locale, server.failure.message) : undefined}
            >
              <ServerStatus locale={locale} state={server?.state ?? "stopped"} />
            </PageLink>
            <small>{previewUrl && <ServerUrl url={previewUrl} />}</small>
          </td>
          <td class="usage">
            {server?.usage && (
              <>
                <MemoryUse locale={locale} usage={server.usage} />
                <CpuUse locale={locale} usage={server.usage} />
              </>
            )}
          </td>
        </>
      )}
      <td class="part">{parts.receipt}</td>
      <td class="part">{parts.agent}</td>
      <td class="part">{parts.conflicts}</td>
      <td class="actions">
        <WorktreeActions {...props} />
      </td>
    </tr>
  );
}

type Order = (a: WorktreeRow, b: WorktreeRow) => number;

const byName: Order = (a, b) => worktreeName(a).localeCompare(worktreeName(b), "en", { numeric: true });

const ORDERS = {
  name: (a, b) => Number(b.isMain) - Number(a.isMain) || byName(a, b),
  recent: (a, b) => (b.committedAt ?? "").localeCompare(a.committedAt ?? "") || byName(a, b),
  changes: (a, b) => b.changes - a.changes || byName(a, b),
  ahead: (a, b) => b.ahead - a.ahead || byName(a, b),
  behind: (a, b) => b.behind - a.behind || byName(a, b),
} satisfies Record<string, Order>;

const ORDER_NAMES = Object.keys(ORDERS) as (keyof typeof ORDERS)[];

interface BoardProps extends Omit<RowProps, "worktree" | "parts"> {
  worktrees: WorktreeRow[];
  upstreamLead?: UpstreamLead;
  notices?: ListingNotice[];
  sort?: string;
  partsOf(worktree: WorktreeRow): RowParts;
  inStackOrder(worktrees: WorktreeRow[]): Stacked<WorktreeRow>[];
}

export function Board({ worktrees, upstreamLead, notices, sort, partsOf, inStackOrder, ...shared }: BoardProps): Html {
  const { locale, project } = shared;
  const t = { ...locale.texts(common), ...locale.texts(serverTexts), ...locale.texts(boardTexts) };
  const order = ORDER_NAMES.find((name) => name === sort) ?? "name";
  const sorted = worktrees.toSorted(ORDERS[order]);
  const rows = order === "name" ? inStackOrder(sorted) : sorted.map((row) => ({ row, depth: 0 }));
  const trigger = (
    <>
      <Icon svg={ArrowDownUp} />
      {t.order[order]}
    </>
  );
  return (
    <>
      <div id="board-tools" class="toolbar">
        <Filter target="board-rows" label={t.filter} parameter="q" />
        <Menu label={`${t.sort}: ${t.order[order]}`} trigger={trigger}>
          {ORDER_NAMES.map((name) => (
            <a class="button" href={projectLink(project.projectId, "worktrees", { sort: name })} data-keep="q">
              <span class="grow">{t.order[name]}</span>
              {name === order && <Icon svg={Check} />}
            </a>
          ))}
        </Menu>
        <span class="muted total">{t.total(worktrees.length)}</span>
        {worktrees.some(({ base }) => base !== null) && <SyncAll locale={locale} projectId={project.projectId} />}
        <NewWorktree locale={locale} projectId={project.projectId} />
      </div>
      <div id="board-frame" class="board-frame">
        <table id="board" class={project.noDevServer ? "card board without-servers" : "card board"}>
          <thead>
            <tr>
              <th>{t.worktree}</th>
              <th>{t.changes}</th>
              {!project.noDevServer && (
                <>
                  <th>{t.server}</th>
                  <th class="usage">{t.use}</th>
                </>
              )}
              <th>{t.checks}</th>
              <th>{t.agent}</th>
              <th>{t.conflicts}</th>
              <th>
                <span class="visually-hidden">{t.actions}</span>
              </th>
            </tr>
          </thead>
          <tbody id="board-rows">
            {rows.map(({ row, depth }) => (
              <Row {...shared} worktree={row} depth={depth} parts={partsOf(row)} />
            ))}
          </tbody>
        </table>
        <p class="no-match muted">{t.noMatch}</p>
      </div>
      {worktrees.length < 2 && (
        <Empty
          icon={GitBranchPlus}
          title={t.onlyOne}
          body={project.noDevServer ? t.onlyOneBodyWithoutServer : t.onlyOneBody}
          command="wts wt start NAME"
        />
      )}
      {upstreamLead && (
        <p class="muted">
          <WithCode text={t.upstreamLead[upstreamLead.standing](upstreamLead.name, upstreamLead.upstream)} />
        </p>
      )}
      {worktrees.map((worktree) => (
        <MoveNotice locale={locale} worktree={worktree} />
      ))}
      {notices?.map((notice) => (
        <ForgeNotice locale={locale} error={notice} />
      ))}
      {!project.usageAvailable && !project.noDevServer && <p class="muted">{t.usageUnavailable}</p>}
    </>
  );
}
