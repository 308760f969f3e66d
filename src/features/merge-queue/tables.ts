import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Caller } from "../../core/callers/caller.ts";
import type { Environment } from "../../system/environment.ts";
import { STRATEGIES } from "../worktrees/tables.ts";
import { ENDED_STATES, type Outcome, REPAIR_STATES, type Reason } from "./model.ts";

export interface Approver extends Pick<Caller, "role" | "name" | "searchPath"> {
  /** Those of their variables that signing and pushing need, and that hold no secret. */
  gitVariables?: Environment;
}

/** A task in a merge queue. Its id is also that of its merge record, which is written before the target moves. */
export const queueEntries = sqliteTable("merge_queue_entries", {
  id: text().primaryKey(),
  repository: text().notNull(),
  into: text().notNull(),
  /** The lowest goes first. */
  rank: integer().notNull(),
  worktreeId: text("worktree_id").notNull(),
  /** Where the task is, or last was. */
  path: text().notNull(),
  branch: text(),
  /** The commit that was approved. A ref holds it until the entry is closed. */
  head: text().notNull(),
  /** The worktree of the queued task that this one is stacked on. */
  parentId: text("parent_id"),
  /** The last commit that it has of a parent. A squash or a rebase brings that work into the target as other commits. */
  inherited: text(),
  strategy: text({ enum: STRATEGIES }).notNull(),
  commitMessage: text("commit_message"),
  keep: integer({ mode: "boolean" }).notNull(),
  removeBranch: integer("remove_branch", { mode: "boolean" }).notNull(),
  push: integer({ mode: "boolean" }).notNull(),
  acceptedGateChanges: text("accepted_gate_changes", { mode: "json" }).$type<string[]>().notNull(),
  approver: text({ mode: "json" }).$type<Approver>().notNull(),
  /** The agent that asked for it. */
  onBehalfOf: text("on_behalf_of"),
  /** From 1. It goes up with each failure of the task's own since it last landed. */
  attempt: integer().notNull(),
  state: text({ enum: ["queued", ...ENDED_STATES] }).notNull(),
  reason: text({ mode: "json" }).$type<Reason>(),
  outcome: text({ mode: "json" }).$type<Outcome>().notNull(),
  /** All that follows its end is done: the removal of its worktree, or the message to its agent. */
  closed: integer({ mode: "boolean" }).notNull(),
  repair: text({ enum: REPAIR_STATES }),
  repairAgentId: text("repair_agent_id"),
  queuedAt: integer("queued_at").notNull(),
  endedAt: integer("ended_at"),
});

export type Entry = typeof queueEntries.$inferSelect;
