import { z } from "zod";
import { notFound } from "../../../core/errors.ts";
import { line } from "../../../core/operations/fields.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import { findDefaultBranch } from "../../../system/git/bases.ts";
import { worktreeLabel } from "../../../system/git/repository.ts";
import { isInside } from "../../../system/paths.ts";
import { assertPresent, projectField, resolveScope, targetFields } from "../../projects/index.ts";
import { freshnessField, ObjectStore } from "../../worktree-state/index.ts";
import { forecastConflict } from "../forecast/conflicts.ts";
import { Forecasts } from "../forecast/forecasts.ts";
import { resolveTask } from "../start/names.ts";
import { worktreeNamed } from "../start/operations.ts";
import { Trust } from "../trust.ts";
import { changedFile, Diffs, diffSummary, MAX_PATCH_BYTES, reviewedCommit } from "./diff.ts";
import { findReviewedRequest, reviewedRequest } from "./request.ts";

/** What fits in an MCP result, which carries its JSON twice. */
const MCP = { files: 20, commits: 5, patchBytes: 4_000, conflictFiles: 20 };
const MAX_NAMED_FILES = 500;

/** Ends at a line's end where it can, and stays under `MCP.patchBytes` however much of it needs escaping. */
function firstPage(patch: string): string {
  let page = patch.slice(0, MCP.patchBytes);
  while (Buffer.byteLength(JSON.stringify(JSON.stringify(page))) > MCP.patchBytes * 1.25)
    page = page.slice(0, page.length * 0.8);
  return page.length < patch.length ? page.slice(0, page.lastIndexOf("\n") + 1 || undefined) : page;
}

export const reviewWorktree = defineOperation({
  name: "review_worktree",
  summary: "Show a worktree's commits, files and diff since its merge base, uncommitted work included.",
  input: z.strictObject({
    ...targetFields,
    base: line(300).optional().describe("Default: its base."),
    file: z.string().min(1).max(4096).optional().describe("Only this file or folder."),
    patch: z.boolean().default(true),
    offset: z.int().min(0).default(0).describe("nextOffset, to read on in the diff."),
  }),
  output: z.object({
    ...worktreeNamed,
    base: z.string().nullable(),
    baseNote: z.string().optional(),
    mergeBase: z.string(),
    snapshot: z.string(),
    dirty: z.boolean(),
    /** A pull request that no person has trusted yet. */
    untrusted: z.boolean(),
    /** An agent has asked to merge it, and waits for a person. */
    request: reviewedRequest.optional(),
    fileCount: z.int(),
    additions: z.int(),
    deletions: z.int(),
    commitCount: z.int(),
    commits: z.array(reviewedCommit),
    files: z.array(changedFile),
    /** What was left out, and why. */
    omitted: z.array(z.object({ path: z.string(), reason: z.string() })),
    diff: z.string(),
    nextOffset: z.int().nullable(),
  }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  handler: (input, { app, caller }) =>
    app.use(ObjectStore).retryIfPruned(async () => {
      const scope = await resolveScope(app, input, caller);
      const { repository } = scope;
      const worktree = assertPresent(resolveTask(scope, input.worktreePath));
      const summary = await diffSummary(app, repository, worktree, input.base);
      const { file } = input;
      const files = summary.files.filter(
        ({ path, from = path }) => !file || [path, from].some((name) => isInside(`/${file}`, `/${name}`)),
      );
      if (file && files.length === 0) {
        const hint = "Give a path from the worktree's root, as the list of changed files does.";
        throw notFound("file_not_changed", `${worktreeLabel(worktree)} does not change ${file}.`, hint);
      }
      const named =
        files.length > MAX_NAMED_FILES ? files.slice(0, 1).map((one) => ({ ...one, path: file ?? "." })) : files;
      const [commits, patch] = await Promise.all([
        app.use(Diffs).commits(repository, summary),
        input.patch ? app.use(Diffs).patch(repository, summary, file ? named : undefined) : "",
      ]);
      const tooLarge = { path: file ?? ".", reason: `the diff is over ${MAX_PATCH_BYTES / 1024 / 1024} MiB` };
      return {
        ...summary,
        path: worktree.path,
        branch: worktree.branch,
        mergeBase: summary.from,
        snapshot: summary.to,
        untrusted: app.use(Trust).findUntrusted(repository, worktree) !== undefined,
        request: await findReviewedRequest(app, repository, worktree, summary),
        fileCount: summary.files.length,
        commitCount: commits.length,
        commits,
        files,
        omitted: [...summary.uncertain, ...(patch === undefined ? [tooLarge] : [])],
        diff: (patch ?? "").slice(input.offset),
        nextOffset: null,
      };
    }),
  shorten(result, { offset }) {
    const diff = firstPage(result.diff);
    return {
      ...result,
      // Its message may fill a page.
      request: result.request && { ...result.request, commitMessage: undefined },
      commits: result.commits.slice(0, offset > 0 ? 0 : MCP.commits),
      files: result.files.slice(0, offset > 0 ? 0 : MCP.files),
      diff,
      nextOffset: diff.length < result.diff.length ? offset + diff.length : null,
    };
  },
});

export const checkConflicts = defineOperation({
  name: "check_conflicts",
  summary:
    "Forecast merge conflicts between worktrees and with their bases, uncommitted work included. Changes nothing.",
  input: z.strictObject({
    ...projectField,
    worktreePath: line(4096).optional().describe("Only this worktree's. Default: all."),
    offset: pageInput.offset,
    ...freshnessField,
  }),
  output: z.object({
    repository: z.string(),
    defaultBranch: z.string().nullable(),
    conflicts: z.array(forecastConflict.extend({ moreFiles: z.int().optional() })),
    ...pageOutput,
  }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  job: true,
  async handler(input, { app, caller }) {
    const scope = await resolveScope(app, input, caller);
    const { repository } = scope;
    const only = input.worktreePath ? assertPresent(resolveTask(scope, input.worktreePath)) : undefined;
    const forecast = app.use(Forecasts).read(repository, { freshness: input.freshness, only });
    const [base, all] = await Promise.all([findDefaultBranch(repository), forecast]);
    const { items, ...paging } = paginate(all, input);
    return { repository, defaultBranch: base?.name ?? null, conflicts: items, ...paging };
  },
  shorten(result, input) {
    const conflicts = result.conflicts.map((pair) => {
      const moreFiles = pair.files.length - MCP.conflictFiles;
      return moreFiles > 0 ? { ...pair, files: pair.files.slice(0, MCP.conflictFiles), moreFiles } : pair;
    });
    return shortenPage("conflicts", { ...result, conflicts }, input);
  },
});
