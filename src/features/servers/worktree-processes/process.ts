import { join } from "node:path";
import type { Readable } from "node:stream";
import type { App } from "../../../core/app.ts";
import type { OwnedChild } from "../../../core/children/children.ts";
import { type AppError, failed } from "../../../core/errors.ts";
import type { Remedy } from "../../../core/remedies.ts";
import { findCause } from "../../../system/failing-lines.ts";
import type { WorktreeRef } from "../../../system/git/repository.ts";
import type { Paths } from "../../../system/paths.ts";
import { CONFIG_FILE } from "../../projects/index.ts";
import type { StartRequest } from "../process/launch.ts";
import { type FailedStart, type Host, type ReadinessCheck, Supervised } from "../process/supervised.ts";
import { processLogRemedy } from "../remedies.ts";
import { Sites } from "../sites/sites.ts";
import { listStandaloneProcesses, type ProcessLaunch } from "./plan.ts";
import { ProcessReadiness, watchForText } from "./readiness.ts";

export interface ProcessHost extends Host {
  prepareProcess(one: WorktreeProcess, request: StartRequest, signal: AbortSignal): Promise<ProcessLaunch>;
}

export function processLogFolder(paths: Paths, worktreeId: string): string {
  return join(paths.state, "logs", "processes", worktreeId);
}

/** One `[processes.NAME]` or compose service, in one worktree. */
export class WorktreeProcess extends Supervised<ProcessLaunch> {
  readonly kind = "process";
  /** Someone started it by name. No request could wake it, so it does not sleep. */
  isKept = false;
  /** The `PATH` of whoever last started it, for a start that nobody asks for. */
  searchPath?: string;
  private readonly printedReadyText = new WeakSet<ProcessLaunch>();

  constructor(
    app: App,
    private readonly pool: ProcessHost,
    repository: string,
    { id, path }: WorktreeRef,
    readonly name: string,
  ) {
    super(app, pool, repository, id, path);
  }

  /** One that a project needs stays awake through that project's server instead. */
  get isActive(): boolean {
    if (!this.launch || !listStandaloneProcesses(this.launch.repositoryConfig).includes(this.name)) return false;
    const sites = this.app.use(Sites).all(this.repository);
    return sites.some(({ row }) => row.serving && row.activeWorktreeId === this.worktreeId);
  }

  get logFile(): string {
    return join(processLogFolder(this.app.paths, this.worktreeId), `${this.name}.log`);
  }

  announce(): void {
    this.app.events.publish({ topic: "processes", subject: this.worktreeId });
  }

  protected get title(): string {
    return `The process ${this.label}`;
  }

  protected get logHint(): string {
    return `Read \`${this.logRemedy.command}\`.`;
  }

  protected get logRemedy(): Remedy {
    return processLogRemedy(this.name, this.worktree);
  }

  protected prepare(request: StartRequest, signal: AbortSignal): Promise<ProcessLaunch> {
    return this.pool.prepareProcess(this, request, signal);
  }

  protected override capture(stream: Readable, launch: ProcessLaunch): void {
    super.capture(stream, launch);
    const { ready } = launch;
    if (typeof ready === "object" && "log" in ready)
      watchForText(stream, ready.log, () => this.printedReadyText.add(launch));
  }

  protected watchReadiness(child: OwnedChild, launch: ProcessLaunch, signal: AbortSignal): ReadinessCheck {
    return new ProcessReadiness(this.app, child.tree, launch, () => this.printedReadyText.has(launch), signal);
  }

  protected async explainFailedStart(
    { summary, hasExited, log }: FailedStart,
    { container }: ProcessLaunch,
  ): Promise<AppError> {
    const keys = container ? "`compose.ready_timeout`" : "its `ready` and `ready_timeout`";
    const hint = hasExited ? this.logHint : `${this.logHint} Check ${keys} in ${CONFIG_FILE}.`;
    return failed("process_failed", summary, hint, { log: findCause(log) });
  }
}
