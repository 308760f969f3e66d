// The commands that hints name. Each repeats what was approved, so that pasting it does the same again.
import { worktreeLabel } from "../../system/git/repository.ts";
import { wtsCommand } from "../../system/text.ts";
import type { Entry } from "./tables.ts";

type Flags = Record<string, string | boolean>;

function listMergeFlags({ into, strategy, keep }: Entry): Flags {
  return { into, squash: strategy === "squash", rebase: strategy === "rebase", keep };
}

export function listLandFlags(entry: Entry): Flags {
  // A child follows its parent. With --into it would land without it, and take its commits along.
  return { ...listMergeFlags(entry), into: !entry.parentId && entry.into, push: entry.push };
}

export function landCommand(tasks: Pick<Entry, "branch" | "path">[], flags: Flags = {}): string {
  return wtsCommand("wt land", tasks.map(worktreeLabel), flags);
}

export function landAgainCommand(entry: Entry): string {
  return landCommand([entry], listLandFlags(entry));
}

export function landBothAgainCommand(parent: Entry, child: Entry): string {
  const flags = listLandFlags(parent);
  if ((["into", "strategy", "keep", "push"] as const).every((field) => parent[field] === child[field]))
    return landCommand([parent, child], flags);
  const childFlags = { ...listLandFlags(child), into: parent.into !== child.into && parent.into };
  return `${landCommand([parent], { ...flags, "no-wait": true })} && ${landCommand([child], childFlags)}`;
}

/** For an entry that has ended. A parent that has not landed either is named with it. */
export function chooseLandAgainCommand(entry: Entry, parent: Entry | undefined): string {
  if (parent?.endedAt && parent.state !== "landed") return landBothAgainCommand(parent, entry);
  return landCommand([entry], { ...listLandFlags(entry), into: entry.into });
}

export function mergeCommand(entry: Entry): string {
  return wtsCommand("wt merge", [worktreeLabel(entry)], listMergeFlags(entry));
}
