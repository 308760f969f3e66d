import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { App } from "../../../src/core/app.ts";
import { PERSON } from "../../../src/core/callers/caller.ts";
import { coreFeature } from "../../../src/core/core-feature.ts";
import { Settings } from "../../../src/core/settings.ts";
import { runsFeature } from "../../../src/features/runs/feature.ts";
import { MAX_QUEUED, queueLimits } from "../../../src/features/runs/queue/limits.ts";
import { Queue } from "../../../src/features/runs/queue/queue.ts";
import { estimateStartTimes, schedule } from "../../../src/features/runs/queue/schedule.ts";
import { runs } from "../../../src/features/runs/tables.ts";
import { openDatabase } from "../../../src/system/database/open.ts";
import { randomId } from "../../../src/system/secrets.ts";
import { until } from "../../support/wait.ts";

const folder = mkdtempSync(join(tmpdir(), "wts-queue-"));
const db = await openDatabase(join(folder, "store.db"), [...coreFeature.migrations, ...runsFeature.migrations]);
await db.$client.execute("PRAGMA synchronous = off");
afterAll(() => rmSync(folder, { recursive: true }));

/** The real queue on the real database, with commands that end when the test says so. */
async function controller(parallel, starts = []) {
  const app = new App({ data: folder, state: folder }, db, []);
  await app.use(Settings).set(queueLimits, queueLimits.schema.parse({ parallel, minFreeMegabytes: 0 }));
  await runsFeature.start(app);
  const queue = app.use(Queue);
  const executing = new Map();
  queue.execute = ({ run, signal }) =>
    new Promise((resolve, reject) => {
      starts.push(run.id);
      executing.set(run.id, resolve);
      signal.addEventListener("abort", reject);
    }).finally(() => executing.delete(run.id));
  const submit = async (worktree) => {
    const fields = { id: randomId(12), inputHash: "", repository: "r", preset: "p", workload: "w", snapshot: "s" };
    const owner = { ownerId: "o", ownerName: "o", searchPath: "" };
    return (await queue.submit({ ...fields, ...owner, worktree, worktreeId: worktree, submitted: {} }, PERSON)).run.id;
  };
  return { app, queue, executing, submit };
}

const step = fc.oneof(
  { weight: 10, arbitrary: fc.record({ kind: fc.constant("submit"), worktree: fc.constantFrom("a", "b", "c", "d") }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constantFrom("passed", "failed"), pick: fc.nat() }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("cancel"), pick: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant("limit"), parallel: fc.integer({ min: 1, max: 4 }) }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constantFrom("crash", "crash", "crash", "stop") }) },
);

test("under random submits, cancels, limits and restarts, the queue does what a plain list would", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 40 }), async (steps) => {
    await db.delete(runs);
    const [starts, expectedStarts, model] = [[], [], []];
    let parallel = 2;
    let now = await controller(parallel, starts);
    const having = (...states) => model.filter(({ state }) => states.includes(state));

    for (const step of steps) {
      const among = (...states) => having(...states)[step.pick % having(...states).length];
      if (step.kind === "submit") {
        model.push({ id: await now.submit(step.worktree), worktree: step.worktree, state: "queued" });
      } else if (step.kind === "limit") {
        ({ parallel } = step);
        await now.app.use(Settings).set(queueLimits, { ...now.app.use(Settings).get(queueLimits), parallel });
        now.queue.advance();
      } else if (step.kind === "crash" || step.kind === "stop") {
        if (step.kind === "stop") await now.queue.stop();
        for (const run of having("queued", "running")) run.state = step.kind === "stop" ? "cancelled" : "interrupted";
        now = await controller(parallel, starts);
      } else {
        const run = step.kind === "cancel" ? among("queued", "running") : among("running");
        if (!run) continue;
        const entry = now.queue.entries.get(run.id);
        if (step.kind === "cancel") void now.queue.cancel(entry, "no longer wanted");
        else now.executing.get(run.id)({ outcome: step.kind });
        await entry.ended.promise;
        run.state = step.kind === "cancel" ? "cancelled" : step.kind;
      }

      for (const run of having("queued")) {
        const running = having("running");
        if (running.length >= parallel || running.some(({ worktree }) => worktree === run.worktree)) continue;
        run.state = "running";
        expectedStarts.push(run.id);
      }
      while ([...now.queue.entries.values()].some(({ lane, run }) => lane && !now.executing.has(run.id)))
        await setImmediate();
      expect(starts).toEqual(expectedStarts);
      const stored = await db.select().from(runs).orderBy(runs.number);
      expect(stored.map(({ id, state, outcome }) => [id, outcome ?? state])).toEqual(
        model.map(({ id, state }) => [id, state]),
      );
      const positions = having("queued").map(({ id }) => now.queue.position(now.queue.entries.get(id)));
      expect(positions).toEqual(positions.map((_, index) => index + 1));
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 30 });
});

test("a full queue refuses, and a result that the disk will not take is kept until it does", async () => {
  await db.delete(runs);
  const { queue, submit, executing } = await controller(1);
  const ids = [];
  while (ids.length < MAX_QUEUED) ids.push(await submit("a"));
  await expect(submit("b")).rejects.toMatchObject({ code: "queue_full" });

  await db.$client.execute(
    "CREATE TRIGGER broken BEFORE INSERT ON run_tails BEGIN SELECT RAISE(FAIL, 'as planned'); END",
  );
  executing.get(ids[0])({ outcome: "passed" });
  await until(() => executing.has(ids[1]));
  expect((await queue.find(ids[0])).outcome).toBe("passed");
  await db.$client.execute("DROP TRIGGER broken");
  await until(async () => (await db.select().from(runs).orderBy(runs.number).limit(1))[0].outcome === "passed");
});

test("the quick lane takes one known quick run, and short memory lets only the first start", async () => {
  const ticket = fc.record({ place: fc.constantFrom(..."abcdef"), expectedMs: fc.constantFrom(null, 1_000, 60_000) });
  const limits = fc.record({ parallel: fc.integer({ min: 1, max: 3 }), quickSeconds: fc.constantFrom(0, 10) });
  const property = fc.property(fc.array(ticket, { minLength: 1 }), limits, fc.boolean(), (tickets, limits, isShort) => {
    const decisions = schedule(tickets, limits, isShort);
    const inLane = (lane) => tickets.filter((it) => decisions.get(it).lane === lane);
    const started = [...inLane("main"), ...inLane("quick")];
    const firsts = tickets.filter((it, index) => tickets.findIndex(({ place }) => place === it.place) === index);
    expect(inLane("main")).toEqual(firsts.slice(0, isShort ? 1 : limits.parallel));
    const quick = firsts.slice(limits.parallel).filter(({ expectedMs }) => expectedMs === 1_000);
    expect(inLane("quick")).toEqual(quick.slice(0, limits.quickSeconds > 0 && !isShort ? 1 : 0));
    expect(new Set(started.map(({ place }) => place)).size).toBe(started.length);
  });
  await fc.assert(property, { seed: 4 });
});

test("the forecast plays the queue forward, and gives up behind a run of unknown length", () => {
  const tickets = [
    { place: "a", expectedMs: 10_000, lane: "main", startedAt: 96_000 },
    { place: "a", expectedMs: 5_000 },
    { place: "b", expectedMs: null },
    { place: "b", expectedMs: 1_000 },
  ];
  const estimateStarts = (parallel, now) => {
    const starts = estimateStartTimes(tickets, { parallel, quickSeconds: 0 }, now);
    return tickets.slice(1).map((it) => starts.get(it));
  };
  expect(estimateStarts(1, 100_000)).toEqual([106_000, 111_000, undefined]);
  expect(estimateStarts(2, 100_000)).toEqual([106_000, 100_000, undefined]);
  expect(estimateStarts(1, 200_000)).toEqual([undefined, undefined, undefined]);
});
