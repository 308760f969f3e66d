import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Identity } from "../../core/callers/caller.ts";

export const SETUP_STATES = ["running", "done", "failed", "skipped"] as const;
export const STRATEGIES = ["merge", "squash", "rebase"] as const;

/** One row for each worktree that we made or set up. */
export const setups = sqliteTable("worktree_setups", {
  worktreeId: text("worktree_id").primaryKey(),
  state: text({ enum: SETUP_STATES }).notNull(),
  /** The agent that made it, if that one can be told from others. */
  starter: text({ mode: "json" }).$type<Starter>(),
});

/** A worktree that is being made. The row goes once all its files are there and Git's hook has run. */
export const starts = sqliteTable("worktree_starts", {
  id: text().primaryKey(),
  repository: text().notNull(),
  path: text().notNull(),
  branch: text().notNull(),
  commit: text().notNull(),
  createsBranch: integer("creates_branch", { mode: "boolean" }).notNull(),
});

/**
 * Code from pull requests that no person has trusted. A row outlives its worktree, so that checking the same commit out
 * again does not make it trusted.
 */
export const untrusted = sqliteTable("untrusted_worktrees", {
  id: text().primaryKey(),
  repository: text().notNull(),
  pullRequest: integer("pull_request").notNull(),
  commit: text().notNull(),
  worktreeId: text("worktree_id"),
  branch: text(),
});

/**
 * A removed worktree. Every state but `removed` is an intent, which a restart finishes or rolls back. For a branch that
 * was pruned with no worktree, `path` and `gitDir` are empty.
 */
export const removals = sqliteTable("worktree_removals", {
  id: text().primaryKey(),
  repository: text().notNull(),
  /** Null in a removal by version 0.1.0. */
  worktreeId: text("worktree_id"),
  path: text().notNull(),
  gitDir: text("git_dir").notNull(),
  branch: text(),
  head: text(),
  deletesBranch: integer("deletes_branch", { mode: "boolean" }).notNull(),
  state: text({ enum: ["saving", "removing", "removed", "restoring"] }).notNull(),
  removedBy: text("removed_by").notNull(),
  removedAt: integer("removed_at").notNull(),
});

export const mergeRequests = sqliteTable("merge_requests", {
  id: text().primaryKey(),
  repository: text().notNull(),
  worktreeId: text("worktree_id").notNull().unique(),
  branch: text().notNull(),
  into: text().notNull(),
  strategy: text({ enum: STRATEGIES }).notNull(),
  commitMessage: text("commit_message"),
  keep: integer({ mode: "boolean" }).notNull(),
  removeBranch: integer("remove_branch", { mode: "boolean" }).notNull(),
  /** The snapshot that the agent asked to have merged. */
  tree: text().notNull(),
  /** Its commit then. Null in a request from version 0.1.0. */
  head: text(),
  requesterId: text("requester_id").notNull(),
  requestedBy: text("requested_by").notNull(),
  requestedAt: integer("requested_at").notNull(),
});

/** A merge that can be undone. It is recorded before the target moves, so only Git knows whether it did. */
export const merges = sqliteTable("worktree_merges", {
  id: text().primaryKey(),
  repository: text().notNull(),
  worktreeId: text("worktree_id").notNull(),
  /** Where the task is, or last was. */
  path: text().notNull(),
  branch: text(),
  /** The task's commit that was merged. */
  head: text().notNull(),
  into: text().notNull(),
  /** The target's tip, before and after. */
  before: text().notNull(),
  after: text().notNull(),
  /** Where an undo that has begun moves the target to: `before`, or a revert. */
  undoneTo: text("undone_to"),
  mergedBy: text("merged_by").notNull(),
  mergedAt: integer("merged_at").notNull(),
});

export type Starter = Pick<Identity, "id" | "name">;
export type Start = typeof starts.$inferSelect;
export type MergeRecord = typeof merges.$inferSelect;
export type SetupState = (typeof SETUP_STATES)[number];
export type Strategy = (typeof STRATEGIES)[number];
export type Untrusted = typeof untrusted.$inferSelect;
export type Removal = typeof removals.$inferSelect;
export type MergeRequest = typeof mergeRequests.$inferSelect;
