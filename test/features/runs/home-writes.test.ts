// What a run writes through its home into the folders that are too large to copy, where no overlay covers them.
import { beforeEach, expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { STAY_ON_LOOPBACK } from "../../support/browser.ts";
import { findChromium } from "../../support/programs.ts";
import { until } from "../../support/sandbox.ts";
import { REQUIRES_TEST, sharedSandbox } from "./support.ts";

const { box, repository, call, submit, ended, run, merge } = sharedSandbox();

const configure = (lines = "") => box.write(box.home, { [box.configFile]: `[tests]\noverlay = "off"\n${lines}\n` });
beforeEach(() => configure());

const atHead = (main, preset = "test") => run(main, preset, { commit: "HEAD" });
const passesIfLeft = (file) => `grep -qs left ${file} && exit 0; echo left >> ${file}; exit 1`;
const doubted = ({ source }) => source.files.map(({ path }) => path);

function largeFolder(name) {
  box.write(join(box.home, name), { "deep/file": "mine\n", large: Buffer.alloc(5 << 20) });
  return join(box.home, name);
}

test.each(["data/mark", ".cache/tool/deep/file", "Documents/deep/mark", ".nvm/deep/mark"])(
  "what a run left in ~/%s lets no later run be verified, until it is deleted",
  async (file) => {
    const folder = largeFolder(file.replace(/(\/deep)?\/\w+$/, ""));
    const commands = { test: passesIfLeft(`~/${file}`), read: `ls ~/${file}* || true`, other: "true" };
    const main = repository(commands, {}, REQUIRES_TEST);
    box.worktree(main, "task");
    expect((await atHead(main)).outcome).toBe("failed");

    const second = await atHead(main);
    expect(second).toMatchObject({ outcome: "passed", verified: false });
    expect(doubted(second)).toEqual([join(box.home, file)]);
    expect(second.tail.at(-1)).toContain(`"${folder}"]\` under [tests]`);
    expect(await merge(main, "task")).toBe("merge_not_verified");
    expect((await atHead(main, "other")).verified, "a run that does not use the folder").toBe(true);
    rmSync(join(box.home, file));
    expect((await atHead(main, "read")).verified).toBe(true);
  },
);

test("a run that deletes what it found there is not verified either", async () => {
  largeFolder("toggled");
  const main = repository({ test: "rm ~/toggled/mark || ! touch ~/toggled/mark" });
  expect((await atHead(main)).outcome).toBe("failed");
  expect(await atHead(main)).toMatchObject({ outcome: "passed", verified: false });
});

test("the user can own what was written, or let runs write there", async () => {
  const folder = largeFolder("owned");
  const main = repository({ write: "echo left > ~/owned/mark", read: "cat ~/owned/mark" });
  expect((await atHead(main, "write")).verified).toBe(false);
  utimesSync(join(folder, "mark"), new Date(), new Date());
  expect((await atHead(main, "read")).verified).toBe(true);

  configure('shared_folders = ["~/owned"]');
  expect((await atHead(main, "write")).verified).toBe(true);
});

test("the setting that the log gives can be pasted as it is, and keeps what was shared before", async () => {
  for (const name of ["earlier", "first", "second"]) largeFolder(name);
  configure('shared_folders = ["~/earlier"]');
  const main = repository({ test: "touch ~/earlier/mark ~/first/mark ~/second/mark" });
  const { verified, tail } = await atHead(main);
  expect(verified).toBe(false);
  configure(tail.at(-1).match(/`(shared_folders.*)`/)[1]);
  expect((await atHead(main)).verified).toBe(true);
});

test("a test that starts Chromium is verified while the user's own browser writes to its profile", async () => {
  const profile = largeFolder(".config/chromium");
  const options = ["--headless", "--no-sandbox", ...STAY_ON_LOOPBACK].map((option) => `'${option}'`).join(" ");
  const browse = `PATH=$PATH:/usr/bin ${findChromium()} ${options} --user-data-dir=$TMPDIR/profile --dump-dom about:blank`;
  const main = repository({ test: `touch ${profile}/History; ${browse}` });
  expect(await atHead(main)).toMatchObject({ outcome: "passed", verified: true });
}, 60_000);

test("the user's writes elsewhere, a toolchain's own and a set-up's in a toolchain cast no doubt", async () => {
  for (const name of ["unused", "code/project", ".cargo/registry", ".volta"]) largeFolder(name);
  box.write(box.home, { "code/project/.git/HEAD": "", "code/settings": "" });
  const byUser = `touch ${box.home}/unused/mark ${box.home}/code/project/edit`;
  const setup = '[worktrees]\nsetup = [["sh", "-c", "touch ~/.volta/node"]]\n';
  const commands = { test: `${byUser} ~/.cargo/registry/crate; cat ~/code/settings ~/.volta/node` };
  expect(await atHead(repository(commands, {}, setup))).toMatchObject({ verified: true });
});

test("what a test adds at the top of an installer's cache goes with its run", async () => {
  box.write(box.home, { ".npm/_cacache/package": "cached\n" });
  const main = repository({ test: `cat ~/.npm/_cacache/package; ${passesIfLeft("~/.npm/mark")}` });
  for (const turn of ["first", "second"]) {
    const { outcome, tail } = await atHead(main);
    expect(outcome, turn).toBe("failed");
    expect(tail.at(-1), turn).toBe("cached");
  }
  expect(readdirSync(join(box.home, ".npm"))).toEqual(["_cacache"]);
});

test("a write counts while its run is under way, and after a crash has ended that", async () => {
  await call("set_test_limits", { parallel: 2, minFreeMegabytes: 0 });
  const [beside, crashed] = [largeFolder("beside"), largeFolder("crashed")];
  const writer = repository({ test: "touch ~/beside/mark ~/crashed/mark; exec sleep 600" });
  const reader = repository({ beside: "cat ~/beside/mark", crashed: "cat ~/crashed/mark" });
  const held = await submit(writer, "test", { commit: "HEAD" });
  await until(() => existsSync(join(crashed, "mark")));
  expect(doubted(await atHead(reader, "beside"))).toEqual([join(beside, "mark")]);
  await box.killController();
  await ended(held);
  expect(doubted(await atHead(reader, "crashed"))).toEqual([join(crashed, "mark")]);
});
