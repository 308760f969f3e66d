import { expect, test } from "bun:test";
import { Serial } from "../../src/core/jobs/serial.ts";

test("callers share a turn that has not begun, and never one that began before they asked", async () => {
  const serial = new Serial();
  const [begun, mayEnd] = [Promise.withResolvers(), Promise.withResolvers()];
  let turns = 0;
  const ask = () =>
    serial.share("key", async () => {
      const turn = ++turns;
      begun.resolve();
      await mayEnd.promise;
      if (turn === 2) throw new Error("The second turn fails.");
      return turn;
    });
  const first = ask();
  await begun.promise;
  const later = Array.from({ length: 50 }, () => ask().catch(({ message }) => message));
  mayEnd.resolve();
  expect(await first).toBe(1);
  expect(new Set(await Promise.all(later))).toEqual(new Set(["The second turn fails."]));
  expect(await ask()).toBe(3);
});
