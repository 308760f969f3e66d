// What a run writes outside its workspace, its own home and its temporary folder.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "bun:test";
import { once } from "node:events";
import { chownSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { BINARY, findProgram } from "../../support/programs.ts";
import { Sandbox, until } from "../../support/sandbox.ts";
import { helpers, presets, REQUIRES_TEST } from "./support.ts";

const UNSHARE = findProgram("unshare");
const STARTS = {
  "the user of the tests": [BINARY],
  "a user who is not root": [UNSHARE, "--map-user=1000", "--map-group=1000", BINARY],
};
/** Prints whether an earlier run left the file, and leaves it. */
const leave = (file) =>
  `grep -qs left "${file}" && echo found; mkdir -p "$(dirname "${file}")"; echo left >> "${file}"`;
const output = ({ tail }) => tail.filter((line) => !line.startsWith("[wts]"));

describe.skipIf(process.platform !== "linux").each(Object.keys(STARTS))("for %s", (who) => {
  const box = new Sandbox();
  let count = 0;
  const repository = (commands, config = "", files = {}) =>
    box.repository(`app${++count}`, {
      ".worktree-switcher.toml": presets(commands, config),
      ".gitignore": "node_modules\n",
      ...files,
    });
  const atHead = (main, preset = "test") => helpers(box).run(main, preset, { commit: "HEAD" });
  const configure = (lines) => box.write(box.home, { [box.configFile]: `[tests]\n${lines}\n` });
  const read = (path) => readFileSync(path, "utf8");
  const large = (folder) => box.write(folder, { file: "mine\n", large: Buffer.alloc(5 << 20) });

  beforeAll(async () => {
    box.command = STARTS[who];
    box.write(box.root, { "toolchain/bin/tool": "#!/bin/sh\n", "toolchain/lib/file": "mine\n" });
    box.write(box.home, { ".programs/mine": "" });
    box.env.PATH += `:${box.root}/toolchain/bin:${box.home}/.programs`;
    box.write(box.home, { ".npmrc": `offline=true\naudit=false\nfund=false\nprefix=${box.root}/toolchain\n` });
    await box.controller();
  });
  beforeEach(() => configure(""));
  afterAll(() => box[Symbol.asyncDispose]());

  test("what a gate writes to toolchains and caches, by any path, reaches neither the next gate nor the user", async () => {
    const folders = [".nvm", ".m2/repository", ".cache/bazel", ".bun/install/cache", "go/pkg/mod", '.odd name, "a:b'];
    for (const folder of folders) large(join(box.home, folder));
    const files = [
      ...folders.flatMap((folder) => [`$HOME/${folder}/file`, `${box.home}/${folder}/new/file`]),
      ...["lib/file", "records/new"].map((file) => `${box.root}/toolchain/${file}`),
    ].map((file) => file.replace('"', '\\"'));
    const main = repository({ test: `set -e; ${files.map(leave).join("; ")}; rm ~/.nvm/large` }, REQUIRES_TEST);
    expect(await atHead(main)).toMatchObject({ outcome: "passed", verified: true });
    const second = await atHead(main);
    expect(second).toMatchObject({ outcome: "passed", verified: true });
    expect(output(second)).toEqual([]);
    for (const folder of folders) {
      expect(readdirSync(join(box.home, folder)).sort(), folder).toEqual(["file", "large"]);
      expect(read(join(box.home, folder, "file")), folder).toBe("mine\n");
    }
    expect(readdirSync(join(box.root, "toolchain")).sort()).toEqual(["bin", "lib"]);
  });

  test("a set-up's global install serves that run's processes and command, and no later run", async () => {
    const files = {
      "tool/package.json": JSON.stringify({ name: "greet", version: "1.0.0", bin: "greet" }),
      "tool/greet": "#!/bin/sh\necho hello\n",
    };
    const config = `[presets.greet]
      command = ["greet"]
      needs = ["job"]
      [processes.job]
      command = ["sh", "-c", "exec sleep 600"]
      ready = { command = ["greet"] }
      [worktrees]
      setup = [["npm", "install", "-g", "--install-links", "./tool"]]\n`;
    const installing = await atHead(repository({}, config, files), "greet");
    expect(output(installing).at(-1)).toBe("hello");
    expect(installing.verified).toBe(true);
    const later = await atHead(repository({}, '[presets.greet]\ncommand = ["greet"]\n'), "greet");
    expect(later.reason.code).toBe("command_not_found");
    expect(readdirSync(join(box.root, "toolchain/bin"))).toEqual(["tool"]);
  }, 60_000);

  test("a program is found that was installed in a small folder on PATH by its full path", async () => {
    const install = `echo echo hello > ${box.home}/.programs/greet; chmod +x ${box.home}/.programs/greet`;
    expect(output(await atHead(repository({ test: `${install}; greet` })))).toEqual(["hello"]);
    expect(readdirSync(join(box.home, ".programs"))).toEqual(["mine"]);
  });

  test("a script that was saved with CRLF is explained", async () => {
    const main = repository({}, '[presets.test]\ncommand = ["./run"]\n', { run: "#!/bin/sh\r\ntrue\r\n" });
    expect((await atHead(main)).tail.at(-1)).toContain("must end in LF, not CRLF");
  });

  test("a set-up's downloads, keyed caches, keys, shared folders and the user's other folders are really written", async () => {
    const kept = [".cache/ms-playwright", ".cache/go-build", ".aws", ".shared"].map((name) => join(box.home, name));
    kept.push(join(box.root, "reports"));
    for (const folder of kept) large(folder);
    configure('shared_folders = ["~/.shared"]');
    const [downloads, ...others] = kept.map((folder) => leave(`${folder}/mark`));
    const setup = `[worktrees]\nsetup = ${JSON.stringify([["sh", "-c", downloads]])}\n`;
    expect((await atHead(repository({ test: others.join("; ") }, setup))).verified).toBe(true);
    for (const folder of kept) expect(read(join(folder, "mark")), folder).toBe("left\n");
  });

  test.each(["tools", "all"])(
    "with %s, a shared folder is really written, even a small or a new one",
    async (overlay) => {
      const folders = [`small-${overlay}`, `new-${overlay}`, `.cache/new-${overlay}`, `holder-${overlay}/inner`];
      box.write(box.home, { [`${folders[0]}/file`]: "", [`${folders[3]}/file`]: "" });
      configure(`overlay = "${overlay}"\nshared_folders = ${JSON.stringify(folders.map((folder) => `~/${folder}`))}`);
      const main = repository({ test: folders.map((folder) => leave(`$HOME/${folder}/report`)).join("; ") });
      expect((await atHead(main)).verified).toBe(true);
      for (const folder of folders) expect(read(join(box.home, folder, "report")), folder).toBe("left\n");
    },
  );

  test("the log names a write that goes with the run", async () => {
    large(join(box.home, ".vendor"));
    const { tail } = await atHead(repository({ test: "echo renewed > ~/.vendor/token" }));
    expect(tail.at(-1)).toContain(`goes with it, such as ${box.home}/.vendor/token`);
  });

  test("a cache is covered where its link leads", async () => {
    large(join(box.root, "disk/modules"));
    mkdirSync(join(box.home, ".cache"), { recursive: true });
    symlinkSync(join(box.root, "disk/modules"), join(box.home, ".cache/pip"));
    expect((await atHead(repository({ test: leave("$HOME/.cache/pip/file") }))).verified).toBe(true);
    expect(read(join(box.root, "disk/modules/file"))).toBe("mine\n");
  });

  test("~/.local is covered before it has programs, and a checkout with bin and lib is no toolchain", async () => {
    const main = join(box.home, `app${count + 1}`);
    const test = [`${box.home}/.local/bin/tool`, `${main}/log/report`].map(leave).join("; ");
    repository({ test }, "", { "bin/file": "", "lib/file": "" });
    const env = { PATH: `${main}/bin:${box.home}/.local/bin:${box.env.PATH}` };
    expect((await box.wts(main, "test", "run", "test", "--commit", "HEAD", { env })).stdout).toContain("goes with it");
    expect(readdirSync(join(box.home, ".local/bin"))).toEqual([]);
    expect(read(join(main, "log/report"))).toBe("left\n");
  });

  test("an install whose download went with its run is not kept, until its folder is shared", async () => {
    const drivers = join(box.home, ".drivers");
    large(drivers);
    const manifest = { name: "app", scripts: { postinstall: "echo driver > ~/.drivers/new" } };
    const main = repository(
      { test: "cat ~/.drivers/new" },
      '[worktrees]\nsetup = [["npm", "install", "--no-package-lock"]]\n',
      {
        "package.json": JSON.stringify({ ...manifest, dependencies: { dep: "file:dep" } }),
        "dep/package.json": JSON.stringify({ name: "dep", version: "1.0.0" }),
      },
    );
    const first = await atHead(main);
    expect(first.tail.join("\n")).toContain(`not kept for later runs: it wrote ${drivers}/new`);
    expect(output(await atHead(main)).at(-1)).toBe("driver");
    configure('shared_folders = ["~/.drivers"]');
    expect((await atHead(main)).tail.join("\n")).not.toContain("not kept");
  }, 60_000);

  test("a server's socket in a covered folder still answers, and the run is its own user", async () => {
    const socket = join(box.home, ".server/s");
    mkdirSync(join(box.home, ".server"));
    const server = createServer((client) => client.end("answer\n")).listen(socket);
    await once(server, "listening");
    box.defer(() => server.close());
    const main = repository({
      test: `node -e 'console.log(process.getuid()); net.connect("${socket}").pipe(process.stdout)'`,
    });
    const user = STARTS[who].length > 1 ? 1000 : process.getuid();
    expect(output(await atHead(main))).toEqual([`${user}`, "answer"]);
  });

  test("a file can still be linked into the workspace from the main checkout", async () => {
    const main = join(box.home, `app${count + 1}`);
    repository({ test: `cp -l ${main}/.gitignore node_modules` });
    expect((await atHead(main)).outcome).toBe("passed");
  });

  test("the real files cannot be reached from the workspace's folder", async () => {
    const main = repository({ test: "ls -A ../overlay/real" });
    const { outcome, tail } = await atHead(main);
    expect(outcome).toBe("passed");
    expect(output({ tail })).toEqual([]);
  });

  test('with "all", a path that a gate names outright keeps nothing either, or cannot be written', async () => {
    configure(`overlay = "all"\nshared_folders = ["${box.root}/results"]`);
    for (const folder of ["results", "home/data", "home/.cache/go-build"]) large(join(box.root, folder));
    const main = join(box.home, `app${count + 1}`);
    const files = [`${box.root}/new`, `${box.home}/new`, `${box.home}/data/file`, `${box.home}/.cache/go-build/file`];
    files.push(`${main}/new`, `/tmp/${box.root.split("/").at(-1)}-new`);
    box.defer(() => rmSync(files.at(-1), { force: true }));
    const elsewhere = join(BINARY, `../overlay-${process.pid}`);
    box.defer(() => rmSync(elsewhere, { force: true }));
    const test = `set -e; ${files.map(leave).join("; ")}; cat ~/data/file; echo run >> ${box.root}/results/runs`;
    repository({ test, elsewhere: `touch ${elsewhere}` });
    for (const turn of ["first", "second"]) {
      const run = await atHead(main);
      expect(output(run), turn).toEqual(["mine", "left"]);
      expect(run.verified, turn).toBe(true);
    }
    for (const file of files) expect(existsSync(file) && read(file).includes("left"), file).toBe(false);
    expect(read(join(box.root, "results/runs"))).toBe("run\nrun\n");
    await atHead(main, "elsewhere");
    expect(existsSync(elsewhere)).toBe(false);
  });

  test("folders and sockets that come and go in the home cost no run its overlay", async () => {
    large(join(box.home, ".steady"));
    let turn = 0;
    const churn = setInterval(() => {
      const folder = join(box.home, `.passing-${turn++}`);
      mkdirSync(folder);
      const server = createServer().listen(join(box.home, `.steady/socket-${turn}`));
      setTimeout(() => server.close(() => rmSync(folder, { recursive: true })), 10);
    }, 5);
    using _ = { [Symbol.dispose]: () => clearInterval(churn) };
    const main = repository({ test: leave("$HOME/.steady/file") });
    for (const _ of [1, 2, 3]) expect(await atHead(main)).toMatchObject({ outcome: "passed", verified: true });
    expect(read(join(box.home, ".steady/file"))).toBe("mine\n");
  });

  test("a crash leaves no process and none of the run's writes", async () => {
    large(join(box.home, ".crashed"));
    const started = join(box.root, "started");
    const main = repository({
      test: `${leave("$HOME/.crashed/file")}; touch ${started}; exec sleep 600`,
      read: "cat ~/.crashed/file",
    });
    await helpers(box).submit(main, "test", { commit: "HEAD" });
    await until(() => existsSync(started));
    await box.killController();
    expect(output(await atHead(main, "read"))).toEqual(["mine"]);
    await until(async () => (await box.processes()).length === 1);
  });
});

describe.skipIf(process.platform !== "linux")("a run that needs root's rights", () => {
  const box = new Sandbox();
  let count = 0;
  /** Fails as sudo does, under an overlay. */
  const sudo = `if grep -q lowerdir=cover- /proc/mounts; then echo "error: sudo: /usr/bin/sudo must be owned by uid 0"; exit 1; fi`;
  const run = (config) =>
    helpers(box).run(box.repository(`app${++count}`, { ".worktree-switcher.toml": config }), "test", {
      commit: "HEAD",
    });
  beforeAll(async () => {
    box.command = STARTS["a user who is not root"];
    box.write(box.home, { ".tool/file": "" });
    await box.controller();
  });
  afterAll(() => box[Symbol.asyncDispose]());

  test.each([
    ["command", presets({ test: sudo })],
    ["command that goes on printing", presets({ test: `(${sudo}) || { seq 200000; exit 1; }` })],
    ["set-up", presets({ test: "true" }, `[worktrees]\nsetup = ${JSON.stringify([["sh", "-c", sudo]])}\n`)],
    [
      "process",
      `[presets.test]
      command = ["true"]
      needs = ["job"]
      [processes.job]
      command = ${JSON.stringify(["sh", "-c", `${sudo}; echo up; exec sleep 600`])}
      ready = { log = "up" }\n`,
    ],
  ])("for its %s starts again without an overlay", async (_, config) => {
    const { verified, tail } = await run(config);
    expect(tail.filter((line) => line.includes("starts again without one"))).toHaveLength(1);
    expect(verified).toBe(true);
  });

  test("is not one that merely speaks of such tools", async () => {
    const { outcome, tail } = await run(presets({ test: "echo ok 1 - explains sudo: and snap-confine errors; false" }));
    expect(outcome).toBe("failed");
    expect(tail.join("\n")).not.toContain("starts again");
  });

  test("and fails anyway is told of the second failure alone", async () => {
    const { outcome, failure } = await run(presets({ test: `${sudo}; echo error: broken; exit 1` }));
    expect(outcome).toBe("failed");
    expect(failure.filter((line) => line.startsWith("error:"))).toEqual(["error: broken"]);
  });

  test('fails with "all", and says why', async () => {
    box.write(box.home, { [box.configFile]: '[tests]\noverlay = "all"\n' });
    const { outcome, tail } = await run(presets({ test: sudo }));
    expect(outcome).toBe("failed");
    expect(tail.at(-1)).toContain('Remove `overlay = "all"`');
  });
});

test.skipIf(process.platform !== "linux")('"all" works where a single file is mounted, as in a container', async () => {
  await using box = new Sandbox();
  const mountFile = 'mount --bind "$0" /etc/passwd && exec "$@"';
  box.write(box.root, { passwd: readFileSync("/etc/passwd") });
  box.addPrograms("mount");
  box.command = [UNSHARE, "--map-root-user", "--mount", "sh", "-c", mountFile, join(box.root, "passwd"), BINARY];
  box.write(box.home, { [box.configFile]: '[tests]\noverlay = "all"\n' });
  const main = box.repository("app", { ".worktree-switcher.toml": presets({ test: "! test -w /etc/passwd" }) });
  expect((await helpers(box).run(main, "test", { commit: "HEAD" })).verified).toBe(true);
});

test.skipIf(process.platform !== "linux" || process.getuid() !== 0)(
  "of a toolchain that is root's, what the user can write to is covered",
  async () => {
    await using box = new Sandbox();
    const toolchain = join(box.root, "toolchain");
    box.write(toolchain, { "bin/tool": "", "lib/node_modules/file": "" });
    for (const folder of ["", "lib"]) chownSync(join(toolchain, folder), 4242, 4242);
    box.command = STARTS["a user who is not root"];
    box.env.PATH += `:${toolchain}/bin`;
    const files = ["bin/new", "lib/node_modules/new"].map((file) => join(toolchain, file));
    const main = box.repository("app", { ".worktree-switcher.toml": presets({ test: files.map(leave).join("; ") }) });
    expect((await helpers(box).run(main, "test", { commit: "HEAD" })).verified).toBe(true);
    expect(files.filter(existsSync)).toEqual([]);
  },
);

test.skipIf(process.platform !== "linux")(
  "a machine that allows no overlay says so, and refuses a user who insists",
  async () => {
    await using box = new Sandbox();
    // The limit is that of the test's own user namespace.
    const forbid = 'echo 0 > /proc/sys/user/max_mnt_namespaces && exec "$@"';
    box.command = [UNSHARE, "--map-root-user", "sh", "-c", forbid, "sh", BINARY];
    const main = box.repository("app", { ".worktree-switcher.toml": presets({ test: "true" }) });
    const atHead = () => helpers(box).run(main, "test", { commit: "HEAD" });
    const { verified, tail } = await atHead();
    expect(verified).toBe(true);
    expect(tail.join("\n")).toContain("This run has no overlay (unshare: unshare failed");
    box.write(box.home, { [box.configFile]: '[tests]\noverlay = "all"\n' });
    expect(await atHead()).toMatchObject({ outcome: "error", reason: { code: "overlay_unavailable" } });
  },
);
