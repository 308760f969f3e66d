import { type Context, Hono } from "hono";
import type { Undo } from "../../views/components/actions.tsx";
import { CancelToast, DoneToast, FailureToast, ProgressToast } from "../../views/components/toast.tsx";
import { common } from "../../views/i18n/common.ts";
import { AppError, type ErrorBody, toAppError } from "../core/errors.ts";
import { type Cancellation, cancelled } from "../core/jobs/cancellation.ts";
import type { Job } from "../core/jobs/jobs.ts";
import { Dispatcher } from "../core/operations/dispatch.ts";
import { parseJsonInput } from "../core/operations/json-input.ts";
import { cancelJob, waitForStatusChange } from "../features/activity/index.ts";
import { inputFromForm } from "./form-input.ts";
import { correctOutcome } from "./outcomes.ts";
import type { VisitEnvironment } from "./visit.ts";

const JOB_ANSWER_WAIT_MS = 250;

type JobStatus = Pick<Job, "operation" | "state" | "progress" | "result" | "error"> & {
  cancel?: Cancellation["state"];
};
type Reply = Response | Promise<Response>;

/** Returns undefined when the result lacks a field that the undo needs. */
function buildUndo(form: URLSearchParams, result: Record<string, unknown>): Undo | undefined {
  const template = form.get("_undo");
  if (!template) return undefined;
  const undo = parseJsonInput(template) as Undo;
  const fields = Object.entries(undo.input).map(([name, value]) => {
    const field = typeof value === "string" ? value.match(/^\{(\w+)\}$/)?.[1] : undefined;
    return [name, field ? result[field] : value];
  });
  const isComplete = fields.every(([, value]) => value !== undefined && value !== null);
  return isComplete ? { ...undo, input: Object.fromEntries(fields) } : undefined;
}

function successReply(
  c: Context<VisitEnvironment>,
  form: URLSearchParams,
  operation: string,
  result: Record<string, unknown> = {},
  jobId?: string,
): Reply {
  const { locale } = c.var.visit;
  const correction = correctOutcome(locale, operation, result);
  const url = form.get("_next")?.replace(/\{(\w+)\}/g, (_, field: string) => encodeURIComponent(String(result[field])));
  const target = jobId && `[data-job="${encodeURIComponent(jobId)}"]`;
  c.header("hx-trigger", JSON.stringify({ "wts:done": { url, from: form.get("_from"), target } }));
  return c.html(
    <DoneToast
      locale={locale}
      text={correction ?? form.get("_done") ?? ""}
      isNotice={correction !== undefined}
      undo={buildUndo(form, result)}
    />,
  );
}

function progressReply(
  c: Context<VisitEnvironment>,
  form: URLSearchParams,
  jobId: string,
  version: string,
  { progress, cancel = "possible" }: Pick<JobStatus, "progress" | "cancel">,
): Reply {
  const followUpFields = ["_done", "_next", "_undo", "_from"].map((name) => [name, form.get(name) ?? ""]);
  const follow = { version, ...Object.fromEntries(followUpFields) };
  return c.html(<ProgressToast locale={c.var.visit.locale} {...{ jobId, progress, cancel, follow }} />);
}

/** A remedy that repeats the action ends as the action would have. */
function failureReply(c: Context<VisitEnvironment>, form: URLSearchParams, error: ErrorBody): Reply {
  const [done, next, undo] = ["_done", "_next", "_undo"].map((name) => form.get(name) || undefined);
  const followUp = { done, next, undo: undo ? (parseJsonInput(undo) as Undo) : undefined };
  c.header("x-switcher-failure", error.kind);
  return c.html(<FailureToast locale={c.var.visit.locale} error={error} followUp={followUp} />);
}

function cancelledReply(c: Context<VisitEnvironment>, { message }: ErrorBody): Reply {
  const { locale } = c.var.visit;
  // The page is drawn again, since what was done before the cancel may stay.
  c.header("hx-trigger", JSON.stringify({ "wts:done": {} }));
  const detail = message === cancelled().message ? undefined : message;
  return c.html(<CancelToast locale={locale} text={locale.texts(common).cancelled} detail={detail} />);
}

/** Runs what an `Action` or an `ActionForm` asks for. Every answer is a toast, a refusal too, so its status is 200. */
export const actionRoutes: Hono<VisitEnvironment> = new Hono<VisitEnvironment>()
  .post("/do/:operation", async (c) => {
    const { app, caller } = c.var.visit;
    const form = new URLSearchParams(await c.req.text());
    const operation = app.use(Dispatcher).find(c.req.param("operation"));
    const input = inputFromForm(operation, form);
    form.set("_from", c.req.header("hx-current-url") ?? "");
    const answer = await app
      .use(Dispatcher)
      .dispatch(operation.name, input, caller, { patienceMs: JOB_ANSWER_WAIT_MS })
      .catch(toAppError);
    if (answer instanceof AppError) return failureReply(c, form, answer.toJSON());
    const { pending, body } = answer;
    if (!pending) return successReply(c, form, operation.name, body);
    c.header("hx-trigger", JSON.stringify({ "wts:job-began": { jobId: body.jobId } }));
    return progressReply(c, form, String(body.jobId), "none", { progress: String(body.progress) });
  })
  .post("/job", async (c) => {
    const form = new URLSearchParams(await c.req.text());
    const jobId = form.get("jobId") ?? "";
    const { status, version } = await c.var.visit.call(waitForStatusChange, {
      jobId,
      version: form.get("version") ?? "",
    });
    const job = status as JobStatus;
    const { state, result, error } = job;
    if (error && state === "cancelled") return cancelledReply(c, error);
    if (error) return failureReply(c, form, error);
    return state === "running"
      ? progressReply(c, form, jobId, version, job)
      : successReply(c, form, job.operation, result, jobId);
  })
  .post("/job/cancel", async (c) => {
    const { locale } = c.var.visit;
    const jobId = new URLSearchParams(await c.req.text()).get("jobId") ?? "";
    const { accepted } = await c.var.visit.call(cancelJob, { jobId });
    // The job's own toast shows a cancel that is accepted.
    return c.html(accepted ? "" : <CancelToast locale={locale} text={locale.texts(common).tooLateToCancel} />);
  });
