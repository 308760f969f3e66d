// What carrying a run out is given. It says what the command did, and a witness says which content that speaks for.
import type { OwnedChild } from "../../../core/children/children.ts";
import type { Worktree } from "../../../system/git/repository.ts";
import type { Log } from "../../../system/log.ts";
import type { Command } from "../../../system/processes/spawn.ts";
import type { EnvironmentRequest, RunScope, WorktreeEnvironment } from "../../environment/index.ts";
import type { RepositoryConfig } from "../../projects/index.ts";
import type { LentServer, SourceVersion } from "../../servers/index.ts";
import type { ProvidedIncludes } from "../checkout/includes.ts";
import type { RunCheckout } from "../checkout/model.ts";
import type { Workspaces } from "../checkout/workspaces.ts";
import type { Artifacts, Isolation, Recipe, Tool, UsedServer } from "../model.ts";
import type { Preset } from "../presets/presets.ts";
import type { AssignedProfile } from "../profiles/profiles.ts";
import type { SurroundingsCheck } from "../surroundings/survey.ts";
import type { Run } from "../tables.ts";

export interface Execution {
  run: Readonly<
    Pick<Run, "id" | "repository" | "worktreeId" | "worktree" | "preset" | "files" | "isolation" | "searchPath">
  >;
  /** The config's text for a temporary workspace whose content has none. Without it, the main checkout's applies. */
  config?: string;
  log: Log;
  /** Set when the run has begun anew without an overlay: the log's cursor at that moment. */
  restartedAt?: number;
  /** Aborts when the run is cancelled. */
  signal: AbortSignal;
  /** Says what the run is busy with; nothing once its command runs. */
  step(text?: string): void;
  host: RunHost;
  witness: Witness;
}

/** What the command did. Nothing in it can make a receipt. */
export type CommandResult = Partial<Pick<Run, "exitCode" | "error" | "failure" | "artifacts">> & {
  outcome: "passed" | "failed" | "timed_out";
};

/** What this machine lends to one run. All of it is about that run's repository, and `root` is a checkout of it. */
export interface RunHost {
  readonly workspaces: Pick<Workspaces, "pool" | "maxBytes" | "ownFolders" | "settings" | "homeWrites" | "trim">;
  spawn(command: Command): Promise<OwnedChild>;
  refreshWorktrees(): Promise<Worktree[]>;
  assertMayExecute(root: string): Promise<void>;
  discoverPresets(root: string, moreDirs: string[]): Promise<Preset[]>;
  findProfile(): AssignedProfile;
  describeTools(root: string, recipe: Recipe): Promise<Tool[]>;
  /** Tells the features whose run a workspace belongs to. */
  registerWorkspace(root: string, scope: RunScope): void;
  /** `task` is the worktree that the run was asked for in. */
  provideIncludes(root: string, worktrees: Worktree[], content: Isolation, task: string): Promise<ProvidedIncludes>;
  /** An .env file as it was before it was made to name what this run alone has. */
  withoutOwnEdits(file: string, bytes: Buffer): Buffer;
  openEnvironment(
    root: string,
    request: Omit<EnvironmentRequest, "repository" | "checkout">,
  ): Promise<WorktreeEnvironment>;
  borrowServer(
    root: string,
    config: RepositoryConfig,
    name: string,
    source: SourceVersion,
  ): Promise<LentServer | undefined>;
  discardServers(root: string): Promise<void>;
  keepArtifacts(root: string, patterns: string[]): Promise<Artifacts>;
}

/** A command that is about to start. */
export interface Launch {
  workplace: RunCheckout;
  survey: SurroundingsCheck;
  preset: Preset;
  config: RepositoryConfig;
  profile: AssignedProfile;
  /** Their names. */
  variables: string[];
  servers: UsedServer[];
}

/** Is told of each stage of a run while its checkout still stands, and looks for itself. */
export interface Witness {
  sawWorktreeAt(path: string): Promise<void>;
  /** Begins to watch a checkout. Only the watch that comes with the launch counts. */
  watch(workplace: RunCheckout): Promise<SurroundingsCheck>;
  /** Resolves once what is known so far would outlast a crash. */
  beforeCommand(launch: Launch): Promise<void>;
  afterCommand(launch: Launch, result: CommandResult): Promise<void>;
}
