import type { App } from "../../../core/app.ts";
import type { Progress } from "../../../core/operations/operation.ts";

/** The comment on each database that we make. One that was made again under the same name lacks it. */
export const OWNER_COMMENT = "A copy made by Worktree Switcher";

export interface Work {
  app: App;
  signal?: AbortSignal;
  progress?: Progress;
}

/** For an engine that clones a database much faster if nobody is connected to it. */
export interface Templates {
  /** Differs whenever the database's content does. */
  stamp(database: string): Promise<string>;
  /** Nobody can connect to a sealed database. */
  setSealed(database: string, isSealed: boolean): Promise<void>;
  size(database: string): Promise<number>;
}

/** A connection to one server, or for SQLite the file system. No method ends another's connection. */
export interface Engine extends AsyncDisposable {
  inspect(database: string): Promise<"absent" | "ours" | "foreign">;
  /** Throws unless this login could make a database of that name. It makes none. */
  assertMayCreate?(database: string): Promise<void>;
  /** Throws if a database that is in use could not be copied. */
  assertCanCopyInUse?(work: Work): Promise<void>;
  /** Only reads `from`, which may be in use. After a failure, a part of `to` may be left. */
  copy(from: string, to: string, work: Work): Promise<void>;
  /** Gives a database another name, and loses no write. `keep` is awaited before `to` is the only one with the rows. */
  move(from: string, to: string, keep: () => Promise<void>): Promise<void>;
  /** Throws `database_in_use` if the engine refuses that while someone is connected. */
  drop(database: string): Promise<void>;
  templates?: Templates;
}
