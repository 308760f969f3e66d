import { rm } from "node:fs/promises";
import { join } from "node:path";
import { eq } from "drizzle-orm";
import type { App } from "../../../core/app.ts";
import { Serial } from "../../../core/jobs/serial.ts";
import { report } from "../../../system/diagnostics.ts";
import { type Environment, neutralEnvironment } from "../../../system/environment.ts";
import { KEEP_MS, KnownWorktrees } from "../../worktree-state/index.ts";
import { type ComposeProject, composeProjects } from "../tables.ts";
import { type ComposeClient, listContainers, runCompose } from "./client.ts";

const STOP_TIMEOUT_MS = 60_000;
const UNNAMED_VOLUME = /(^|,)[0-9a-f]{64}(,|$)/;

/** Which engine compose talks to, and where it is found. None of them is a secret. */
const ENGINE_VARIABLE = /^(PATH|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS_VERIFY)|CONTAINER_(HOST|CONNECTION))$/;

export function pickEngineVariables(variables: Environment): Environment {
  return Object.fromEntries(Object.entries(variables).filter(([name]) => ENGINE_VARIABLE.test(name)));
}

/**
 * The compose project of each worktree. Containers outlive our processes, so a project is recorded before it is made,
 * with all that it takes to stop and delete it once its worktree and its files are gone.
 */
export class ComposeProjects {
  private readonly rows = new Map<string, ComposeProject>();
  private readonly runningServices = new Map<string, Set<string>>();
  private readonly turns = new Serial();

  constructor(private readonly app: App) {}

  async load(): Promise<void> {
    for (const row of await this.app.db.select().from(composeProjects)) this.rows.set(row.worktreeId, row);
  }

  find(worktreeId: string): ComposeProject | undefined {
    return this.rows.get(worktreeId);
  }

  listWorktreeIds(): string[] {
    return [...this.rows.keys()];
  }

  overrideFile(worktreeId: string): string {
    return join(this.app.paths.state, "compose", `${worktreeId}.yaml`);
  }

  /** Records the project, and then lets `create` make a service. One at a time, or two would make the same network. */
  addService<T>(
    project: Pick<ComposeProject, "worktreeId" | "name" | "command" | "variables">,
    service: string,
    create: () => Promise<T>,
    signal: AbortSignal,
  ): Promise<T> {
    const { worktreeId } = project;
    const add = async (): Promise<T> => {
      await this.save({ ...project, mayBeRunning: true, removedAt: null });
      const created = await create();
      this.runningServices.set(worktreeId, (this.runningServices.get(worktreeId) ?? new Set<string>()).add(service));
      return created;
    };
    return this.turns.run(worktreeId, add, signal);
  }

  /** With the last service go those that compose started only because others depend on them. */
  stopService(worktreeId: string, service: string): Promise<void> {
    return this.inTurn(worktreeId, "stop", async (row) => {
      const running = this.runningServices.get(worktreeId);
      if (!running?.delete(service)) return;
      if (running.size > 0) await this.run(row, ["stop", service]);
      else await this.stopAll(row);
    });
  }

  /** Stops the containers that a crashed controller left running. */
  stopLeftovers(): void {
    for (const { worktreeId, mayBeRunning } of this.rows.values())
      if (mayBeRunning) void this.inTurn(worktreeId, "stop", (row) => this.stopAll(row));
  }

  /** For a worktree that is gone. Its volumes stay for as long as it can be restored. */
  takeDown(worktreeId: string): Promise<void> {
    return this.inTurn(worktreeId, "take down", async (row) => {
      if (row.removedAt !== null || !this.app.use(KnownWorktrees).isGone(worktreeId)) return;
      await this.save({ ...row, removedAt: Date.now() });
      const containers = await listContainers(this.app, this.client(row), [], AbortSignal.timeout(STOP_TIMEOUT_MS));
      // A volume with no name is found again only through its container.
      if (!containers.some(({ Mounts }) => UNNAMED_VOLUME.test(Mounts))) await this.run(row, ["down"]);
    });
  }

  followRestore(worktreeId: string): Promise<void> {
    return this.inTurn(worktreeId, "keep", (row) => this.save({ ...row, removedAt: null }));
  }

  /** Deletes a project with its volumes, and with the images that it built under no name of their own. */
  drop(worktreeId: string, isDue: (row: ComposeProject) => boolean = () => true): Promise<void> {
    return this.inTurn(worktreeId, "delete", async (row) => {
      if (!isDue(row)) return;
      await this.run(row, ["down", "--volumes", "--rmi", "local"]);
      await this.app.db.delete(composeProjects).where(eq(composeProjects.worktreeId, worktreeId));
      this.rows.delete(worktreeId);
      this.runningServices.delete(worktreeId);
      await rm(this.overrideFile(worktreeId), { force: true });
    });
  }

  dropExpired(): void {
    const isExpired = ({ worktreeId, removedAt }: ComposeProject): boolean =>
      removedAt !== null && removedAt < Date.now() - KEEP_MS && this.app.use(KnownWorktrees).isGone(worktreeId);
    for (const row of this.rows.values()) if (isExpired(row)) void this.drop(row.worktreeId, isExpired);
  }

  /** Resolves when what has been asked for so far is done. */
  async settled(): Promise<void> {
    await Promise.all(this.listWorktreeIds().map((worktreeId) => this.turns.run(worktreeId, async () => {})));
  }

  /** An engine that is not running must not fail a stop or a removal. The record stays, so it is tried again later. */
  private async inTurn(worktreeId: string, verb: string, work: (row: ComposeProject) => Promise<void>): Promise<void> {
    await this.turns.run(worktreeId, async () => {
      const row = this.rows.get(worktreeId);
      if (row)
        await work(row).catch((error: unknown) => report(`could not ${verb} compose project ${row.name}`, error));
    });
  }

  private async stopAll(row: ComposeProject): Promise<void> {
    await this.run(row, ["stop"]);
    await this.save({ ...row, mayBeRunning: false });
  }

  /** Given only a project's name, compose finds its parts by their labels and reads no file. */
  private client({ command, name, variables }: ComposeProject): ComposeClient {
    return {
      argv: [...command, "--project-name", name],
      cwd: "/",
      env: { ...neutralEnvironment(), ...variables },
      secrets: [],
    };
  }

  private async run(row: ComposeProject, words: string[]): Promise<void> {
    await runCompose(this.app, this.client(row), words, AbortSignal.timeout(STOP_TIMEOUT_MS));
  }

  private async save(row: ComposeProject): Promise<void> {
    await this.app.db
      .insert(composeProjects)
      .values(row)
      .onConflictDoUpdate({ target: composeProjects.worktreeId, set: row });
    this.rows.set(row.worktreeId, row);
  }
}
