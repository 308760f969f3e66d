import { expect, test } from "bun:test";
import { identify } from "../../src/system/processes/identity.ts";
import { ProcessListing } from "../../src/system/processes/listing.ts";
import { psTable } from "../../src/system/processes/ps.ts";
import { processTable } from "../../src/system/processes/table.ts";
import { MARK_VARIABLE, ProcessTree } from "../../src/system/processes/tree.ts";
import { freePort, isRunning, Sandbox, until } from "../support/sandbox.ts";

test.each([
  ["this system's table", await processTable()],
  ["ps and lsof, as on macOS", psTable],
])("a tree is found and ended with %s, a process that ignores SIGTERM too", async (_, table) => {
  await using box = new Sandbox();
  const port = await freePort();
  const stubborn = `process.on("SIGTERM", () => {}); require("net").createServer().listen(${port}, "127.0.0.1", () => console.log(process.pid))`;
  const launcher = `require("child_process").spawn(process.execPath, ["-e", ${JSON.stringify(stubborn)}], { detached: true, stdio: "inherit" }).unref()`;
  const mark = `mark-${port}`;
  const { output } = box.spawn(box.home, ["node", "-e", launcher], { env: { [MARK_VARIABLE]: mark } });
  const pid = await until(() => Number(output.stdout));
  const stranger = box.spawn(box.home, ["sleep", "600"], { env: { [MARK_VARIABLE]: `${mark}-other` } });

  const tree = new ProcessTree(mark, undefined, Promise.resolve(table));
  expect(await tree.listeners()).toEqual([{ pid, port, hosts: ["127.0.0.1"] }]);
  expect(await table.directory(pid)).toBe(box.home);
  await tree.end(200);
  expect(await isRunning(pid)).toBe(false);
  expect(await isRunning(stranger.child.pid)).toBe(true);
});

test.each([
  ["this system's table", await processTable()],
  ["ps and lsof, as on macOS", psTable],
])("%s tells a file that is written from one that is read", async (_, table) => {
  await using box = new Sandbox();
  box.write(box.home, { read: "" });
  const script = "exec 3<read 4>>appended 5<>both; echo ready; read _";
  const { output } = box.spawn(box.home, ["sh", "-c", script], { input: null });
  await until(() => output.stdout);
  expect((await table.listWritten(box.home)).sort()).toEqual([`${box.home}/appended`, `${box.home}/both`]);
});

test("trees that share a listing read each environment once, and each finds only its own", async () => {
  await using box = new Sandbox();
  const real = await processTable();
  const marks = ["a", "b", "c"].map((name) => `${box.root}-${name}`);
  const pids = marks.map((mark) => box.spawn(box.home, ["sleep", "600"], { env: { [MARK_VARIABLE]: mark } }).child.pid);
  await until(async () => (await box.processes()).length === marks.length);
  const read = [];
  const readVariable = (pids, name) => read.push(...pids) && real.readVariable(pids, name);
  const listing = await ProcessListing.read({ ...real, readVariable });
  for (const [index, mark] of marks.entries())
    expect(await new ProcessTree(mark).members(listing)).toMatchObject([{ pid: pids[index] }]);
  expect(read.length).toBe(listing.all.length);
});

test("a reused pid, or the same pid after a reboot, is not ours", async () => {
  await using box = new Sandbox();
  const { child } = box.spawn(box.home, ["sleep", "600"]);
  const identity = await identify(child.pid);
  for (const stale of [{ startTime: "1" }, { bootId: "an earlier boot" }])
    await new ProcessTree("unused", { ...identity, ...stale }).end();
  expect(await isRunning(child.pid)).toBe(true);
  await new ProcessTree("unused", identity).end();
  expect(await isRunning(child.pid)).toBe(false);
});
