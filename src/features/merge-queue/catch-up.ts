// How a dropped task takes in its target, which need not be its base.
import type { App } from "../../core/app.ts";
import type { Worktree } from "../../system/git/repository.ts";
import { shellWord } from "../../system/text.ts";
import { countCommitsFrom, findTaskBase } from "../worktrees/index.ts";
import type { Entry } from "./tables.ts";
import { readTarget } from "./target.ts";

/** A sync brings in the base, so it is named only where that is the target. */
export async function chooseCatchUpCommand(app: App, entry: Entry): Promise<string> {
  const { repository, into } = entry;
  if ((await findTaskBase(app, repository, entry))?.name === into) return "wts wt sync";
  return `git merge ${shellWord((await readTarget(entry)).label)}`;
}

/** Whether the task now has commits of its base that neither the approved commit nor the target has. */
export async function hasGainedFromBase(app: App, entry: Entry, task: Worktree): Promise<boolean> {
  const { repository } = entry;
  const base = await findTaskBase(app, repository, task);
  if (!base || !task.head) return false;
  const known = [entry.head, ...(await readTarget(entry)).tips];
  return (await countCommitsFrom(repository, task.head, base.tips, known)) > 0;
}
