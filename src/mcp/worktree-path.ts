// Agents learn `worktreePath` from most tools and try it on all, so tools that have another name for it take both.
import { invalid } from "../core/errors.ts";
import type { Operation } from "../core/operations/operation.ts";

/** The other inputs that name worktrees, and whether each is a list. */
const OTHER_NAMES: Record<string, "one" | "list"> = {
  worktree_name: "one",
  agent: "one",
  worktrees: "list",
  worktree_paths: "list",
};

/** The input that `worktreePath` stands for, in a tool that has none of that name. */
export function worktreePathSynonym({ input: { shape } }: Operation): string | undefined {
  return "worktreePath" in shape ? undefined : Object.keys(OTHER_NAMES).find((name) => name in shape);
}

export function renameWorktreePath(tool: Operation, input: unknown): unknown {
  const synonym = worktreePathSynonym(tool);
  const { worktreePath, ...others } = input as Record<string, unknown>;
  if (!synonym || worktreePath === undefined) return input;
  const value = OTHER_NAMES[synonym] === "list" ? [worktreePath] : worktreePath;
  if (others[synonym] !== undefined && JSON.stringify(others[synonym]) !== JSON.stringify(value)) {
    throw invalid("invalid_input", `${tool.name} was given both worktreePath and ${synonym}.`, "Leave one out.");
  }
  return { ...others, [synonym]: value };
}
