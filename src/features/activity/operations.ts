import { desc, lt } from "drizzle-orm";
import { z } from "zod";
import { invalid } from "../../core/errors.ts";
import { JOB_STATES, Jobs } from "../../core/jobs/jobs.ts";
import { line } from "../../core/operations/fields.ts";
import { defineOperation } from "../../core/operations/operation.ts";
import { MAX_WAIT_MS } from "../../core/operations/protocol.ts";
import { type Watched, watchables } from "../../core/slots.ts";
import { auditEntries } from "../../core/tables.ts";
import { digest } from "../../system/secrets.ts";
import { isoTime } from "../../system/time.ts";
import { VERSION } from "../../system/version.ts";

export const ping = defineOperation({
  name: "ping",
  summary: "Check the connection.",
  input: z.strictObject({}),
  output: z.object({ ok: z.literal(true), version: z.string(), controller: z.object({ pid: z.int() }).nullable() }),
  permission: "guest",
  accounts: "anyone",
  effect: "read",
  toolset: "default",
  handler: () => ({ ok: true as const, version: VERSION, controller: { pid: process.pid } }),
});

const WATCHED_FIELDS = ["jobId", "runId", "agentId", "projectId"] as const;
const watchedId = line(200).optional();

export const waitForStatusChange = defineOperation({
  name: "wait_for_status_change",
  summary: "Wait, 20 s at most, until a project, job, run or agent changes. Name one. Use this instead of polling.",
  input: z.strictObject({
    projectId: watchedId,
    jobId: watchedId,
    runId: watchedId,
    agentId: watchedId,
    version: line(64).optional().describe("From your last status. Default: wait for a change from now."),
    timeoutSeconds: z
      .number()
      .min(0)
      .default(MAX_WAIT_MS / 1000),
  }),
  output: z.object({ changed: z.boolean(), version: z.string(), status: z.record(z.string(), z.unknown()) }),
  permission: "agent",
  accounts: "anyone",
  effect: "read",
  toolset: "default",
  async handler(input, call) {
    // A project given together with a job, run or agent is only context, and is not watched.
    const [field = "projectId", second] = WATCHED_FIELDS.filter((name) => input[name]);
    const watchable = call.app.contributions(watchables).find((candidate) => candidate.field === field);
    if (!watchable || (second && second !== "projectId")) {
      throw invalid("invalid_input", "Name one thing to wait for.", `Pass one of: ${WATCHED_FIELDS.join(", ")}.`);
    }
    const { on, read } = await watchable.watch(input[field], call);
    const known = input.version ?? digest((await read()).status);
    const isNews = ({ status, settled }: Watched): boolean => settled || digest(status) !== known;
    const waitMs = Math.min(input.timeoutSeconds * 1000, MAX_WAIT_MS);
    const { status } = await call.app.events.waitFor({ on, read, until: isNews, ms: waitMs, signal: call.signal });
    const version = digest(status);
    return { changed: version !== known, version, status };
  },
});

export const cancelJob = defineOperation({
  name: "cancel_job",
  summary: "Cancel your job, unless it is past its point of no return. wait_for_status_change tells how it ended.",
  input: z.strictObject({ jobId: line(200) }),
  output: z.object({
    /** False if the cancel came too late. */
    accepted: z.boolean(),
    operation: z.string(),
    state: z.enum(JOB_STATES),
    message: z.string(),
  }),
  permission: "agent",
  accounts: "anyone",
  effect: "write",
  toolset: "default",
  handler({ jobId }, { app, caller, about }) {
    const { operation, state, cancellation } = app.use(Jobs).cancel(jobId, caller);
    about(operation);
    const answer = { operation, state };
    if (state === "cancelled") return { ...answer, accepted: true, message: "It has been cancelled." };
    if (state !== "running") return { ...answer, accepted: false, message: `Too late to cancel: it has ${state}.` };
    return cancellation.state === "too_late"
      ? {
          ...answer,
          accepted: false,
          message: "Too late to cancel: it is past its point of no return, and will finish.",
        }
      : { ...answer, accepted: true, message: "Cancelling. It may need a moment to tidy up." };
  },
});

export const listAudit = defineOperation({
  name: "list_audit",
  summary: "List who changed what, newest first.",
  input: z.strictObject({ before: z.int().optional(), limit: z.int().min(1).max(500).default(100) }),
  output: z.object({
    entries: z.array(
      z.object({
        id: z.int(),
        at: z.string(),
        actor: z.string(),
        role: z.string(),
        via: z.string(),
        action: z.string(),
        subject: z.string(),
        outcome: z.string(),
      }),
    ),
  }),
  permission: "person",
  effect: "read",
  async handler({ before, limit }, { app }) {
    const rows = await app.db
      .select()
      .from(auditEntries)
      .where(before === undefined ? undefined : lt(auditEntries.id, before))
      .orderBy(desc(auditEntries.id))
      .limit(limit);
    return { entries: rows.map((row) => ({ ...row, at: isoTime(row.at) })) };
  },
});
