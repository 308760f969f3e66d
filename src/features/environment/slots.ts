import type { App } from "../../core/app.ts";
import { Slot } from "../../core/feature.ts";
import type { Awaitable, Progress } from "../../core/operations/operation.ts";
import type { Environment } from "../../system/environment.ts";
import type { WorktreeRef } from "../../system/git/repository.ts";
import type { Overlay } from "../../system/processes/spawn.ts";
import type { RepositoryConfig } from "../projects/index.ts";

/** What is about to get the environment. With `show`, it is only printed. */
export type Purpose = "setup" | "teardown" | "server" | "process" | "preset" | "agent" | "exec" | "show";

/** One test run. Every request of that run has the same object, so it can key what is made for the run. */
export interface RunScope {
  id: string;
  preset: string;
  /** The worktree that the run is listed under. Unless it has a workspace, it runs there. */
  worktree: WorktreeRef;
  /** Its content is a commit that no trusted worktree has in its history, and must be given no secrets or data. */
  isUntrusted?: boolean;
  /** In a workspace, they lead to the run's own home, temporary folder and Python. */
  variables?: Environment;
  /** In place of those for the preset's command, which inherits none of the user's. */
  presetVariables?: Environment;
  /** In a workspace, all that is started for the run goes there. */
  overlay?: Overlay;
  /** Disposed when the run has ended, however it ends. A crash of the controller skips it. */
  cleanup: AsyncDisposableStack;
}

export interface EnvironmentRequest {
  repository: string;
  /** A worktree, or a run's temporary workspace. */
  checkout: WorktreeRef;
  config: RepositoryConfig;
  purpose: Purpose;
  /** What `{port}` becomes. Only servers and processes have one. */
  port?: number;
  /** Set for a preset. In a workspace it is found without being given, for the set-up, servers and processes too. */
  run?: RunScope;
  /** For a program whose state must outlast the run, such as a container engine's client. */
  keepsUsersFolders?: boolean;
  signal?: AbortSignal;
  progress?: Progress;
}

/** What a feature is told when it adds to an environment. The checkout's code is trusted to run. */
export interface EnvironmentContext extends EnvironmentRequest {
  app: App;
  isWorkspace: boolean;
  isMain: boolean;
  /** The value of `{worktree_sql}`. */
  sqlName: string;
  /** Keeps a text, such as a password, out of logs and answers. */
  markSecret(secret: string): void;
}

export interface PlaceholderKind {
  /** The word before the dot, as in `{db.NAME}`. */
  kind: string;
  /** Undefined if there is nothing of that name. It is asked only about placeholders that are in use. */
  resolve(name: string, context: EnvironmentContext): Awaitable<string | undefined>;
  /** The form of a value for a command line, which every user of the machine can read. */
  forCommandLine?(value: string): string;
}

export const placeholderKinds: Slot<PlaceholderKind> = new Slot();

/** Adds variables to every environment, before any placeholder is filled. `[env]` overrides them. */
export const variableProviders: Slot<(context: EnvironmentContext) => Awaitable<Environment>> = new Slot();
