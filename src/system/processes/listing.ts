import { readLimitMark, toLimitMark } from "./limit-mark.ts";
import type { ProcessInfo, ProcessTable } from "./model.ts";

/** Inherited by every descendant, so that one which left the session and lost its parent is still found. */
export const MARK_VARIABLE = "WORKTREE_SWITCHER_MARK";

export function processKey({ pid, startTime }: Pick<ProcessInfo, "pid" | "startTime">): string {
  return `${pid}@${startTime}`;
}

/** Every other process at one moment. Any number of trees can share it, and each environment is then read once. */
export class ProcessListing {
  readonly byKey: Map<string, ProcessInfo>;
  readonly keys: Set<string>;
  readonly byParent: Map<number, ProcessInfo[]>;
  readonly bySession: Map<number, ProcessInfo[]>;
  private readonly marks = new Map<number, string[]>();

  private constructor(
    private readonly table: ProcessTable,
    readonly all: ProcessInfo[],
  ) {
    this.byKey = new Map(all.map((info) => [processKey(info), info]));
    this.keys = new Set(this.byKey.keys());
    this.byParent = Map.groupBy(all, ({ parent }) => parent);
    this.bySession = Map.groupBy(all, ({ session }) => session);
  }

  static async read(table: ProcessTable): Promise<ProcessListing> {
    const others = (await table.list()).filter(({ pid }) => pid !== process.pid);
    return new ProcessListing(table, others);
  }

  async filterByMark(processes: ProcessInfo[], mark: string): Promise<ProcessInfo[]> {
    const unread = processes.map(({ pid }) => pid).filter((pid) => !this.marks.has(pid));
    if (unread.length > 0) {
      const found = await this.table.readVariable(unread, MARK_VARIABLE);
      for (const pid of unread) this.marks.set(pid, (found.get(pid) ?? []).concat(readLimitMark(pid) ?? []));
    }
    const forms = [mark, toLimitMark(mark)];
    return processes.filter(({ pid }) => this.marks.get(pid)?.some((found) => forms.includes(found)));
  }
}
