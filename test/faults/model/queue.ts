// Actions that land tasks through the merge queue.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/sandbox.ts";
import { BREAKAGES } from "./breakages.ts";
import { addModule, NOT_MERGED } from "./merges.ts";
import { start, whileWriting, withTask } from "./tasks.ts";
import { OVERTAKEN } from "./world.ts";

const BLAMED = ["fails_alone", "fails_with", "fails_unexplained", "target_failing", "no_result", "parent_dropped"];
const EXPECTED_REASONS = [...NOT_MERGED, ...OVERTAKEN, ...BLAMED, "replaced", "worktree_removed"];

/** Lands a shared task with a new one, which `prepare` gives its work. Resolves to the new one's entry. */
async function landPair(world, choose, prepare) {
  let entry = {};
  await withTask(world, choose, async (shared) => {
    const own = await start(world, choose, `queued${world.nextNumber()}`);
    if (!own) return;
    const undo = prepare(own);
    addModule(world, shared);
    await Promise.all([world.commitAll(own), world.commitAll(shared)]);
    const how = choose.among([[], ["--squash"], ["--rebase"], ["--keep"]]);
    const land = (...tasks) => world.cli(["wt", "land", ...tasks, ...how], NOT_MERGED);
    const answer = await whileWriting(world, choose, shared, ["ignored"], () =>
      land(...choose.shuffled([own, shared])),
    );
    // Someone may be at work in the shared one, which refuses both.
    const entries = answer.error ? await land(own) : answer;
    if (!entries.error) entry = entries.find(({ path }) => path === own);
    await undo?.();
  });
  return entry;
}

export async function landGood(world, choose) {
  const { state } = await landPair(world, choose, (task) => void addModule(world, task));
  if (state === "landed") world.succeeded("landing");
}

export async function landBroken(world, choose) {
  const { reason } = await landPair(world, choose, (task) => {
    const { files } = BREAKAGES["broken code"](world, task);
    return () => files.map((file) => rmSync(join(task, file), { force: true }));
  });
  if (reason?.code === "fails_alone") world.succeeded("dropped from the queue");
}

/** Waits for the queue to empty, also of tasks whose callers were cut off. Returns the drops that nothing explains. */
export async function drainQueue({ box, main }) {
  const read = () => box.json(main, "wt", "queue");
  await until(async () => (await read()).every(({ closed }) => closed), 300_000);
  return (await read())
    .filter(({ reason }) => reason && !EXPECTED_REASONS.includes(reason.code))
    .map(({ branch, reason }) => `landing ${branch}: ${reason.code}: ${reason.message}`);
}
