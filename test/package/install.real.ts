import { expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import { VERSION } from "../../src/system/version.ts";
import { runMainJob } from "../support/main-job.ts";
import { ROOT } from "../support/programs.ts";
import { Sandbox } from "../support/sandbox.ts";

const MINUTES = 60_000;

/** The user's own environment, for the registry, without the tools and variables that `npm run` adds to it. */
const USER_ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|userconfig|cache)$)/.test(name)),
  ),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
};

const npm = (cwd, ...args) => $`npm ${args}`.cwd(cwd).env(USER_ENVIRONMENT).text();

/** This checkout as a new clone would have it: no dependencies, no build. */
async function cleanCopy(box) {
  const source = join(box.root, "source");
  const names = (await $`git ls-files -z --cached --others --exclude-standard`.cwd(ROOT).text()).split("\0");
  for (const name of names.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, name), join(source, name));
  }
  box.git(source, "init", "-q");
  box.commit(source, {});
  return source;
}

async function expectBothNamesWork(box, bin) {
  box.command = [join(bin, "worktree-switcher")];
  expect((await box.wts(box.home, "--version")).stdout).toBe(`${VERSION}\n`);
  await box.controller();
  box.command = [join(bin, "wts")];
  await runMainJob(box);
}

/** Installs twice into a prefix of the sandbox, removes what it was installed from, runs it, and uninstalls it. */
async function expectGlobalInstallWorks(box, source, spec) {
  const prefix = join(box.home, "my prefix");
  const commandBefore = box.command;
  for (const _ of ["install", "upgrade"]) await npm(box.home, "install", "--global", "--prefix", prefix, spec);
  rmSync(source, { recursive: true });
  await expectBothNamesWork(box, join(prefix, "bin"));

  await npm(box.home, "uninstall", "--global", "--prefix", prefix, "worktree-switcher");
  box.command = commandBefore;
  expect(readdirSync(join(prefix, "bin"))).toEqual([]);
  expect(await box.json(box.home, "project", "list")).toHaveLength(1);
}

/** The first bytes of each platform's executables: the format and the processor. */
const HEADERS = {
  "linux-arm64": /^7f454c46.{28}b700/,
  "linux-x64": /^7f454c46.{28}3e00/,
  "macos-arm64": /^cffaedfe0c000001/,
  "macos-x64": /^cffaedfe07000001/,
};

test(
  "the release has four sound archives, and this machine's works alone",
  async () => {
    await using box = new Sandbox();
    await npm(ROOT, "run", "release");
    const release = join(ROOT, "dist/release");
    const checked = await $`shasum -a 256 --check SHA256SUMS`.cwd(release).text();
    expect(checked.match(/: OK$/gm)).toHaveLength(4);

    const platformFolder = (platform) => join(box.root, `worktree-switcher-${VERSION}-${platform}`);
    for (const [platform, header] of Object.entries(HEADERS)) {
      await $`tar -xzf ${release}/worktree-switcher-${VERSION}-${platform}.tar.gz -C ${box.root}`;
      const folder = platformFolder(platform);
      expect(readdirSync(folder).sort()).toEqual(["LICENSE", "THIRD-PARTY-NOTICES.txt", "worktree-switcher", "wts"]);
      expect(statSync(join(folder, "wts")).size).toBeLessThan(125e6);
      expect(readFileSync(join(folder, "wts")).toString("hex", 0, 20)).toMatch(header);
      const notices = readFileSync(join(folder, "THIRD-PARTY-NOTICES.txt"), "utf8");
      for (const name of ["The Bun runtime", "hono", "htmx.org", "libsql", "drizzle-orm", "lucide-static"]) {
        expect(notices).toContain(`\n${name} `);
      }
    }
    await expectBothNamesWork(box, platformFolder(`${process.platform.replace("darwin", "macos")}-${process.arch}`));
  },
  20 * MINUTES,
);

test(
  "npm pack, then a global install of the tarball",
  async () => {
    await using box = new Sandbox();
    const source = await cleanCopy(box);
    const tarball = (await npm(source, "pack")).trim().split("\n").at(-1);
    await expectGlobalInstallWorks(box, source, join(source, tarball));
  },
  20 * MINUTES,
);

test(
  "a global install from a git URL",
  async () => {
    await using box = new Sandbox();
    const source = await cleanCopy(box);
    await expectGlobalInstallWorks(box, source, `git+file://${source}`);
  },
  20 * MINUTES,
);
