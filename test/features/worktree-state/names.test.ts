import { expect, test } from "bun:test";
import { MAX_FORMER_PATHS, WorktreeNames } from "../../../src/features/worktree-state/ids/names.ts";

test("names are kept for the worktrees that exist, and for only the last of those that have gone", () => {
  const names = new WorktreeNames();
  const at = (id, path, gone = false) => ({ id, path, gone });
  names.follow(undefined, at("a", "/w/one"));
  names.follow(undefined, at("b", "/w/two"));
  // They trade places.
  names.follow(at("a", "/w/one"), at("a", "/w/two"));
  names.follow(at("b", "/w/two"), at("b", "/w/one"));
  for (let index = 0; index <= MAX_FORMER_PATHS; index++) {
    const [id, path] = [`task${index}`, `/w/task${index}`];
    names.follow(undefined, at(id, path));
    names.set(path, `fix/${index}`);
    names.follow(at(id, path), at(id, path, true));
  }
  expect(names.byPath.size).toBe(MAX_FORMER_PATHS + 2);
  expect([...names.byPath.keys()].slice(0, 3)).toEqual(["/w/one", "/w/two", "/w/task1"]);
  expect(names.byPath.get("/w/task1")).toBe("fix/1");
});
