import { setImmediate as nextTurn } from "node:timers/promises";
import type { App } from "../../core/app.ts";
import { Environments } from "../../core/callers/environments.ts";
import { shuttingDown, toAppError } from "../../core/errors.ts";
import type { ChangeDetector } from "../../core/events/change-detectors.ts";
import { unlessAborted } from "../../system/abort.ts";
import { isDirectory } from "../../system/files.ts";
import { readBranches } from "../../system/git/branches.ts";
import { listWorktrees, type Worktree } from "../../system/git/repository.ts";
import type { ListingNotice } from "../projects/index.ts";
import { findTaskBases, Moves } from "../worktrees/index.ts";
import { ForgeClients } from "./clients/index.ts";
import { KnownPullRequests, type TaskSearch } from "./known.ts";
import { LandedParents } from "./landed-parents.ts";
import { planSearch, recallRemoteSettings } from "./remotes.ts";
import { readForgeSettings } from "./settings.ts";

interface RepositoryState {
  /** The worktrees and branches that were last asked about. */
  tasks: Set<string>;
  askedAt: number;
  intervalMs: number;
  /** Settles once what needs no network is done. */
  planned?: Promise<unknown>;
  running?: Promise<void>;
  /** Why the last attempt failed, in one line. */
  notice?: ListingNotice;
  /** When somebody last waited for the forge in vain, unless it has answered since. */
  silentAt?: number;
}

/** A new task is asked about sooner than the interval says, yet fifty that start together cause few requests. */
const NEW_TASK_DELAY_MS = 5_000;
const TICK_MS = 1_000;
const SILENCE_REMEMBERED_MS = 60_000;

function taskKey({ id, branch }: Worktree): string {
  return `${id} ${branch}`;
}

/** Keeps what is known of pull requests up to date in the background, for the repositories that someone looks at. */
export class Refreshes {
  private readonly states = new Map<string, RepositoryState>();
  private readonly stopping = new AbortController();

  constructor(private readonly app: App) {}

  async stop(): Promise<void> {
    this.stopping.abort(shuttingDown());
    await Promise.all([...this.states.values()].map(({ running }) => running));
  }

  findNotice(repository: string): ListingNotice | undefined {
    return this.states.get(repository)?.notice;
  }

  /** For an answer that was got some other way, and shows that the forge can be reached again. */
  retrySoon(repository: string): void {
    const state = this.states.get(repository);
    if (state?.notice) Object.assign(state, { notice: undefined, askedAt: 0 });
    if (state) state.silentAt = undefined;
  }

  /** Begins a refresh if one is due. It does not wait for the network. */
  async keepFresh(repository: string, worktrees: Worktree[]): Promise<void> {
    const state = this.states.get(repository);
    const hasNewTask = worktrees.some((worktree) => !state?.tasks.has(taskKey(worktree)));
    const waitMs = Math.min(state?.intervalMs ?? 0, hasNewTask ? NEW_TASK_DELAY_MS : Number.POSITIVE_INFINITY);
    if (state && (state.running || Date.now() - state.askedAt < waitMs)) return;
    await this.begin(repository, worktrees).planned;
    // By now a program that is missing has been noticed.
    await nextTurn();
  }

  /** Waits until the forge has answered a request that began after this call, or has failed to. False if that takes longer. */
  async refreshNow(repository: string, worktrees: Worktree[], waitMs: number): Promise<boolean> {
    const refresh = async (): Promise<boolean> => {
      await this.states.get(repository)?.running;
      await (this.states.get(repository)?.running ?? this.begin(repository, worktrees).running);
      return true;
    };
    const hasEnded = await unlessAborted(refresh(), AbortSignal.timeout(waitMs)).catch(() => false);
    const state = this.states.get(repository);
    if (state?.running && !hasEnded && waitMs > 0) state.silentAt = Date.now();
    return hasEnded;
  }

  wasJustSilent(repository: string): boolean {
    return Date.now() - (this.states.get(repository)?.silentAt ?? 0) < SILENCE_REMEMBERED_MS;
  }

  /** For the time that a page is open. */
  tick(): void {
    for (const [repository, { running, askedAt, intervalMs }] of this.states) {
      if (!isDirectory(repository)) this.states.delete(repository);
      else if (!running && Date.now() - askedAt >= intervalMs)
        this.app.use(Environments).run(repository, undefined, () => this.begin(repository));
    }
  }

  private async plan(repository: string, state: RepositoryState, listed?: Worktree[]): Promise<TaskSearch[]> {
    const worktrees = listed ?? (await listWorktrees(repository));
    state.tasks = new Set(worktrees.map(taskKey));
    const known = this.app.use(KnownPullRequests);
    if ((await readBranches(repository)).remotes.length === 0) {
      for (const { id } of worktrees) await known.forget(id);
      return [];
    }
    const settings = readForgeSettings(this.app.paths);
    state.intervalMs = settings.refresh;
    const remotes = await recallRemoteSettings(repository);
    const bases = await findTaskBases(this.app, repository, worktrees);
    const searches: TaskSearch[] = [];
    for (const [index, task] of worktrees.entries()) {
      const base = bases[index];
      const search = task.branch && base && (await planSearch(repository, settings, remotes, task.branch, base));
      if (search) searches.push({ ...search, task });
      // Halfway through a rebase or a removal, there may be no branch or base for a moment.
      else if (task.branch && base) await known.forget(task.id);
    }
    // Loaded here, so that the rest gets as far as starting a program in one turn.
    if (searches[0]) await this.app.use(ForgeClients).get(searches[0].forge);
    return searches;
  }

  private async ask(repository: string, searches: TaskSearch[]): Promise<void> {
    const { signal } = this.stopping;
    await this.app.use(KnownPullRequests).lookUp(repository, searches, signal, { exact: false });
    await this.app.use(LandedParents).fetch(
      repository,
      searches.map(({ task }) => task),
      signal,
    );
    this.app.use(Moves).checkSoon(repository);
  }

  private begin(repository: string, worktrees?: Worktree[]): RepositoryState {
    const state: RepositoryState = this.states.get(repository) ?? { tasks: new Set(), askedAt: 0, intervalMs: 60_000 };
    this.states.set(repository, state);
    const planned = this.plan(repository, state, worktrees);
    const finish = (notice: ListingNotice | undefined): void => {
      const hasChanged = notice?.text !== state.notice?.text;
      Object.assign(state, { notice, askedAt: Date.now(), running: undefined });
      if (!notice) state.silentAt = undefined;
      if (hasChanged) this.app.events.publish({ topic: "worktrees", subject: repository });
    };
    state.planned = planned.catch(() => {});
    state.running = planned
      .then((searches) => this.ask(repository, searches))
      .then(
        () => finish(undefined),
        (error: unknown) => {
          const { code, message, hint } = toAppError(error);
          finish({ code, message, hint, text: `Pull requests: ${message} ${hint}` });
        },
      );
    return state;
  }
}

export const pullRequestChanges: ChangeDetector = {
  start(app, signal) {
    const timer = setInterval(() => app.use(Refreshes).tick(), TICK_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  },
};
