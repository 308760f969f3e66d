import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { ProcessIdentity } from "../system/processes/identity.ts";

export const auditEntries = sqliteTable("audit_entries", {
  id: integer().primaryKey({ autoIncrement: true }),
  at: integer().notNull(),
  actor: text().notNull(),
  role: text().notNull(),
  via: text().notNull(),
  action: text().notNull(),
  subject: text().notNull(),
  outcome: text().notNull(),
});

export const replies = sqliteTable(
  "replies",
  {
    requestId: text("request_id").primaryKey(),
    inputHash: text("input_hash").notNull(),
    result: text({ mode: "json" }).$type<Record<string, unknown>>().notNull(),
    at: integer().notNull(),
  },
  (table) => [index("replies_at").on(table.at)],
);

export const settings = sqliteTable("settings", {
  key: text().primaryKey(),
  value: text({ mode: "json" }).notNull(),
});

export const ownedProcesses = sqliteTable("owned_processes", {
  mark: text().primaryKey(),
  leader: text({ mode: "json" }).$type<ProcessIdentity>(),
});
