import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, realpathSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { MAX_CONNECTIONS } from "../../src/features/servers/gateway/listener.ts";
import { MAX_HTTP_CONNECTIONS } from "../../src/http/listener.ts";
import { residentMebibytes } from "../bench/measure.ts";
import { installWithApt } from "../support/prepare.ts";
import { isRunning, request, Sandbox, textAt, until } from "../support/sandbox.ts";

function openSocket(box, port, head = "") {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  if (head) socket.write(head);
  box.defer(() => socket.destroy());
  return socket;
}

const save = (box, name) => box.api("save_server_profile", { name, variables: { FILLER: "x".repeat(8_000) } });

test("a full disk refuses writes, keeps serving, and loses nothing that was acknowledged", async () => {
  await using box = new Sandbox();
  const { main, url } = await box.project();
  await box.json(main, "stop");
  // A limit on file size fails writes as a full disk does, and needs no mount.
  const controller = box.spawn(box.home, ["sh", "-c", 'trap "" XFSZ; exec "$0" start', ...box.command]);
  await until(() => controller.output.stdout.includes("#token="));
  await box.json(main, "up");
  const limit = (bytes) => execFileSync("prlimit", [`--pid=${controller.child.pid}`, `--fsize=${bytes}:`]);
  limit(Bun.file(join(box.dataDir, "store.db-wal")).size + 100_000);

  const saved = [];
  const refusals = [];
  for (let index = 0; index < 30; index++) {
    const { status, body } = await save(box, `p${index}`);
    if (status === 200) saved.push(`p${index}`);
    else refusals.push(body.error.code);
  }
  expect([saved.length > 0, new Set(refusals)]).toEqual([true, new Set(["disk_full"])]);
  expect((await box.failure(main, "server", "switch", "feature")).code).toBe("disk_full");
  expect(await textAt(url)).toBe("main");

  limit("unlimited");
  expect((await save(box, "after")).status).toBe(200);
  await box.killController();
  expect((await box.json(main, "profile", "list")).map(({ name }) => name).sort()).toEqual([...saved, "after"].sort());
});

test("a clock jump ends a claim that is due, reports it, and puts no busy server to sleep", async () => {
  const library = () => execFileSync("find", ["/usr/lib", "-name", "libfaketimeMT.so.1"], { encoding: "utf8" }).trim();
  installWithApt(library() ? [] : ["libfaketime"]);
  await using box = new Sandbox();
  const { main, url } = await box.project();
  const clock = join(box.root, "clock");
  box.write(box.root, { clock: "+0" });
  const env = {
    LD_PRELOAD: library(),
    FAKETIME_TIMESTAMP_FILE: clock,
    FAKETIME_NO_CACHE: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
  };
  const controller = box.spawn(box.home, [...box.command, "start"], { env });
  await until(() => controller.output.stdout.includes("#token="));
  const { mcpToken: token } = await box.controller();
  await box.json(main, "server", "preview");
  const { claimToken } = (await box.api("claim_project", { worktreePath: "feature" }, { token })).body;

  box.write(box.root, { clock: "-5d" });
  expect((await box.failure(main, "server", "switch")).code).toBe("reserved");
  box.write(box.root, { clock: "+1d" });
  expect((await box.api("renew_project_claim", { claimToken }, { token })).body.error.message).toContain("expired");
  expect((await box.json(main, "server", "status")).servers.map(({ state }) => state)).toEqual(["running", "running"]);
  await box.json(main, "server", "switch");
  expect(await textAt(url)).toBe("main");
});

test("a hanging Git is given up on, blocks no other repository, and does not outlive a stop", async () => {
  await using box = new Sandbox();
  const { main, url } = await box.project();
  const stuck = box.repository("stuck");
  for (let index = 0; index < 12; index++) box.worktree(stuck, `task-${index}`);
  const git = realpathSync(join(box.bin, "git"));
  rmSync(join(box.bin, "git"));
  box.write(box.bin, {
    git: `#!/bin/sh\ncase "$(pwd -P) $1" in */stuck*\\ status) touch "$HOME/hung-$$"; exec sleep 600;; esac\nexec '${git}' "$@"\n`,
  });
  const hung = () =>
    readdirSync(box.home)
      .flatMap((name) => name.match(/^hung-(\d+)/)?.[1] ?? [])
      .map(Number);
  await box.json(main, "up");
  const listing = box.wts(stuck, "wt", "list");
  const [first] = await until(() => hung().length > 1 && hung());

  await box.json(main, "server", "switch", "feature");
  expect([await textAt(url), await isRunning(first)]).toEqual(["feature", true]);
  await until(async () => !(await isRunning(first)), 90_000);
  await box.json(main, "stop");
  await listing;
  for (const pid of hung()) expect(await isRunning(pid)).toBe(false);
});

test("a client that never reads, and an event reader that falls behind, cost bounded memory", async () => {
  await using box = new Sandbox();
  const { main, url, port } = await box.project();
  box.write(main, {
    "server.js": `const block = Buffer.alloc(1 << 20); let sent = 0;
      require("http").createServer((request, response) => {
        const pour = () => response.write(block, (error) => error || (sent++, pour()));
        request.url === "/endless" ? pour() : response.end(String(sent));
      }).listen(process.env.PORT, "127.0.0.1");`,
  });
  await box.json(main, "up");
  const { pid, url: dashboard, pairingToken } = await box.controller();
  const { host, port: apiPort } = new URL(dashboard);
  const before = residentMebibytes(pid);
  openSocket(box, port, "GET /endless HTTP/1.1\r\nHost: localhost\r\n\r\n").pause();
  const reader = openSocket(
    box,
    Number(apiPort),
    `GET /api/events HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${pairingToken}\r\n\r\n`,
  ).pause();
  for (let index = 0; index < 500; index++) await box.api("set_server_capacity", { maxServers: 1 + (index % 9) });

  expect(Number(await textAt(url))).toBeWithin(1, 40);
  expect(residentMebibytes(pid) - before).toBeLessThan(60);
  let caughtUp = "";
  reader.on("data", (chunk) => (caughtUp += chunk)).resume();
  await until(() => caughtUp.includes("settings"));
});

test.each([
  ["the gateway", MAX_CONNECTIONS, (project) => project.url],
  ["the dashboard's port", MAX_HTTP_CONNECTIONS, (_, controller) => controller.url],
])("%s refuses connections past its limit, and recovers", async (_, limit, pick) => {
  await using box = new Sandbox();
  const project = await box.project();
  await box.json(project.main, "up");
  const url = pick(project, await box.controller());
  const sockets = [];
  while (sockets.length < limit) {
    sockets.push(openSocket(box, Number(new URL(url).port), "GET"));
    await once(sockets.at(-1), "connect");
  }
  await expect(request(url)).rejects.toThrow();
  for (const socket of sockets) socket.destroy();
  await until(async () => (await request(url)).status === 200);
});
