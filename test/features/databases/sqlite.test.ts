import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { linkSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/sandbox.ts";
import { DATABASE, insert, preset, querySqlite, read, SEED, sharedSandbox } from "./support.ts";

const { box, repository, start, byHand, run, receipt } = sharedSandbox();

const FILE = '[databases.app]\nfile = "app.db"\n';
const names = (...path) => querySqlite(join(...path), "select name from items").map(({ name }) => name);

/** Each transaction keeps the sum at zero, and checkpoints rewrite the main file all the time. */
const WRITER = `const db = new (require("bun:sqlite").Database)("app.db");
  db.run("pragma journal_mode = wal; pragma synchronous = off; pragma wal_autocheckpoint = 20");
  db.run("create table accounts (id integer primary key, balance int, filler blob)");
  db.run("insert into accounts with recursive n(i) as (values (1) union all select i + 1 from n limit 2000) select i, 0, randomblob(2000) from n");
  const change = db.query("update accounts set balance = balance + ? where id = ?");
  const transfer = db.transaction(() => [1, -1].map((amount) => change.run(amount, 1 + Math.floor(Math.random() * 2000))));
  transfer();
  console.log("writing");
  setInterval(() => Array.from({ length: 5 }, transfer), 1);`;

test("a file in WAL mode is copied whole while it is written, also where .worktreeinclude lists it", async () => {
  const main = repository("", FILE);
  const writer = box.spawn(main, [process.execPath, "-e", WRITER]);
  await until(() => writer.output.stdout.includes("writing"));
  for (const branch of ["a", "b", "included-a", "included-b"]) {
    if (branch === "included-a") box.commit(main, { ".worktreeinclude": "*.db*\n" });
    const task = await start(main, branch);
    expect(readdirSync(task).filter((name) => name.includes(".db"))).toEqual(["app.db"]);
    expect(querySqlite(join(task, "app.db"), "pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
    expect(querySqlite(join(task, "app.db"), "select sum(balance) as sum, count(*) as count from accounts")).toEqual([
      { sum: 0, count: 2000 },
    ]);
  }
  expect(writer.child.exitCode).toBeNull();
  writer.child.kill();
});

test("a file at a fixed path is the worktree's own through runs, a reset and a removal", async () => {
  const change = (name) => ["bun", "-e", `new (require("bun:sqlite").Database)("app.db").run("${insert(name)}")`];
  const main = repository(
    "",
    `${FILE}migrate = ${JSON.stringify(change("migrated"))}\n${preset("test", ...change("tested"))}`,
  );
  querySqlite(join(main, "app.db"), `${SEED}; pragma journal_mode = wal`);
  for (const suffix of ["-wal", "-shm"]) rmSync(join(main, `app.db${suffix}`), { force: true });
  const [files, bytes] = [readdirSync(main), readFileSync(join(main, "app.db"))];
  const task = await start(main, "task");
  querySqlite(join(task, "app.db"), insert("own"));
  for (const worktree of [main, task]) expect((await run(worktree, "test")).verified).toBe(true);
  expect(names(task, "app.db")).toEqual(["seed", "migrated", "own"]);

  const visitor = new Database(join(task, "app.db"));
  visitor.run(insert("visitor"));
  expect((await box.failure(task, "db", "reset")).code).toBe("database_in_use");
  visitor.close();
  await box.json(task, "db", "reset");
  expect(names(task, "app.db")).toEqual(["seed", "migrated"]);
  await box.json(main, "wt", "remove", "task");
  await box.json(main, "wt", "restore", "task");
  await box.json(task, "db", "reset", "--undo");
  expect(names(task, "app.db")).toEqual(["seed", "migrated", "own", "visitor"]);
  expect(readdirSync(main)).toEqual(files);
  expect(readFileSync(join(main, "app.db")).equals(bytes)).toBe(true);
});

test("a fresh clone has no file yet: a worktree starts with an empty one, and main gets none", async () => {
  const seed = ["bun", "-e", `new (require("bun:sqlite").Database)("app.db").run(${JSON.stringify(SEED)})`];
  const main = repository("", `${FILE}migrate = ${JSON.stringify(seed)}\n`);
  const task = await start(main, "task");
  expect(names(task, "app.db")).toEqual(["seed"]);
  await box.json(task, "db", "reset");
  expect(names(task, "app.db")).toEqual(["seed"]);
  expect(readdirSync(main)).not.toContain("app.db");
});

test("Prisma's relative URL is found beside its schema, and a file that is shared or not ignored is refused", async () => {
  const main = repository('DATABASE_URL="file:./dev.db"\n', '[databases.app]\nvariable = "DATABASE_URL"\n');
  box.write(main, { "prisma/schema.prisma": 'datasource db {\n  url = env("DATABASE_URL")\n}' });
  expect(readdirSync(join(await start(main, "early"), "prisma"))).toEqual(["dev.db"]);
  querySqlite(join(main, "prisma/dev.db"), SEED);
  const task = await start(main, "task");
  expect(names(task, "prisma/dev.db")).toEqual(["seed"]);
  expect(read(task, ".env")).toBe(read(main, ".env"));
  expect((await box.json(task, "env")).DATABASE_URL).toBe(`file:${task}/prisma/dev.db`);

  const linked = box.worktree(main, "linked");
  symlinkSync(join(main, "prisma"), join(linked, "prisma"));
  expect((await box.failure(linked, "env")).code).toBe("database_shared");
  expect((await box.failure(box.worktree(main, "open", { ".gitignore": "" }), "env")).code).toBe(
    "database_not_ignored",
  );
});

test("a .env that is a link to main's becomes the worktree's own", async () => {
  const source = join(box.home, "linked.db");
  querySqlite(source, SEED);
  const env = `DATABASE_URL=sqlite://${source}\n`;
  const main = repository(
    env,
    DATABASE + preset("test", "env", "-u", "DATABASE_URL", "bun", "sql.js", insert("tested")),
  );
  for (const link of [symlinkSync, linkSync]) {
    const worktree = box.worktree(main, link.name);
    link(join(main, ".env"), join(worktree, ".env"));
    await box.json(worktree, "env");
    expect(lstatSync(join(worktree, ".env")).isFile()).toBe(true);
    expect(await byHand(worktree, insert("own"))).toBe("own,seed");
    expect(read(main, ".env")).toBe(env);
  }
  const tested = box.worktree(main, "tested");
  box.write(tested, { ".env": env });
  expect((await run(tested, "test")).verified).toBe(true);
  expect(await byHand(main), "after a run that goes by a copied .env").toBe("seed");
});

test("a relative path out of the checkout is redirected, and a reset replaces a file that the application made", async () => {
  querySqlite(join(box.home, "outside.db"), SEED);
  const outer = repository("DATABASE_URL=sqlite://../outside.db\n", DATABASE + preset("test", "true"));
  const task = await start(outer, "task");
  expect(await byHand(task, insert("own"))).toBe("own,seed");
  expect(await byHand(outer)).toBe("seed");
  const { id } = await run(outer, "test");
  expect((await receipt(task, "test")).runId).toBe(id);

  const main = repository("DB_CONNECTION=sqlite\n", `${FILE}variable = "DB_DATABASE"\n`);
  querySqlite(join(main, "app.db"), SEED);
  const plain = box.worktree(main, "plain");
  querySqlite(join(plain, "app.db"), `${SEED}; ${insert("own")}`);
  await box.json(plain, "db", "reset");
  expect(names(plain, "app.db")).toEqual(["seed"]);
  expect((await box.json(plain, "env")).DB_DATABASE).toBe(join(plain, "app.db"));
  await box.json(plain, "db", "reset", "--undo");
  expect(names(plain, "app.db")).toEqual(["seed", "own"]);
});
