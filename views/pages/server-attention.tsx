import { RotateCw, ServerCrash, Unplug } from "lucide-static";
import type { ProjectStatus, restartProject, ServerView } from "../../src/features/servers/index.ts";
import { Action } from "../components/actions.tsx";
import type { Html, Localized } from "../components/basics.tsx";
import type { Locale } from "../i18n/locale.ts";
import { translate } from "../i18n/messages.ts";
import { serverTexts } from "../i18n/servers.ts";
import { projectLink, worktreeLink } from "../links.ts";
import type { Attention } from "../parts.ts";

export function Restart({ locale, projectId, server }: Localized & { projectId: string; server: ServerView }): Html {
  const t = locale.texts(serverTexts);
  return (
    <Action<typeof restartProject>
      operation="restart_project"
      input={{ projectId, worktreePath: server.worktree }}
      done={t.started(server.branch)}
      icon={RotateCw}
    >
      {t.restart}
    </Action>
  );
}

export function serverAttention(locale: Locale, { projectId, name, problem, servers }: ProjectStatus): Attention[] {
  const t = locale.texts(serverTexts);
  const items: Attention[] = servers
    .filter(({ failure }) => failure)
    .map((server) => ({
      id: `server-${projectId}-${server.worktree}`,
      tone: "bad",
      icon: ServerCrash,
      title: t.serverFailed(server.branch),
      detail: translate(locale, server.failure?.message ?? ""),
      project: name,
      href: worktreeLink(projectId, server.worktree, "logs"),
      action: <Restart locale={locale} projectId={projectId} server={server} />,
    }));
  if (!problem) return items;
  const href = projectLink(projectId);
  const action = (
    <a class="button" href={href}>
      {t.open}
    </a>
  );
  const title = t.unreachable(name);
  const detail = translate(locale, problem);
  return [{ id: projectId, tone: "bad", icon: Unplug, title, detail, project: name, href, action }, ...items];
}
