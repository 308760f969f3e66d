import { afterAll, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pointEnvFiles } from "../../../src/features/databases/env-files/point.ts";
import {
  parseDatabaseUrl,
  urlWithDatabase,
  urlWithoutPassword,
} from "../../../src/features/databases/source/address.ts";
import { readSource } from "../../../src/features/databases/source/source.ts";
import { Sandbox } from "../../support/sandbox.ts";

const box = new Sandbox();
afterAll(() => box[Symbol.asyncDispose]());
const main = box.repository("shop", { ".gitignore": ".env*\n" });
const task = box.worktree(main, "task");
const COPY = "shop_wts_task_0123456789";

test.each([
  ["postgresql+asyncpg://shop:p%40ss@localhost/DB", { engine: "postgres", port: 5432, user: "shop", password: "p@ss" }],
  ["postgres://u:a#b/c@d@[::1]:6543/DB?schema=app&sslmode=require", { host: "::1", port: 6543, password: "a#b/c@d" }],
  ["postgres:///DB?host=/var/run/postgresql", { host: "/var/run/postgresql", user: "" }],
  ["postgres://localhost/DB?host=db.invalid", { host: "db.invalid" }],
  ["jdbc:postgresql://localhost/DB?user=u&password=secret", { user: "u", password: "secret" }],
  ["mysql2://root@localhost/DB?socket=/tmp/mysql.sock", { engine: "mysql", host: "/tmp/mysql.sock" }],
  ["mysql+pymysql://root:secret@127.0.0.1:3307/DB?charset=utf8mb4", { engine: "mysql", port: 3307 }],
  ["file:DB?connection_limit=1", { engine: "sqlite" }],
  ["sqlite+aiosqlite:///DB", { engine: "sqlite" }],
  ["sqlite3:DB", { engine: "sqlite" }],
])("%s keeps all but its database", (text, address) => {
  const url = parseDatabaseUrl(text);
  expect(url.address).toMatchObject({ ...address, database: "DB" });
  expect(urlWithDatabase(url, "copy")).toBe(text.replace("DB", "copy"));
  expect(parseDatabaseUrl(urlWithoutPassword(text)).address).toEqual({ ...url.address, password: undefined });
});

test.each([
  "postgres://localhost",
  "postgres://a,b/shop",
  "postgres://localhost/x?dbname=shop",
  "sqlite:///:memory:",
  "redis://localhost/0",
])("%s names no database that could be copied", (text) => expect(parseDatabaseUrl(text)).toBeUndefined());

async function point(mains, own = mains) {
  writeFileSync(join(main, ".env"), mains, "latin1");
  writeFileSync(join(task, ".env"), own, "latin1");
  const source = await readSource(join(main, ".git"), "app", { variable: "URL", dir: "" });
  const warnings = await pointEnvFiles(source, COPY, task);
  return { warnings, text: readFileSync(join(task, ".env"), "latin1") };
}

// `@@` marks where the source's name stands, and must become the copy's.
test.each([
  ["a BOM and CRLF", "\xef\xbb\xbfURL=postgres://shop:shop@shop.localhost/@@\r\n\r\nNAME=shop\r\n"],
  [
    "export, quotes and comments",
    '# caf\xe9 URL=postgres://localhost/shop\nexport URL = "postgres://localhost/@@?application_name=shop" # shop',
  ],
  [
    "a second variable for the same database",
    "URL='postgres://localhost/@@'\nDIRECT=postgresql://127.0.0.1:5432/@@\nOTHER=postgres://localhost/shop_test\n",
  ],
  [
    "a name from another variable",
    "DB=@@\nHOST=localhost\nURL=postgres://$HOST:$${PORT:-5432}/$${DB}\n".replaceAll("$$", "$"),
  ],
  ["a whole value from another variable", "URL=$BASE\nBASE=postgres://localhost/@@\n"],
  ["a key over several lines", 'KEY="one\nURL=postgres://localhost/shop\n"\nURL=postgres://localhost/@@\n'],
])("with %s, only the database's name changes", async (_, marked) => {
  const [original, pointed] = ["shop", COPY].map((name) => marked.replaceAll("@@", name));
  expect(await point(original)).toEqual({ warnings: [], text: pointed });
  expect((await point(original, pointed)).text).toBe(pointed);
  expect((await point(original, marked.replaceAll("@@", "shop_wts_other_abcdefabcd"))).text).toBe(pointed);
});

test("a value that the user has edited stays, with a warning, and a missing one is added", async () => {
  const mains = "URL=postgres://localhost/shop\n";
  const edited = await point(mains, "URL=postgres://localhost/mine\n");
  expect(edited.text).toBe("URL=postgres://localhost/mine\n");
  expect(edited.warnings[0]).toContain("wts exec");
  expect((await point(mains, "A=1")).text).toMatch(new RegExp(`^A=1\n#.*\nURL=postgres://localhost/${COPY}\n$`));
});

test("the copy of another database whose name begins alike is left alone", async () => {
  const mains =
    "URL=postgres://localhost/my_application_development\nQUEUE=postgres://localhost/my_application_development_queue\n";
  const queue = "QUEUE=postgres://localhost/my_application_d_wts_task_abcdefabcd\n";
  expect((await point(mains, mains.replace(/QUEUE.*\n/, queue))).text).toBe(
    `URL=postgres://localhost/${COPY}\n${queue}`,
  );
});

test("a worktree whose first copy failed for a mistyped source is given the corrected one's", async () => {
  const { text } = await point(
    "URL=postgres://localhost/shop\n",
    "URL=postgres://localhost/shpo_wts_not_copied_abcdefabcd\n",
  );
  expect(text).toBe(`URL=postgres://localhost/${COPY}\n`);
});
