import { eq } from "drizzle-orm";
import { z } from "zod";
import type { App } from "../../core/app.ts";
import type { Caller } from "../../core/callers/caller.ts";
import type { CallContext } from "../../core/callers/roles.ts";
import { forbidden, notFound } from "../../core/errors.ts";
import { idempotencyKey, line } from "../../core/operations/fields.ts";
import { type Call, defineOperation } from "../../core/operations/operation.ts";
import { MAX_WAIT_MS } from "../../core/operations/protocol.ts";
import { digest } from "../../system/secrets.ts";
import { clip, colouredText, plainText } from "../../system/text.ts";
import { resolveRepository, resolveScope, resolveWorktree, type Target, targetFields } from "../projects/index.ts";
import { RunHistory } from "./history.ts";
import { logFile, readLogChunk, readTail } from "./output/log.ts";
import { Queue } from "./queue/queue.ts";
import { submit } from "./queue/submit.ts";
import { type Run, runs } from "./tables.ts";
import { describeRunReceipt, describeRunStatus, runReceipt, runSummary, summarizeRun } from "./view.ts";

const runId = line(64);
const waitSeconds = z.number().min(0).default(0);
/** Shorter than a call's longest wait, so that a waiting call answers before it would become a job. */
const SUBMIT_WAIT_MS = 15_000;
const MCP_TAIL_BYTES = 2_500;

/** The named run, else the latest of the worktree. */
async function resolveRun(input: Target & { runId?: string }, { app, caller }: Call): Promise<Run> {
  if (input.runId) return app.use(Queue).find(input.runId);
  const { id: worktreeId, path } = resolveWorktree(await resolveScope(app, input, caller), input.worktreePath);
  const [latest] = await app.use(RunHistory).list(eq(runs.worktreeId, worktreeId), 1);
  if (latest) return app.use(Queue).current(latest);
  throw notFound("run_not_found", `Nothing has run in ${path}.`, "Start a run with `wts test run PRESET`.");
}

async function findRunRepository(input: Target & { runId?: string }, call: CallContext): Promise<string> {
  return input.runId ? (await call.app.use(Queue).find(input.runId)).repository : resolveRepository(input, call);
}

/** The queue changes a run in place, so a wait needs no query. */
async function untilEnded(run: Run, waitMs: number, { app, signal }: Call): Promise<void> {
  if (waitMs <= 0) return;
  await app.events.waitFor({
    on: [{ topic: "runs", subject: run.id }],
    read: () => run.state,
    until: (state) => state === "finished",
    ms: waitMs,
    signal,
  });
}

const trackedRun = runSummary.extend({ version: z.string() });

function describeTrackedRun(app: App, run: Run): z.output<typeof trackedRun> {
  return { ...summarizeRun(app, run), version: digest(describeRunStatus(app, run)) };
}

export const runTest = defineOperation({
  name: "run_test",
  summary:
    "Run a preset in the shared queue. Use this instead of running tests yourself: you get a receipt for the exact code.",
  input: z.strictObject({
    preset: line(300),
    ...targetFields,
    files: z.array(line(4096)).max(200).optional().describe("Only these test files."),
    reuse: z.boolean().optional().describe("Return a matching verified pass."),
    commit: line(300).optional().describe("Test this commit, in isolation."),
    with: z.array(line(4096)).max(20).optional().describe("Worktrees to merge in, in isolation."),
    on: line(40).optional().describe("A worker pool."),
    waitSeconds: waitSeconds.describe("For its end, 15 at most."),
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: trackedRun.extend({ reused: z.boolean(), runId: z.string(), runToken: z.string() }),
  permission: "agent",
  accounts: "operator",
  effect: "write",
  toolset: "default",
  job: true,
  handleField: "runToken",
  async handler(input, call) {
    const { app } = call;
    const { run, reused } = await submit(input, call);
    const runToken = app.handles.issue(call.requestId);
    call.answerEarly({ runId: run.id, runToken });
    await untilEnded(run, Math.min(input.waitSeconds * 1000, SUBMIT_WAIT_MS), call);
    const entry = app.use(Queue).entries.get(run.id);
    if (entry && call.signal.aborted) await app.use(Queue).cancel(entry, "The call that submitted it was cancelled.");
    call.pointOfNoReturn();
    return { ...describeTrackedRun(app, run), reused, runId: run.id, runToken };
  },
  replay: async (stored, { app }) => ({ ...stored, ...describeTrackedRun(app, await app.use(Queue).find(stored.id)) }),
});

export const getTestRunStatus = defineOperation({
  name: "get_test_run_status",
  summary: "A run's short status: place in the queue, expected time, outcome, whether it is verified, failing lines.",
  input: z.strictObject({ runId, waitSeconds: waitSeconds.describe("For its end, 20 at most.") }),
  output: trackedRun,
  permission: "agent",
  accounts: "viewer",
  findRepository: findRunRepository,
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    const run = await resolveRun(input, call);
    await untilEnded(run, Math.min(input.waitSeconds * 1000, MAX_WAIT_MS), call);
    return describeTrackedRun(call.app, run);
  },
});

function lastBytes(lines: string[], maxBytes: number): string[] {
  let bytes = 0;
  const overflow = lines.findLastIndex((text) => {
    bytes += Buffer.byteLength(JSON.stringify(text));
    return bytes > maxBytes;
  });
  return lines.slice(overflow + 1);
}

export const getTestRun = defineOperation({
  name: "get_test_run",
  summary: "A run's whole receipt, with the end of its output and the path of its log. Default: the worktree's latest.",
  input: z.strictObject({ runId: runId.optional(), ...targetFields, colour: z.boolean().default(false) }),
  output: runReceipt.extend({ tail: z.array(z.string()) }),
  permission: "agent",
  accounts: "viewer",
  findRepository: findRunRepository,
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    const { app } = call;
    const run = await resolveRun(input, call);
    const log = app.use(Queue).entries.get(run.id)?.log;
    const kept = log ? readTail(log) : await app.use(RunHistory).tail(run.id);
    const tail = input.colour ? kept : kept.map(plainText);
    return { ...describeRunReceipt(app, run), tail };
  },
  shorten(result) {
    const clipped = result.tail.map((text) => clip(text, 300));
    return { ...result, tail: lastBytes(clipped, MCP_TAIL_BYTES) };
  },
});

export const getTestRunLog = defineOperation({
  name: "get_test_run_log",
  summary: "Read a run's output from a cursor, or its last part. It can wait for more, or for a change of status.",
  input: z.strictObject({
    runId: runId.optional(),
    ...targetFields,
    after: z.int().min(0).default(0),
    lastBytes: z.int().min(1).optional().describe("Start no further than this from the end."),
    version: line(64)
      .optional()
      .describe("Wait, 20 s at most, unless the status differs from this or there is output."),
    colour: z.boolean().default(false),
  }),
  output: z.object({
    run: trackedRun,
    lines: z.array(z.string()),
    cursor: z.int(),
    skipped: z.boolean(),
    more: z.boolean(),
  }),
  permission: "agent",
  accounts: "viewer",
  findRepository: findRunRepository,
  effect: "read",
  async handler(input, call) {
    const { app, signal } = call;
    const run = await resolveRun(input, call);
    const clean = input.colour ? colouredText : plainText;
    const read = (): ReturnType<typeof readLogChunk> & { total: number } => {
      const total = app.use(Queue).entries.get(run.id)?.log?.cursor ?? run.logBytes ?? 0;
      const after = Math.max(input.after, total - (input.lastBytes ?? total));
      const chunk = readLogChunk(logFile(app, run.id), total, after, run.state === "finished");
      // A start in the middle is most likely in the middle of a line.
      return { ...chunk, total, ...(after > input.after && { lines: chunk.lines.slice(1), skipped: true }) };
    };
    const isNews = ({ lines }: ReturnType<typeof read>): boolean =>
      lines.length > 0 || run.state === "finished" || digest(describeRunStatus(app, run)) !== input.version;
    const on = (["runs", "run-logs"] as const).map((topic) => ({ topic, subject: run.id }));
    const { total, ...chunk } = input.version
      ? await app.events.waitFor({ on, read, until: isNews, ms: MAX_WAIT_MS, signal })
      : read();
    if (run.state === "finished" && run.logBytes === null) {
      Object.assign(chunk, { lines: await app.use(RunHistory).tail(run.id), skipped: true });
    }
    // The run may have printed its last between the read and now.
    const more =
      run.state === "finished" ? chunk.cursor < (run.logBytes ?? 0) : chunk.lines.length > 0 && chunk.cursor < total;
    return { run: describeTrackedRun(app, run), ...chunk, lines: chunk.lines.map(clean), more };
  },
});

function assertMayCancel(app: App, run: Run, caller: Caller, runToken: string | undefined): void {
  const isOwner = app.handles.open(runToken) === run.id || (!caller.shared && caller.id === run.ownerId);
  if (isOwner || caller.role === "person") return;
  const message = `Run ${run.id} was submitted by ${run.ownerName}, and an agent cancels only its own runs.`;
  throw forbidden(
    "not_your_run",
    message,
    "If it is yours, pass the runToken that came with it. Otherwise ask the user.",
  );
}

export const cancelTestRun = defineOperation({
  name: "cancel_test_run",
  summary: "Cancel a run of your own, and end its processes.",
  input: z.strictObject({
    runId: runId.optional().describe("Default: the worktree's latest that has not ended."),
    runToken: line(200).optional().describe("From run_test. Not needed over stdio."),
    ...targetFields,
    idempotencyKey: idempotencyKey.optional(),
  }),
  output: trackedRun,
  permission: "agent",
  accounts: "operator",
  findRepository: (input, call) =>
    findRunRepository({ ...input, runId: input.runId ?? call.app.handles.open(input.runToken) }, call),
  effect: "write",
  toolset: "default",
  async handler(input, call) {
    const { app, caller } = call;
    const queue = app.use(Queue);
    let id = input.runId ?? app.handles.open(input.runToken);
    if (!id) {
      const { id: worktreeId, path } = resolveWorktree(await resolveScope(app, input, caller), input.worktreePath);
      id = [...queue.entries.values()].findLast(({ run }) => run.worktreeId === worktreeId)?.run.id;
      if (!id)
        throw notFound("run_not_found", `Nothing is queued or running in ${path}.`, "See `wts test list --all`.");
    }
    const run = await queue.find(id);
    call.about(`${run.preset} in ${run.worktree} (${run.id})`);
    assertMayCancel(app, run, caller, input.runToken);
    const entry = queue.entries.get(run.id);
    return describeTrackedRun(app, entry ? await queue.cancel(entry, `It was cancelled by ${caller.name}.`) : run);
  },
});
