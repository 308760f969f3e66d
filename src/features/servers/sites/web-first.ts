import { basename, join } from "node:path";
import { listWorktrees, type Worktree } from "../../../system/git/repository.ts";
import { findProjectConfig, type Project, readRepositoryConfig } from "../../projects/index.ts";
import { findDevScript } from "../detection/detect.ts";
import type { Site } from "./site.ts";

const WEB_NAMES = /(^|[-_])(web|webapp|www|frontend|front|client|site|app|ui)$/i;
const OTHER_NAMES = /(^|[-_])(api|backend|server|service|worker|docs|storybook|admin)$/i;

/** Lower is likelier to be the page that people open. Each sign outweighs all that come after it. */
function rankProjects(projects: Project[], { path }: Worktree, worktrees: Worktree[]): Map<Project, number> {
  const config = readRepositoryConfig(path, worktrees);
  const needed = new Set(projects.flatMap((project) => findProjectConfig(project, config).needs));
  const rank = ({ configKey, dir, name }: Project): number => {
    const key = configKey ?? basename(dir);
    const signs = [
      needed.has(configKey ?? name),
      OTHER_NAMES.test(key),
      !WEB_NAMES.test(key),
      !findDevScript(join(path, dir))?.framework,
    ];
    return signs.reduce((sum, sign) => sum * 2 + Number(sign), 0);
  };
  return new Map(projects.map((project) => [project, rank(project)]));
}

/** A repository's projects, with the web application before its APIs and tools. */
export function withWebFirst(projects: Project[], worktrees: Worktree[]): Project[] {
  const checkout = worktrees.find(({ missing }) => !missing);
  if (projects.length < 2 || !checkout) return projects;
  try {
    const ranks = rankProjects(projects, checkout, worktrees);
    return projects.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
  } catch {
    // A broken config or package.json is reported by a start. A list still works.
    return projects;
  }
}

/** The same for the sites of any repositories. Those of one repository come together. */
export async function withWebSitesFirst(sites: Site[]): Promise<Site[]> {
  const byRepository = [...Map.groupBy(sites, ({ project }) => project.repository)];
  const ordered = byRepository.map(async ([repository, own]) => {
    // A repository that is gone is still listed, with its problem.
    const worktrees = own.length > 1 ? await listWorktrees(repository).catch(() => []) : [];
    const projects = withWebFirst(
      own.map(({ project }) => project),
      worktrees,
    );
    return own.toSorted((a, b) => projects.indexOf(a.project) - projects.indexOf(b.project));
  });
  return (await Promise.all(ordered)).flat();
}
