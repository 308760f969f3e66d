import { expect, test } from "bun:test";
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Sandbox, until } from "../../support/sandbox.ts";
import { DATABASE, databaseHelpers, insert, preset, querySqlite, read, SEED, sharedSandbox } from "./support.ts";

const { box, repository, start, byHand, describe, run, receipt } = sharedSandbox();
const TEST = preset("test", "bun", "sql.js", insert("tested"));
let count = 0;

function newSource() {
  const file = join(box.home, `source${++count}.db`);
  querySqlite(file, SEED);
  return `DATABASE_URL=sqlite://${file}\n`;
}

/** A migration and a test that go by the .env, whatever their variables say. */
function overriding(load) {
  const command = (...words) => JSON.stringify(["sh", "-c", `${load}; export DATABASE_URL; bun "$@"`, "sh", ...words]);
  return `[databases.app]\nvariable = "DATABASE_URL"\nmigrate = ${command("migrate.js")}
    [presets.test]\ncommand = ${command("sql.js", insert("tested"))}\n`;
}

test("a run in the main checkout leaves the source alone, however its code reads the .env", async () => {
  const main = repository(newSource(), overriding("eval $(cat .e*v)"), { "1.sql": insert("migrated") });
  expect((await box.wts(main, "test", "run", "test")).stdout).toContain("migrated,seed,tested");
  expect((await receipt(main, "test")).state).toBe("passed");
  expect(await byHand(main)).toBe("seed");
});

test.each([
  ["an absolute", newSource],
  ["a relative", () => "DATABASE_URL=sqlite://app.db\n"],
])("with %s path, a run leaves the worktree's own rows alone, however its code reads the .env", async (_, makeEnv) => {
  const main = repository(makeEnv(), overriding("eval $(cat .e*v)"));
  querySqlite(join(main, "app.db"), SEED);
  const task = await start(main, "task");
  await byHand(task, insert("own"));
  expect((await run(task, "test")).tail.at(-1)).toBe("seed,tested");
  expect((await receipt(task, "test")).state).toBe("passed");
  expect(await byHand(task)).toBe("own,seed");
});

test("no .env of a run names another database: not an edited one, a tracked one, or one that the set-up wrote", async () => {
  const [env, other] = [newSource(), newSource()];
  const each = `for f in .env .env.ci .env.staging .env.made; do (. ./$f; export DATABASE_URL; bun sql.js "${insert("$f")}"); done`;
  const config = `[worktrees]\nsetup = [["cp", ".env.example", ".env.made"]]\n${DATABASE}${preset("test", "sh", "-c", each)}`;
  const ignored = ".env\n.env.staging\n.env.made\n";
  const main = repository(env, config, { ".gitignore": ignored, ".env.ci": other, ".env.example": env });
  const task = box.worktree(main, "task");
  box.write(task, { ".env": other, ".env.staging": other });
  const tested = await run(task, "test");
  expect(tested.tail.at(-1)).toBe(".env,.env.ci,.env.made,.env.staging,seed");
  expect(tested.verified).toBe(true);
  expect([await byHand(main), await byHand(task)]).toEqual(["seed", "seed"]);
});

test("a run has its worktree's own settings, which the gate does not take for main's", async () => {
  const gate = '[worktrees]\nmerge_requires = ["test"]\n';
  const main = repository(`${newSource()}MODE=main\n`, gate + DATABASE + preset("test", "grep", "MODE=own", ".env"));
  const task = await start(main, "task");
  box.commit(task, { "work.txt": "" });
  box.write(task, { ".env": read(task, ".env").replace("MODE=main", "MODE=own") });
  expect((await run(task, "test")).verified).toBe(true);
  expect((await receipt(task, "test")).state).toBe("passed");
  expect((await box.failure(main, "wt", "merge", "task")).code).toBe("merge_not_verified");
  box.write(task, { ".env": `${read(task, ".env")}MORE=1\n` });
  expect((await receipt(task, "test")).staleBecause).toEqual(["inputs"]);
});

test("an install that reads the .env is kept, though each run's names another throwaway", async () => {
  box.write(box.home, { "installer.sh": "#!/bin/sh\nmkdir node_modules; grep MODE .env > node_modules/mode\n" });
  chmodSync(join(box.home, "installer.sh"), 0o755);
  symlinkSync(join(box.home, "installer.sh"), join(box.bin, "yarn"));
  const config = `[worktrees]\nsetup = [["yarn", "install"]]\n${DATABASE}${preset("test", "cat", "node_modules/mode")}`;
  const main = repository(`${newSource()}MODE=one\n`, config, { ".gitignore": ".env\nnode_modules\n" });
  await run(main, "test");
  expect((await run(main, "test")).tail.join()).toContain("Using the kept install");
  box.write(main, { ".env": read(main, ".env").replace("MODE=one", "MODE=two") });
  expect((await run(main, "test")).tail.at(-1)).toBe("MODE=two");
});

test("every package's .env names the copy, and a receipt still holds in another worktree", async () => {
  const env = newSource();
  const main = repository(env, DATABASE + TEST, { "packages/db/index.js": "" });
  box.write(main, { "packages/db/.env": env });
  const [a, b] = [await start(main, "a"), await start(main, "b")];
  expect(read(a, "packages/db/.env")).toContain((await describe(a)).database);
  expect(read(main, "packages/db/.env")).toBe(env);
  const { id } = await run(a, "test");
  expect(await receipt(b, "test")).toMatchObject({ state: "passed", runId: id });
});

test.each([
  ["watched", {}],
  ["polled", { WORKTREE_SWITCHER_MAX_WATCHES: "0" }],
])("a .env that is copied by hand is given a copy though nobody looks at its repository: %s", async (_, variables) => {
  await using own = new Sandbox();
  Object.assign(own.env, variables);
  const { repository, byHand } = databaseHelpers(own);
  const env = newSource();
  const main = repository(env, DATABASE, { "packages/db/index.js": "" });
  own.write(main, { "packages/db/.env": env });
  await own.json(main, "env");
  await own.killController();
  const early = own.worktree(main, "early");
  own.write(early, { ".env": env });
  await own.controller();
  await until(() => read(early, ".env").includes("_wts_early_"));

  const late = own.worktree(main, "late");
  for (const [index, file] of [".env", ".env", "packages/db/.env"].entries()) {
    own.write(late, { [file]: env });
    await until(() => read(late, file).includes("_wts_late_"));
    expect(await byHand(late, insert(index))).toContain(String(index));
  }
  for (const command of [
    ["wt", "list"],
    ["wt", "review", "late"],
    ["db", "list"],
  ]) {
    own.write(late, { ".env": env });
    await own.json(main, ...command);
    expect(read(late, ".env"), command.join(" ")).not.toBe(env);
  }
  expect(await byHand(main)).toBe("seed");
});

test("with a tracked .env, no loader in a run reaches the source", async () => {
  const config = `[worktrees]\nmerge_requires = ["test"]\n${overriding("eval $(cat .e*v)")}`;
  const files = { ".gitignore": ".env.local\n", ".env": newSource(), "1.sql": insert("migrated") };
  const main = repository("", `${config}${preset("edit", "sh", "-c", "echo A=1 >> .env")}`, files);
  const task = box.worktree(main, "plain");
  const tested = await run(task, "test");
  expect(tested.tail.at(-1)).toBe("migrated,seed,tested");
  expect(tested.verified).toBe(true);
  expect((await run(task, "edit")).verified, "a run's own change to that file").toBe(false);
  box.commit(main, { "later.txt": "" });
  expect((await box.json(main, "wt", "merge", "plain")).verified).toEqual(["test"]);
  expect(box.git(main, "show", "HEAD:.env")).toBe(files[".env"].trim());
  expect(await byHand(main)).toBe("seed");
});

test.each([
  ["ignoring it", (main) => box.git(main, "rm", "-q", "--cached", ".env"), { ".gitignore": ".env\n" }],
  ["moving the setting", (main) => box.write(main, { ".env.local": read(main, ".env") }), { ".env": "A=1\n" }],
])(
  "a tracked .env with a filter of its own is refused, and mended as the refusal says, by %s",
  async (_, mend, files) => {
    const main = repository("", DATABASE, {
      ".gitignore": ".env.local\n",
      ".gitattributes": ".env filter=secret\n",
      ".env": newSource(),
    });
    const refusal = await box.failure(main, "wt", "start", "task");
    expect(refusal).toMatchObject({ code: "database_shared", hint: expect.stringContaining("git rm --cached .env") });
    expect(box.git(main, "branch", "--list", "*task")).toBe("");
    const older = box.worktree(main, "older");
    expect((await box.failure(older, "env")).code).toBe("database_shared");
    mend(main);
    box.commit(main, files);
    box.git(older, "merge", "-q", "--no-edit", "main");
    await box.json(older, "env");
    for (const worktree of [older, await start(main, "task")]) {
      expect(await byHand(worktree, insert("own"))).toBe("own,seed");
      expect(box.git(worktree, "status", "--porcelain")).toBe("");
    }
    expect(await byHand(main)).toBe("seed");
  },
);

test.each(["!filter", "-filter"])(
  "a tracked .env with the attribute %s is refused, and left as it is",
  async (line) => {
    const env = newSource();
    const main = repository("", DATABASE, { ".gitignore": "", ".gitattributes": `.env ${line}\n`, ".env": env });
    expect((await box.failure(main, "wt", "start", "task")).code).toBe("database_shared");
    const older = box.worktree(main, "older");
    expect((await box.failure(older, "env")).code).toBe("database_shared");
    expect(read(older, ".env")).toBe(env);
  },
);

test("an [env] that names the source is refused outside the main checkout", async () => {
  const env = newSource();
  const main = repository(env, `[env]\n${env.replace(/=(.*)/, '="$1"')}${DATABASE}${TEST}`);
  expect((await run(main, "test")).reason.message).toContain("sets DATABASE_URL to the main checkout's own database");
  expect(await byHand(main)).toBe("seed");
});
