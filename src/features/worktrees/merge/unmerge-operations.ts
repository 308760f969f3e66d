import { z } from "zod";
import type { App } from "../../../core/app.ts";
import { notFound } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { shortList } from "../../../system/text.ts";
import { isoTime } from "../../../system/time.ts";
import { projectField, resolveScope, type Scope } from "../../projects/index.ts";
import { keptCopies } from "../checkout/kept-copies.ts";
import { findRecordNamed } from "../start/names.ts";
import { worktreeNamed } from "../start/operations.ts";
import { sourceCheckout } from "../start/setup.ts";
import type { MergeRecord } from "../tables.ts";
import { KEEP_DAYS } from "../undo/archive.ts";
import { recentMerges } from "./records.ts";
import { UNDO_METHODS, unmerge } from "./unmerge.ts";

const mergeView = z.object({
  mergeId: z.string(),
  ...worktreeNamed,
  into: z.string(),
  /** The target's tip after it. */
  commit: z.string(),
  mergedBy: z.string(),
  mergedAt: z.string(),
});

export type MergeView = z.output<typeof mergeView>;

async function findMerge(app: App, scope: Scope, name: string): Promise<MergeRecord> {
  const all = await recentMerges(app, scope.repository);
  const merge = findRecordNamed(scope, all, name, sourceCheckout(app, scope));
  if (merge) return merge;
  const known = `Merged by wts in the last ${KEEP_DAYS} days: ${shortList([...new Set(all.map(worktreeLabel))]) || "none"}.`;
  throw notFound(
    "merge_not_found",
    `There is no merge of ${name} to undo.`,
    `${known} \`git revert\` undoes any other.`,
  );
}

export const listMerges = defineOperation({
  name: "list_merges",
  summary: "List the merges that can still be undone, the latest first.",
  input: z.strictObject(projectField),
  output: z.object({ repository: z.string(), merges: z.array(mergeView) }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  async handler(input, { app, caller }) {
    const { repository } = await resolveScope(app, input, caller);
    const merges = (await recentMerges(app, repository)).map((merge) => ({
      ...merge,
      mergeId: merge.id,
      commit: merge.after,
      mergedAt: isoTime(merge.mergedAt),
    }));
    return { repository, merges };
  },
});

export const unmergeWorktree = defineOperation({
  name: "unmerge_worktree",
  summary:
    "Undo a merge and bring its task back. The target moves back if nothing builds on it, and else gets a revert.",
  input: z.strictObject({
    ...projectField,
    name: line(4096).describe("The task's branch or folder, or a merge's id. The latest is meant."),
    dir: line(255).optional().describe("Another folder name, if the task's own is taken."),
  }),
  output: z.object({
    target: z.string(),
    /** The target's tip now. */
    head: z.string(),
    /** `already_gone` means that the target no longer had the merge. */
    method: z.enum(UNDO_METHODS),
    /** It was reverted only because this clone keeps no record of its pushes. */
    mayBePushed: z.boolean().optional(),
    ...worktreeNamed,
    /** False if its worktree had been kept. */
    restored: z.boolean(),
    keptCopies,
  }),
  permission: "person",
  accounts: "operator",
  effect: "destructive",
  job: true,
  async handler(input, call) {
    const scope = await resolveScope(call.app, input, call.caller);
    const merge = await findMerge(call.app, scope, input.name);
    call.about(`${merge.path} out of ${merge.into}`);
    const { task, ...outcome } = await unmerge(call, scope, merge, input.dir);
    return { target: merge.into, ...outcome, path: task.path, branch: task.branch };
  },
});
