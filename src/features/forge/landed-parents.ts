import type { App } from "../../core/app.ts";
import { toAppError } from "../../core/errors.ts";
import { debug } from "../../system/diagnostics.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { fetchBases, findRemoteMerge, findTaskBases } from "../worktrees/index.ts";
import { KnownPullRequests } from "./known.ts";

/** Fetches what a merged parent has become, so that its children have their new base from the moment that we know. */
export class LandedParents {
  /** The addresses of their pull requests. One that went into some other branch is not fetched for again and again. */
  private readonly fetched = new Set<string>();

  constructor(private readonly app: App) {}

  async fetch(repository: string, tasks: Worktree[], signal: AbortSignal): Promise<void> {
    const { app } = this;
    const merged: { task: Worktree; url: string }[] = [];
    for (const task of tasks) {
      const url = app.use(KnownPullRequests).find(task)?.url;
      if (url && !this.fetched.has(url) && (await findRemoteMerge(app, repository, task))) merged.push({ task, url });
    }
    const bases = merged.length > 0 ? await findTaskBases(app, repository, tasks) : [];
    const parents = merged.filter(({ task }) => bases.some((base) => base?.name === task.branch));
    if (parents.length === 0) return;
    try {
      await fetchBases(
        { app, signal, progress: () => {} },
        repository,
        parents.map(({ task }) => task),
      );
      for (const { url } of parents) this.fetched.add(url);
    } catch (error) {
      // The next refresh tries again, and until then a merge into that parent is refused.
      debug(`a merged parent's base was not fetched: ${toAppError(error).message}`);
    }
  }
}
