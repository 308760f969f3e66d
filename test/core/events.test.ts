import { expect, test } from "bun:test";
import { Events } from "../../src/core/events/events.ts";
import { HELD, helpers, presets } from "../features/runs/support.ts";
import { Sandbox, until } from "../support/sandbox.ts";

const FOREVER = 600_000;
const ownRun = [{ topic: "runs", subject: "own" }];

test("a waiter reads again for its own events, and for no other", async () => {
  const events = new Events();
  let reads = 0;
  const waiting = events.waitFor({ on: ownRun, read: () => ++reads, until: (count) => count === 2, ms: FOREVER });
  for (const event of [{ topic: "runs", subject: "other" }, { topic: "agents", subject: "own" }, { topic: "audit" }]) {
    events.publish(event);
    await new Promise(setImmediate);
  }
  expect(reads).toBe(1);
  events.publish({ topic: "runs", subject: "own" });
  expect(await waiting).toBe(2);
});

test("a waiter does not miss an event that comes while it reads", async () => {
  const events = new Events();
  let state = "running";
  const read = async () => {
    const seen = state;
    state = "finished";
    events.publish({ topic: "runs", subject: "own" });
    return seen;
  };
  expect(await events.waitFor({ on: ownRun, read, until: (seen) => seen === "finished", ms: FOREVER })).toBe(state);
});

test("a filter without a subject takes the whole topic", () => {
  const events = new Events();
  const subjects = [];
  const unsubscribe = events.subscribe([{ topic: "runs" }], ({ subject }) => subjects.push(subject));
  for (const subject of ["a", "b"]) for (const topic of ["runs", "agents"]) events.publish({ topic, subject });
  unsubscribe();
  events.publish({ topic: "runs", subject: "c" });
  expect(subjects).toEqual(["a", "b"]);
});

/** Resolves to the status after `change`. A wait that missed its event would only end when its time is up. */
async function statusAfter(box, target, change) {
  const { call } = helpers(box);
  const { version } = await call("wait_for_status_change", { ...target, timeoutSeconds: 0 });
  let answer: { status: object } | undefined;
  const waiting = call("wait_for_status_change", { ...target, version }).then((body) => (answer = body));
  await call("ping", {});
  await change();
  await until(() => answer, 10_000);
  return (await waiting).status;
}

test("a wait for a project ends on a reservation and on a server, and one for a run when the queue moves", async () => {
  await using box = new Sandbox();
  const { call, submit } = helpers(box);
  const { main, id: projectId } = await box.project();
  expect(await statusAfter(box, { projectId }, () => box.json(main, "up"))).toMatchObject({ projectId });
  const locked = await statusAfter(box, { projectId }, () => box.json(main, "lock"));
  expect(locked.reservation).toMatchObject({ kind: "lock" });

  const tested = box.repository("tested", { ".worktree-switcher.toml": presets({ held: HELD }) });
  const runs = [await submit(tested, "held"), await submit(tested, "held"), await submit(tested, "held")];
  const cancel = ({ id }) => call("cancel_test_run", { runId: id });
  const last = { runId: runs[2].id };
  expect(await statusAfter(box, last, () => cancel(runs[1]))).toMatchObject({ position: 1 });
  expect(await statusAfter(box, last, () => cancel(runs[2]))).toMatchObject({ outcome: "cancelled" });
});
