import { rm } from "node:fs/promises";
import { join } from "node:path";
import { eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { clientKey, type Identity } from "../../../core/callers/caller.ts";
import { findInstalls, setupCommands } from "../../../system/dependencies/installs.ts";
import { cloneInstalled } from "../../../system/dependencies/sharing.ts";
import { copyIncludes } from "../../../system/disk/includes.ts";
import { type Worktree, type WorktreeRef, worktreeLabel } from "../../../system/git/repository.ts";
import { shellWord } from "../../../system/text.ts";
import {
  assertMayExecute,
  Projects,
  type RepositoryConfig,
  readRepositoryConfig,
  type Scope,
} from "../../projects/index.ts";
import { guardFiles, guardIncludes } from "../file-guards.ts";
import { announceWorktreeChange, RepositoryLocks } from "../locks.ts";
import { runScripts, type ScriptCall, scriptLogFile } from "../scripts.ts";
import { SETUP_STATES, type SetupState, type Starter, setups } from "../tables.ts";
import { Trust } from "../trust.ts";
import { setupSteps } from "./setup-steps.ts";

export const setupReport = z.object({
  /** Null for a worktree that someone else made. */
  setup: z.enum(SETUP_STATES).nullable(),
  /** Ignored files that were copied in; the first fifty. */
  copied: z.array(z.string()),
  logFile: z.string().optional(),
});

export type SetupReport = z.output<typeof setupReport>;

export class Setups {
  private readonly states = new Map<string, SetupState>();
  private readonly starters = new Map<string, Starter>();

  constructor(private readonly app: App) {}

  /** One that was running when the controller ended has failed. */
  async load(): Promise<void> {
    for (const { worktreeId, state, starter } of await this.app.db.select().from(setups)) {
      this.states.set(worktreeId, state === "running" ? "failed" : state);
      if (starter) this.starters.set(worktreeId, starter);
    }
  }

  state(worktreeId: string): SetupState | null {
    return this.states.get(worktreeId) ?? null;
  }

  starter(worktreeId: string): Starter | undefined {
    return this.starters.get(worktreeId);
  }

  /** For a client that has left for good. */
  async forgetStarter(key: string): Promise<void> {
    for (const [worktreeId, { id }] of this.starters) {
      if (id !== key) continue;
      await this.app.db.update(setups).set({ starter: null }).where(eq(setups.worktreeId, worktreeId));
      this.starters.delete(worktreeId);
    }
  }

  /** Begins the record of a new worktree. */
  async begin(worktreeId: string, caller: Identity): Promise<void> {
    const id = clientKey(caller);
    const starter = caller.role === "agent" && id ? { id, name: caller.name } : undefined;
    await this.app.db.insert(setups).values({ worktreeId, state: "skipped", starter });
    this.states.set(worktreeId, "skipped");
    if (starter) this.starters.set(worktreeId, starter);
  }

  async set({ id, path }: WorktreeRef, state: SetupState): Promise<void> {
    await this.app.db
      .insert(setups)
      .values({ worktreeId: id, state })
      .onConflictDoUpdate({ target: setups.worktreeId, set: { state } });
    this.states.set(id, state);
    announceWorktreeChange(this.app, path);
  }

  async forget(worktreeId: string): Promise<void> {
    this.states.delete(worktreeId);
    this.starters.delete(worktreeId);
    await this.app.db.delete(setups).where(eq(setups.worktreeId, worktreeId));
    await rm(scriptLogFile(this.app.paths, worktreeId), { force: true });
  }
}

/** The checkout whose ignored files and settings a new worktree takes: the main one, else the caller's, else any. */
export function sourceCheckout(app: App, { repository, worktrees, here }: Scope, not?: string): Worktree | undefined {
  return [worktrees.find(({ isMain }) => isMain), here, ...worktrees].find(
    (worktree) =>
      worktree && !worktree.missing && worktree.path !== not && !app.use(Trust).findUntrusted(repository, worktree),
  );
}

/** The folders in which servers and processes run. Each may have a lock file of its own. */
export function listCodeFolders(app: App, { repository }: Scope, config: RepositoryConfig): string[] {
  const registered = app.use(Projects).list(repository);
  return [...Object.values(config.projects), ...Object.values(config.processes), ...registered].map(({ dir }) => dir);
}

/** The set-up's commands. Where they are the default installs, these first get what can be cloned from `source`. */
async function prepareCommands(call: ScriptCall, scope: Scope, path: string, source?: Worktree): Promise<string[][]> {
  const config = readRepositoryConfig(path, scope.worktrees);
  const dirs = listCodeFolders(call.app, scope, config);
  if (source && !config.worktrees.setup) {
    for (const install of await findInstalls(path, dirs)) {
      const isCloned = await cloneInstalled(source.path, path, install, call.signal);
      if (isCloned) call.progress(`Cloned ${join(install.dir, install.output ?? "")} from ${worktreeLabel(source)}`);
    }
  }
  return setupCommands(path, config.worktrees.setup, dirs);
}

/** With `when: "unfinished"`, a worktree that is ready, or that someone else made, is left as it is. */
export function setUp(
  call: ScriptCall,
  scope: Scope,
  worktree: Pick<Worktree, "id" | "path" | "branch">,
  { when, runsCommands }: { when: "always" | "unfinished"; runsCommands: boolean },
): Promise<SetupReport> {
  const { app } = call;
  const { id, path } = worktree;
  const states = app.use(Setups);
  return app.use(RepositoryLocks).worktree.run(
    path,
    async () => {
      const before = states.state(id);
      if (when === "unfinished" && (before === null || before === "done")) return { setup: before, copied: [] };
      await assertMayExecute(app, path);
      await states.set(worktree, "running");
      let setup: SetupState = "failed";
      try {
        const source = sourceCheckout(app, scope, path);
        const rewrite = source && (await guardIncludes(app, scope.repository, worktree, source.path));
        const copied = source ? await copyIncludes(source.path, path, rewrite) : [];
        const steps = app.contributions(setupSteps);
        for (const step of steps) await step.beforeCommands(call, scope, worktree);
        const commands = runsCommands ? await prepareCommands(call, scope, path, source) : [];
        const retry = `The worktree is kept. Mend the cause, then run \`wts wt setup ${shellWord(worktreeLabel(worktree))}\` (MCP: create_worktree again).`;
        // The commands may bring files of their own, as `cp .env.example .env` does.
        await runScripts(call, "setup", worktree, commands, retry).finally(() =>
          guardFiles(app, scope.repository, worktree),
        );
        for (const step of runsCommands ? steps : []) await step.afterCommands(call, scope, worktree);
        setup = runsCommands ? "done" : "skipped";
        const logFile = commands.length > 0 ? scriptLogFile(app.paths, id) : undefined;
        return { setup, copied: copied.slice(0, 50), logFile };
      } finally {
        await states.set(worktree, setup);
      }
    },
    call.signal,
  );
}
