import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { settleBatch } from "../../../src/features/merge-queue/rounds/search.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index);

const NO_RESULT = "it could not be run";

/**
 * Settles tasks 0 to `count` - 1. `fails(tasks, run)` is the gate, and may answer with the line that it prints.
 * `parents` maps a task to its parent.
 */
async function settle(count, fails, parents = {}) {
  const isStackedOn = (task, other) =>
    task in parents && (parents[task] === other || isStackedOn(parents[task], other));
  const outcome = { runs: 0, landed: [], dropped: new Map() };
  let passed = [];
  await settleBatch(numbers(count), {
    isStackedOn,
    async test(tasks) {
      for (const [index, task] of tasks.entries())
        if (task in parents) expect(tasks.slice(0, index)).toContain(parents[task]);
      const line = fails(tasks, outcome.runs++);
      passed = line ? undefined : tasks;
      return passed ? undefined : { hasResult: line !== NO_RESULT, lines: [String(line)] };
    },
    async land(tasks) {
      expect(tasks).toEqual(passed);
      expect(tasks.slice(0, outcome.landed.length)).toEqual(outcome.landed);
      outcome.landed = tasks;
      outcome.runsToLand = outcome.runs;
    },
    async drop(task, { kind, other }) {
      expect(outcome.dropped.has(task)).toBe(false);
      outcome.dropped.set(task, other === undefined ? kind : `${kind} ${other}`);
    },
  });
  expect([...outcome.landed, ...outcome.dropped.keys()].sort((a, b) => a - b)).toEqual(numbers(count));
  return { ...outcome, dropped: Object.fromEntries(outcome.dropped) };
}

test("good tasks take one run", async () => {
  expect((await settle(20, () => false)).runs).toBe(1);
});

test("one bad task among up to twenty is found within eight runs, wherever it is", async () => {
  for (let count = 1; count <= 20; count++)
    for (const bad of numbers(count)) {
      const { runs, dropped } = await settle(count, (tasks) => tasks.includes(bad));
      expect(dropped).toEqual({ [bad]: "fails_alone" });
      expect(runs).toBeLessThanOrEqual(8);
    }
});

test("of two tasks that fail only together, the later is dropped and the earlier is named", async () => {
  for (const later of numbers(20))
    for (const earlier of numbers(later)) {
      const { dropped } = await settle(20, (tasks) => tasks.includes(earlier) && tasks.includes(later));
      expect(dropped).toEqual({ [later]: `fails_with ${earlier}` });
    }
});

test("one or two flaky runs drop no good task, whichever runs they are", async () => {
  for (const count of [1, 2, 7, 20])
    for (const bad of [undefined, ...numbers(count)])
      for (const flaky of numbers(16).flatMap((second) => numbers(second + 1).map((first) => [first, second]))) {
        const { dropped } = await settle(count, (tasks, run) => tasks.includes(bad) || flaky.includes(run));
        expect(Object.keys(dropped)).toEqual(bad === undefined ? [] : [String(bad)]);
      }
});

test("a gate that fails the first time on any content drops nothing", async () => {
  const seen = new Set();
  const { dropped } = await settle(20, (tasks) => !seen.has(`${tasks}`) && seen.add(`${tasks}`));
  expect(dropped).toEqual({});
});

test("a failing target blames no task, and a repair lands even beside a bad one", async () => {
  expect(Object.values((await settle(3, () => true)).dropped)).toEqual(Array(3).fill("target_failing"));
  for (const repair of numbers(6))
    for (const bad of numbers(6).filter((task) => task !== repair)) {
      const { dropped } = await settle(6, (tasks) => !tasks.includes(repair) || tasks.includes(bad));
      expect(dropped).toEqual({ [bad]: "fails_alone" });
    }
});

/** Each fault with the verdict that it must get, in batches with short and long searches. */
const FAULTS = [2, 7, 20].flatMap((count) =>
  numbers(count).flatMap((later) => [
    { count, verdict: { [later]: "fails_alone" }, fails: (tasks) => tasks.includes(later) },
    ...numbers(later).map((earlier) => ({
      count,
      verdict: { [later]: `fails_with ${earlier}` },
      fails: (tasks) => tasks.includes(earlier) && tasks.includes(later),
    })),
  ]),
);

/** Of two that clash, either may be the one that lands. */
function expectTrueVerdict(dropped, verdict) {
  const [[task, kind]] = Object.entries(verdict);
  const reversed = kind === "fails_alone" ? verdict : { [kind.split(" ")[1]]: `fails_with ${task}` };
  expect([verdict, reversed]).toContainEqual(dropped);
}

test.each(["by chance", NO_RESULT])("one run that fails as %p changes no verdict, whichever it is", async (line) => {
  for (const { count, verdict, fails } of FAULTS)
    for (const odd of numbers(18)) {
      const { dropped } = await settle(count, (tasks, run) => (run === odd ? line : fails(tasks)));
      expectTrueVerdict(dropped, verdict);
    }
});

test("runs without a result, for however long, name no wrong branch and no wrong kind", async () => {
  const kinds = new Set();
  for (const { count, verdict, fails } of FAULTS.filter(({ count }) => count === 7))
    for (const from of numbers(14))
      for (const length of [2, 3, 5, 9, Infinity]) {
        const isOut = (run) => run >= from && run < from + length;
        const { dropped } = await settle(count, (tasks, run) => (isOut(run) ? NO_RESULT : fails(tasks)));
        for (const [task, kind] of Object.entries(dropped)) {
          kinds.add(kind.split(" ")[0]);
          if (kind === "fails_unexplained") expect(JSON.stringify(verdict)).toContain(task);
          else if (kind !== "no_result") expectTrueVerdict({ [task]: kind }, verdict);
        }
      }
  expect([...kinds].sort()).toEqual(["fails_alone", "fails_unexplained", "fails_with", "no_result"]);
});

test("any four runs without a result blame no good task", async () => {
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: 9 }),
    fc.array(fc.nat(9), { maxLength: 4 }),
    async (count, odd) => {
      const { dropped } = await settle(count, (_, run) => odd.includes(run) && NO_RESULT);
      expect(Object.values(dropped).filter((kind) => kind !== "no_result")).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 17, numRuns: 2000 });
});

test("a task that keeps the gate from running, or fails in new words each time, holds up no other", async () => {
  for (const say of [() => NO_RESULT, (run) => "x".repeat(run + 1)])
    for (const bad of numbers(20)) {
      const { dropped, runsToLand } = await settle(20, (tasks, run) => tasks.includes(bad) && say(run));
      expect(dropped).toEqual({ [bad]: "fails_alone" });
      expect(runsToLand).toBeLessThanOrEqual(8);
    }
});

test("a gate that breaks for good after a part has landed blames no task", async () => {
  const { dropped } = await settle(8, (_, run) => run !== 1);
  expect(Object.values(dropped)).toEqual(Array(4).fill("target_failing"));
});

test("a task that lands as an outage ends is not taken for the repair, and can be named in a clash", async () => {
  const { dropped } = await settle(4, (tasks, run) => run < 5 || (tasks.includes(1) && tasks.includes(3)));
  expect(dropped).toEqual({ 3: "fails_with 1" });
});

test("with any stacks, bad tasks and flaky runs, only what passed lands, and no child without its parent", async () => {
  const task = fc.record({ parent: fc.option(fc.nat(), { freq: 2 }), isBad: fc.nat(5).map((value) => value === 0) });
  const flakyRuns = fc.uniqueArray(fc.nat(30), { maxLength: 3 });
  const property = fc.asyncProperty(fc.array(task, { minLength: 1, maxLength: 24 }), flakyRuns, async (all, flaky) => {
    const stacked = all.flatMap(({ parent }, index) =>
      parent === null || index === 0 ? [] : [[index, parent % index]],
    );
    const parents = Object.fromEntries(stacked);
    const fails = (tasks, run) => flaky.includes(run) || tasks.some((index) => all[index].isBad);
    const { landed } = await settle(all.length, fails, parents);
    const isSound = (index) => !all[index].isBad && (!(index in parents) || isSound(parents[index]));
    const sound = numbers(all.length).filter(isSound);
    if (flaky.length < 3) expect(landed.toSorted((a, b) => a - b)).toEqual(sound);
    else expect(sound).toEqual(expect.arrayContaining(landed));
  });
  await fc.assert(property, { seed: 17, numRuns: 300 });
});
