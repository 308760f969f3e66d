import { setTimeout as delay } from "node:timers/promises";
import { type Command, Option } from "commander";
import { Connection } from "../../../client/connection.ts";
import { errorCode, failed, invalid, notFound } from "../../../core/errors.ts";
import type * as queue from "../../../features/merge-queue/index.ts";
import { call } from "../../call.ts";
import { command, integer, type ProjectOption, withProject } from "../../command.ts";
import { INTERRUPTED_EXIT_CODE, wasInterrupted } from "../../interrupt.ts";
import { print, show, showProgress } from "../../output.ts";
import { leavingIfRemoved, type MergeOptions, mergeInputFromOptions, withMergeChoices } from "./finish.ts";
import {
  describeEntries,
  describeProgress,
  describeQueue,
  describeRequests,
  describeUnapproved,
  describeUnqueued,
} from "./queue-output.ts";

interface LandOptions extends MergeOptions {
  wait: boolean;
  push?: boolean;
}

interface QueueOptions extends ProjectOption {
  wait?: boolean;
  cancel?: boolean;
  resume?: boolean;
  moveTo?: number;
}

const STILL_QUEUED = "`wts wt queue` shows the tasks, and `wts wt queue --cancel NAME` takes one out.";
const RECONNECT_TRIES = 10;
const RECONNECT_MS = 200;

/** Takes up a controller that has been restarted, but starts none: the user may have stopped it. */
async function reconnect(): Promise<Connection> {
  for (let tries = 0; tries < RECONNECT_TRIES; tries++) {
    await delay(RECONNECT_MS);
    const connection = await Connection.find();
    if (connection) return connection;
  }
  throw failed("controller_unreachable", "The controller has ended. The queue goes on when it starts.", STILL_QUEUED);
}

/** An entry that has landed is not closed while a paused child waits. */
function isSettled(entries: queue.EntryView[]): boolean {
  const isPaused = entries.some(({ paused }) => paused);
  return entries.every(({ closed, paused, endedAt }) => closed || paused || (isPaused && endedAt));
}

/** Waits until each of the entries is closed or paused. Ctrl-C ends only the wait. */
async function follow(entries: queue.EntryView[]): Promise<queue.EntryView[]> {
  const leave = (): never => {
    print(`Stopped waiting. The queue goes on: ${STILL_QUEUED}`, process.stderr);
    process.exit(INTERRUPTED_EXIT_CODE);
  };
  if (wasInterrupted()) leave();
  process.on("SIGINT", leave);
  let connection = await Connection.open();
  let view: Partial<queue.QueueView> & Pick<queue.QueueView, "entries"> = { entries };
  const entryIds = entries.map(({ entryId }) => entryId);
  const shown = new Set<string>();
  while (!isSettled(view.entries)) {
    try {
      const input = { entryIds, version: view.version };
      view = await connection.call<typeof queue.followQueueEntries>("follow_queue_entries", input);
    } catch (error) {
      if (!["controller_unreachable", "shutting_down"].includes(errorCode(error) ?? "")) throw error;
      connection = await reconnect();
    }
    for (const line of describeProgress(view.entries, view.trials ?? [])) {
      if (!shown.has(line.key)) showProgress(line.text);
      shown.add(line.key);
    }
  }
  if (view.entries.some(({ state }) => state !== "landed")) process.exitCode = 1;
  return view.entries;
}

async function land(worktrees: string[], options: LandOptions): Promise<void> {
  const { wait, push } = options;
  const { entries, requests } = await leavingIfRemoved(async () => {
    const input = { ...mergeInputFromOptions(options), worktrees, push };
    const queued = await call<typeof queue.queueWorktrees>("queue_worktrees", input);
    return wait ? { ...queued, entries: await follow(queued.entries) } : queued;
  });
  if (requests.length > 0) await show(requests, () => describeRequests(requests));
  else await show(entries, () => describeEntries(entries) + (wait ? "" : "\nFollow with `wts wt queue --wait`."));
}

/** Throws unless each task then has an entry to follow, or is merged. */
async function waitForApproval(read: (version?: string) => Promise<queue.QueueView>): Promise<queue.QueueView> {
  let view = await read();
  for (const line of describeUnapproved(view.requests)) showProgress(line);
  const earlier = view.entries.filter(({ branch }) => view.requested?.includes(branch));
  while (view.requested) view = await read(view.version);
  const current = view.entries.filter(({ since }) => !since);
  const decided = view.decided?.find(
    ({ state, branch }) => state !== "merged" && !current.some((entry) => entry.branch === branch),
  );
  const unqueued = decided ?? earlier.find(({ entryId }) => current.some((entry) => entry.entryId === entryId));
  if (!unqueued) return view;
  const answer =
    decided?.state === "closed"
      ? `its request was closed when ${decided.by} landed`
      : `${decided?.by} refused its request`;
  const cause = decided ? answer : "its request no longer applies";
  throw notFound(
    "queue_entry_not_found",
    `${unqueued.branch} did not enter the merge queue: ${cause}.`,
    "`wts wt list` shows what has become of it.",
  );
}

async function showQueue(names: string[], options: QueueOptions): Promise<void> {
  const { project: projectId, wait, cancel, resume, moveTo } = options;
  const [first] = names;
  if (resume) await call<typeof queue.resumeMergeQueue>("resume_merge_queue", { projectId });
  if (cancel) {
    if (!first) throw invalid("usage", "--cancel needs a task.", "Run `wts wt queue --cancel NAME`.");
    const input = { projectId, worktrees: names };
    const { entries } = await call<typeof queue.cancelQueueEntries>("cancel_queue_entries", input);
    return show(entries, () => describeEntries(entries));
  }
  if (moveTo) {
    if (!first || names.length > 1)
      throw invalid("usage", "--move-to takes one task.", "Run `wts wt queue NAME --move-to 1`.");
    const input = { projectId, worktreePath: first, position: moveTo };
    const { entries } = await call<typeof queue.moveQueueEntry>("move_queue_entry", input);
    return show(entries, () => describeQueue({ entries, trials: [] }));
  }
  const read = (version?: string): Promise<queue.QueueView> =>
    call<typeof queue.getMergeQueue>("get_merge_queue", { projectId, worktrees: first ? names : undefined, version });
  const view = wait && first ? await waitForApproval(read) : await read();
  const awaited = view.entries.filter(({ closed, since }) => (first ? !since : !closed));
  const describeNamed = (): string =>
    [describeEntries(view.entries), ...describeUnqueued(view)].filter(Boolean).join("\n");
  if (!wait || awaited.length === 0) return show(view.entries, () => (first ? describeNamed() : describeQueue(view)));
  const entries = await leavingIfRemoved(() => follow(awaited));
  await show(entries, () => describeEntries(entries));
}

export function addQueueCommands(wt: Command): void {
  withMergeChoices(
    withProject(
      command(
        wt,
        "land [names...]",
        "Merge tasks through the queue, tested in batches; approves agents' requests",
        "wt land add-login fix-search",
      ),
    ),
  )
    .option("--keep", "keep the worktrees")
    .option("--push", "push the target to its upstream; if that has moved, merge and test again")
    .option("--no-wait", "return once they are queued")
    .action(land);

  withProject(
    command(
      wt,
      "queue [names...]",
      "Show the merge queue, or cancel or move its tasks",
      "wt queue add-login --move-to 1",
    ),
  )
    .addOption(new Option("--wait", "until they have landed or are dropped").conflicts(["cancel", "moveTo"]))
    .addOption(new Option("--cancel", "take them out of the queue").conflicts("moveTo"))
    .addOption(
      new Option("--resume", "go on with all paused pushes, using this terminal's variables").conflicts([
        "cancel",
        "moveTo",
      ]),
    )
    .option("--move-to <position>", "move one; 1 is the front", integer(1, 1_000_000))
    .action(showQueue);
}
