import type { RowParts } from "../../views/parts.ts";
import type { Topic } from "../core/events/events.ts";
import { listProjects } from "../features/projects/index.ts";
import type { ProjectStatus } from "../features/servers/index.ts";
import { listWorktrees, type WorktreeRow } from "../features/worktrees/index.ts";
import type { Listing } from "./module.ts";
import { MODULES } from "./modules/index.ts";
import type { Visit } from "./visit.ts";

const boardParts = MODULES.flatMap(({ board }) => board ?? []);

export const ROW_TOPICS: Topic[] = [
  "worktrees",
  "context",
  "server-usage",
  ...boardParts.flatMap(({ topics }) => topics),
];

export async function loadListing(
  visit: Visit,
  project: ProjectStatus,
  page: { offset?: number; limit?: number } = {},
): Promise<Listing> {
  return {
    project,
    ...(await visit.call(listWorktrees, { projectId: project.projectId, freshness: "recent", ...page })),
  };
}

/** One listing a repository, under its first project. One that cannot be read is left out: its own page says why. */
export async function loadListings(visit: Visit, projects: ProjectStatus[]): Promise<Listing[]> {
  const registered = (await visit.call(listProjects, {})).projects;
  const firsts = [...Map.groupBy(registered, ({ repository }) => repository).values()].map(([first]) => first?.id);
  const shown = projects.filter(({ projectId }) => firsts.includes(projectId));
  return fulfilled(await Promise.allSettled(shown.map((project) => loadListing(visit, project))));
}

/** What every feature adds to a row. A feature that fails leaves its column empty. */
export async function loadRowParts(visit: Visit, listing: Listing): Promise<(worktree: WorktreeRow) => RowParts> {
  const readers = fulfilled(await Promise.allSettled(boardParts.map(async (part) => part.read(visit, listing))));
  return (worktree) => {
    const parts = readers.map((read) => read(worktree));
    const menu = parts.map((part) => part.menu);
    return Object.assign({}, ...parts, { menu, badges: parts.map((part) => part.badges) });
  };
}

export function fulfilled<T>(results: PromiseSettledResult<T>[]): T[] {
  return results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}
