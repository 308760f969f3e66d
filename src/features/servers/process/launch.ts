import { statSync } from "node:fs";
import type { App } from "../../../core/app.ts";
import type { Caller } from "../../../core/callers/caller.ts";
import { notFound } from "../../../core/errors.ts";
import type { Progress } from "../../../core/operations/operation.ts";
import { childEnvironment, type Environment } from "../../../system/environment.ts";
import { isDirectory } from "../../../system/files.ts";
import { listWorktrees } from "../../../system/git/repository.ts";
import { NO_IMPLICIT_INSTALL } from "../../../system/packages.ts";
import type { Overlay } from "../../../system/processes/spawn.ts";
import { digest } from "../../../system/secrets.ts";
import { digestDefinitions } from "../../environment/index.ts";
import { assertMayExecute, type RepositoryConfig, readRepositoryConfig } from "../../projects/index.ts";
import { KnownWorktrees } from "../../worktree-state/index.ts";
import { PreviewNames } from "../sites/preview-names.ts";

/** Who wants something started. Without a caller it is we ourselves, as for a wake-up or after a crash. */
export interface StartRequest {
  caller?: Caller;
  progress?: Progress;
  /** The last resort at the limit. It may stop something that holds a place of this kind. */
  makeRoom?(kind: "server" | "process"): Promise<void>;
}

/** How a server or a process is started, with its placeholders filled in. */
export interface Launch {
  argv: string[];
  folder: string;
  env: Environment;
  secrets: string[];
  overlay?: Overlay;
  /** The config that it was started from, and its name there. */
  repositoryConfig: RepositoryConfig;
  configKey?: string;
  readyTimeoutMs?: number;
  /** It only keeps data, so a change to the worktree's files does not outdate it. */
  ignoresSource?: boolean;
  /** Set for a compose service, whose container is not in our process tree. */
  container?: {
    /** Undefined once it is ready, else what it is still doing. */
    findDelay(signal: AbortSignal): Promise<string | undefined>;
    stop(): Promise<void>;
  };
}

const DEFAULTS: Environment = { FORCE_COLOR: "1", PYTHONUNBUFFERED: "1", BROWSER: "none", ...NO_IMPLICIT_INSTALL };

/** What a server or a process has before the worktree's own variables are added. */
export function baseVariables(searchPath: string | null | undefined): Environment {
  const { NO_COLOR: _, ...inherited } = childEnvironment(searchPath);
  return { ...inherited, ...DEFAULTS };
}

export function readInode(folder: string): number | undefined {
  return isDirectory(folder) ? statSync(folder).ino : undefined;
}

/** Whether a config would give it other variables or processes than it was started with. */
export function isDefinedOtherwise({ repositoryConfig, configKey }: Launch, now: RepositoryConfig): boolean {
  const identify = (config: RepositoryConfig): string =>
    digest([digestDefinitions(config, configKey ? [configKey] : []), config.projects[configKey ?? ""]]);
  return identify(repositoryConfig) !== identify(now);
}

/** The config to start something from, once its worktree is known to be there and trusted. */
export async function readConfigForStart(
  app: App,
  place: { repository: string; worktree: string; worktreeId: string },
): Promise<RepositoryConfig> {
  const known = app.use(KnownWorktrees);
  // A wake-up or a restart comes without a command, which would have looked where the worktree is.
  await known.refreshIfPossible(place.repository);
  const { repository, worktree, worktreeId } = place;
  if (known.isGone(worktreeId) || !isDirectory(worktree)) {
    const hint = "Switch to another: `wts server switch NAME`.";
    throw notFound("worktree_missing", `The worktree ${worktree} is gone.`, hint);
  }
  await assertMayExecute(app, worktree);
  const worktrees = await listWorktrees(repository);
  await app.use(PreviewNames).sync(repository, worktrees);
  return readRepositoryConfig(worktree, worktrees);
}
