// What became of a task outside the queue: its request was refused or closed, or it was merged directly. An entry shows neither.
import { z } from "zod";
import type { App } from "../../core/app.ts";
import { Settings } from "../../core/settings.ts";
import type { MergeDecision } from "../worktrees/index.ts";
import { KEEP_ENDED_MS, QueueStore } from "./store.ts";
import type { Entry } from "./tables.ts";

const MAX_KEPT = 500;

export const VERDICTS = ["refused", "merged", "closed"] as const;

const decision = z.object({
  verdict: z.enum(VERDICTS),
  repository: z.string(),
  worktreeId: z.string(),
  path: z.string(),
  branch: z.string(),
  into: z.string(),
  mergeId: z.string().optional(),
  by: z.string(),
  at: z.int(),
  /** The task's last entry at that time. */
  entryId: z.string().optional(),
});

export type Decision = z.output<typeof decision>;

const STORED = { key: "merge-decisions", schema: z.array(decision).default([]) };

/** Keeps each task's last decision for as long as an entry is kept. */
export class Decisions {
  private kept: Decision[];

  constructor(private readonly app: App) {
    this.kept = app.use(Settings).get(STORED);
  }

  /** Those that no entry has followed, the oldest first. */
  list(repository: string): Decision[] {
    return this.kept.filter((one) => one.repository === repository && this.isCurrent(one));
  }

  /** The decision that has made this entry's end old news. */
  findAfter({ id, endedAt }: Entry): Decision | undefined {
    return this.kept.find(({ entryId, at }) => entryId === id && endedAt !== null && endedAt <= at);
  }

  add(made: MergeDecision): Promise<void> {
    const { repository, worktreeId } = made;
    const others = this.kept.filter((one) => one.worktreeId !== worktreeId && this.isCurrent(one));
    const entryId = this.app.use(QueueStore).latest(worktreeId)?.id;
    return this.keep(repository, [...others, { ...made, entryId, at: Date.now() }].slice(-MAX_KEPT));
  }

  async forgetMerge(mergeId: string): Promise<void> {
    const undone = this.kept.find((one) => one.mergeId === mergeId);
    const others = this.kept.filter((one) => one !== undone);
    if (undone) await this.keep(undone.repository, others);
  }

  private isCurrent({ worktreeId, entryId, at }: Decision): boolean {
    const last = this.app.use(QueueStore).latest(worktreeId);
    return at > Date.now() - KEEP_ENDED_MS && (!last || last.id === entryId);
  }

  private async keep(repository: string, decisions: Decision[]): Promise<void> {
    this.kept = decisions;
    this.app.use(QueueStore).announce([{ repository }]);
    await this.app.use(Settings).set(STORED, decisions);
  }
}
