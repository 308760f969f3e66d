import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { mcpOverStdio } from "../../support/mcp.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { AS_AGENT, read, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();

const revision = (id, parent, label = "None") => ({
  [`db/versions/${id}_change.py`]: `"""Was:\ndown_revision = "older"\n"""\nrevision: str = '${id}'\ndown_revision: str | None = ${parent}  # "note"\nbranch_labels = ${label}\n`,
});
const django = (name, parents, more = "", label = "shop") => ({
  [`shop/migrations/${name}.py`]: `class Migration(migrations.Migration):\n${more}    dependencies = [\n        ("auth", "0001_initial"),\n${parents.map((parent) => `        ("${label}", "${parent}"),\n`).join("")}    ]\n`,
});
const rails = (name, folder = "migrate") => ({ [`db/${folder}/${name}.rb`]: `# ${name}` });
const prisma = (name, sql) => ({ [`prisma/migrations/${name}/migration.sql`]: sql });
const drizzle = (name, sql) => ({
  [`out/2026010100000${name}/migration.sql`]: sql,
  [`out/2026010100000${name}/snapshot.json`]: "{}",
});
const snapshot = (index, id, prevId) => ({
  [`drizzle/meta/000${index}_snapshot.json`]: JSON.stringify({ id, prevId }),
});
const asWindowsSaves = (files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, `\ufeff${text.replaceAll("\n", "\r\n")}`]));

const ROOT = revision("r", "None");
const INITIAL = django("0001_initial", []);
const sql = (a, b, expected) => [
  prisma("0_init", ""),
  prisma("1_a", a),
  prisma("2_b", b),
  expected && "prisma same_object",
];
const ADD_AGE = 'ALTER TABLE "User" ADD COLUMN "age" DECIMAL(3,1);';
const ADD_ROLE = 'ALTER TABLE "Team" ADD COLUMN     "role" "Role" NOT NULL;';
const TEAM_KEY = 'ALTER TABLE "Invite" ADD CONSTRAINT "k" FOREIGN KEY ("team") REFERENCES "Team"("slug");';

/** The shared files, what each of two branches changes (null deletes), and what collides. */
const CASES = {
  "Alembic: one parent": [ROOT, revision("a", "'r'"), asWindowsSaves(revision("b", '"r"')), "alembic same_parent"],
  "Alembic: two first revisions": [{}, revision("a", "None"), revision("b", "None"), "alembic same_parent"],
  "Alembic: one revision id": [
    ROOT,
    revision("a", "'r'"),
    { "db/versions/other.py": "revision = 'a'\ndown_revision = 'r'" },
    "alembic same_version",
  ],
  "Alembic: a head that the other merges": [
    { ...ROOT, ...revision("s", "None") },
    revision("a", "(\n 'r',\n 's',\n)"),
    revision("b", "'s'"),
    "alembic same_parent",
  ],
  "Alembic: a deleted parent": [
    { ...ROOT, ...revision("s", "'r'") },
    { "db/versions/s_change.py": null },
    revision("b", "'s'"),
    "alembic missing_parent",
  ],
  "Alembic: lines that were apart": [{ ...ROOT, ...revision("s", "None") }, revision("a", "'r'"), revision("b", "'s'")],
  "Alembic: a labelled line": [ROOT, revision("a", "'r'", "('billing',)"), revision("b", "'r'")],
  "Alembic: one builds on a copy of the other's": [
    ROOT,
    revision("a", "'r'"),
    { ...revision("a", "'r'"), ...revision("b", "'a'") },
  ],
  "Alembic: an old revision is edited": [ROOT, revision("r", "None\n# tidy"), revision("b", "'r'")],
  "Django: two leaves": [
    INITIAL,
    django("0002_a", ["0001_initial"]),
    asWindowsSaves(django("0002_b", ["0001_initial"])),
    "django same_parent",
  ],
  "Django: a label of its own": [
    INITIAL,
    django("0002_a", ["0001_initial"], "", "store"),
    { ...django("0002_a", ["0001_initial"], "", "store"), ...django("0003_b", ["0002_a"], "", "store") },
  ],
  "Django: a squash": [
    { ...INITIAL, ...django("0002_x", ["0001_initial"]) },
    django("0001_squashed", [], '    replaces = [("shop", "0001_initial"), ("shop", "0002_x")]\n'),
    django("0003_b", ["0002_x"]),
  ],
  "Django: a renamed parent": [
    INITIAL,
    { "shop/migrations/0001_initial.py": null, ...django("0001_first", [], "    atomic = False\n") },
    django("0002_b", ["0001_initial"]),
    "django same_parent, django missing_parent",
  ],
  "Django: two apps": [
    INITIAL,
    django("0002_a", ["0001_initial"]),
    { "blog/migrations/0001_initial.py": "class Migration(Base): pass" },
  ],
  "Rails: one version": [{}, rails("20260101_add_a"), rails("20260101_add_b"), "rails same_version"],
  "Rails: one name": [rails("1_init"), rails("20260101_add_a"), rails("20260102_add_a.engine"), "rails same_name"],
  "Rails: any order": [rails("1_init"), rails("20260102_add_a"), rails("20260101_add_b")],
  "Rails: two databases": [{}, rails("20260101_add_a"), rails("20260101_add_a", "queue_migrate")],
  "Prisma: one column": sql(
    ADD_AGE,
    '-- AlterTable\nALTER TABLE "public"."User" ADD COLUMN "bio" TEXT,\nADD COLUMN "age" INT;',
    true,
  ),
  "Prisma: one table": sql("CREATE TABLE `Tag` (`id` INT);", "create table Tag (name text);", true),
  "Prisma: a table that SQLite rebuilds": sql(
    ADD_AGE,
    'CREATE TABLE "new_User" (id INT); DROP TABLE "User"; ALTER TABLE "new_User" RENAME TO "User";',
    true,
  ),
  "Prisma: an index on a dropped column": sql(
    'CREATE UNIQUE INDEX "i" ON "User"("name");',
    'ALTER TABLE "User" DROP COLUMN "name";',
    true,
  ),
  "Prisma: a foreign key to a dropped table": sql('DROP TABLE "Old", "Team";', TEAM_KEY, true),
  "Prisma: a foreign key to a renamed table": sql(
    'CREATE TABLE "Invite" ("teamId" TEXT REFERENCES "public"."Team");',
    'ALTER TABLE "Team" RENAME TO "Group";',
    true,
  ),
  "Prisma: a foreign key to a dropped column": sql('ALTER TABLE "Team" DROP COLUMN "slug";', TEAM_KEY, true),
  "Prisma: a foreign key on a renamed column": sql('ALTER TABLE "Invite" RENAME COLUMN "team" TO "t";', TEAM_KEY, true),
  "Prisma: a foreign key to a table that gains a column": sql('ALTER TABLE "Team" ADD COLUMN "a" INT;', TEAM_KEY),
  "Prisma: a foreign key to a table that SQLite rebuilds": sql(
    'CREATE TABLE "new_Team" (id INT); DROP TABLE "Team"; ALTER TABLE "new_Team" RENAME TO "Team";',
    TEAM_KEY,
  ),
  "Prisma: a foreign key to a table of its own": sql(
    'DROP TABLE IF EXISTS "Team";',
    `CREATE TABLE IF NOT EXISTS "Team" ("slug" TEXT); ${TEAM_KEY}`,
  ),
  "Prisma: a column of a dropped type": sql('DROP TYPE "Role";', ADD_ROLE, true),
  "Prisma: a table with a dropped type": sql(
    'DROP TYPE "public"."Role";',
    'CREATE TABLE "Seat" ("price" DECIMAL(3,1), "roles" "Role"[]);',
    true,
  ),
  "Prisma: a column that changes to a renamed type": sql(
    'ALTER TYPE "Role" RENAME TO "Rank";',
    'ALTER TABLE "Team" ALTER COLUMN "type" SET DATA TYPE "Role";',
    true,
  ),
  "Prisma: a column of an enum that loses a value": sql(
    `CREATE TYPE "Role_new" AS ENUM ('A'); ALTER TYPE "Role" RENAME TO "Role_old";
     ALTER TYPE "Role_new" RENAME TO "Role"; DROP TYPE "Role_old";`,
    ADD_ROLE,
    true,
  ),
  "Prisma: a column of an enum that gains a value": sql(`ALTER TYPE "Role" ADD VALUE 'A';`, ADD_ROLE),
  "Prisma: a column that is only named as a dropped type": sql(
    'DROP TYPE "Role";',
    'ALTER TABLE "Team" ADD COLUMN "role" TEXT;',
  ),
  "Prisma: a column of a type of its own": sql(
    'ALTER TYPE "Rank" RENAME TO "Role"; DROP TYPE IF EXISTS "Role";',
    `DROP TYPE IF EXISTS "Role"; ALTER TYPE "Kind" RENAME TO "Role"; ${ADD_ROLE}`,
  ),
  "Prisma: two columns": sql(
    ADD_AGE,
    `/* ${ADD_AGE} */ ALTER TABLE "User" ADD COLUMN "bio" TEXT DEFAULT '; DROP TABLE "User"';`,
  ),
  "Prisma: two values of an enum": sql(`ALTER TYPE "Role" ADD VALUE 'A';`, `ALTER TYPE "Role" ADD VALUE 'B';`),
  "Prisma: both guarded": sql('CREATE SCHEMA IF NOT EXISTS "auth";', 'CREATE SCHEMA IF NOT EXISTS "auth";'),
  "Drizzle: one parent snapshot": [
    snapshot(0, "r", "0"),
    snapshot(1, "a", "r"),
    snapshot(1, "b", "r"),
    "drizzle same_parent",
  ],
  "Drizzle: a renumbered snapshot": [
    snapshot(0, "r", "0"),
    snapshot(1, "a", "r"),
    snapshot(2, "b", "r"),
    "drizzle same_parent",
  ],
  "Drizzle 1: one column": [
    drizzle("0_init", ""),
    drizzle("1_a", ADD_AGE),
    drizzle("2_b", ADD_AGE),
    "drizzle same_object",
  ],
  "Drizzle 1: two tables": [drizzle("0_init", ""), drizzle("1_a", ADD_AGE), drizzle("2_b", 'CREATE TABLE "tag" ();')],
};

/** The cases share one repository, each in a folder of its own. */
function writeCases(worktree, column) {
  for (const [index, files] of Object.values(CASES).entries()) {
    for (const [path, text] of Object.entries(files[column])) {
      if (text === null) rmSync(join(worktree, `case${index}`, path));
      else box.write(worktree, { [`case${index}/${path}`]: text });
    }
  }
}

function expectCases(conflicts, how, leftOut = /^$/) {
  const collisions = conflicts.flatMap(({ migrations }) => migrations ?? []);
  for (const [index, [name, [, , , expected]]] of Object.entries(CASES).entries()) {
    if (leftOut.test(name)) continue;
    const found = collisions.filter(({ files }) => files[0].startsWith(`case${index}/`));
    expect(found.map(({ tool, reason }) => `${tool} ${reason}`).join(", "), `${name}, ${how}`).toBe(expected || "");
  }
}

test("migrations collide by each tool's own rule: uncommitted, committed, and against what the base has gained", async () => {
  const main = repository();
  writeCases(main, 0);
  box.commit(main, {});
  const [a, b] = ["a", "b"].map((name) => box.worktree(main, name, {}));
  writeCases(a, 1);
  box.commit(a, {});
  writeCases(b, 2);
  expectCases(await box.json(main, "wt", "conflicts"), "uncommitted");
  box.commit(b, {});
  expectCases(await box.json(main, "wt", "conflicts"), "committed");
  box.git(main, "merge", "-q", "a");
  const conflicts = await box.json(main, "wt", "conflicts");
  expect(conflicts.map(({ a, b }) => `${a} ${b}`)).toEqual(["b main"]);
  expectCases(conflicts, "against the base");

  box.git(b, "merge", "-q", "-X", "ours", "main");
  const needsBothSides = /(deleted|renamed) parent|one parent snapshot|(Prisma|Drizzle 1): (one|a|an) /;
  expectCases(await box.json(main, "wt", "conflicts"), "after a sync", needsBothSides);
});

test.each([
  ["Prisma", prisma("0_init", ""), prisma("1_a", ADD_AGE), prisma("2_b", ADD_AGE)],
  ["Drizzle", drizzle("0_init", ""), drizzle("1_a", ADD_AGE), drizzle("2_b", ADD_AGE)],
])("%s's migrations are seen while each is an untracked folder", async (_, shared, ours, theirs) => {
  const main = repository(shared);
  box.write(box.worktree(main, "a", {}), ours);
  box.write(box.worktree(main, "b", {}), theirs);
  expect((await box.json(main, "wt", "conflicts"))[0].files).toEqual(
    [ours, theirs].map((files) => Object.keys(files)[0]),
  );
});

test("the warning and its fix reach the CLI, MCP, the briefing and the merge, and go once it is mended", async () => {
  const main = repository(ROOT);
  const [a, b] = ["a", "b"].map((name) => box.worktree(main, name, revision(name, "'r'")));
  const warned = [{ tool: "alembic", hint: expect.stringContaining("alembic merge heads") }];
  const { stdout } = await box.wts(main, "wt", "conflicts");
  expect(stdout).toContain("a conflicts with b\n  Alembic migrations collide");
  expect(stdout).toContain("db/versions/b_change.py");
  expect(stdout).toContain("alembic merge heads");
  const agent = await mcpOverStdio(box, b);
  expect((await agent.call("check_conflicts")).conflicts[0].migrations).toMatchObject(warned);
  expect((await agent.call("get_branch_context")).conflicts[0].migrations).toMatchObject(warned);

  expect((await box.json(main, "wt", "merge", a, "--squash")).migrationCollisions).toEqual([]);
  expect((await box.api("check_merge", { worktreePath: b })).body.migrationCollisions).toMatchObject(warned);
  expect((await box.wts(b, "wt", "merge", "--keep", AS_AGENT)).stdout).toContain("Warning: Alembic migrations collide");
  const merged = await box.json(main, "wt", "merge", b, "--keep");
  expect(merged.migrationCollisions).toMatchObject(warned);
  await box.json(main, "wt", "unmerge", "b");

  box.write(b, revision("b", "'a'"));
  expect(await box.json(main, "wt", "conflicts")).toEqual([]);
});

test("Git is asked nothing about migrations while no task has any, and only about what is new after an edit", async () => {
  await using box = new Sandbox();
  box.env.WORKTREE_SWITCHER_LOG = "debug";
  const main = box.repository("app", ROOT);
  const [a, b] = ["a", "b"].map((name) => box.worktree(main, name));
  await box.controller();
  const countReads = async () => {
    const readLog = () => read(box.stateDir, "controller.log");
    const { length } = readLog();
    await box.json(main, "wt", "conflicts");
    return (
      readLog()
        .slice(length)
        .match(/ git (ls-tree|cat-file --batch) /g)?.length ?? 0
    );
  };
  expect(await countReads()).toBe(0);
  box.commit(a, revision("a", "'r'"));
  box.commit(b, revision("b", "'r'"));
  expect(await countReads()).toBeGreaterThan(0);
  expect(await countReads()).toBe(0);
  box.commit(a, { "other.txt": "" });
  expect(await countReads()).toBeLessThanOrEqual(1);
});
