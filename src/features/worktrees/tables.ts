import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const SETUP_STATES = ["running", "done", "failed", "skipped"] as const;
export const STRATEGIES = ["merge", "squash", "rebase"] as const;

/** One row for each worktree that we made or set up. */
export const setups = sqliteTable("worktree_setups", {
  path: text().primaryKey(),
  state: text({ enum: SETUP_STATES }).notNull(),
});

/** Strangers' code. A row outlives its worktree, so that the same commit is not trusted by checking it out again. */
export const untrusted = sqliteTable("untrusted_worktrees", {
  id: text().primaryKey(),
  repository: text().notNull(),
  pullRequest: integer("pull_request").notNull(),
  commit: text().notNull(),
  path: text(),
  branch: text(),
});

/** A saved worktree. Every state but `removed` is an intent, which a restart finishes or takes back. */
export const removals = sqliteTable("worktree_removals", {
  id: text().primaryKey(),
  repository: text().notNull(),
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
  path: text().notNull().unique(),
  branch: text().notNull(),
  into: text().notNull(),
  strategy: text({ enum: STRATEGIES }).notNull(),
  commitMessage: text("commit_message"),
  keep: integer({ mode: "boolean" }).notNull(),
  removeBranch: integer("remove_branch", { mode: "boolean" }).notNull(),
  /** The snapshot that the agent asked to have merged. */
  tree: text().notNull(),
  requesterId: text("requester_id").notNull(),
  requestedBy: text("requested_by").notNull(),
  requestedAt: integer("requested_at").notNull(),
});

export type SetupState = (typeof SETUP_STATES)[number];
export type Strategy = (typeof STRATEGIES)[number];
export type Untrusted = typeof untrusted.$inferSelect;
export type Removal = typeof removals.$inferSelect;
export type MergeRequest = typeof mergeRequests.$inferSelect;
