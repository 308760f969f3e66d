import { expect, test } from "bun:test";
import { findFaults, importsOf } from "../../src/build/imports.ts";

const faultsIn = (files) => findFaults(Object.entries(files).flatMap(([file, source]) => importsOf(file, source)));

test.each([
  ["src/core/a.ts", 'import { x } from "../features/servers/index.ts";', "core may not import features"],
  ["src/features/a/a.ts", 'import {\n  x,\n} from "../../cli/output.ts";', "features may not import cli"],
  ["src/features/a/a.ts", 'export * from "../b/inner.ts";', "through its index.ts"],
  ["src/cli/a.ts", 'import { x } from "../features/b/index.ts";', "only as types or lazily"],
  ["views/a.tsx", 'import { git } from "../src/system/git.ts";', "views get data"],
  ["src/system/a.ts", 'await import("../core/app.ts");', "only errors"],
])("%s may not have %s", (file, source, expected) => {
  expect(faultsIn({ [file]: source })).toEqual([expect.stringContaining(expected)]);
});

test("types and lazy imports are free, and a cycle among features is found", () => {
  expect(
    faultsIn({ "src/cli/a.ts": 'import type { X } from "../features/b/index.ts";\nawait import("../mcp/bridge.ts");' }),
  ).toEqual([]);
  const cycle = { "src/features/a/x.ts": 'import "../b/index.ts";', "src/features/b/x.ts": 'import "../a/index.ts";' };
  expect(faultsIn(cycle)).toEqual([expect.stringContaining("cycle"), expect.stringContaining("cycle")]);
});
