import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Sandbox } from "../support/sandbox.ts";
import { PINNED, removals, surface } from "./surface.ts";
import { tour } from "./tour.ts";

test("no released command, flag, JSON field, route, tool, config key or migration is gone", async () => {
  await using box = new Sandbox();
  const { printed } = await tour(box);
  expect(removals(readFileSync(PINNED, "utf8"), surface(printed))).toEqual([]);
}, 180_000);

test("a removal is noticed, and an addition is not", () => {
  const pinned = "wts up: --port --all\nwts down:\n";
  expect(removals(pinned, new Map([["wts up", ["--all", "--new"]]]))).toEqual(["wts up: --port", "wts down"]);
});
