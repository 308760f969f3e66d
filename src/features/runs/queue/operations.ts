import { and, eq, inArray } from "drizzle-orm";
import { z } from "zod";
import { limitedAccount } from "../../../core/callers/caller.ts";
import { defineOperation } from "../../../core/operations/operation.ts";
import { pageInput, pageOutput, paginate, shortenPage } from "../../../core/operations/paging.ts";
import { Settings } from "../../../core/settings.ts";
import { assertPresent, resolveScope, resolveWorktree, targetFields } from "../../projects/index.ts";
import { Workspaces } from "../checkout/workspaces.ts";
import { RunHistory } from "../history.ts";
import { PRESET_SOURCES } from "../model.ts";
import { formatCommandLine } from "../presets/narrowing.ts";
import { TestProfiles } from "../profiles/profiles.ts";
import { readReceipts, receiptView } from "../receipts/receipts.ts";
import { runs } from "../tables.ts";
import { runSummary, summarizeRun } from "../view.ts";
import { limitFields, queueLimits } from "./limits.ts";
import { Queue, workloadKey } from "./queue.ts";

const MCP_CHANGED_FILES = 10;

const presetView = z.object({
  name: z.string(),
  command: z.array(z.string()),
  dir: z.string(),
  commandLine: z.string(),
  source: z.enum(PRESET_SOURCES),
  needs: z.array(z.string()),
  timeoutMs: z.number(),
  profile: z.string().nullable(),
  expectedMs: z.int().nullable(),
  receipt: receiptView,
});

export type PresetView = z.output<typeof presetView>;

export const listTestPresets = defineOperation({
  name: "list_test_presets",
  summary: "List a worktree's test presets, each with its receipt for the present content and what changed since.",
  input: z.strictObject({ ...targetFields, ...pageInput }),
  output: z.object({
    worktree: z.string(),
    branch: z.string().nullable(),
    snapshot: z.string(),
    presets: z.array(presetView),
    ...pageOutput,
  }),
  permission: "agent",
  accounts: "viewer",
  effect: "read",
  toolset: "default",
  async handler(input, { app, caller }) {
    const scope = await resolveScope(app, input, caller);
    const { repository, here, worktrees } = scope;
    const { path, branch } = assertPresent(resolveWorktree(scope, input.worktreePath ?? (here ?? worktrees[0])?.path));
    const { snapshot, receipts } = await readReceipts(app, { ...scope, root: path, searchPath: caller.searchPath });
    const presets = receipts.map(async ({ preset, receipt }) => ({
      ...preset,
      command: preset.argv,
      commandLine: formatCommandLine(preset),
      profile: app.use(TestProfiles).findAssigned(repository, preset.name).name,
      expectedMs: await app.use(RunHistory).expectedMs(workloadKey({ repository, preset: preset.name })),
      receipt,
    }));
    const { items, ...paging } = paginate(await Promise.all(presets), input);
    return { worktree: path, branch, snapshot: snapshot.tree, presets: items, ...paging };
  },
  shorten(result, input) {
    const presets = result.presets.map(({ receipt, ...preset }) => ({
      ...preset,
      receipt: { ...receipt, changedFiles: receipt.changedFiles?.slice(0, MCP_CHANGED_FILES) ?? null },
    }));
    return shortenPage("presets", { ...result, presets }, input);
  },
});

export const listTestRuns = defineOperation({
  name: "list_test_runs",
  summary:
    "List the runs of a repository, of one worktree, or with `everywhere` all: the queue first, then the newest.",
  input: z.strictObject({ ...targetFields, everywhere: z.boolean().default(false), ...pageInput }),
  output: z.object({ runs: z.array(runSummary.omit({ failure: true })), nextOffset: pageOutput.nextOffset }),
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  toolset: "admin",
  async handler({ offset, limit = 50, ...input }, { app, caller }) {
    const scope = input.everywhere ? undefined : await resolveScope(app, input, caller);
    const only = scope && input.worktreePath ? resolveWorktree(scope, input.worktreePath).id : undefined;
    const queue = app.use(Queue);
    const visible = limitedAccount(caller)?.roles.keys().toArray();
    const repositories = scope ? [scope.repository] : visible;
    const where = and(
      repositories && inArray(runs.repository, repositories),
      only ? eq(runs.worktreeId, only) : undefined,
    );
    const stored = await app.use(RunHistory).list(where, offset + limit + queue.entries.size + 1);
    const active = [...queue.entries.values()]
      .toSorted((a, b) => Number(a.run.state === "queued") - Number(b.run.state === "queued"))
      .map(({ run }) => run)
      .filter((run) => (repositories?.includes(run.repository) ?? true) && (!only || run.worktreeId === only));
    const ended = stored.filter(({ id }) => !queue.entries.has(id)).map((run) => queue.current(run));
    // The queue is shown whole: the limit counts the runs that have ended.
    const page = { offset, limit: limit + Math.max(active.length - offset, 0) };
    const all = [...active, ...ended].slice(0, offset + page.limit + 1);
    const { items, nextOffset } = paginate(
      all.map((run) => ({ ...summarizeRun(app, run), failure: undefined })),
      page,
    );
    return { runs: items, nextOffset };
  },
  shorten: (result, input) => shortenPage("runs", result, input),
});

const limitsView = z.object(limitFields);

export const getTestLimits = defineOperation({
  name: "get_test_limits",
  summary: "The test queue's limits: parallel runs, the quick lane, the memory to keep free, and how much is kept.",
  input: z.strictObject({}),
  output: limitsView,
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  toolset: "admin",
  handler: (_input, { app }) => app.use(Settings).get(queueLimits),
});

export const setTestLimits = defineOperation({
  name: "set_test_limits",
  summary: "Change the test queue's limits. A lower limit lets runs that have started finish.",
  input: z.strictObject(limitFields).partial(),
  output: limitsView,
  permission: "agent",
  effect: "write",
  toolset: "admin",
  async handler(input, { app, about }) {
    const changes = Object.entries(input).filter(([, value]) => value !== undefined);
    const limits = { ...app.use(Settings).get(queueLimits), ...Object.fromEntries(changes) };
    about(changes.map((change) => change.join(" ")).join(", "));
    await app.use(Settings).set(queueLimits, limits);
    await app.use(RunHistory).prune();
    await app.use(Workspaces).trim();
    app.use(Queue).advance();
    return limits;
  },
});
