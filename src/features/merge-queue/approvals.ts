import type { App } from "../../core/app.ts";
import { conflict } from "../../core/errors.ts";
import { type Worktree, worktreeLabel } from "../../system/git/repository.ts";
import { findTaskBase, hasGainedFromBase, isStackedBase } from "../worktrees/index.ts";
import { landCommand, listLandFlags } from "./commands.ts";
import { Decisions } from "./decisions.ts";
import { QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";

/** The entry whose approval is still to be carried out: it waits, or was dropped. A cancel takes the approval back. */
export function findOpenApproval(app: App, { id, branch }: Worktree): Entry | undefined {
  const entry = app.use(QueueStore).latest(id);
  if (entry?.branch !== branch || entry.state === "landed" || entry.state === "cancelled") return undefined;
  return app.use(Decisions).findAfter(entry)?.verdict === "merged" ? undefined : entry;
}

/** A command that names no target must not take the base's newer commits to the earlier one. A parent's are checked with its stack. */
export async function assertApprovalStillFits(app: App, task: Worktree): Promise<void> {
  const entry = findOpenApproval(app, task);
  const base = entry && (await findTaskBase(app, entry.repository, task));
  if (!base || isStackedBase(base) || !(await hasGainedFromBase(app, entry.repository, task, entry))) return;
  const landOn = (into: string): string => landCommand([task], { ...listLandFlags(entry), into });
  throw conflict(
    "approval_outgrown",
    `${worktreeLabel(task)} was queued for ${entry.into}, and has since taken in commits of ${base.name} that ${entry.into} lacks.`,
    `Name its target: \`${landOn(base.name)}\`, or \`${landOn(entry.into)}\` to take those commits along.`,
  );
}

/** The task's entry, behind those of its parents that were dropped too and have not been queued or merged since. */
export function listDroppedStack(app: App, entry: Entry): Entry[] {
  const stack = [entry];
  for (const { parentId } of stack) {
    const parent = app.use(QueueStore).latest(parentId);
    if (!parent?.endedAt || parent.state === "landed" || stack.includes(parent)) break;
    if (app.use(Decisions).findAfter(parent)?.verdict !== "merged") stack.push(parent);
  }
  return stack.reverse();
}
