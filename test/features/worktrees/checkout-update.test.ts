import { expect, test } from "bun:test";
import {
  chmodSync,
  closeSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { placeIfFree } from "../../../src/features/worktrees/checkout/no-overwrite.ts";
import { findProgram } from "../../support/programs.ts";
import { isRunning, Sandbox, until } from "../../support/sandbox.ts";
import { addRemote, findOtherDisk, read, readAllFiles, readRow, readWorktreeState, sharedSandbox } from "./support.ts";

const { box, repository } = sharedSandbox();
const status = (cwd) => box.git(cwd, "status", "--porcelain");

const OLD = { ".gitattributes": "a.txt filter=saving\n", "renamed.txt": "old", "gone.txt": "old", "quiet.txt": "old" };
const NEW = {
  "a.txt": "new",
  "b.txt": "new",
  "renamed.txt": "new",
  "quiet.txt": "new",
  "new.db": "new",
  "sub/new": "new",
};
const SAVES = {
  "b.txt": "echo in place > b.txt",
  "renamed.txt": "echo by rename > draft; mv draft renamed.txt",
  "gone.txt": "echo to a deleted file > gone.txt",
  "new.db": "echo as a new file > new.db",
  sub: "rm -rf sub; echo in a folder\\'s place > sub",
};

function commitNew(cwd) {
  rmSync(join(cwd, "gone.txt"));
  box.write(cwd, NEW);
  box.git(cwd, "add", "-f", "new.db");
  box.commit(cwd, {});
}

/** Git has checked every file by the time that it runs a filter. */
function saveDuringUpdate(checkout, script) {
  box.git(checkout, "config", "filter.saving.smudge", `if [ "$PWD" = '${checkout}' ]; then ${script}; fi; cat`);
}

/** Each prepares an update that brings NEW or takes it away, and gives the checkout and the command. */
const UPDATES = {
  sync(main) {
    const task = box.worktree(main, "task");
    commitNew(main);
    return [task, ["sync", "task"]];
  },
  "sync --rebase": (main) => [UPDATES.sync(main)[0], ["sync", "task", "--rebase"]],
  merge(main) {
    commitNew(box.worktree(main, "task"));
    return [main, ["merge", "task"]];
  },
  land: (main) => [UPDATES.merge(main)[0], ["land", "task"]],
  async "the move of a child"(main) {
    const parent = box.worktree(main, "parent");
    const { path } = await box.json(main, "wt", "start", "child", "--base", "parent");
    box.commit(path, { "child.txt": "" });
    commitNew(parent);
    return [path, ["merge", "parent", "--squash"]];
  },
};

test.each(Object.keys(UPDATES))("each kind of save during %s is kept and announced", async (name) => {
  const main = repository(OLD);
  const [checkout, command] = await UPDATES[name](main);
  saveDuringUpdate(checkout, Object.values(SAVES).join("; "));
  const { stdout, code } = await box.wts(main, "wt", ...command);
  expect(code).toBe(0);
  const ending = `.before-${box.git(checkout, "rev-parse", "HEAD").slice(0, 7)}`;
  for (const [file, save] of Object.entries(SAVES)) {
    expect(save.replace("\\", "")).toContain(`echo ${read(checkout, file + ending).trim()} >`);
    expect(stdout).toContain(join(checkout, file + ending));
  }
  expect(status(checkout).split("\n")).toEqual(
    Object.keys(SAVES)
      .map((file) => `?? ${file}${ending}`)
      .sort(),
  );
  expect(readdirSync(checkout).filter((file) => file.startsWith(".wts-"))).toEqual([]);
});

test("a save during an unmerge is kept, in a submodule too", async () => {
  const [main, library] = [repository(OLD), repository(OLD)];
  box.git(main, "submodule", "add", "-q", library, "lib");
  box.commit(main, {});
  const { path: task } = await box.json(main, "wt", "start", "task");
  for (const cwd of [join(task, "lib"), task]) commitNew(cwd);
  await box.json(main, "wt", "merge", "task", "--keep");
  const checkouts = [main, join(main, "lib")];
  for (const checkout of checkouts) saveDuringUpdate(checkout, SAVES["renamed.txt"]);
  const { keptCopies } = await box.json(main, "wt", "unmerge", "task");
  expect(keptCopies.map((copy) => read(copy))).toEqual(["by rename\n", "by rename\n"]);
  expect(checkouts.map((checkout) => read(checkout, "renamed.txt"))).toEqual(["old", "old"]);
  expect((await readRow(box, main, "main")).keptCopies).toEqual(keptCopies);
});

test("a copy that an automatic move keeps is announced until it is deleted, also after a restart", async () => {
  const main = repository(OLD);
  const { squash } = addRemote(box, main);
  const [child] = await UPDATES["the move of a child"](main);
  saveDuringUpdate(child, SAVES["new.db"]);
  box.git(main, "push", "-q", "origin", "parent");
  squash("parent");
  box.git(main, "fetch", "-q");
  const [copy] = await until(async () => (await readRow(box, main, "child")).keptCopies);
  expect(read(copy)).toBe("as a new file\n");
  await box.json(main, "stop");
  expect((await box.wts(main, "wt", "list")).stderr).toContain(`What was saved is in ${copy}.`);
  expect((await box.json(child, "api", "get_branch_context")).keptCopies).toEqual([copy]);
  rmSync(copy);
  expect((await readRow(box, main, "child")).keptCopies).toBeUndefined();
});

test("a file that a program has open for writing is kept for what it writes later, and one that is only read is not", async () => {
  const main = repository(OLD);
  UPDATES.merge(main);
  const [writer, reader] = [openSync(join(main, "b.txt"), "a"), openSync(join(main, "quiet.txt"), "r")];
  const { keptCopies } = await box.json(main, "wt", "merge", "task");
  writeSync(writer, "late\n");
  for (const file of [writer, reader]) closeSync(file);
  expect(keptCopies.map((copy) => read(copy))).toEqual(["b\nlate\n"]);
});

test("a watcher that waits for a change hears of each new file, as it does from Git", async () => {
  const main = repository(OLD);
  UPDATES.merge(main);
  const script = `fs.watch(".", (event, name) => event === "change" && console.log(name)); console.error("ready")`;
  const { output, child } = box.spawn(main, ["node", "-e", script]);
  await until(() => output.stderr);
  await box.json(main, "wt", "merge", "task");
  box.write(main, { "a-last-save": "save" });
  await until(() => output.stdout.includes("a-last-save"));
  child.kill();
  expect(output.stdout.split("\n")).toEqual(expect.arrayContaining(["quiet.txt", "new.db"]));
});

test("a read-only folder is named, and nothing changes", async () => {
  await using own = new Sandbox();
  // Root may write anywhere, unless it gives that up.
  if (process.getuid() === 0) own.command.unshift(findProgram("setpriv"), "--bounding-set=-dac_override");
  const main = own.repository("app", { "a.txt": "old", "changed/x": "old", "grown/x": "old" });
  own.worktree(main, "task", { "a.txt": "new", "changed/x": "new", "grown/y": "new" });
  const before = readWorktreeState(own, main);
  for (const folder of [join(main, "changed"), join(main, "grown"), main]) {
    chmodSync(folder, 0o555);
    const { message } = await own.failure(main, "wt", "merge", "task").finally(() => chmodSync(folder, 0o755));
    expect(message).toStartWith(`You may not change the files in ${folder},`);
    expect(readWorktreeState(own, main)).toEqual(before);
  }
});

const otherDisk = findOtherDisk(box);

test.skipIf(!otherDisk)(
  "where no hard link can be made, a file is copied with its mode, and never over another",
  () => {
    const folder = mkdtempSync(join(otherDisk, "wts-"));
    box.defer(() => rmSync(folder, { recursive: true }));
    const content = `#!/bin/sh\n${"true\n".repeat(500_000)}`;
    box.write(folder, { new: content });
    box.write(box.home, { taken: "saved" });
    const place = (name) => placeIfFree(Buffer.from(join(folder, "new")), Buffer.from(join(box.home, name)));
    expect(place("taken")).toBe(false);
    expect(read(box.home, "taken")).toBe("saved");
    expect(place("free")).toBe(true);
    expect(read(box.home, "free") === content).toBe(true);
    expect(statSync(join(box.home, "free")).mode).toBe(statSync(join(folder, "new")).mode);
  },
);

/** Waits until the first file is replaced, and then saves to the others without a pause. It prints each finished save. */
const WRITER = `
const fs = require("node:fs");
let [seed, count] = process.argv.slice(1).map(Number);
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const read = (file) => { try { return fs.readFileSync(file, "utf8"); } catch { return ""; } };
const ways = [
  (file, line) => fs.appendFileSync(file, line),
  (file, line) => fs.writeFileSync(file, read(file) + line),
  (file, line) => { fs.writeFileSync("draft", read(file) + line); fs.renameSync("draft", file); },
];
const saved = [];
fs.writeSync(2, "ready");
while (read("files/0") === "old\\n" && !fs.existsSync("stop"));
do {
  ways[random(3)]("files/" + random(count), "save " + saved.length + "\\n");
  saved.push("save " + saved.length);
} while (!fs.existsSync("stop"));
console.log(JSON.stringify(saved));`;

test.each([1, 2, 3].map((step) => Number(process.env.SEED ?? 0) + step))(
  "no save of a nonstop writer is lost while files are changed, added and deleted (seed %i)",
  async (seed) => {
    const all = Array.from({ length: 450 }, (_, index) => index);
    const files = (content, skipped) =>
      Object.fromEntries(all.filter((index) => index % 3 !== skipped).map((index) => [`files/${index}`, content]));
    const main = repository(files("old\n", 1));
    const task = box.worktree(main, "task");
    rmSync(join(task, "files"), { recursive: true });
    box.commit(task, files("new\n", 0));
    const { output, done } = box.spawn(main, ["node", "-e", WRITER, String(seed), String(all.length)]);
    await until(() => output.stderr);
    const merging = box.json(main, "wt", "merge", "task", "--keep");
    const { keptCopies = [] } = await merging.finally(() => box.write(main, { stop: "" }));
    const saved = JSON.parse((await done).stdout);
    const names = readdirSync(join(main, "files")).map((name) => join(main, "files", name));
    const found = new Set(names.flatMap((name) => read(name).split("\n")));
    expect(saved.filter((line) => !found.has(line))).toEqual([]);
    expect(keptCopies.sort()).toEqual(names.filter((name) => name.includes(".before-")).sort());
  },
);

/** Every kind of change that a commit can make to a tree. */
function awkwardRepository() {
  const main = repository({
    ...{ "to-folder": "file", "to-file/deep/x": "x", "to-link": "file", "emptied/deep/x": "x", "run.sh": "true" },
    ...{ "to-submodule/x": "x", "out/changed": "old", "out/gone": "old", "tools/upper": "#!/bin/sh\ntr a-z A-Z\n" },
  });
  symlinkSync("tools", join(main, "was-link"));
  box.commit(main, {});
  const task = box.worktree(main, "task");
  for (const path of ["to-folder", "to-file", "to-link", "emptied", "was-link", "to-submodule", "out/gone"])
    rmSync(join(task, path), { recursive: true });
  symlinkSync("nowhere", join(task, "to-link"));
  chmodSync(join(task, "run.sh"), 0o755);
  renameSync(join(task, "b.txt"), join(task, "B.txt"));
  writeFileSync(
    Buffer.concat([Buffer.from(`${task}/odd \n`), Buffer.from(process.platform === "linux" ? [0xff] : [])]),
    "",
  );
  box.commit(task, {
    ...{ "to-folder/x": "x", "to-file": "file", "was-link/upper": "inside", "out/changed": "new", "out/new": "new" },
    ...{ ".gitattributes": "*.up filter=upper\n*.bat eol=crlf\n", "new.up": "text", "new.bat": "line\n" },
  });
  box.git(task, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},to-submodule`);
  box.git(task, "commit", "-qm", "Submodule");
  box.git(task, "reset", "-q", "--hard");
  box.git(main, "config", "filter.upper.smudge", "git rev-parse HEAD > /dev/null && tools/upper");
  box.git(main, "config", "filter.upper.clean", "tr A-Z a-z");
  box.git(main, "config", "filter.upper.required", "true");
  return main;
}

test.each([
  ["a whole checkout", []],
  ["a sparse one", ["sparse-checkout", "set", "--no-sparse-index", "--skip-checks", "tools", "to-file", "to-folder"]],
  ["a sparse index", ["sparse-checkout", "set", "--sparse-index", "--skip-checks", "tools", "to-file", "to-folder"]],
  ["a split index", ["update-index", "--split-index"]],
])("files, modes, filters and the index of %s end as Git itself leaves them, there and back", async (_, setUp) => {
  const main = awkwardRepository();
  const twin = `${main}-twin`;
  box.git(main, "worktree", "add", "-q", "--detach", twin);
  for (const cwd of [main, twin]) {
    if (setUp.length > 0) box.git(cwd, ...setUp);
    box.write(cwd, { "a.txt": "local", "staged.txt": "staged" });
    box.git(cwd, "add", "staged.txt");
  }
  const readState = (cwd) => ({
    ...readWorktreeState(box, cwd),
    head: box.git(cwd, "rev-parse", "HEAD", "ORIG_HEAD"),
    changed: box.git(cwd, "diff-files", "--name-only"),
  });
  await box.json(main, "wt", "merge", "task", "--keep");
  box.git(twin, "merge", "-q", "--ff-only", "task");
  box.git(twin, "update-index", "-q", "--refresh");
  expect(read(main, "new.up")).toBe("TEXT");
  expect(readState(main)).toEqual(readState(twin));

  await box.json(main, "wt", "unmerge", "task");
  box.git(twin, "checkout", "-q", "ORIG_HEAD");
  expect(readAllFiles(main)).toEqual(readAllFiles(twin));
  expect(status(main)).toBe(status(twin));
});

test("a failing filter, a hook's veto, a hidden edit and an ignored file in the way each change nothing", async () => {
  const main = awkwardRepository();
  const expectRefusal = async (code) => {
    const before = readWorktreeState(box, main);
    expect((await box.failure(main, "wt", "merge", "task")).code).toBe(code);
    expect(readWorktreeState(box, main)).toEqual(before);
  };
  box.git(main, "config", "filter.upper.smudge", "false");
  await expectRefusal("merge_refused");
  box.git(main, "config", "filter.upper.smudge", "cat");
  box.write(main, { ".git/hooks/reference-transaction": "#!/bin/sh\n! grep -q refs/heads/main\n" });
  await expectRefusal("merge_refused");
  rmSync(join(main, ".git/hooks/reference-transaction"));
  box.write(main, { "to-file/deep/rows.db": "rows" });
  await expectRefusal("local_changes");
  rmSync(join(main, "to-file/deep/rows.db"));
  box.git(main, "update-index", "--assume-unchanged", "out/changed");
  box.write(main, { "out/changed": "hidden" });
  await expectRefusal("local_changes");
});

test.each([
  ["a commit", 'git update-ref HEAD "$(git commit-tree -p HEAD -m Late HEAD^{tree})"'],
  ["a switch to a new branch", "git branch other; git symbolic-ref HEAD refs/heads/other"],
])("%s that needs no index comes first, and the files go back", async (_, script) => {
  const main = repository(OLD);
  UPDATES.merge(main);
  const before = readAllFiles(main);
  saveDuringUpdate(main, script);
  expect((await box.failure(main, "wt", "merge", "task")).code).toBe("worktree_changed");
  expect(readAllFiles(main)).toEqual(before);
  expect(status(main)).toBe("");
  expect(box.git(main, "branch", "--format=%(refname:short)", "--contains", "task")).toBe("task");
});

test("after a kill with the files exchanged, the next controller puts them back with what was saved before and since", async () => {
  const main = awkwardRepository();
  const before = readWorktreeState(box, main);
  const { pid } = await box.controller();
  box.git(main, "config", "filter.upper.smudge", "echo during > out/gone; cat");
  // Git cleans the new file when it makes the index, which is the last step.
  box.git(
    main,
    "config",
    "filter.upper.clean",
    `[ "$PWD" = '${main}' ] && [ -e new.up ] && kill -9 ${pid}; tr A-Z a-z`,
  );
  await box.wts(main, "wt", "merge", "task");
  await until(async () => !(await isRunning(pid)));
  box.git(main, "config", "filter.upper.clean", "tr A-Z a-z");
  box.git(main, "config", "filter.upper.smudge", "cat");
  expect(read(main, "to-file")).toBe("file");
  box.write(main, { "out/changed": "since" });

  await box.controller();
  expect([read(main, "out/gone"), read(main, "out/changed")]).toEqual(["during\n", "since"]);
  box.git(main, "checkout", "out");
  expect(readWorktreeState(box, main)).toEqual(before);
  expect((await box.json(main, "wt", "merge", "task")).state).toBe("merged");
});
