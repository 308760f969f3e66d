import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

export const projects = sqliteTable("projects", {
  id: text().primaryKey(),
  name: text().notNull().unique(),
  /** The repository's common dir. */
  repository: text().notNull(),
  /** The project's folder within any worktree; "" is the root. */
  dir: text().notNull(),
  /** Its `[projects.KEY]` in the repository's config, if it came from there. */
  configKey: text("config_key"),
  port: integer().notNull().unique(),
  /** The port that the config last asked for. While that stays the same, one given by hand wins. */
  configPort: integer("config_port"),
  /** The checkout that it was registered from. */
  path: text().notNull(),
  createdAt: integer("created_at").notNull(),
});

export type Project = typeof projects.$inferSelect;
