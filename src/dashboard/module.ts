import type { Hono } from "hono";
import type { Child } from "hono/jsx";
import type { Locale } from "../../views/i18n/locale.ts";
import type { Attention, Command, RowParts } from "../../views/parts.ts";
import type { AccountRule } from "../core/callers/roles.ts";
import type { Topic } from "../core/events/events.ts";
import type { Awaitable } from "../core/operations/operation.ts";
import type { ListingNotice } from "../features/projects/index.ts";
import type { ProjectStatus } from "../features/servers/index.ts";
import type { WorktreeRow } from "../features/worktrees/index.ts";
import type { UpstreamLead } from "../system/git/bases.ts";
import type { Visit, VisitEnvironment } from "./visit.ts";

/** Something that renders, and the event topics on which it is fetched again. */
interface Live {
  topics: Topic[];
}

/** Something that a person opens. */
interface Place extends Live {
  /** What an account needs to open it, in the project's repository if there is one. Without this, only the owner's may. */
  accounts?: AccountRule;
  /** A tab that is left out for a project with no dev server. */
  needsServer?: boolean;
}

/** `/?view=NAME`. */
export interface Page extends Place {
  view: string;
  /** Those that `&tab=` can name. */
  tabs?: (Place & { tab: string })[];
  /** Gives it a place in the sidebar. */
  nav?: { icon: string; label(locale: Locale): string };
  render(visit: Visit): Promise<{ title: string; body: Child; topics?: Topic[] }>;
}

/** `/?view=project&project=ID&tab=NAME`. */
export interface ProjectTab extends Place {
  tab: string;
  label(locale: Locale): string;
  render(visit: Visit, project: ProjectStatus): Promise<Child>;
}

export const WORKTREE_TABS = [
  "diff",
  "commits",
  "runs",
  "logs",
  "processes",
  "databases",
  "agent",
  "terminal",
  "share",
  "context",
  "pull-request",
  "merge",
] as const;

/** A tab of a worktree's page, whose header and tabs are drawn for it. Link to it with `worktreeLink`. */
export interface WorktreeTab extends Place {
  tab: (typeof WORKTREE_TABS)[number];
  label(locale: Locale): string;
  /** A number beside the label. */
  count?(worktree: WorktreeRow): number | undefined;
  render(visit: Visit, project: ProjectStatus, worktree: WorktreeRow): Promise<Child>;
}

export function tabsFor<Tab extends Place>({ noDevServer }: ProjectStatus, tabs: Tab[]): Tab[] {
  return tabs.filter(({ needsServer }) => !(needsServer && noDevServer));
}

/** A repository's worktrees, with the project under which they are shown. */
export interface Listing {
  project: ProjectStatus;
  repository: string;
  defaultBranch: string | null;
  upstreamLead?: UpstreamLead;
  worktrees: WorktreeRow[];
  notices?: ListingNotice[];
}

/** `/?view=settings&tab=NAME`. */
export interface SettingsTab extends Place {
  tab: string;
  label(locale: Locale): string;
  render(visit: Visit): Promise<Child>;
}

/** A feature's part of the dashboard. */
export interface DashboardModule {
  pages?: Page[];
  projectTabs?: ProjectTab[];
  worktreeTabs?: WorktreeTab[];
  settingsTabs?: SettingsTab[];
  /** Reads once what the board needs, and returns each row's parts. A worktree's page shows them in its header. */
  board?: Live & { read(visit: Visit, listing: Listing): Awaitable<(worktree: WorktreeRow) => RowParts> };
  /** Something to show above a project's board. It is asked at every refresh. */
  aboveBoard?(visit: Visit, project: ProjectStatus): Promise<Child>;
  /** What waits for the person, given one listing a repository. Home lists it and the tab's title counts it. */
  attention?: Live & { list(visit: Visit, listings: Listing[]): Awaitable<Attention[]> };
  /** Entries for the command palette, read when it opens. Pages, tabs and worktrees are there already. */
  commands?(visit: Visit, projects: ProjectStatus[]): Awaitable<Command[]>;
  /** Routes under `/ui`, for what a page or an `Action` cannot do. */
  routes?: Hono<VisitEnvironment>;
  styles?: string[];
  scripts?: string[];
  /** Files under `/assets/FOLDER/` that few pages need. They take no memory until one is asked for. */
  lateAssets?: { folder: string; load(): Promise<Record<string, [type: string, content: string]>> };
}
