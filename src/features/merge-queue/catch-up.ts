// How a dropped task takes in its target, which need not be its base.
import type { App } from "../../core/app.ts";
import { shellWord } from "../../system/text.ts";
import { findTaskBase } from "../worktrees/index.ts";
import type { Entry } from "./tables.ts";
import { readTarget } from "./target.ts";

/** A sync brings in the base, so it is named only where that is the target. */
export async function chooseCatchUpCommand(app: App, entry: Entry): Promise<string> {
  const { repository, into } = entry;
  if ((await findTaskBase(app, repository, entry))?.name === into) return "wts wt sync";
  return `git merge ${shellWord((await readTarget(entry)).label)}`;
}
