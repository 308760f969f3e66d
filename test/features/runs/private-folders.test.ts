import { beforeAll, expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findPackagingPython } from "../../support/programs.ts";
import { until } from "../../support/sandbox.ts";
import { REQUIRES_TEST, sharedSandbox } from "./support.ts";

const { box, repository, submit, ended, read, run, merge } = sharedSandbox();

const atHead = (main, preset = "test") => run(main, preset, { commit: "HEAD" });
/** Fails, and leaves what would make it pass the next time. */
const passesIfLeft = (file) =>
  `grep -qs left ${file} && exit 0; mkdir -p $(dirname ${file}); echo left >> ${file} || exit 2; exit 1`;
const withVariables = async (main, env, preset = "test") =>
  read(JSON.parse((await box.wts(main, "test", "run", preset, "--commit", "HEAD", "--json", { env })).stdout));

beforeAll(() => {
  box.write(box.home, { ".npmrc": "offline=true\naudit=false\nfund=false\n", ".config/app/state": "mine\n" });
  box.write(box.home, { ".cache/other/file": "", "notes/state": "mine\n" });
});

test("a gate's writes to its temporary folder and its home reach neither the next run nor the user", async () => {
  const files = ["$TMPDIR/mark", "~/mark", "~/.cache/new/mark", "~/.config/app/state", "~/notes/state"];
  const write = files.map((file) => `(${passesIfLeft(file)}); echo result $?`).join("; ");
  const main = repository(
    { test: `${write}; git config --global user.name Other; echo $TMPDIR; false` },
    {},
    REQUIRES_TEST,
  );
  box.worktree(main, "task");
  expect(await merge(main, "task")).toBe("merge_not_verified");
  const { tail } = await atHead(main);
  expect(tail.filter((line) => line.startsWith("result"))).toEqual(files.map(() => "result 1"));
  expect(existsSync(dirname(tail.at(-1))), "the temporary folder").toBe(false);
  expect(existsSync(join(box.home, "mark"))).toBe(false);
  expect(readFileSync(join(box.home, ".config/app/state"), "utf8")).toBe("mine\n");
  expect(box.git(main, "config", "user.name")).toBe("Test");
});

test("a run's home has the user's settings, toolchains, browsers and large folders, and so have its set-up and processes", async () => {
  const many = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`data/${index}`, "data\n"]));
  box.write(box.home, {
    ...many,
    ".pyenv/version": "3.12\n",
    ".cache/ms-playwright/chrome": "#!/bin/sh\necho chrome\n",
  });
  box.write(box.home, { "dotfiles/toolrc": "linked\n" });
  symlinkSync("dotfiles/toolrc", join(box.home, ".toolrc"));
  const config = `[presets.test]
    command = ["sh", "-c", "git config user.name; echo $PYENV_ROOT; cd; .cache/ms-playwright/chrome; cat .pyenv/version data/7 .toolrc set-up $TMPDIR/job"]
    needs = ["job"]
    [processes.job]
    command = ["sh", "-c", "echo job > $TMPDIR/job; echo ready; exec sleep 600"]
    ready = { log = "ready" }
    [worktrees]
    setup = [["sh", "-c", "echo set-up > ~/set-up; mkdir -p ~/.cache/Cypress; touch ~/.cache/Cypress/app"]]\n`;
  const { tail, verified } = await atHead(repository({}, {}, config));
  expect(tail.slice(-8)).toEqual([
    "Test",
    join(box.home, ".pyenv"),
    "chrome",
    "3.12",
    "data",
    "linked",
    "set-up",
    "job",
  ]);
  expect(verified).toBe(true);
  expect(existsSync(join(box.home, "set-up"))).toBe(false);
  expect(existsSync(join(box.home, ".cache/Cypress/app")), "a cache that the set-up began").toBe(true);
});

test("sockets fit in both folders though the user's are long, and folders that variables have moved are private too", async () => {
  const long = join(box.home, "long".repeat(25));
  box.write(long, { "settings/app/state": "moved\n" });
  const listen = `for (const folder of [require("os").tmpdir(), require("os").homedir()]) {
    const path = folder + "/" + "s".repeat(50);
    const server = require("net").createServer().listen(path, () => { console.log(require("fs").existsSync(path)); server.close(); });
  }`;
  const main = repository(
    { test: "cat $XDG_CONFIG_HOME/app/state; echo left > $XDG_CONFIG_HOME/app/state; node listen.js" },
    { "listen.js": listen },
  );
  const { tail } = await withVariables(main, { TMPDIR: long, XDG_CONFIG_HOME: join(long, "settings") });
  expect(tail.slice(-3)).toEqual(["moved", "true", "true"]);
  expect(readFileSync(join(long, "settings/app/state"), "utf8")).toBe("moved\n");
});

test("a tool that does not go by the variables finds its files at the usual place", async () => {
  const moved = join(box.root, "moved-cache");
  box.write(box.home, { ".cache/puppeteer/chrome": "usual\n" });
  box.write(moved, { "app/state": "moved\n" });
  const setup = '[worktrees]\nsetup = [["sh", "-c", "mkdir $XDG_CACHE_HOME/pip ~/.cache/prisma"]]\n';
  const main = repository({ test: "cat ~/.cache/puppeteer/chrome $XDG_CACHE_HOME/app/state" }, {}, setup);
  expect((await withVariables(main, { XDG_CACHE_HOME: moved })).tail.slice(-2)).toEqual(["usual", "moved"]);
  expect(readdirSync(moved).sort()).toEqual(["app", "pip"]);
  expect(existsSync(join(box.home, ".cache/prisma"))).toBe(true);
});

test("a program that a set-up installs in a folder on PATH is found, and Go's modules keep their path", async () => {
  box.write(box.home, { ".local/bin/other": "", "go/pkg/mod/module": "" });
  const install = "echo echo installed > ~/.local/bin/tool; chmod +x ~/.local/bin/tool";
  const setup = `[worktrees]\nsetup = [["sh", "-c", "${install}"]]\n`;
  const main = repository({ test: "tool; echo $GOMODCACHE" }, {}, setup);
  const { tail } = await withVariables(main, { PATH: `${box.home}/.local/bin:${box.bin}` });
  expect(tail.slice(-2)).toEqual(["installed", join(box.home, "go/pkg/mod")]);
  expect(readdirSync(join(box.home, ".local/bin"))).toEqual(["other"]);
});

test.each([
  ["CARGO_HOME", ".cargo", false],
  ["CARGO_HOME", "rust", true],
  ["GOPATH", "go", true],
  ["GOPATH", "code/go", true],
])("a program that a run installs in %s, at ~/%s, goes with the run", async (variable, folder, isSet) => {
  const users = join(box.home, folder);
  box.write(users, { "bin/mine": "#!/bin/sh\necho mine\n" });
  const bin = isSet ? `$${variable}/bin` : `~/${folder}/bin`;
  const main = repository({ test: `mine; echo echo added > ${bin}/added; chmod +x ${bin}/added; added` });
  const env = { PATH: `${users}/bin:${box.bin}`, ...(isSet && { [variable]: users }) };
  const { tail, verified } = await withVariables(main, env);
  expect(tail.slice(-2)).toEqual(["mine", "added"]);
  expect(verified).toBe(true);
  expect(readdirSync(join(users, "bin"))).toEqual(["mine"]);
});

test("a run shares Cargo's downloads, but unpacks them for itself", async () => {
  const registry = join(box.home, ".cargo/registry");
  box.write(registry, { "cache/old.crate": "", "src/old/lib.rs": "" });
  const main = repository({ test: "cd ~/.cargo/registry; echo *; touch cache/new.crate; mkdir -p src/new" });
  expect((await atHead(main)).tail.at(-1)).toBe("cache");
  expect(readdirSync(join(registry, "cache")).sort()).toEqual(["new.crate", "old.crate"]);
  expect(readdirSync(join(registry, "src"))).toEqual(["old"]);
});

test("each run has its own GODEBUG, by which Go keys its cached test results", async () => {
  const main = repository({ test: "echo $GODEBUG" });
  const [first, second] = [await atHead(main), await atHead(main)];
  expect(first.tail.at(-1)).not.toBe(second.tail.at(-1));
});

test.each([
  ["tools", ""],
  ["off", process.platform === "linux" ? " --backend=copyfile" : ""],
])("with overlay %s, only the command goes without the user's own GODEBUG and BUN_OPTIONS", async (overlay, copies) => {
  const echo = (name) => `echo ${name} $GODEBUG $BUN_OPTIONS`;
  box.write(box.home, { "with-bun/bun": "#!/bin/sh\n", [box.configFile]: `[tests]\noverlay = "${overlay}"\n` });
  using _ = { [Symbol.dispose]: () => box.write(box.home, { [box.configFile]: "" }) };
  const config = `[presets.test]
    command = ["sh", "-c", "cat ~/said; ${echo("command")}"]
    needs = ["job"]
    [processes.job]
    command = ["sh", "-c", "${echo("process")} >> ~/said; echo up; exec sleep 600"]
    ready = { log = "up" }
    [worktrees]
    setup = [["sh", "-c", "${echo("set-up")} > ~/said"]]\n`;
  const main = repository({}, { "package.json": "{}" }, config);
  const env = { GODEBUG: "http2client=0", BUN_OPTIONS: "--smol", PATH: `${box.home}/with-bun:${box.bin}` };
  const said = (await withVariables(main, env)).tail.slice(-3).map((line) => line.replace(/wtsrun=\w+/, "wtsrun"));
  expect(said).toEqual([
    `set-up http2client=0,wtsrun --smol${copies}`,
    `process http2client=0,wtsrun --smol${copies}`,
    `command wtsrun${copies}`,
  ]);
});

test("keys and personal folders are not copied, whichever link leads to them", async () => {
  box.write(box.home, { "safe/aws/credentials": "key\n", ".ssh/id": "key\n", "Library/CloudStorage/Box/file": "" });
  const links = { ".aws": "safe/aws", ".tool-key": ".ssh/id", Box: "Library/CloudStorage/Box" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(box.home, name));
  const print = "for (const path of process.argv.slice(2)) console.log(require('fs').realpathSync(path))";
  const main = repository({ test: "node print.js ~/safe/aws ~/.tool-key ~/Box keys" }, { "print.js": print });
  symlinkSync(join(box.home, ".ssh"), join(main, "keys"));
  box.commit(main, {});
  const originals = [...Object.values(links), ".ssh"].map((path) => join(box.home, path));
  expect((await atHead(main)).tail.slice(-4)).toEqual(originals);
});

test("a settings file and a tool's few files are copies even when small folders could fill the room", async () => {
  const crowded = join(box.root, "crowded");
  // Of every size, so that no room at all is left.
  const sizes = [...Array(10).fill(198), ...Array(20).fill(0)];
  for (const [index, size] of sizes.entries()) {
    const folder = join(crowded, `a${String(index).padStart(2, "0")}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < size; file++) writeFileSync(join(folder, `${file}`), "");
  }
  box.write(crowded, { toolrc: "mine\n", "tool/state": "mine\n" });
  const main = repository({ test: "cd $XDG_CONFIG_HOME; echo left > toolrc; echo left > tool/state" });
  expect(await withVariables(main, { XDG_CONFIG_HOME: crowded })).toMatchObject({ outcome: "passed", verified: true });
  for (const file of ["toolrc", "tool/state"]) expect(readFileSync(join(crowded, file), "utf8")).toBe("mine\n");
});

test("what an install puts in its home is there again with the kept install, as it was installed", async () => {
  const manifest = JSON.stringify({
    scripts: { postinstall: "mkdir -p node_modules ~/.tool; echo tool > ~/.tool/bin" },
  });
  const main = repository({ test: "cat ~/.tool/bin; echo left > ~/.tool/bin" }, { "package.json": manifest });
  await box.spawn(main, ["npm", "install", "--package-lock-only", "--ignore-scripts"]).done;
  box.commit(main, {});
  await atHead(main);
  const { tail } = await atHead(main);
  expect(tail.join("\n")).toContain("Using the kept install");
  expect(tail.at(-1)).toBe("tool");
  expect(existsSync(join(box.home, ".tool"))).toBe(false);
});

test("a run gets a copy of the activated Python, with the user's packages and none that a run added", async () => {
  const venv = join(box.home, "active");
  await box.spawn(box.home, [findPackagingPython(), "-m", "venv", "--without-pip", venv]).done;
  const packages = join(venv, "lib", readdirSync(join(venv, "lib"))[0], "site-packages");
  box.write(packages, { "mine.py": "" });
  const check = `import mine, os, importlib.util\nprint(importlib.util.find_spec("left"))\nopen(os.path.dirname(mine.__file__) + "/left.py", "w")`;
  const main = repository({ test: "python check.py" }, { "check.py": check });
  for (const turn of ["first", "second"]) {
    const { tail, verified } = await withVariables(main, { PATH: `${venv}/bin:${box.bin}`, VIRTUAL_ENV: venv });
    expect(tail.at(-1), turn).toBe("None");
    expect(verified, turn).toBe(true);
  }
  expect(readdirSync(packages)).toEqual(["mine.py"]);
});

test("a link that leaves the workspace leads to a copy, and the pass is still one of the commit", async () => {
  const shared = join(box.root, "shared");
  box.write(shared, { "folder/data": "data\n", file: "file\n" });
  const links = { folder: `${shared}/folder`, file: `${shared}/file`, missing: `${shared}/missing`, up: "../../stray" };
  const write = ["folder/mark", "file", "missing", "up"].map((file) => `(${passesIfLeft(file)}); [ $? = 1 ]`);
  const main = repository(
    { test: ["git diff --exit-code", "grep data folder/data", ...write].join(" && ") },
    {},
    REQUIRES_TEST,
  );
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(main, name));
  box.commit(main, {});
  const tree = box.git(main, "rev-parse", "HEAD^{tree}");
  expect(await atHead(main)).toMatchObject({ verified: true, portable: false, snapshot: tree });
  box.worktree(main, "task");
  expect(await merge(main, "task")).toBe("merged");
  expect(readdirSync(shared, { recursive: true }).sort()).toEqual(["file", "folder", "folder/data"]);
  expect(readFileSync(join(shared, "file"), "utf8")).toBe("file\n");
});

test("an included file is not copied through a link that a commit has put in its folder's place", async () => {
  const outside = join(box.root, "outside");
  box.write(outside, { file: "" });
  const main = repository({ test: "true" }, { ".gitignore": ".env\n", "api/code": "" });
  box.write(main, { "api/.env": "KEY=secret\n" });
  const task = box.worktree(main, "linking");
  rmSync(join(task, "api"), { recursive: true });
  symlinkSync(outside, join(task, "api"));
  box.commit(task, {});
  expect((await run(main, "test", { commit: "linking" })).outcome).toBe("passed");
  expect(readdirSync(outside)).toEqual(["file"]);
});

test("after a crash, the next controller deletes the run's temporary folder", async () => {
  const main = repository({ test: "echo $TMPDIR; exec sleep 600" });
  const held = await submit(main, "test", { commit: "HEAD" });
  const folder = await until(async () => (await read(held)).tail.find((line) => line.endsWith("/tmp")));
  await box.killController();
  expect((await ended(held)).outcome).toBe("interrupted");
  expect(existsSync(dirname(folder))).toBe(false);
});
