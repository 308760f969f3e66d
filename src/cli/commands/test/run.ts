import { type CallHandle, Connection, runsAsAgent } from "../../../client/connection.ts";
import { conflict, invalid } from "../../../core/errors.ts";
import type { InputOf, OutputOf } from "../../../core/operations/operation.ts";
import { RUN_VARIABLE } from "../../../core/operations/protocol.ts";
import type * as tests from "../../../features/runs/index.ts";
import type { ProjectOption } from "../../command.ts";
import { cancelOnInterrupt } from "../../interrupt.ts";
import { hasColour, print, show, showProgress, usesJson } from "../../output.ts";
import { describeProgress, describeRun, shortId } from "./output.ts";

export interface WorktreeOptions extends ProjectOption {
  worktree?: string;
}

export interface RunOptions extends WorktreeOptions {
  wait: boolean;
  reuse?: boolean;
  commit?: string;
  with?: string[];
  on?: string;
  key?: string;
}

type LogInput = InputOf<typeof tests.getTestRunLog>;

export function targetFromOptions({ project, worktree }: WorktreeOptions): {
  projectId?: string;
  worktreePath?: string;
} {
  return { projectId: project, worktreePath: worktree };
}

/** Reads a run's output from its start: to the run's end if `follow`, else as far as there is any. */
async function readLog(
  connection: Connection,
  first: LogInput,
  follow: boolean,
  take: (lines: string[]) => void,
): Promise<tests.RunSummary> {
  let said = "";
  for (let input: LogInput = { ...first, colour: hasColour() }; ; ) {
    const { run, lines, cursor, skipped, more } = await connection.call<typeof tests.getTestRunLog>(
      "get_test_run_log",
      input,
    );
    if (skipped) showProgress("… earlier output is no longer kept …");
    if (lines.length > 0) take(lines);
    if (!more && (run.outcome || !follow)) return run;
    if ((run.state === "queued" || run.uncertain) && run.summary !== said) showProgress(describeProgress(run));
    said = run.summary;
    input = { runId: run.id, after: cursor, colour: input.colour, version: more ? undefined : run.version };
  }
}

function printLines(lines: string[]): void {
  print(lines.join("\n"));
}

async function waitForEnd(connection: Connection, runId: string): Promise<tests.RunSummary> {
  if (!usesJson()) return readLog(connection, { runId }, true, printLines);
  for (;;) {
    const run = await connection.call<typeof tests.getTestRunStatus>("get_test_run_status", { runId, waitSeconds: 20 });
    if (run.outcome) return run;
  }
}

/** A run that waits for another would hold up the whole queue until its timeout. */
async function assertNotInsideRun(connection: Connection, preset: string): Promise<void> {
  const runId = process.env[RUN_VARIABLE];
  if (!runId) return;
  // The run may be another controller's.
  const outer = await connection
    .call<typeof tests.getTestRunStatus>("get_test_run_status", { runId })
    .catch(() => undefined);
  if (outer?.state !== "running") return;
  const message = `This is part of the run of ${outer.preset}, so ${preset} would wait in the queue behind it.`;
  throw conflict("nested_run", message, `In ${outer.preset}, call the command of ${preset} directly.`);
}

export async function runPreset(preset: string, files: string[], options: RunOptions): Promise<void> {
  const { wait, reuse, commit, on, key, project } = options;
  const connection = await Connection.open();
  if (wait) await assertNotInsideRun(connection, preset);
  const submit = (handle?: CallHandle): Promise<OutputOf<typeof tests.runTest>> =>
    connection.call<typeof tests.runTest>(
      "run_test",
      {
        ...{ preset, files, reuse, commit, on, with: options.with, idempotencyKey: key, projectId: project },
        // The worktree is part of the input, so that the same key in another worktree counts as a different request.
        worktreePath: options.worktree ?? (key && !project ? process.cwd() : undefined),
      },
      showProgress,
      handle,
    );
  const submission = wait ? submit() : cancelOnInterrupt(connection, submit);

  // One connection is used throughout, because opening another would restart a controller that was just stopped.
  let interrupted = false;
  const cancel = (): void => {
    if (interrupted) process.exit(130);
    interrupted = true;
    showProgress("Cancelling…");
    submission
      .then(({ runId, runToken }) =>
        connection.call<typeof tests.cancelTestRun>("cancel_test_run", { runId, runToken }),
      )
      .catch(() => {});
  };
  if (wait) for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, cancel);

  const { runToken, runId, reused, ...submitted } = await submission;
  if (!wait && !reused) {
    const token = runsAsAgent() ? ` --token ${runToken}` : "";
    const next = `Follow it with \`wts test logs -f ${shortId(runId)}\`, or end it with \`wts test cancel ${shortId(runId)}${token}\`.`;
    return show({ ...submitted, reused, runToken }, () => `${describeRun(submitted)}\n${next}`);
  }
  const run = reused ? submitted : await waitForEnd(connection, runId);
  if (run.outcome !== "passed") process.exitCode = interrupted ? 130 : 1;
  await show({ ...run, reused }, () => describeRun(run, reused));
}

export async function printLog(
  runId: string | undefined,
  options: WorktreeOptions & { follow?: boolean },
): Promise<void> {
  const { follow = false } = options;
  if (follow && usesJson()) throw invalid("usage", "--json prints one document, so it cannot follow.", "Leave out -f.");
  const pages: string[][] = [];
  const take = usesJson() ? (lines: string[]) => pages.push(lines) : printLines;
  const run = await readLog(await Connection.open(), { runId, ...targetFromOptions(options) }, follow, take);
  await show({ ...run, lines: pages.flat() }, () => describeRun(run));
}
