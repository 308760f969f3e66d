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

/** For entries that have ended, each stacked on the one before it. The first names the target, and the rest follow. */
export function landStackAgainCommand(stack: Entry[]): string {
  const [first] = stack as [Entry];
  const flags = { ...listLandFlags(first), into: first.into };
  const fields = ["into", "strategy", "keep", "push"] as const;
  if (stack.every((entry) => fields.every((field) => entry[field] === first[field]))) return landCommand(stack, flags);
  const landOne = (entry: Entry, index: number): string =>
    landCommand([entry], { ...listLandFlags(entry), into: first.into, "no-wait": index < stack.length - 1 });
  return stack.map(landOne).join(" && ");
}

export function mergeCommand(entry: Entry): string {
  return wtsCommand("wt merge", [worktreeLabel(entry)], listMergeFlags(entry));
}
