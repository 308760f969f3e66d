import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { listen } from "../../../src/system/ports.ts";
import { auth, invite, PASSWORD } from "../../support/accounts.ts";
import { appFiles, freePort, Sandbox } from "../../support/sandbox.ts";
import { hasIpv6 } from "../servers/gateway/support.ts";
import { startController } from "../shares/support.ts";

/** An account's session, as a browser at `origin` gets it. */
async function signInAt(box, origin) {
  const { invitation } = await invite(box, "Olga", "owner");
  return (await auth(box, "accept", { invitation, password: PASSWORD }, { headers: { origin } })).body.token;
}

async function setUp(box) {
  box.env.WORKTREE_SWITCHER_PORT = String(await freePort());
  const linkToken = async () => (await box.json(box.home, "url")).url.split("#token=")[1];
  const pair = async (name, token) =>
    (await box.api("pair_device", { name, token }, { token: await linkToken() })).body;
  const status = async (token) => (await box.api("ping", {}, { token })).status;
  /** `ended` resolves when the controller closes the stream. */
  const stream = async (token) => {
    const { url } = await box.controller();
    const response = await fetch(`${url}/api/events`, { headers: { authorization: `Bearer ${token}` } });
    expect(response.status).toBe(200);
    return { ended: response.text().catch(() => "") };
  };
  return { linkToken, pair, status, stream };
}

test("a device's token is stored as a hash, survives kill -9, and is removed alone", async () => {
  await using box = new Sandbox();
  const { pair, status, linkToken } = await setUp(box);
  const [phone, laptop] = [await pair("phone"), await pair("laptop")];
  expect((await pair("again", phone.token)).id).toBe(phone.id);
  const oldLink = await linkToken();
  await box.killController();

  const stored = readdirSync(box.dataDir)
    .filter((name) => name.includes(".db"))
    .map((name) => readFileSync(join(box.dataDir, name), "latin1"))
    .join();
  expect(stored).toContain(phone.id);
  expect(stored).not.toContain(phone.token.slice(-48));
  expect((await box.json(box.home, "device", "list")).map(({ name }) => name)).toEqual(["phone", "laptop"]);
  expect(await status(phone.token)).toBe(200);
  expect(await status(oldLink)).toBe(401);

  await box.json(box.home, "device", "rename", laptop.id, "phone");
  expect((await box.failure(box.home, "device", "remove", "phone")).code).toBe("ambiguous_device");
  expect((await box.failure(box.home, "device", "remove", "tablet")).code).toBe("device_not_found");
  expect((await box.json(box.home, "device", "remove", phone.id)).linkReplaced).toBe(false);
  await box.killController();
  expect(await status(phone.token)).toBe(401);
  expect(await status(laptop.token)).toBe(200);
});

test("a removed device cannot come back by its link, and programs keep their token", async () => {
  await using box = new Sandbox();
  const { pair, status, linkToken, stream } = await setUp(box);
  const { pairingToken } = await box.controller();
  const link = await linkToken();
  expect(await status(link)).toBe(200);
  const phone = await pair("phone");
  const { ended } = await stream(phone.token);

  expect((await box.wts(box.home, "device", "remove", "phone")).stdout).toContain("gives a new one");
  await ended;
  expect(await status(link)).toBe(401);
  expect(await status(pairingToken)).toBe(200);
  expect(await status((await pair("new phone")).token)).toBe(200);
});

test("only the link pairs, agents manage no devices, and a token is good at its own address alone", async () => {
  await using box = new Sandbox();
  const { pair, status } = await setUp(box);
  const { mcpToken, mcpUrl } = await box.controller();
  const phone = await pair("phone");
  const refusal = async (token) => (await box.api("pair_device", { name: "more" }, { token })).body.error.code;
  expect(await refusal(phone.token)).toBe("link_required");
  expect(await refusal(mcpToken)).toBe("forbidden");
  for (const args of [["list"], ["remove", "phone"], ["rename", "phone", "mine"]]) {
    expect((await box.failure(box.home, "device", ...args, { env: { CLAUDECODE: "1" } })).code).toBe("forbidden");
  }
  const overMcp = await fetch(mcpUrl, {
    method: "POST",
    headers: { authorization: `Bearer ${phone.token}` },
    body: "{}",
  });
  expect(overMcp.status).toBe(401);

  await box.json(box.home, "stop");
  box.env.WORKTREE_SWITCHER_PORT = String(await freePort());
  expect(await status(phone.token)).toBe(401);
  await box.json(box.home, "auth", "mode", "open");
  expect(await refusal("made-up")).toBe("link_required");
});

test("a stream ends with its credential: open mode, the one token and the MCP token", async () => {
  await using box = new Sandbox();
  const { stream, status } = await setUp(box);
  const { mcpToken } = await box.controller();
  const agents = await stream(mcpToken);
  await box.json(box.home, "config", "mcp", "--rotate");
  await agents.ended;

  await box.json(box.home, "auth", "mode", "open");
  const anyones = await stream("none");
  const { token } = await box.json(box.home, "auth", "mode", "token");
  await anyones.ended;
  const holders = await stream(token);
  expect((await box.api("set_auth_mode", { mode: "token" }, { token })).status).toBe(200);
  await holders.ended;
  expect(await status(token)).toBe(401);
});

test("no project or share gets the dashboard's port, nor one at which a device is still paired", async () => {
  await using box = new Sandbox();
  const { main, port } = await box.project();
  const moveDashboard = async (to) => {
    await box.json(main, "stop");
    box.env.WORKTREE_SWITCHER_PORT = String(to);
  };
  const { pair } = await setUp(box);
  await moveDashboard(port);
  await pair("phone");
  const other = await freePort();
  await moveDashboard(other);

  const second = box.repository("second", appFiles("second"));
  const refusal = async (...args) => (await box.failure(main, ...args)).message;
  expect(await refusal("up")).toContain("is the dashboard's");
  for (const taken of [port, other])
    expect(await refusal("project", "add", second, "--port", String(taken))).toContain("is the dashboard's");
  expect(await refusal("share", "--host", "127.0.0.1", "--port", String(port))).toContain("is the dashboard's");
  await box.json(main, "device", "remove", "phone");
  await box.json(main, "up");
});

test("no server gets MCP's port, a local public URL's, or one at which an account is signed in", async () => {
  await using box = new Sandbox();
  const { main } = await box.project();
  const first = new URL((await box.controller()).url);
  await signInAt(box, first.origin);
  const publicPort = await freePort();
  const { mcpUrl } = await startController(box, "--public-url", `https://localhost:${publicPort}`);

  const second = box.repository("second", appFiles("second"));
  const refusal = async (...args) => (await box.failure(main, ...args)).message;
  for (const port of [new URL(mcpUrl).port, publicPort, first.port].map(String)) {
    expect(await refusal("project", "add", second, "--port", port)).toContain("is the dashboard's or MCP's");
    expect(await refusal("share", "--host", "127.0.0.1", "--port", port)).toContain("is the dashboard's or MCP's");
  }
  box.write(box.home, { [box.configFile]: `[shares]\nproxy_port = ${first.port}\n` });
  expect(await refusal("share", "--host", "localhost")).toContain("is the dashboard's or MCP's");
  box.write(second, { ".worktree-switcher.toml": `[projects.second]\nport = ${publicPort}\n` });
  expect((await box.failure(second, "up")).message).toContain("is the dashboard's or MCP's");
});

test("a project may have a port that only looks like the dashboard's", async () => {
  await using box = new Sandbox();
  const { main } = await box.project();
  const { url } = await startController(box, "--public-url", "https://desk.test");
  const { pairingToken } = await box.controller();
  const headers = { authorization: `Bearer ${pairingToken}`, host: "desk.test" };
  const paired = await fetch(`${url}/api/pair_device`, { method: "POST", headers, body: '{"name": "phone"}' });
  expect((await paired.json()).address).toBe("desk.test");

  // Adding a project listens on nothing.
  for (const port of [47831, 47832, 80, 443]) {
    const folder = box.repository(`at-${port}`, appFiles("other"));
    expect((await box.json(main, "project", "add", folder, "--port", String(port))).port).toBe(port);
  }
  const shared = await box.failure(main, "share", "--host", "desk.test", "--port", "443");
  expect(shared.message).toContain("is the dashboard's or MCP's");
});

test("no project gets a port at which token mode's token was used, until that is replaced", async () => {
  await using box = new Sandbox();
  const { main } = await box.project();
  const { token } = await box.json(main, "auth", "mode", "token");
  const { port } = new URL((await box.controller()).url);
  expect((await box.api("ping", {}, { token })).status).toBe(200);
  await startController(box, "--port", String(await freePort()));

  const add = ["project", "add", box.repository("second", appFiles("second")), "--port", port];
  expect((await box.failure(main, ...add)).message).toContain("is the dashboard's or MCP's");
  box.env.WORKTREE_SWITCHER_OWNER_TOKEN = token;
  await box.json(main, "auth", "mode", "token");
  expect((await box.json(main, ...add)).port).toBe(Number(port));
});

test("a start that finds a web server on the dashboard's port ends the sign-ins there, and other holders end none", async () => {
  await using box = new Sandbox();
  const { pair, status } = await setUp(box);
  const { url } = await box.controller();
  const tokens = [(await pair("phone")).token, await signInAt(box, url)];
  const startBeside = async (server) => {
    await box.json(box.home, "stop");
    await listen(server, Number(new URL(url).port), "127.0.0.1");
    const { message } = await box.failure(box.home, "url").finally(() => server.close());
    await box.controller();
    return { message, statuses: await Promise.all(tokens.map(status)) };
  };

  const harmless = await startBeside(createServer((socket) => socket.destroy()));
  expect(harmless.message).not.toContain("signed out");
  expect(harmless.statuses).toEqual([200, 200]);

  const exposed = await startBeside(createHttpServer((_, response) => response.end("The shop")));
  expect(exposed.message).toContain("any browser at that address is signed out");
  expect(exposed.statuses).toEqual([401, 401]);
  expect(await box.json(box.home, "device", "list")).toEqual([]);
});

test.if(hasIpv6)("a server cannot take the dashboard's port on the other address of localhost", async () => {
  await using box = new Sandbox();
  const { port } = new URL((await box.controller()).url);
  const server = createServer();
  box.defer(() => server.close());
  expect(await listen(server, Number(port), "::1").catch(({ code }) => code)).toBe("EADDRINUSE");
});
