import { index, integer, sqliteTable, text, unique } from "drizzle-orm/sqlite-core";
import type { RepositoryRole } from "../../core/callers/caller.ts";

// Better Auth reads and writes these four tables, by the names of their fields. `isOwner`, `roles` and `address` are ours.

const timestamps = {
  createdAt: integer("created_at", { mode: "timestamp_ms" }).notNull(),
  updatedAt: integer("updated_at", { mode: "timestamp_ms" }).notNull(),
};

/** Better Auth's `user`. The row is made with the invitation, so nobody ever signs up. */
export const accounts = sqliteTable("accounts", {
  id: text().primaryKey(),
  name: text().notNull(),
  email: text().notNull().unique(),
  emailVerified: integer("email_verified", { mode: "boolean" }).notNull(),
  image: text(),
  isOwner: integer("is_owner", { mode: "boolean" }).notNull().default(false),
  /** By the repository's common dir. */
  roles: text({ mode: "json" }).$type<Record<string, RepositoryRole>>().notNull().default({}),
  ...timestamps,
});

/** Better Auth's `account`: a password's hash, or who the person is at the provider. */
export const logins = sqliteTable(
  "account_logins",
  {
    id: text().primaryKey(),
    userId: text("user_id")
      .notNull()
      .references(() => accounts.id, { onDelete: "cascade" }),
    providerId: text("provider_id").notNull(),
    accountId: text("account_id").notNull(),
    password: text(),
    accessToken: text("access_token"),
    refreshToken: text("refresh_token"),
    idToken: text("id_token"),
    accessTokenExpiresAt: integer("access_token_expires_at", { mode: "timestamp_ms" }),
    refreshTokenExpiresAt: integer("refresh_token_expires_at", { mode: "timestamp_ms" }),
    scope: text(),
    ...timestamps,
  },
  (table) => [unique().on(table.providerId, table.accountId)],
);

export const sessions = sqliteTable(
  "account_sessions",
  {
    id: text().primaryKey(),
    userId: text("user_id")
      .notNull()
      .references(() => accounts.id, { onDelete: "cascade" }),
    /** Of no use without its signature, whose key is not in the database. */
    token: text().notNull().unique(),
    expiresAt: integer("expires_at", { mode: "timestamp_ms" }).notNull(),
    /** The dashboard's host and port, if a browser began it. It is refused at any other. */
    address: text(),
    ipAddress: text("ip_address"),
    userAgent: text("user_agent"),
    ...timestamps,
  },
  (table) => [index("account_sessions_by_user").on(table.userId)],
);

/** Better Auth's `verification`. To it, an invitation is leave to reset the password of the account in `value`. */
export const invitations = sqliteTable("account_invitations", {
  id: text().primaryKey(),
  /** A hash of the link's secret. */
  identifier: text().notNull().unique(),
  value: text()
    .notNull()
    .references(() => accounts.id, { onDelete: "cascade" }),
  expiresAt: integer("expires_at", { mode: "timestamp_ms" }).notNull(),
  ...timestamps,
});

export type AccountRow = typeof accounts.$inferSelect;
