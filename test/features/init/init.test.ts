import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { appFiles, fetchText, freePort, Sandbox } from "../../support/sandbox.ts";
import { inTerminal } from "../../support/terminal.ts";

const CONFIG = ".worktree-switcher.toml";
const box = new Sandbox();
afterAll(() => box[Symbol.asyncDispose]());
box.write(box.home, { "tools/docker": "#!/bin/sh\nexit 1\n", "tools/redis-server": "#!/bin/sh\nexit 1\n" });
const WITH_TOOLS = { env: { PATH: `${box.home}/tools:${box.bin}` } };

let count = 0;
const repository = (files) => box.repository(`${count++}/shop`, { ".gitignore": ".env\nmaster.key\n", ...files });
const manifest = (scripts, dependencies) => JSON.stringify({ scripts, dependencies });
const read = (main, name = CONFIG) => readFileSync(join(main, name), "utf8");
/** As Windows tools save a file. */
const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

async function init(files, options = {}) {
  const main = repository(files);
  const report = await box.json(main, "init", options);
  return { main, ...report, notes: report.notes.join("\n"), config: JSON.parse(JSON.stringify(parse(read(main)))) };
}

const UV = ["uv", "run", "--frozen", "python"];
const ADDRESS = ["--host", "127.0.0.1", "--port", "{port}"];

test("Next.js with Prisma and a compose file: the database is copied, other services run per worktree, no secret is written", async () => {
  const { main, config, notes } = await init(
    {
      "package.json": manifest({ dev: "next dev", worker: "tsx worker.ts" }, { next: "16" }),
      "pnpm-lock.yaml": "",
      "prisma/schema.prisma": "",
      "prisma/migrations/migration_lock.toml": "",
      ".env": saved(`export DATABASE_URL="postgres://me:hunter2@localhost:5432/shop"
DIRECT_URL=\${DATABASE_URL}
TEST_DATABASE_URL=postgres://localhost/shop_test
REDIS_URL=redis://localhost:6380/2
SMTP_PORT=1025
AMQP_URL=amqp://me:hunter2@localhost:5672
`),
      "compose.yaml": saved(`x-common: &common { restart: always }
services:
  db: { <<: *common, image: "postgres:17", ports: ["5432:5432"] }
  cache: { image: "redis:8", ports: ["127.0.0.1:\${REDIS_PORT:-6380}:6379"] }
  mail: { image: axllent/mailpit, ports: [{ target: 1025, published: "1025" }, 8025] }
  rabbit: { image: rabbitmq, ports: ["5672:5672"] }
  app: { build: ., ports: ["3000:3000"] }
  admin: { image: adminer, profiles: [tools] }
`),
    },
    WITH_TOOLS,
  );
  expect(config).toEqual({
    projects: { shop: { needs: ["worker", "cache", "mail"] } },
    processes: { worker: { command: ["pnpm", "run", "worker"], needs: ["cache", "mail"] } },
    databases: { app: { variable: "DATABASE_URL", migrate: ["pnpm", "exec", "prisma", "migrate", "deploy"] } },
    compose: { services: ["cache", "mail"] },
    env: { REDIS_URL: "redis://127.0.0.1:{port.cache}/2", SMTP_PORT: "{port.mail:1025}" },
  });
  expect(read(main)).not.toContain("hunter2");
  expect(notes).toContain("`docker compose up -d db`");
  expect(notes).toContain("Left out of compose.yaml: rabbit.");
  expect(notes).toContain("pnpm is not on your PATH");
  expect(box.git(main, "status", "--porcelain")).toBe(`?? ${CONFIG}`);
});

test("FastAPI with uv, Alembic and Celery, beside a Vite front end", async () => {
  const { config, notes } = await init(
    {
      "backend/pyproject.toml": "",
      "backend/uv.lock": "",
      "backend/alembic.ini": "",
      "backend/app/main.py": "app = FastAPI()",
      "backend/app/worker.py": 'celery = Celery("shop")',
      "backend/.env.example":
        "DATABASE_URL=postgresql+asyncpg://u:p@localhost/shop\nCELERY_BROKER_URL=redis://localhost:6379/1\n",
      "frontend/package.json": manifest({ dev: "vite" }, { vite: "8" }),
      "frontend/package-lock.json": "",
      "frontend/.env": "VITE_API_URL=http://localhost:8000/api/v1/\n",
      "frontend/vite.config.ts": `export default { server: { proxy: { '/files': { target: 'http://localhost:8000', rewrite: strip } } } }`,
      "examples/demo/package.json": manifest({ dev: "vite" }),
    },
    WITH_TOOLS,
  );
  expect(config.projects).toEqual({
    backend: {
      dir: "backend",
      command: [...UV, "-m", "uvicorn", "app.main:app", "--reload", ...ADDRESS],
      needs: ["worker", "redis"],
    },
    frontend: {
      dir: "frontend",
      needs: ["backend", "redis"],
      env: { VITE_API_URL: "/api/v1" },
      mount: { "/api/v1": "backend", "/files": { project: "backend", strip: true } },
    },
  });
  expect(config.processes.worker.command.join(" ")).toStartWith(
    "uv run --frozen python -m celery -A app.worker:celery worker",
  );
  expect(config.processes.redis).toMatchObject({
    command: expect.arrayContaining(["redis-server", "{port}"]),
    ready: "tcp",
  });
  expect(config.env).toEqual({ CELERY_BROKER_URL: "redis://127.0.0.1:{port.redis}/1" });
  expect(config.databases.app).toEqual({
    variable: "DATABASE_URL",
    dir: "backend",
    migrate: [...UV, "-m", "alembic", "upgrade", "head"],
  });
  expect(notes).toContain("Copy backend/.env.example to backend/.env");
});

test("a workspace: its apps, its worker and Drizzle in a package, but not its libraries or turbo", async () => {
  const { config } = await init({
    "package.json": manifest({ dev: "turbo dev" }),
    "pnpm-workspace.yaml": "packages: [apps/*, packages/*]",
    "pnpm-lock.yaml": "",
    ".env": "POSTGRES_URL=postgres://localhost/shop\n",
    "apps/web ż'x/package.json": manifest({ dev: "next dev" }),
    "apps/api/package.json": manifest({ "start:dev": "nest start" }, { "@nestjs/core": "11" }),
    "apps/worker/package.json": manifest({ dev: "tsx watch ." }),
    "packages/ui/package.json": manifest({ dev: "tsup --watch" }),
    "packages/db/package.json": manifest({ dev: "drizzle-kit studio" }),
    "packages/db/drizzle.config.ts": "",
  });
  expect(config).toEqual({
    projects: {
      api: { dir: "apps/api", command: ["pnpm", "run", "start:dev"], needs: ["worker"] },
      "web-z-x": { dir: "apps/web ż'x", needs: ["worker"] },
    },
    processes: { worker: { dir: "apps/worker", command: ["pnpm", "run", "dev"] } },
    databases: {
      app: { variable: "POSTGRES_URL", migrate: ["sh", "-c", "cd ./packages/db && pnpm exec drizzle-kit push"] },
    },
  });
});

test("Rails: its database.yml, its Procfile and its ignored key", async () => {
  const { main, config } = await init({
    "bin/rails": "",
    "Gemfile.lock": "",
    "Procfile.dev": "web: bin/rails server -p 3000\ncss: bin/rails tailwindcss:watch\n",
    "config/master.key": "secret",
    "config/database.yml": `default: &default
  adapter: postgresql
  pool: <%= ENV.fetch("RAILS_MAX_THREADS") { 5 } %>
development:
  <<: *default
  database: shop_development
`,
  });
  expect(config).toEqual({
    projects: { shop: { command: ["bin/rails", "server", "-b", "127.0.0.1", "-p", "{port}"], needs: ["css"] } },
    processes: { css: { command: ["bin/rails", "tailwindcss:watch"] } },
    databases: {
      app: {
        variable: "DATABASE_URL",
        url: "postgresql:///shop_development",
        migrate: ["bin/rails", "db:migrate", "SCHEMA=/dev/null"],
      },
    },
  });
  expect(read(main, ".worktreeinclude")).toEndWith("\n.env*\n/config/master.key\n");
});

test("Laravel: a database named in parts, the queue and Vite, and no Redis that it does not use", async () => {
  const { config } = await init(
    {
      artisan: "",
      "composer.lock": "",
      "package.json": manifest({ dev: "vite" }, { vite: "8" }),
      ".env": "DB_CONNECTION=mysql\nDB_HOST=127.0.0.1\nDB_DATABASE=shop\nQUEUE_CONNECTION=database\nREDIS_PORT=6379\n",
    },
    WITH_TOOLS,
  );
  expect(Object.keys(config.processes)).toEqual(["worker", "vite"]);
  expect(config.databases.app).toEqual({
    variable: "DB_DATABASE",
    migrate: ["php", "artisan", "migrate", "--force"],
  });
  expect(config.worktrees.setup).toEqual([
    ["npm", "install", "--no-package-lock"],
    ["composer", "install", "--no-interaction"],
  ]);
});

test("Flask with requirements.txt gets a virtual environment, and a database elsewhere stays off", async () => {
  const { main, config, notes } = await init({
    "requirements.txt": "flask",
    "app.py": "app = Flask(__name__)",
    Procfile: "web: gunicorn app:app\nworker: dramatiq tasks\nrelease: flask db upgrade\n",
    ".env": "DATABASE_URL=postgres://db.example.com/shop\n",
  });
  expect(config.projects.shop.command[0]).toBe(".venv/bin/python");
  expect(config.processes).toEqual({ worker: { command: [".venv/bin/dramatiq", "tasks"] } });
  expect(config.worktrees.setup).toEqual([
    ["python3", "-m", "venv", ".venv"],
    [".venv/bin/python", "-m", "pip", "install", "-r", "requirements.txt"],
  ]);
  expect(config.databases).toBeUndefined();
  expect(read(main)).toContain('# [databases.app]\n# variable = "DATABASE_URL"');
  expect(notes).toContain("allowed_hosts");
  expect(notes).toContain("Add .venv/ to .gitignore");
});

test("a new virtual environment takes the name that the repository ignores", async () => {
  const files = { "requirements.txt": "flask", "app.py": "app = Flask(__name__)", ".gitignore": "venv\n" };
  const { config, notes } = await init(files);
  expect(config.projects.shop.command[0]).toBe("venv/bin/python");
  expect(config.worktrees.setup[0]).toEqual(["python3", "-m", "venv", "venv"]);
  expect(notes).not.toContain(".gitignore");
});

test("Django with a virtual environment that nothing describes keeps it, and its SQLite file is found", async () => {
  const { config, notes } = await init({
    "manage.py": "",
    "shop/settings.py": 'DATABASES = {"default": {"NAME": BASE_DIR / "db.sqlite3"}}',
    "venv/bin/python": "",
  });
  expect(config.projects.shop).toEqual({});
  expect(config.databases.app.file).toBe("db.sqlite3");
  expect(notes).toContain("db.sqlite3 is not there yet");
  expect(notes).toContain("Nothing says how to make venv again");
});

test("no login or token in a URL gets into the config, from a .env or from its example", async () => {
  const urls = ["http://hunter2@localhost:9000/1", "http://localhost:9000/hooks/hunter2-0123456789abcdef"];
  const files = { ...appFiles(), "compose.yaml": "services:\n  store: { image: minio, ports: ['9000:9000'] }\n" };
  for (const file of [".env", ".env.example"]) {
    const values = [...urls, "http://me:hunter2@localhost:9000", "http://localhost:9000/bucket"];
    const { config } = await init(
      { ...files, [file]: values.map((url, n) => `URL${n}=${url}\n`).join("") },
      WITH_TOOLS,
    );
    expect(config.env).toEqual({ URL3: "http://127.0.0.1:{port.store}/bucket" });
  }
});

test.each([
  ["Django's settings", { "manage.py": "", "shop/settings.py": 'DATABASES = {"default": {"NAME": "shop"}}' }],
  ["alembic.ini", { "alembic.ini": "sqlalchemy.url = postgresql://localhost/shop", "alembic/env.py": "" }],
])("no migration is written that %s would lead to the main checkout's database", async (place, files) => {
  const { config, notes } = await init({ ...files, ".env": "POSTGRES_DB=shop\n" });
  expect(config.databases.app).toEqual({ variable: "POSTGRES_DB" });
  expect(notes).toContain(`named in ${place}`);
});

test("Prisma's client is generated, unless it is committed", async () => {
  const files = {
    "package.json": manifest({ dev: "next dev" }),
    "prisma/schema.prisma": 'generator client {\n  output = "../generated"\n}',
    ".env": "DATABASE_URL=postgres://localhost/shop\n",
  };
  const { migrate } = (await init(files)).config.databases.app;
  expect(migrate).toEqual(["sh", "-c", "npx --no-install prisma generate && npx --no-install prisma db push"]);
  expect((await init({ ...files, "generated/client.ts": "" })).config.databases.app.migrate[0]).toBe("npx");
});

test("Prisma 8 gets its own commands, none of which writes to the checkout", async () => {
  const files = {
    "package.json": manifest({ dev: "next dev" }, { "@prisma/orm-postgres": "8" }),
    "prisma.config.ts": "",
    ".env": "DATABASE_URL=postgres://localhost/shop\n",
  };
  const migrate = async (more) => (await init({ ...files, ...more })).config.databases.app.migrate.join(" ");
  expect(await migrate()).toBe("npx --no-install prisma db update --db {db.app}");
  expect(await migrate({ "migrations/app/1_items/migration.json": "" })).toBe("npx --no-install prisma db migrate");
});

test("a new Laravel app has neither its SQLite file nor a lock file yet", async () => {
  const { config, notes } = await init({ artisan: "", "composer.json": "{}", ".env.example": "DB_CONNECTION=sqlite" });
  expect(config.databases.app.file).toBe("database/database.sqlite");
  expect(notes).toContain("it has no composer.lock");
});

test("a name that Ruby computes is not guessed", async () => {
  const yaml = "development:\n  adapter: postgresql\n  database: shop_<%= Rails.env %>\n";
  expect((await init({ "bin/rails": "", "config/database.yml": yaml })).config.databases).toBeUndefined();
});

test("a Procfile's lines and a folder's name stay text, in the config and in the terminal", async () => {
  const dir = 'a"\\ \x1b]0;x\x07\n[env]';
  const line = `echo "\x1b[2J\x7f" # ''' \\`;
  const files = { [`${dir}/Procfile`]: `web: ${line}`, "requirements.txt": "", Procfile: "worker: sh run.sh" };
  const { main, config } = await init(files);
  expect(Object.values(config.projects)).toEqual([
    expect.objectContaining({ dir, command: ["sh", "-c", expect.stringContaining(line)] }),
  ]);
  expect(config.processes.worker.command).toEqual(["sh", "run.sh"]);
  expect((await box.wts(main, "init", "--dry-run")).stdout).not.toContain("\x1b");
});

test("Ctrl-D at the offer writes no config", async () => {
  const main = repository({ ...appFiles("main"), Procfile: "worker: sleep 600\n" });
  const terminal = inTerminal(box, main, ["up", "--port", String(await freePort())]);
  await terminal.shows("Write this config?");
  terminal.press("C-d");
  await terminal.shows("exit 0");
  expect(existsSync(join(main, CONFIG))).toBe(false);
  await box.json(main, "down");
});

test("an app that runs only in containers is served by its service", async () => {
  const { config } = await init({
    "docker/compose.dev.yml": "services:\n  web: { build: .., ports: ['8080:80'] }\n  db: { image: mysql }\n",
  });
  expect(config).toEqual({
    projects: { web: { service: "web", needs: ["db"] } },
    compose: { services: ["db"], files: ["docker/compose.dev.yml"] },
  });
});

test("a config is never replaced: one's own, the main checkout's, or a link to nowhere", async () => {
  const { main, path, notes } = await init({});
  expect(path).toBe(join(main, CONFIG));
  expect(notes).toContain("No dev server was found");
  box.write(main, { [CONFIG]: "broken = [" });
  expect((await box.failure(main, "init")).code).toBe("config_exists");
  expect(read(main)).toBe("broken = [");

  const other = repository(appFiles());
  const task = box.worktree(other, "task");
  expect((await box.wts(task, "init", "--dry-run")).stdout).toContain("[projects.shop]");
  symlinkSync("elsewhere", join(other, CONFIG));
  for (const checkout of [other, task])
    expect((await box.failure(checkout, "init")).message).toContain(join(other, CONFIG));
  expect(existsSync(join(other, "elsewhere"))).toBe(false);
  expect(box.git(task, "status", "--porcelain")).toBe("");
});

test("a file that cannot be read, or a change since the preview, is named and nothing is written", async () => {
  const main = repository({ ...appFiles(), "compose.yaml": "services: [" });
  expect((await box.failure(main, "init")).message).toContain("compose.yaml cannot be read");
  box.commit(main, { "compose.yaml": "" });
  const { version } = await box.json(main, "init", "--dry-run");
  box.commit(main, { Procfile: "worker: ./unseen" });
  const { id } = await box.json(main, "project", "add", ".", "--port", String(await freePort()));
  expect((await box.api("init", { projectId: id, expectedVersion: version })).body.error.code).toBe("proposal_changed");
  expect(box.git(main, "status", "--porcelain")).toBe("");
  expect((await box.failure(box.home, "init")).code).toBe("not_a_repository");
});

test("the first up offers the config, and asks only in a terminal", async () => {
  const files = { ...appFiles("main"), Procfile: "worker: sleep 600\n" };
  const piped = repository(files);
  expect((await box.wts(piped, "up", "--port", String(await freePort()))).stderr).toContain("`wts init`");
  expect(existsSync(join(piped, CONFIG))).toBe(false);
  expect((await box.wts(piped, "up")).stderr).not.toContain("`wts init`");
  await box.json(piped, "down");

  const main = repository(files);
  const port = await freePort();
  const terminal = inTerminal(box, main, ["up", "--port", String(port)]);
  expect(await terminal.shows("Write this config?")).toContain("[processes.worker]");
  terminal.press("Enter");
  await terminal.shows("exit 0");
  expect(await fetchText(`http://localhost:${port}`)).toBe("main");
  expect(await box.json(main, "ps")).toContainEqual(expect.objectContaining({ name: "worker", state: "running" }));
  await box.json(main, "down");
});

test("a server that fails is not said to clash with the worktree's own process", async () => {
  const listen = ["node", "-e", "net.createServer().listen({port}, '127.0.0.1')"];
  const main = repository({
    [CONFIG]: `[projects.broken]\ncommand = ["false"]\nneeds = ["store"]
[processes.store]\ncommand = ${JSON.stringify(listen)}\nready = "tcp"`,
  });
  const error = await box.failure(main, "up", "--port", String(await freePort()));
  expect(error.code).toBe("server_failed");
  expect(error.message).not.toContain("Another server");
  await box.json(main, "down");
});

test("a tracked .env gets a note with the fix only if a worktree's cannot be led to its own database", async () => {
  const app = { ".gitignore": "", "package.json": manifest({ dev: "next dev" }, { next: "16" }) };
  for (const [url, attributes, isShared] of [
    ["postgres://localhost/shop", ".env filter=git-crypt", true],
    ["postgres://localhost/shop", "", false],
    ["file:./dev.db", ".env filter=git-crypt", false],
  ]) {
    const { config, notes } = await init({ ...app, ".gitattributes": attributes, ".env": `DATABASE_URL=${url}\n` });
    expect(config.databases.app).toEqual({ variable: "DATABASE_URL" });
    expect(notes.includes("git rm --cached .env")).toBe(isShared);
  }
});
