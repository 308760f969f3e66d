import { expect, test } from "bun:test";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { Agent, get } from "node:http";
import { join } from "node:path";
import { accepts } from "../../../src/system/ports.ts";
import { fetchText, isRunning, request, Sandbox, until } from "../../support/sandbox.ts";
import { hasIpv6, rawConnection } from "./gateway/support.ts";

const BROWSER = { accept: "text/html" };

const upgrade = (host) => `GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n`;

const FAMILIES = hasIpv6 ? ["127.0.0.1", "::1"] : ["127.0.0.1"];

test("a switch fails no request, keeps the old server warm, and a failed start changes nothing", async () => {
  await using box = new Sandbox();
  const { main, feature, url, port } = await box.project();
  expect(await accepts("127.0.0.1", port)).toBe(false);
  const first = await box.json(main, "up");
  for (const address of FAMILIES) expect(await fetchText(url, { address })).toBe("main");

  box.write(feature, { broken: "" });
  const error = await box.failure(main, "server", "switch", "feature");
  expect(error.message).toContain("exited with code 3");
  expect(error.details.log).toContain("boom: cannot start");
  expect(await fetchText(url)).toBe("main");
  rmSync(join(feature, "broken"));

  let switching = true;
  const answers = new Set();
  const clients = Array.from({ length: 4 }, async () => {
    while (switching) answers.add(await fetchText(url).catch((failure) => failure.code));
  });
  for (const name of ["feature", "main", "feature", "main", "feature", "main"]) {
    await box.api("start_project", { worktreePath: name });
    expect(await fetchText(url)).toBe(name);
  }
  switching = false;
  await Promise.all(clients);
  expect([...answers].sort()).toEqual(["feature", "main"]);

  const status = await box.json(feature, "server", "status");
  expect(status).toMatchObject({ port, activeWorktree: main, reservation: null });
  expect(status.servers).toMatchObject([
    { worktree: main, pid: first.pid },
    { worktree: feature, state: "running" },
  ]);

  await box.json(main, "down");
  for (const { pid } of status.servers) expect(await isRunning(pid)).toBe(false);
  for (const address of FAMILIES) expect(await accepts(address, port)).toBe(false);
  expect((await box.json(main, "up")).directUrl).toBe(first.directUrl);
});

test("a switch ends sockets and streams on the stable name only, and lets a request finish", async () => {
  await using box = new Sandbox();
  const { main, url, port } = await box.project();
  const { directUrl } = await box.json(main, "up");
  await box.json(main, "server", "preview", "feature");
  const stable = rawConnection(box, port, upgrade("localhost"));
  const stream = rawConnection(box, port, "GET /stream HTTP/1.1\r\nHost: localhost\r\n\r\n");
  const others = [
    rawConnection(box, port, upgrade("main.localhost")),
    rawConnection(box, Number(new URL(directUrl).port), upgrade("x")),
  ];
  await until(() => stream.text.includes("main\n") && [stable, ...others].every(({ text }) => text.includes("101")));

  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  box.defer(() => agent.destroy());
  const keptAlive = async () =>
    (await (await once(get({ host: "127.0.0.1", port, agent }), "response"))[0].toArray()).join("");
  expect(await keptAlive()).toBe("main");
  const held = fetchText(`${url}/held`);
  await until(async () => (await box.api("get_runtime_logs")).body.lines.includes("holding a request"));

  await box.api("start_project", { worktreePath: "feature" });
  expect(await keptAlive()).toBe("feature");
  box.write(main, { release: "" });
  expect(await held).toBe("main");
  await until(() => stable.closed && stream.closed);
  for (const connection of others) {
    connection.socket.write("still here");
    await until(() => connection.text.endsWith("still here"));
  }
});

test("large bodies, headers and half-closed connections pass untouched", async () => {
  await using box = new Sandbox();
  const { main, url, port } = await box.project();
  await box.json(main, "up");
  const body = randomBytes(48 << 20);
  const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
  expect(await fetchText(`${url}/hash`, { method: "POST", body })).toBe(sha256(body));
  const text = body.toString("hex", 0, 8 << 20);
  expect(sha256(await fetchText(`${url}/echo`, { method: "POST", body: text }))).toBe(sha256(text));

  const raw = rawConnection(box, port, "GET /headers HTTP/1.1\r\nhOsT: tenant.MAIN.");
  await once(raw.socket, "connect");
  raw.socket.end(`localhost:${port}\r\nX-Odd: a\r\n\r\n`);
  await until(() => raw.closed);
  expect(raw.text).toEndWith(JSON.stringify({ host: `tenant.MAIN.localhost:${port}`, "x-odd": "a" }));

  const oversized = rawConnection(box, port, `GET / HTTP/1.1\r\nCookie: ${"x".repeat(100_000)}`);
  await until(() => oversized.text.startsWith("HTTP/1.1 431"));
});

test("previews have unique, lasting names, start on a visit, and say so while they cannot serve", async () => {
  await using box = new Sandbox();
  const { main, feature, port, url } = await box.project();
  const branches = ["a/b", "a-b", "A_B", "日本語", "x".repeat(120), "xn--bad", "<b>&"];
  for (const [index, branch] of branches.entries()) box.worktree(main, branch, undefined, `${main}-${index}`);
  await box.json(main, "up");
  const previews = async () =>
    Object.fromEntries((await box.json(main, "wt", "list")).map((row) => [row.branch, row.servers[0].previewUrl]));
  const urls = await previews();
  expect(new Set(Object.values(urls)).size).toBe(branches.length + 2);
  for (const preview of Object.values(urls))
    expect(new URL(preview).hostname).toMatch(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?\.localhost$/);
  expect(urls["a-b"]).toBe(`http://a-b.localhost:${port}`);
  expect(await fetchText(urls["a/b"])).toBe("a/b");
  expect((await request(`http://nobody.localhost:${port}`)).status).toBe(404);

  for (const headers of [
    { "sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors", "sec-fetch-dest": "image" },
    {
      "sec-fetch-site": "cross-site",
      "sec-fetch-mode": "navigate",
      "sec-fetch-dest": "iframe",
      referer: "https://evil.example/",
    },
    { origin: "https://evil.example" },
  ]) {
    expect((await request(urls.feature, { headers })).status).toBe(503);
  }
  expect((await box.json(main, "server", "status")).servers.map(({ branch }) => branch)).toEqual(["main", "a/b"]);

  box.write(feature, { hold: "" });
  const starting = await request(urls.feature, { headers: BROWSER });
  expect(starting.status).toBe(503);
  expect(starting.text).toMatch(/http-equiv="refresh".*app in feature is starting/s);
  rmSync(join(feature, "hold"));
  expect(await fetchText(urls.feature)).toBe("feature");

  await box.json(main, "server", "stop", "<b>&");
  expect(await fetchText(urls["<b>&"], { headers: BROWSER })).toContain("app in &lt;b&gt;&amp; is stopped");
  await box.json(main, "server", "stop");
  expect(await fetchText(url, { headers: { ...BROWSER, "accept-language": "pl" } })).toMatch(
    />app w drzewie \w+ nie jest uruchomiony</,
  );

  box.worktree(main, "late");
  expect(await fetchText(`http://late.localhost:${port}`)).toBe("late");
  await box.json(main, "stop");
  expect(await previews()).toMatchObject(urls);
});

test("a failed server's page gives the cause and the advice in the browser's language", async () => {
  await using box = new Sandbox();
  const { main, feature, port } = await box.project();
  await box.json(main, "up");
  box.write(feature, { "server.js": 'throw new Error("No such table")' });
  const { message, hint } = await box.failure(feature, "server", "preview");
  const read = (language) =>
    fetchText(`http://feature.localhost:${port}`, { headers: { ...BROWSER, "accept-language": language } });
  const [english, polish] = [await read("en"), await read("pl")];
  for (const page of [english, polish]) expect(page).toContain("Error: No such table");
  for (const text of [message, hint.slice(0, 12)])
    expect([english, polish].map((page) => page.includes(text))).toEqual([true, false]);
  expect(polish).toContain("Usuń przyczynę");
});

test.each(FAMILIES)("a program on the stable port at %s is named and left alone", async (address) => {
  await using box = new Sandbox();
  const { main, port } = await box.project();
  const holder = box.spawn(box.home, ["node", "-e", `require("net").createServer().listen(${port}, "${address}")`]);
  await until(() => accepts(address, port));
  const error = await box.failure(main, "up");
  expect(error).toMatchObject({
    code: "port_in_use",
    message: expect.stringContaining(`pid ${holder.child.pid} (node`),
  });
  expect(await isRunning(holder.child.pid)).toBe(true);
  expect(await box.json(main, "server", "status")).toMatchObject({ up: false, activeWorktree: null });
});
