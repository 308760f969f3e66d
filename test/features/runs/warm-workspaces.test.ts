import { beforeAll, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isInstaller } from "../../../src/features/runs/checkout/warm/installers.ts";
import { readInstallFields } from "../../../src/features/runs/checkout/warm/manifests.ts";
import { findInstalls } from "../../../src/system/dependencies/installs.ts";
import { isRunning, until } from "../../support/sandbox.ts";
import { REQUIRES_TEST, sharedSandbox } from "./support.ts";

const { box, repository, call, submit, ended, read, run, merge } = sharedSandbox();

const LOCK = { "package-lock.json": "{}", ".gitignore": "node_modules\nout\n.venv\n.env\n" };
const SYNC = '[worktrees]\nsetup = [["uv", "sync"]]\n';

const hasInstalled = ({ tail }) => tail.some((line) => /\$ (npm|uv) /.test(line));
const atHead = (main, preset = "test") => run(main, preset, { commit: "HEAD" });
const workspaceOf = ({ tail }) => dirname(tail.findLast((line) => line.endsWith("/checkout")));

/** An installer that does what the repository's install.sh says, for the cases that no real one shows at will. */
const scriptedInstaller = (comment = "") => ({ uv: `#!/bin/sh\n# ${comment}\n. ./install.sh\n` });

function scripted(commands, script = "mkdir .venv; echo installed > .venv/lib", files = {}) {
  return repository(
    commands,
    { ".gitignore": LOCK[".gitignore"], "uv.lock": "1", "install.sh": script, ...files },
    SYNC,
  );
}

beforeAll(() => {
  box.addPrograms("ln");
  box.write(box.home, { ".npmrc": "offline=true\naudit=false\nfund=false\n" });
  box.write(box.bin, scriptedInstaller());
});

test("merges share one npm install, with workspace packages at their new code, until the lock file changes", async () => {
  const main = repository(
    { test: "grep -q good node_modules/left/index.js" },
    {
      ...LOCK,
      "package.json": JSON.stringify({ name: "app", workspaces: ["packages/*"], scripts: { prepare: "true" } }),
      "packages/left/package.json": JSON.stringify({ name: "left", version: "1.0.0" }),
      "packages/left/index.js": "good",
    },
    REQUIRES_TEST,
  );
  await box.spawn(main, ["npm", "install", "--package-lock-only"]).done;
  box.commit(main, {});
  const gate = async (name, files) => {
    box.worktree(main, name, files);
    const state = await merge(main, name);
    const [latest] = (await call("list_test_runs", { worktreePath: `${main}-${name}` })).runs;
    return { state, installed: hasInstalled(await read(latest)) };
  };
  expect(await gate("first", { "a.txt": "" })).toEqual({ state: "merged", installed: true });
  expect(
    await gate("second", {
      "b.txt": "",
      "packages/left/b.js": "",
      "packages/left/package.json": JSON.stringify({
        name: "left",
        version: "1.0.0",
        description: "Left",
        scripts: { test: "a" },
      }),
    }),
  ).toEqual({
    state: "merged",
    installed: false,
  });
  const broken = await gate("broken", { "packages/left/index.js": "bad" });
  expect(broken.installed).toBe(false);
  expect(broken.state).not.toBe("merged");
  const lock = `${readFileSync(join(main, "package-lock.json"))}\n`;
  expect(await gate("relocked", { "package-lock.json": lock })).toEqual({ state: "merged", installed: true });
  expect((await box.wts(main, "disk")).stdout).toContain("Installs that are kept for merges take another");
});

test("what a real install script generates is made again when what it read changes", async () => {
  const postinstall =
    "mkdir -p node_modules; cat schema.txt > node_modules/client; [ ! -e flag ] || echo on >> node_modules/client";
  const manifest = JSON.stringify({ name: "app", scripts: { postinstall } });
  const main = repository(
    { test: "cat node_modules/client" },
    { ...LOCK, "package.json": manifest, "schema.txt": "1\n" },
  );
  await box.spawn(main, ["npm", "install", "--package-lock-only", "--ignore-scripts"]).done;
  box.commit(main, {});
  await atHead(main);
  box.commit(main, { "code.txt": "two" });
  expect(hasInstalled(await atHead(main))).toBe(false);
  box.commit(main, { "schema.txt": "2\n" });
  expect((await atHead(main)).tail.at(-1)).toBe("2");
  box.commit(main, { flag: "" });
  expect((await atHead(main)).tail.at(-1)).toBe("on");
});

test("an edit of a manifest installs again only where the install could go by it", async () => {
  let manifest = { name: "app", scripts: { postinstall: "npm run make", make: "mkdir -p node_modules", test: "a" } };
  const main = repository({ test: "true" }, { ...LOCK, "package.json": JSON.stringify(manifest) });
  await box.spawn(main, ["npm", "install", "--package-lock-only", "--ignore-scripts"]).done;
  const edit = (fields, scripts = {}) => {
    manifest = { ...manifest, ...fields, scripts: { ...manifest.scripts, ...scripts } };
    box.commit(main, { "package.json": JSON.stringify(manifest, null, 2) });
    return atHead(main);
  };
  await edit({});
  expect(hasInstalled(await edit({ description: "new" }, { test: "b", lint: "c" }))).toBe(false);
  const reading = await edit({}, { make: "mkdir -p node_modules; cp package.json node_modules/copy" });
  expect(hasInstalled(reading), "a script behind the install script").toBe(true);
  expect(hasInstalled(await edit({ description: "newer" })), "a field that it may read").toBe(true);
  expect((await edit({ dependencies: { unlocked: "1.0.0" } })).reason.code).toBe("setup_failed");
});

test.each([
  ["package.json", '{"description":"OLD","main":"OLD","jest":{"a":"OLD"},"scripts":{"test":"OLD"}}', false],
  ["package.json", '{"dependencies":{"left":"OLD"}}', true],
  ["package.json", '{"packageManager":"OLD"}', true],
  ["package.json", '{"fieldOfSomePackage":"OLD"}', true],
  ["package.json", '{"scripts":{"preinstall":"OLD"}}', true],
  ["package.json", '{"description":"OLD",}', true],
  ["pyproject.toml", '# OLD\n[project]\ndescription = "OLD"\n[tool.pytest.ini_options]\naddopts = "OLD"', false],
  ["pyproject.toml", '[project]\ndependencies = ["OLD"]', true],
  ["pyproject.toml", '[tool.uv]\nindex-url = "OLD"', true],
  ["composer.json", '{"description":"OLD","scripts":{"test":"OLD"}}', false],
  ["composer.json", '{"scripts":{"post-install-cmd":"OLD"}}', true],
])("in %s, an edit of %j bears on an install: %p", (name, text, bears) => {
  const [before, after] = [text, text.replaceAll("OLD", "NEW")].map((content) => {
    box.write(box.root, { [name]: content });
    return JSON.stringify(readInstallFields(box.root, name, { whole: [], words: [], hasRunCode: false })) ?? content;
  });
  expect(before !== after).toBe(bears);
});

test("nothing that a run leaves reaches the next one, which still does not install", async () => {
  const store = join(box.home, "store");
  box.write(store, { linked: "from the store\n" });
  const install = `mkdir -p .venv/a .venv/b .venv/c; echo a > .venv/a/f; echo b > .venv/b/f; echo c > .venv/c/f
    echo good > .venv/lib; echo x > .venv/gone; echo x > .venv/mode; ln ${store}/linked .venv/linked; ln -s lib .venv/link`;
  const main = scripted(
    {
      test: "ls -A . .. .git/hooks; ls ../.. | grep node_modules; ls -lR .venv; grep -R . .venv; git config -l --local; git for-each-ref; pwd",
      meddle: `cp -p .venv/lib time; echo evil > .venv/lib; touch -r time .venv/lib; rm time .venv/gone; chmod +x .venv/mode
        echo evil >> .venv/linked; ln -sf a/f .venv/link; mv .venv/a .venv/x; mv .venv/b .venv/a; mv .venv/x .venv/b
        rm -r .venv/c; ln -s ${store} .venv/c; mkdir -p .venv/cache out .git/hooks; touch .venv/cache/x out/x .git/hooks/x
        git config core.hooksPath out; git branch stray; mkdir ../node_modules ../../node_modules`,
      wipe: `rm -r .venv; ln -s ${store} .venv`,
    },
    install,
  );
  const seen = ({ tail }) =>
    tail
      .slice(tail.indexOf(".:"))
      .map((line) => line.replace(/\w{3} +\d+ \d\d:\d\d/, ""))
      .sort();
  const first = await atHead(main);
  expect(first.tail).toContain(".venv/lib:good");
  for (const preset of ["meddle", "wipe"]) {
    expect((await atHead(main, preset)).outcome).toBe("passed");
    const next = await atHead(main);
    expect(seen(next), preset).toEqual(seen(first));
    expect(hasInstalled(next), preset).toBe(false);
    expect(next.verified, preset).toBe(true);
  }
  expect(readFileSync(join(store, "linked"), "utf8")).toBe("from the store\n");

  writeFileSync(join(store, "linked"), "changed in the store\n");
  await atHead(main, "wipe");
  expect(hasInstalled(await atHead(main))).toBe(true);
});

test("an install is made again for each thing that could change it", async () => {
  const python = join(box.home, "python");
  box.write(box.home, { python: "3.12" });
  const script = `mkdir .venv; cat .env > .venv/lib; ls plugins >> .venv/lib; ln -s ${python} .venv/python`;
  const main = scripted({ test: "true" }, script, { "plugins/a": "", ".env": "A=1" });
  const config = readFileSync(join(main, ".worktree-switcher.toml"), "utf8");
  const changes = {
    "an included file that it read": () => box.write(main, { ".env": "A=2" }),
    "a folder that it listed": () => box.commit(main, { "plugins/b": "" }),
    "a new patch": () => box.commit(main, { "patches/left.patch": "" }),
    "a new manifest": () => box.commit(main, { "lib/pyproject.toml": "" }),
    "the command": () => box.commit(main, { ".worktree-switcher.toml": config.replace('"sync"', '"sync", "--dev"') }),
    "a variable that it gets": () => box.commit(main, { ".worktree-switcher.toml": `${config}[env]\nMODE = "x"\n` }),
    "the installer": () => box.write(box.bin, scriptedInstaller("newer")),
    "the user's settings": () => box.write(box.home, { ".config/uv/uv.toml": "offline = true" }),
    "a program that it links to": () => box.write(box.home, { python: "3.13.1" }),
  };
  await atHead(main);
  for (const [name, change] of Object.entries(changes)) {
    change();
    expect(hasInstalled(await atHead(main)), name).toBe(true);
  }
  box.commit(main, {
    ...{ "code.txt": "two", "plugins/a": "not read", "tool/__init__.py": "" },
    ".worktree-switcher.toml": `${config}[env]\nMODE = "x"\n[presets.lint]\ncommand = ["true"]\n`,
  });
  expect(hasInstalled(await atHead(main))).toBe(false);
});

test("an install is made again for a change in what it only asked about, or copied without a trace", async () => {
  const script = `mkdir -p .venv/left; cat setup.py; dd if=left/package.json of=.venv/left/package.json
    dd if=left/index.js iflag=noatime of=.venv/left/index.js`;
  const files = { "setup.py": "", marker: "", "left/package.json": '{"name":"left"}', "left/index.js": "1" };
  const withOwnCode = scripted({ test: "true" }, script, files);
  const plain = scripted({ test: "true" }, script.replace("cat setup.py;", "cat pyproject.toml;"), {
    ...files,
    "pyproject.toml": "",
    "src/app/__init__.py": "",
  });
  const changes = {
    "whether a file is empty": [withOwnCode, { marker: "now" }],
    "a file of a copied package": [plain, { "left/index.js": "2" }],
    "a new file in a copied package": [plain, { "left/new.js": "" }],
    "the Python packages that a build looks for": [plain, { "src/other/__init__.py": "" }],
  };
  box.addPrograms("dd");
  await atHead(withOwnCode);
  await atHead(plain);
  for (const [name, [main, change]] of Object.entries(changes)) {
    box.commit(main, change);
    expect(hasInstalled(await atHead(main)), name).toBe(true);
  }
  box.commit(plain, { "src/app/__init__.py": "edited", "src/app/new.py": "" });
  expect(hasInstalled(await atHead(plain))).toBe(false);
});

test("runs that take turns in a workspace have different names, so they share no queue or table", async () => {
  const main = scripted({ test: "echo $WTS_WORKTREE; echo $WTS_WORKTREE_SQL; pwd" });
  const [first, second] = [await atHead(main), await atHead(main)];
  expect(workspaceOf(second)).toBe(workspaceOf(first));
  expect(second.tail.at(-3)).not.toBe(first.tail.at(-3));
  expect(second.tail.at(-2)).not.toBe(first.tail.at(-2));
});

test("every detected install that fills a folder is kept, and no command that does more or installs elsewhere", async () => {
  for (const file of [
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "bun.lock",
    "uv.lock",
    "poetry.lock",
    "requirements.txt",
    "composer.lock",
  ]) {
    const root = join(box.home, `with-${file}`);
    box.write(root, { [file]: "", [`api/${file}`]: "" });
    const commands = (await findInstalls(root, ["api"])).flatMap((install) => install.commands);
    expect(commands.length, file).toBeGreaterThan(1);
    for (const argv of commands) expect(isInstaller(argv), argv.join(" ")).toBe(true);
  }
  for (const line of [
    "npm run install",
    "npm install-test",
    "yarn build",
    "npm i -g x",
    "npm ci --prefix=/opt",
    "pip install x",
    "poetry install",
    "sh -c npm ci",
  ])
    expect(isInstaller(line.split(" ")), line).toBe(false);
});

test("a set-up's other commands run each time, on a clean install", async () => {
  const setup = '[worktrees]\nsetup = [["uv", "sync"], ["sh", "-c", "cat code.txt >> .venv/lib"]]\n';
  const main = repository(
    { test: "cat .venv/lib" },
    { ...LOCK, "install.sh": "mkdir .venv; echo lib > .venv/lib" },
    setup,
  );
  await atHead(main);
  box.commit(main, { "code.txt": "two\n" });
  const second = await atHead(main);
  expect(second.tail.slice(-2)).toEqual(["lib", "two"]);
  expect(hasInstalled(second)).toBe(false);
});

test("an install that fails, is cancelled or rewrites the source is not kept", async () => {
  const mode = join(box.home, "mode");
  const main = scripted({ test: "true" }, `mkdir .venv; echo begun; . ${mode}`);
  writeFileSync(mode, "exit 1");
  expect((await atHead(main)).reason.code).toBe("setup_failed");
  writeFileSync(mode, "sleep 600");
  const slow = await submit(main, "test", { commit: "HEAD" });
  await until(async () => (await read(slow)).tail.includes("begun"));
  await call("cancel_test_run", { runId: slow.id });
  writeFileSync(mode, "echo other > code.txt");
  expect((await atHead(main)).tail.join("\n")).toContain("not kept for later runs: it changed code.txt");
  writeFileSync(mode, "true");
  expect(hasInstalled(await atHead(main))).toBe(true);
});

test("a daemon that has left its session, its folder and its environment ends with its run", async () => {
  const pidFile = join(box.home, "daemon.pid");
  const daemon = `env -i ${box.bin}/setsid ${box.bin}/sh -c 'echo $$ > ${pidFile}; exec ${box.bin}/sleep 600' >/dev/null 2>&1 &`;
  const main = scripted({ test: `(cd /; ${daemon}); until [ -s ${pidFile} ]; do sleep 0.02; done` });
  expect((await atHead(main)).outcome).toBe("passed");
  expect(await isRunning(Number(readFileSync(pidFile, "utf8")))).toBe(false);
});

test("a workspace that a process from outside still stands in is not used again", async () => {
  const main = scripted({ test: "pwd" });
  const first = workspaceOf(await atHead(main));
  const { child, done } = box.spawn(first, ["sleep", "600"]);
  expect(workspaceOf(await atHead(main))).toBe(first);
  expect(workspaceOf(await atHead(main))).not.toBe(first);
  child.kill();
  await done;
});

test.each([
  ["an install that is not kept", [["uv", "sync"]], "echo changed >> code.txt"],
  ["a command that is no plain install", [["sh", "install.sh"]], ""],
])("a run cannot write to a package store through the hard links of %s", async (_, setup, more) => {
  const store = join(box.root, "linking-store");
  box.write(store, { lib: "good\n" });
  const files = { ...LOCK, "install.sh": `mkdir .venv; ln ${store}/lib .venv/lib; ${more}` };
  const config = `[worktrees]\nsetup = ${JSON.stringify(setup)}\n`;
  const main = repository({ test: "cat .venv/lib; echo left >> .venv/lib" }, files, config);
  expect((await atHead(main)).tail.at(-1)).toBe("good");
  expect(readFileSync(join(store, "lib"), "utf8")).toBe("good\n");
});

test("two runs at once have a workspace each, and a crash loses only the one in use", async () => {
  const go = join(box.home, "go");
  const main = scripted({
    test: "cat .venv/lib",
    held: `echo evil > .venv/lib; pwd; until [ -e ${go} ]; do sleep 0.02; done`,
  });
  const other = box.worktree(main, "other", {});
  await call("set_test_limits", { parallel: 2, minFreeMegabytes: 0 });
  await atHead(main);
  const held = await submit(main, "held", { commit: "HEAD" });
  await until(async () => (await read(held)).tail.at(-1)?.endsWith("/checkout"));
  const inUse = workspaceOf(await read(held));
  expect((await atHead(other)).tail.at(-1)).toBe("installed");

  await box.killController();
  expect((await ended(held)).outcome).toBe("interrupted");
  expect(existsSync(inUse)).toBe(false);
  const after = await atHead(main);
  expect(after.tail.at(-1)).toBe("installed");
  expect(hasInstalled(after)).toBe(false);
});

test("kept installs go when they are old, past the limit, or their repository or project is gone", async () => {
  const big = "mkdir .venv; head -c 300000 /dev/zero > .venv/lib";
  const keep = async () => {
    const main = scripted({ test: "pwd" }, big, { "package.json": '{"scripts":{"dev":"true"}}' });
    return { main, folder: workspaceOf(await atHead(main)) };
  };
  const [old, deleted, removed, older, newer] = [await keep(), await keep(), await keep(), await keep(), await keep()];

  const record = join(old.folder, "installs", readdirSync(join(old.folder, "installs"))[0], "install.json");
  const lastWeek = Date.now() - 8 * 86_400_000;
  writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record, "utf8")), usedAt: lastWeek }));
  rmSync(deleted.main, { recursive: true });
  const { id } = await box.json(removed.main, "project", "add", ".");
  expect((await call("get_storage", { projectId: id })).keptInstallBytes).toBeGreaterThan(600_000);
  await box.json(removed.main, "project", "remove", id);
  for (const [name, { folder }] of Object.entries({ old, deleted, removed }))
    expect(existsSync(folder), name).toBe(false);
  expect(existsSync(older.folder)).toBe(true);

  await box.json(box.home, "test", "limits", "--keep-install-megabytes", "1");
  expect(existsSync(older.folder)).toBe(false);
  expect(existsSync(newer.folder)).toBe(true);
  const tooBig = await atHead(scripted({ test: "true" }, big.replace("300000", "900000")));
  expect(tooBig.tail.join("\n")).toContain("needs more room");

  await box.json(box.home, "test", "limits", "--keep-install-megabytes", "0");
  expect(hasInstalled(await atHead(newer.main))).toBe(true);
  expect(readdirSync(join(box.stateDir, "workspaces"))).toEqual([]);
});
