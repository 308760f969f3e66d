import type {
  DecisionView,
  EntryView,
  QueueView,
  RequestedTask,
  TrialView,
} from "../../../features/merge-queue/index.ts";
import { describeRequestedTerms } from "../../../presentation/merge-request-text.ts";
import { shortList } from "../../../system/text.ts";
import { formatDuration, formatTimeAgo } from "../../duration-text.ts";
import { paint } from "../../output.ts";
import { table } from "../../table.ts";

const STYLES = {
  queued: "dim",
  testing: "cyan",
  landed: "green",
  failed: "red",
  conflict: "red",
  cancelled: "yellow",
} as const;

const REPAIRS: Record<NonNullable<EntryView["repair"]>, string> = {
  sent: "Sent back to its agent.",
  requested: "Its agent has repaired it, and waits for your approval.",
  given_up: "Its agent has not repaired it.",
  no_attempts_left: "Not sent back to its agent: it has had all its attempts.",
};

function describeWait(expectedAt: string | undefined): string {
  return expectedAt ? `about ${formatDuration(Date.parse(expectedAt) - Date.now(), { roughly: true })}` : "";
}

function describeTrial({ into, purpose, branches, runId, expectedAt }: TrialView): string {
  const names = shortList(branches, 5);
  const what = {
    batch: `Testing ${names} on ${into}`,
    half: `The batch failed. Testing ${names}`,
    again: `Testing ${names} once more`,
    alone: `Testing ${names} alone`,
    partner: `Finding the branch that ${names} fails with`,
    target: `Testing ${into} by itself`,
    repair: `${into} is failing. Testing whether ${names} repairs it`,
  };
  const details = [describeWait(expectedAt), runId && `wts test logs -f ${runId.slice(0, 8)}`].filter(Boolean);
  return what[purpose] + (details.length > 0 ? ` (${details.join("; ")})` : "");
}

/** Lines to show once each, by their key. */
export function describeProgress(entries: EntryView[], trials: TrialView[]): { key: string; text: string }[] {
  const runs = trials.flatMap((trial) => (trial.runId ? { key: trial.runId, text: describeTrial(trial) } : []));
  const isCleaningUp = entries.every(({ state }) => state === "landed") && entries.some(({ closed }) => !closed);
  return isCleaningUp ? [{ key: "clean-up", text: "All have landed. Cleaning up" }] : runs;
}

function describeLanded({ into, commit, mergeId, verified = [], gateChanges = [], push }: EntryView): string {
  const pushed = push ? ", pushed" : "";
  if (!mergeId) return `${into} already had all of it${pushed}`;
  const unverified = gateChanges.length > 0 ? "not verified: it changes the checks" : "checked for conflicts only";
  const checks = verified.length > 0 ? `verified by ${verified.join(", ")}` : unverified;
  return `on ${into} at ${commit?.slice(0, 7)}, ${checks}${pushed}`;
}

function summarize(entry: EntryView): string {
  const { state, into, position, parent, expectedAt, reason } = entry;
  if (state === "landed") return describeLanded(entry);
  if (reason) return reason.message;
  return [`number ${position} for ${into}`, parent && `after ${parent}`, describeWait(expectedAt)]
    .filter(Boolean)
    .join(", ");
}

/** What applies to several entries alike is said once. */
function describeRemarks(entries: EntryView[]): string[] {
  const remarks = entries.flatMap(({ into, branch, flaky, gateChanges = [], settingsFromTask = [], ...entry }) => [
    ...(flaky
      ? [
          `Flaky: ${flaky.preset} failed and then passed on the same content. See \`wts test logs ${flaky.runId.slice(0, 8)}\`.`,
        ]
      : []),
    ...gateChanges,
    ...settingsFromTask.map((setting) => `The checks had a task's ${setting}, which the main checkout lacks.`),
    ...(entry.rewrittenByHook?.length ? [`${branch}: a commit hook changed ${entry.rewrittenByHook.join(", ")}.`] : []),
    ...(entry.notes ?? []).map((note) => `${branch}: ${note}`),
    ...(entry.repair && !entry.since ? [`${branch}: ${REPAIRS[entry.repair]}`] : []),
  ]);
  return [...new Set(remarks)].map((remark) => paint("yellow", remark));
}

function describeEntry(entry: EntryView): string[] {
  const { branch, state, reason, landCommand } = entry;
  const label = paint(STYLES[state], state.padEnd("cancelled".length));
  if (!reason || state === "cancelled")
    return [`${label} ${paint("bold", branch)}  ${paint(undefined, summarize(entry))}`];
  const unnamedFiles = reason.files?.every((file) => reason.message.includes(file)) ? [] : (reason.files ?? []);
  return [
    `${label} ${paint("bold", branch)}`,
    `  ${paint(undefined, reason.message)}`,
    ...unnamedFiles.map((file) => `    ${paint(undefined, file)}`),
    ...(reason.log ?? []).map((line) => paint("dim", `  │ ${line}`)),
    `  ${paint("cyan", "hint:")} ${paint(undefined, reason.hint)}`,
    ...(landCommand && !reason.hint.includes("wts wt land")
      ? [`  ${paint("cyan", "again:")} ${paint(undefined, landCommand)}`]
      : []),
  ];
}

/** Each entry in full. */
export function describeEntries(entries: EntryView[]): string {
  const removed = entries.filter((entry) => entry.removed).length;
  const undo = `${removed > 0 ? `Worktrees removed: ${removed}. ` : ""}Undo one within 30 days: wts wt unmerge NAME`;
  return [
    ...entries.flatMap(describeEntry),
    ...describeRemarks(entries),
    ...(entries.some(({ mergeId }) => mergeId) ? [paint("dim", undo)] : []),
  ].join("\n");
}

export function describeRequests(requests: RequestedTask[]): string {
  return requests
    .map(
      (request) =>
        `Asked to land ${paint("bold", request.branch)}: ${paint(undefined, describeRequestedTerms(request))}. ${request.hint}`,
    )
    .join("\n");
}

export function describeUnapproved(requests: QueueView["requests"] = []): string[] {
  return requests.map(
    (request) =>
      `${paint("bold", request.branch)} waits for a person to approve its request: ${paint(undefined, describeRequestedTerms(request))}.`,
  );
}

function describeDecision({ branch, state, into, by, at }: DecisionView): string {
  const what = {
    refused: `Its request was refused by ${by}`,
    closed: `Its request to go into ${into} was closed when ${by} landed`,
    merged: `It was merged into ${into} without the queue, by ${by}`,
  };
  return `${paint("bold", branch)}: ${paint(undefined, `${what[state]}, ${formatTimeAgo(at)}.`)}`;
}

/** What no entry shows. */
export function describeUnqueued({ requests, decided = [] }: Pick<QueueView, "requests" | "decided">): string[] {
  return [...describeUnapproved(requests), ...decided.map(describeDecision)];
}

export async function describeQueue(view: Omit<QueueView, "version">): Promise<string> {
  const { entries, trials } = view;
  if (entries.length === 0)
    return ["The merge queue is empty. `wts wt land NAME…` queues tasks.", ...describeUnqueued(view)].join("\n");
  const rows = await table(entries, [
    { title: "BRANCH", cell: ({ branch }) => paint("bold", branch), minWidth: 16 },
    { title: "STATE", cell: ({ state }) => paint(STYLES[state], state) },
    { title: "DETAILS", cell: (entry) => paint(undefined, summarize(entry)), minWidth: 24 },
  ]);
  const isStopped = ({ state, paused }: EntryView): boolean => paused || state === "failed" || state === "conflict";
  return [
    ...trials.map((trial) => paint("cyan", describeTrial(trial))),
    rows,
    ...describeRemarks(entries),
    ...describeUnqueued(view),
    ...(entries.some(isStopped) ? [paint("dim", "`wts wt queue NAME` shows why in full.")] : []),
  ].join("\n");
}
