import type { Hono } from "hono";
import type { Child } from "hono/jsx";
import type { Locale } from "../../views/i18n/locale.ts";
import type { ProjectStatus } from "../features/servers/index.ts";
import type { WorktreeRow } from "../features/worktrees/index.ts";
import type { Visit, VisitEnvironment } from "./visit.ts";

/** Something that renders, and the event topics on which it is fetched again. `tick` comes every five seconds. */
interface Live {
  topics: string[];
}

/** `/?view=NAME`. */
export interface Page extends Live {
  view: string;
  /** Gives it a place in the sidebar. */
  nav?: { icon: string; label(locale: Locale): string };
  render(visit: Visit): Promise<{ title: string; body: Child; topics?: string[] }>;
}

/** `/?view=project&project=ID&tab=NAME`. */
export interface ProjectTab extends Live {
  tab: string;
  label(locale: Locale): string;
  render(visit: Visit, project: ProjectStatus): Promise<Child>;
}

/** `/?view=settings&tab=NAME`. */
export interface SettingsTab extends Live {
  tab: string;
  label(locale: Locale): string;
  render(visit: Visit): Promise<Child>;
}

/** A feature's part of the dashboard. */
export interface DashboardModule {
  pages?: Page[];
  projectTabs?: ProjectTab[];
  settingsTabs?: SettingsTab[];
  /** Adds to each row of a project's board. */
  row?: Live & {
    render(locale: Locale, project: ProjectStatus, worktree: WorktreeRow): { badges?: Child; menu?: Child };
  };
  /** Routes under `/ui`, for what a page or an `Action` cannot do. */
  routes?: Hono<VisitEnvironment>;
  styles?: string[];
  scripts?: string[];
}
