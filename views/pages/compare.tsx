import { AppWindow, ArrowLeftRight, Columns2, Eye, RotateCw, ShieldBan } from "lucide-static";
import type { previewWorktree, ServerState } from "../../src/features/servers/index.ts";
import type { WorktreeRow } from "../../src/features/worktrees/index.ts";
import { Action } from "../components/actions.tsx";
import { Empty, type Html, Icon } from "../components/basics.tsx";
import { PageLink } from "../components/page-link.tsx";
import { ServerStatus } from "../components/server-parts.tsx";
import { boardTexts } from "../i18n/board.ts";
import { translate } from "../i18n/messages.ts";
import { serverTexts } from "../i18n/servers.ts";
import { projectLink, worktreeLink, worktreeName } from "../links.ts";
import type { ProjectProps } from "./project.tsx";

export interface Side {
  worktree: WorktreeRow;
  url: string;
  state: ServerState;
  failure?: string;
  forbidsFrames: boolean;
}

/** All that an app needs, but not the right to navigate the dashboard away. */
export const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-popups allow-modals allow-downloads";

type PaneProps = ProjectProps & { name: "left" | "right"; side: Side };

function Preview({ locale, project, name, side }: PaneProps): Html {
  const { worktree, url, state, failure, forbidsFrames } = side;
  const t = { ...locale.texts(serverTexts), ...locale.texts(boardTexts) };
  const logs = (
    <PageLink class="link" href={worktreeLink(project.projectId, worktree.path, "logs")}>
      {t.logs}
    </PageLink>
  );
  if (state === "stopped" || state === "failed") {
    return (
      <Empty icon={Eye} title={t.notRunning} body={failure ? translate(locale, failure) : t.notRunningBody}>
        <Action<typeof previewWorktree>
          operation="preview_worktree"
          input={{ projectId: project.projectId, worktreePath: worktree.path }}
          done={t.started(worktreeName(worktree))}
          look="primary"
        >
          {t.preview}
        </Action>
        {state === "failed" && logs}
      </Empty>
    );
  }
  // Whether it allows frames is known only once it runs.
  if (state === "starting")
    return (
      <Empty icon={Eye} title={t.state.starting}>
        {logs}
      </Empty>
    );
  if (!forbidsFrames) {
    return <iframe id={`${name}-frame`} src={url} title={`${t[name]}: ${worktreeName(worktree)}`} sandbox={SANDBOX} />;
  }
  return (
    <Empty icon={ShieldBan} title={t.noFrames} body={t.noFramesBody}>
      <button type="button" class="button primary" data-windows={name}>
        {t.ownWindow}
      </button>
    </Empty>
  );
}

function Pane({ worktrees, ...props }: PaneProps & { worktrees: WorktreeRow[] }): Html {
  const { locale, name, side } = props;
  const t = locale.texts(boardTexts);
  return (
    <div id={`${name}-pane`} class="card pane" data-url={side.url}>
      <div class="row">
        <select id={`${name}-choice`} name={name} aria-label={t[name]}>
          {worktrees.map((worktree) => (
            <option value={worktree.path} selected={worktree === side.worktree}>
              {worktreeName(worktree)}
            </option>
          ))}
        </select>
        <span class="grow" />
        <ServerStatus locale={locale} state={side.state} />
        <button
          type="button"
          class="button quiet square"
          data-windows={name}
          aria-label={t.ownWindow}
          title={t.ownWindow}
        >
          <Icon svg={AppWindow} />
        </button>
      </div>
      <Preview {...props} />
    </div>
  );
}

export function Compare(props: ProjectProps & { worktrees: WorktreeRow[]; sides: [Side, Side]; path: string }): Html {
  const { sides, path, ...shared } = props;
  const { projectId } = props.project;
  const t = props.locale.texts(boardTexts);
  const [left, right] = sides;
  const swapped = projectLink(projectId, "compare", { left: right.worktree.path, right: left.worktree.path, path });
  return (
    <form id="compare" method="get" class="stack" data-instant="">
      <input type="hidden" name="view" value="project" />
      <input type="hidden" name="project" value={projectId} />
      <input type="hidden" name="tab" value="compare" />
      <div class="toolbar">
        <input id="compare-path" name="path" class="mono" value={path} aria-label={t.page} autocomplete="off" />
        <a class="button quiet" href={swapped}>
          <Icon svg={ArrowLeftRight} />
          {t.swap}
        </a>
        <button type="button" class="button quiet" data-reload-frames="">
          <Icon svg={RotateCw} />
          {t.reloadBoth}
        </button>
        <button type="button" class="button quiet" data-windows="left right">
          <Icon svg={Columns2} />
          {t.twoWindows}
        </button>
      </div>
      <div class="panes">
        <Pane {...shared} name="left" side={left} />
        <Pane {...shared} name="right" side={right} />
      </div>
    </form>
  );
}

export function CannotCompare({ locale, project }: ProjectProps): Html {
  const t = locale.texts(boardTexts);
  if (project.mode === "direct") return <Empty icon={Columns2} title={t.needsGateway} body={t.needsGatewayBody} />;
  return <Empty icon={Columns2} title={t.needsTwo} body={t.needsTwoBody} command="wts wt start NAME" />;
}
