import { z } from "zod";
import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import { Slot } from "../../core/feature.ts";
import type { Awaitable } from "../../core/operations/operation.ts";
import type { Worktree, WorktreeRef } from "../../system/git/repository.ts";
import type { Freshness, WorktreeState } from "../worktree-state/index.ts";
import type { WorktreeFacts } from "./facts.ts";
import type { Project } from "./tables.ts";

/** Runs before a project is removed or moved to another port. It lets go of the project, or throws to refuse. */
export type ProjectRelease = (project: Project, caller: Caller, app: App) => Promise<void>;

export const projectReleases: Slot<ProjectRelease> = new Slot();

/** Runs once a project is removed, to drop the files that a feature kept for it. */
export const projectCleanups: Slot<(project: Project, app: App) => Promise<void>> = new Slot();

/** Runs before any command looks at a repository's worktrees, so keep it cheap. It must not throw. */
export const beforeCommand: Slot<(app: App, repository: string) => Promise<void>> = new Slot();

export interface FactsRequest {
  app: App;
  repository: string;
  /** Those that are being listed, which may be one page of the repository's. */
  worktrees: Worktree[];
  /** All of the repository's. */
  allWorktrees: Worktree[];
  /** What each of those holds. */
  states: WorktreeState[];
  freshness: Freshness;
  /** Set when the list is about one project. */
  project?: Project;
}

/** Adds a feature's columns to the list of worktrees, by worktree path. It runs on every listing: keep it cheap. */
export type FactsProvider = (request: FactsRequest) => Awaitable<Map<string, WorktreeFacts>>;

export const factsProviders: Slot<FactsProvider> = new Slot();

export const listingNotice = z.object({
  text: z.string(),
  /** The error behind it, from which a page says the same in its own words. */
  code: z.string(),
  message: z.string(),
  hint: z.string(),
});

export type ListingNotice = z.output<typeof listingNotice>;

/** One line for the foot of a list, which says why some of those facts are missing or old. */
export const listingNotices: Slot<(app: App, repository: string) => ListingNotice | undefined> = new Slot();

/** Something that is working in a worktree, such as an agent or a run. */
export interface Occupant {
  /** A client is a program that we know only by its MCP connection. */
  kind: "agent" | "run" | "client";
  /** As in "… is working there". */
  name: string;
  /** The caller id that it acts as, if it has one. */
  callerId?: string;
  /** Unset when we did not start it, and so must not signal it. */
  stop?(): Promise<void>;
  /** For an agent of ours: whether this caller may stop it. */
  isControlledBy?(caller: Caller): boolean;
  /** An agent whose session is merely open. It writes nothing, and is closed when its worktree is removed. */
  isResting?: boolean;
}

/** Finding clients means reading every process, so they are given only `withClients`. */
export const occupantFinders: Slot<(worktree: WorktreeRef, app: App, withClients?: boolean) => Awaitable<Occupant[]>> =
  new Slot();

/** Says why a worktree's code must not be run yet, by throwing. */
export const executionGuards: Slot<(worktreePath: string, app: App) => Awaitable<void>> = new Slot();

/** Call this before running anything that a worktree's files decide. */
export async function assertMayExecute(app: App, worktreePath: string): Promise<void> {
  for (const guard of app.contributions(executionGuards)) await guard(worktreePath, app);
}
