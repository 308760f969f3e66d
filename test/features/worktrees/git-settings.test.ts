import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { listSettings, readSettings } from "../../../src/system/git/config.ts";
import { has, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
const SETTINGS = '[branch "task"]\nrebase\nempty =\ndescription = "one\\ntwo"\nnote = first\nnote = second\n';

test("a setting with no value, an empty one, several lines or several values is read as Git means it", async () => {
  const main = repository();
  appendFileSync(`${main}/.git/config`, SETTINGS);
  const values = (await listSettings(main, "^branch\\.", "--local")).map(({ value }) => value);
  expect(values).toEqual(["true", "", "one\ntwo", "first", "second"]);
  expect((await readSettings(main, "^branch\\.", "--local")).get("branch.task.note")).toBe("second");
  expect(await readSettings(main, "^nothing\\.", "--local")).toEqual(new Map());
});

test("a restored branch has all of its settings again", async () => {
  const main = repository();
  box.worktree(main, "task");
  appendFileSync(`${main}/.git/config`, SETTINGS);
  const readAll = () => box.git(main, "config", "--type=bool-or-str", "--get-regexp", "^branch\\.task\\.");
  const before = readAll();
  await box.json(main, "wt", "remove", "task", "--force");
  await box.json(main, "wt", "restore", "task");
  expect(readAll()).toBe(before);
});

test("a submodule is left out however its `active` says false", async () => {
  const main = repository();
  const names = ["no", "0", "yes"];
  for (const name of names) {
    box.git(main, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository(), name);
    box.git(main, "config", `submodule.${name}.active`, name);
  }
  box.commit(main, {}, "Add submodules");
  const { path } = await box.json(main, "wt", "start", "task");
  expect(names.filter((name) => has(path, name, "a.txt"))).toEqual(["yes"]);
});
