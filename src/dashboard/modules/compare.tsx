import script from "../../../views/client/features/compare.js" with { type: "text" };
import { serverTexts } from "../../../views/i18n/servers.ts";
import { CannotCompare, Compare, type Side } from "../../../views/pages/compare.tsx";
import styles from "../../../views/styles/compare.css" with { type: "text" };
import type { ProjectStatus } from "../../features/servers/index.ts";
import { listWorktrees, type WorktreeRow } from "../../features/worktrees/index.ts";
import { Framing } from "../framing.ts";
import type { DashboardModule } from "../module.ts";
import { toReachableUrl } from "../previews.ts";
import type { Visit } from "../visit.ts";

/** What comes before the path in a pasted address. Some browsers leave out the scheme. */
const ORIGIN =
  /^(?:https?:\/\/[^/\\?#]*|(?:(?:[\w-]+\.)*localhost(?::\d+)?|[\w.-]+:\d+|\[[\da-f:]+\]:\d+)(?=[/?#]|$))/i;

/** A place within the app, whatever was typed: it can never name another host. */
function appPath(typed = ""): string {
  const rest = typed
    .trim()
    .replace(ORIGIN, "")
    .replace(/^[/\\]+/, "");
  const { pathname, search, hash } = new URL(`http://localhost/${rest}`);
  return pathname + search + hash;
}

/** A worktree's preview, and whether a frame can show it. */
export async function readSide(
  visit: Visit,
  project: ProjectStatus,
  worktree: WorktreeRow,
  path: string,
): Promise<Side> {
  const server = project.servers.find((candidate) => candidate.worktree === worktree.path);
  const [requested = path] = path.split("#");
  const forbidsFrames = !!server && (await visit.app.use(Framing).isForbidden(server, requested, visit.origin));
  const url = toReachableUrl(visit, `${worktree.servers?.[0]?.previewUrl}${path}`);
  return { worktree, url, forbidsFrames, state: server?.state ?? "stopped", failure: server?.failure?.message };
}

export const compareModule: DashboardModule = {
  styles: [styles],
  scripts: [script],
  projectTabs: [
    {
      tab: "compare",
      needsServer: true,
      accounts: "viewer",
      label: (locale) => locale.texts(serverTexts).compare,
      topics: ["worktrees"],
      async render(visit, project) {
        const { locale } = visit;
        const listed = await visit.call(listWorktrees, { projectId: project.projectId, freshness: "recent" });
        const worktrees = listed.worktrees.filter(({ missing }) => !missing);
        const named = (path?: string | null): WorktreeRow | undefined => worktrees.find((row) => row.path === path);
        // Unless told otherwise: the active worktree, beside one that has a server.
        const likely = [...project.servers.flatMap(({ worktree }) => named(worktree) ?? []), ...worktrees];
        const wantedRight = named(visit.query("right"));
        const left = named(visit.query("left")) ?? likely.find((row) => row !== wantedRight);
        const right = wantedRight ?? likely.find((row) => row !== left);
        if (!left || !right || project.mode === "direct") return <CannotCompare locale={locale} project={project} />;

        const path = appPath(visit.query("path"));
        const sides = await Promise.all([readSide(visit, project, left, path), readSide(visit, project, right, path)]);
        return <Compare locale={locale} project={project} worktrees={worktrees} sides={sides} path={path} />;
      },
    },
  ],
};
