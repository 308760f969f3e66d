import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setupCommands } from "../../../src/system/dependencies/installs.ts";
import { appFiles, fetchText, freePort, Sandbox } from "../../support/sandbox.ts";

const box = new Sandbox();
afterAll(() => box[Symbol.asyncDispose]());
box.write(box.home, { ".npmrc": "offline=true\naudit=false\nfund=false\n" });

let count = 0;
const repository = (files) =>
  box.repository(`app${count++}`, { ".gitignore": "node_modules\n.env\n*.log\n", ...files });

/** With no name in package.json, npm writes the folder's name into the lock file. */
const NAMELESS = {
  ...appFiles("main"),
  "package.json": JSON.stringify({
    ...JSON.parse(appFiles()["package.json"]),
    name: undefined,
    dependencies: { left: "file:left" },
  }),
  "left/package.json": '{"name":"left","version":"1.0.0"}',
  "package-lock.json": JSON.stringify({
    name: "elsewhere",
    lockfileVersion: 3,
    packages: {
      "": { dependencies: { left: "file:left" } },
      left: { version: "1.0.0" },
      "node_modules/left": { resolved: "left", link: true },
    },
  }),
};

test.each([
  [{ "package-lock.json": "" }, "npm ci"],
  [{ "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile"],
  [{ "yarn.lock": "" }, "yarn install --frozen-lockfile"],
  [{ "yarn.lock": "", ".yarnrc.yml": "" }, "yarn install --immutable"],
  [{ "bun.lock": "" }, "bun install --frozen-lockfile"],
  [{ "web/package-lock.json": "", "api/uv.lock": "" }, "npm ci --prefix ./web; uv sync --frozen --directory ./api"],
  [
    { "poetry.lock": "" },
    "env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction",
  ],
  [{ "Gemfile.lock": "" }, "env BUNDLE_FROZEN=true bundle install"],
  [{ "composer.lock": "", "vendor/.gitkeep": "" }, "composer install --no-interaction"],
  [{ "composer.lock": "", "vendor/autoload.php": "" }, ""],
  [{ "package.json": "{}", "requirements.txt": "" }, ""],
])("the default set-up for %j", async (files, expected) => {
  const commands = await setupCommands(repository(files), undefined, ["web", "api"]);
  expect(commands.map((argv) => argv.join(" ")).join("; ")).toBe(expected);
});

test("up installs on a fresh clone, once, and no install changes a tracked file", async () => {
  const main = repository(NAMELESS);
  const port = await freePort();
  expect((await box.wts(main, "up", "--port", String(port))).stderr).toContain("Running npm ci");
  expect(await fetchText(`http://localhost:${port}`)).toBe("main");
  expect(box.git(main, "status", "--porcelain")).toBe("");
  expect((await box.wts(main, "up")).stderr).not.toContain("Running npm");

  const { path } = await box.json(main, "wt", "start", "task");
  expect(existsSync(join(path, "node_modules/left"))).toBe(true);
  expect(box.git(path, "status", "--porcelain")).toBe("");
  box.write(path, { "node_modules/.vite/kept": "" });
  await box.json(path, "wt", "setup");
  expect(existsSync(join(path, "node_modules/.vite/kept"))).toBe(true);
  expect(box.git(path, "status", "--porcelain")).toBe("");
  await box.json(main, "down");
});

test("up gives a main checkout that is in use only the set-up's installs, and any other checkout all of it", async () => {
  const setup = [
    ["npm", "ci", "--ignore-scripts"],
    ["sh", "-c", "echo fresh > .env"],
  ];
  const main = repository({ ...NAMELESS, ".worktree-switcher.toml": `[worktrees]\nsetup = ${JSON.stringify(setup)}` });
  box.write(main, { ".env": "mine\n" });
  expect((await box.wts(main, "up", "--port", String(await freePort()))).stderr).toContain(
    "Running npm ci --ignore-scripts",
  );
  expect(readFileSync(join(main, ".env"), "utf8")).toBe("mine\n");
  const plain = box.worktree(main, "plain");
  await box.json(plain, "up");
  expect(readFileSync(join(plain, ".env"), "utf8")).toBe("fresh\n");
  await box.json(main, "down");
});

test("a lock file that is behind package.json fails the install, and nothing is registered", async () => {
  const main = repository({ ...NAMELESS, "package-lock.json": '{"lockfileVersion":3,"packages":{"":{}}}' });
  expect(await box.failure(main, "up")).toMatchObject({
    code: "setup_failed",
    message: expect.stringContaining("npm ci"),
  });
  expect(box.git(main, "status", "--porcelain")).toBe("");
  expect((await box.json(main, "project", "list")).map(({ path }) => path)).not.toContain(main);
});

test("the user's setting leaves a package manager its own store", async () => {
  box.write(box.bin, { pnpm: '#!/bin/sh\necho "method: $pnpm_config_package_import_method" > pnpm.log\n' });
  const main = repository({ "pnpm-lock.yaml": "" });
  const method = async (name) =>
    readFileSync(join((await box.json(main, "wt", "start", name)).path, "pnpm.log"), "utf8");
  expect(await method("copied")).toBe("method: clone-or-copy\n");
  box.write(box.home, { [box.configFile]: '[worktrees]\ndependencies = "store"\n' });
  expect(await method("linked")).toBe("method: \n");
  rmSync(box.configFile);
});

test("npm's install gets no setting of pnpm's, which it would warn of", async () => {
  await using own = new Sandbox();
  own.write(own.bin, { npm: '#!/bin/sh\necho "$1: $npm_config_package_import_method" >> npm.log\n' });
  const setup = '[worktrees]\nsetup = [["npm", "ci"], ["npm", "run", "x"]]\n';
  const { path } = await own.json(own.repository("app", { ".worktree-switcher.toml": setup }), "wt", "start", "task");
  // A script may start pnpm.
  expect(readFileSync(join(path, "npm.log"), "utf8")).toBe("ci: \nrun: clone-or-copy\n");
});
