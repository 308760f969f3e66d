import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { ROOT } from "../../src/build/compile.ts";
import { checkHint, checkMessage } from "../../src/build/wording/rules.ts";
import { FIELD_NAMES } from "../../views/i18n/fields.ts";
import { Locale } from "../../views/i18n/locale.ts";
import { advise, translate } from "../../views/i18n/messages.ts";

const names = new Map([
  ["/code/shop", "main"],
  ["/code/shop login", "fix/login"],
]);
const [en, pl] = ["en", "pl"].map((language) => new Locale(language, "Europe/Warsaw", names));

test.each([
  ["folder_exists", "Move it away, or choose another folder with --dir.", "Move it away, or choose another folder."],
  [
    "agent_limit",
    "Wait for one to end, or stop one. The user can raise agents.max_running in /me/config.toml.",
    "Wait for one to end, or stop one. `agents.max_running` in /me/config.toml raises the limit.",
  ],
  [
    "merge_conflict",
    "Run `git merge main` in /code/shop login, resolve the conflicts and commit. Then merge again.",
    "In a terminal in fix/login, run `git merge main`, resolve the conflicts and commit. Then merge again.",
  ],
  ["from_an_older_version", "Try later. Or add --force.", "Try later."],
])("the advice for %s can be followed on a page", (code, hint, advice) => {
  expect(advise(en, { code, hint })).toBe(advice);
});

test("Polish advice keeps the facts of the hint, with times in the reader's zone", () => {
  const presets = { code: "preset_not_found", hint: "The presets are: lint, test." };
  expect(advise(pl, presets)).toBe("Dostępne zestawy: lint, test.");
  const limited = { code: "forge_rate_limited", hint: "Wait until 2030-01-02T10:00:00.000Z." };
  expect(advise(pl, limited)).toBe("Poczekaj do 2 sty 2030, 11:00:00.");
});

test.each([
  ["Dependencies are missing in /code/shop login.", "Dependencies are missing in fix/login."],
  ["Git failed in /code/shop: fatal: '/code/shop' is odd", "Git failed in main: fatal: '/code/shop' is odd"],
  ["/code/shop/.env is not a regular file.", "/code/shop/.env is not a regular file."],
  ["`git -C /code/shop log` in /code/shop was silent for 9 s.", "`git -C /code/shop log` in main was silent for 9 s."],
  [
    "Failed in /code/shop:\n\tgit config safe.directory /code/shop",
    "Failed in main:\n\tgit config safe.directory /code/shop",
  ],
  ["Dependencies are missing in /code/shop 3.", "Dependencies are missing in /code/shop 3."],
  ["`git log` in /code/shop 3 was silent for 9 s.", "`git log` in /code/shop 3 was silent for 9 s."],
  ["Git failed in /code/shop: cannot open /code/shop 3", "Git failed in main: cannot open /code/shop 3"],
  ["/code/shop login is already in use.", "/code/shop login is already in use."],
])("a worktree goes by its name, unless the path is the matter: %s", (message, shown) => {
  expect(translate(en, message)).toBe(shown);
});

test.each([
  ["a code with no advice", "brand_new", "Try again."],
  ["a flag that no advice replaces", "file_too_large", "Add --force."],
  ["a value that the advice lacks", "folder_exists", "The free ones are Value1."],
  ["a setting that the advice lacks", "folder_exists", "Set `other_dir` first."],
])("the check refuses a hint with %s", (_, code, hint) => {
  expect(checkHint(code, hint)).not.toBeEmpty();
});

test("the check refuses a message that stays partly English, or speaks to a program", () => {
  expect(checkMessage("There is no project Value1.")).toBeEmpty();
  expect(checkMessage("There is no project Value1 and its twin.")).toEqual([expect.stringContaining("partly English")]);
  expect(checkMessage("There is no project projectId.")[0]).toContain("written for a terminal");
});

test("each field that a person types into has a name to be refused by", () => {
  const controls = globSync("views/**/*.tsx", { cwd: ROOT }).flatMap(
    (file) => readFileSync(join(ROOT, file), "utf8").match(/<(input|textarea)\b[^>]*>/g) ?? [],
  );
  const typed = controls.filter((control) => !/type="(hidden|checkbox|radio|search)"/.test(control));
  const fields = typed.flatMap((control) => / name="(\w+)"/.exec(control)?.[1] ?? []);
  expect(fields.length).toBeGreaterThan(30);
  expect(fields.filter((field) => !FIELD_NAMES.has(field))).toEqual([]);
});
