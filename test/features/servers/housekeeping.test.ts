import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { generate } from "selfsigned";
import { mcpOverHttp } from "../../support/mcp.ts";
import { fetchText, request, Sandbox, until } from "../../support/sandbox.ts";
import { inTerminal } from "../../support/terminal.ts";

test("at the limit the least recently used warm server makes room, and a held one never does", async () => {
  await using box = new Sandbox();
  const { main, port } = await box.project();
  for (const name of ["b", "c", "d"]) box.worktree(main, name);
  const running = async () => (await box.json(main, "limits")).running.map(({ branch }) => branch).sort();
  await box.json(main, "limits", "--servers", "3");
  await box.json(main, "up");
  for (const name of ["feature", "b", "feature", "c"]) {
    expect(await fetchText(`http://${name}.localhost:${port}`)).toBe(name);
    // A server stops counting as in use when its connection has closed, which is a moment after the answer.
    await until(async () => (await box.json(main, "limits")).running.every(({ hold }) => hold !== "in use"));
  }
  expect(await running()).toEqual(["c", "feature", "main"]);

  for (const name of ["feature", "c"]) {
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    box.defer(() => socket.destroy());
    socket.write(`GET /stream HTTP/1.1\r\nHost: ${name}.localhost\r\n\r\n`);
    await once(socket, "data");
  }
  const error = await box.failure(main, "server", "preview", "d");
  expect(error.code).toBe("server_limit");
  expect(error.message).toContain("app in main (active), app in feature (in use), app in c (in use)");
  expect(await fetchText(`http://b.localhost:${port}`)).toMatch(/is stopped.*limit of 3/s);

  const admin = await mcpOverHttp(box, { toolset: "admin" });
  await admin.call("set_server_capacity", { maxServers: 4 });
  expect((await box.wts(main, "server", "status")).stdout).not.toContain("limit of 3");
  await Promise.all(["b", "d"].map((worktreePath) => box.api("preview_worktree", { worktreePath })));
  expect(await running()).toHaveLength(4);
  await box.json(main, "stop");
  expect((await box.json(main, "limits")).maxServers).toBe(4);
});

test("profiles are literal, cannot load code, and offer a restart", async () => {
  await using box = new Sandbox();
  const { main, url } = await box.project();
  const seen = async () => JSON.parse(await fetchText(`${url}/env`)).GREETING;
  await box.json(main, "up");
  for (const name of ["PORT", "PATH", "NODE_OPTIONS", "LD_PRELOAD", "PYTHONPATH", "npm_config_script_shell", "A B"]) {
    expect((await box.failure(main, "profile", "set", "bad", `${name}=x`)).message).toContain(name);
  }
  await box.json(main, "profile", "set", "demo", "GREETING=$HOME {port} a=b", "OLD=1");
  expect((await box.json(main, "profile", "use", "demo")).restartNeeded).toMatchObject([{ worktree: main }]);
  expect(await seen()).toBeUndefined();
  await box.json(main, "profile", "use", "demo", "--restart");
  expect(await seen()).toBe("$HOME {port} a=b");

  const terminal = inTerminal(box, main, ["profile", "set", "demo", "GREETING=hello", "--unset", "OLD"]);
  await terminal.shows("Restart it?");
  terminal.press("y", "Enter");
  await terminal.shows("exit 0");
  expect(await seen()).toBe("hello");

  const admin = await mcpOverHttp(box, { toolset: "admin" });
  expect((await admin.call("list_server_profiles")).profiles).toEqual([
    { name: "demo", variables: { GREETING: "hello" }, projects: ["app"] },
  ]);
  expect((await admin.refusal("delete_server_profile", { name: "demo" })).code).toBe("profile_in_use");
  await box.json(main, "profile", "use", "--none");
  await box.json(main, "profile", "delete", "demo");
  expect(await box.json(main, "profile", "list")).toEqual([]);
});

test("disk use is split, remembered and refreshed; .next goes only when that is safe", async () => {
  await using box = new Sandbox();
  const { main, feature } = await box.project();
  box.write(feature, {
    "node_modules/a/big": randomBytes(3e6),
    ".next/cache": randomBytes(2e6),
    "data.bin": randomBytes(1e6),
  });
  const megabytes = async (...args) =>
    Object.values((await box.json(main, "disk", ...args))[1].use).map((bytes) => Math.round(bytes / 1e6));
  expect(await megabytes()).toEqual([3, 2, 1]);
  box.write(feature, { "more.bin": randomBytes(1e6) });
  expect(await megabytes()).toEqual([3, 2, 1]);
  expect(await megabytes("--refresh")).toEqual([3, 2, 2]);
  expect((await box.wts(main, "disk")).stdout).toMatch(/^feature +3.* MB +2.* MB +2.* MB$/m);

  const refusal = async (...args) => (await box.failure(main, "clear-cache", "feature", ...args)).code;
  expect(await refusal()).toBe("not_confirmed");
  expect(await refusal("--yes")).toBe("not_next");
  box.write(feature, { "package.json": JSON.stringify({ dependencies: { next: "16" } }) });
  await box.json(feature, "up");
  expect(await refusal("--yes")).toBe("server_running");
  await box.json(feature, "lock");
  await box.json(feature, "server", "stop");
  expect(await refusal("--yes")).toBe("reserved");
  await box.json(feature, "unlock");

  const [cache, precious] = [join(feature, ".next"), join(box.home, "precious")];
  renameSync(cache, precious);
  symlinkSync(precious, cache);
  expect(await refusal("--yes")).toBe("cache_is_link");
  renameSync(cache, join(box.home, "link"));
  box.write(cache, { built: "x" });
  symlinkSync(precious, join(cache, "link"));
  await box.json(main, "clear-cache", "feature", "--yes");
  expect(existsSync(cache)).toBe(false);
  expect(existsSync(join(precious, "cache"))).toBe(true);
});

test("HTTPS ends at the gateway, for previews and sockets too, and changes only while stopped", async () => {
  await using box = new Sandbox();
  const { main, port, url } = await box.project();
  await box.json(main, "up");
  expect((await box.failure(main, "https", "on")).code).toBe("project_running");
  await box.json(main, "server", "stop");
  const { certFile } = await box.json(main, "https", "on");
  const ca = readFileSync(certFile, "utf8");
  const secure = `https://localhost:${port}`;
  expect(await box.json(main, "up")).toMatchObject({ url: secure, previewUrl: `https://main.localhost:${port}` });
  await expect(request(url)).rejects.toThrow();
  expect(JSON.parse(await fetchText(`${secure}/headers`, { ca }))["x-forwarded-proto"]).toBe("https");
  expect(await fetchText(`https://feature.localhost:${port}`, { ca })).toBe("feature");

  const socket = connectTls({ host: "127.0.0.1", port, ca, servername: "localhost" }).on("error", () => {});
  socket.write("GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n");
  expect(String(await once(socket, "data"))).toStartWith("HTTP/1.1 101");
  await box.json(main, "server", "switch", "feature");
  await until(() => socket.resume().destroyed);
  expect(await fetchText(secure, { ca })).toBe("feature");

  await box.json(main, "down");
  const [own, other] = [
    await generate([{ name: "commonName", value: "localhost" }], { algorithm: "sha256" }),
    await generate(),
  ];
  box.write(box.home, {
    "own.crt": `\uFEFF${own.cert.replace(/\r?\n/g, "\r\n")}`,
    "own.key": own.private,
    "other.key": other.private,
  });
  for (const key of ["../other.key", "../own.crt", "../none"]) {
    expect((await box.failure(main, "https", "on", "--cert", "../own.crt", "--key", key)).code).toBe(
      "invalid_certificate",
    );
  }
  await box.json(main, "https", "on", "--cert", "../own.crt", "--key", "../own.key");
  await box.json(main, "up");
  expect(await fetchText(secure, { ca: own.cert })).toBe("main");
});
