import { afterAll, beforeAll, expect, test } from "bun:test";
import { MAX_WAITERS } from "../../src/core/events/events.ts";
import { MAX_STREAMS } from "../../src/http/event-stream.ts";
import { request, Sandbox, until } from "../support/sandbox.ts";

const box = new Sandbox();
const known = {};

beforeAll(async () => Object.assign(known, await box.project(), await box.controller()));
afterAll(() => box[Symbol.asyncDispose]());

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const person = () => bearer(known.pairingToken);
const LIST = "POST /api/list_projects";

test.each([
  ["the pairing token", LIST, person, 200],
  ["the MCP token", LIST, () => bearer(known.mcpToken), 200],
  ["its own origin", LIST, () => ({ ...person(), origin: known.url }), 200],
  ["no token", LIST, () => ({}), 401],
  ["a wrong token", LIST, () => bearer("0".repeat(48)), 401],
  ["a token in a cookie", LIST, () => ({ cookie: `token=${known.pairingToken}` }), 401],
  ["no token on the event stream", "GET /api/events", () => ({}), 401],
  ["no token on the OpenAPI document", "GET /api/openapi.json", () => ({}), 401],
  ["no token on a page", "GET /ui/page", () => ({}), 401],
  ["no token on an action", "POST /ui/do/down", () => ({}), 401],
  ["the MCP token on a page", "GET /ui/page", () => bearer(known.mcpToken), 401],
  ["the MCP token on a person's operation", "POST /api/unlock_project", () => bearer(known.mcpToken), 403],
  ["a wrong Host", LIST, () => ({ ...person(), host: "evil.example" }), 403],
  ["a wrong Host on the first page", "GET /", () => ({ host: `evil.example:${new URL(known.url).port}` }), 403],
  ["a Host with another port", LIST, () => ({ ...person(), host: "127.0.0.1:1" }), 403],
  ["another origin", LIST, () => ({ ...person(), origin: "https://evil.example" }), 403],
  ["a dev server's origin", LIST, () => ({ ...person(), origin: `http://127.0.0.1:${known.port}` }), 403],
  ["a null origin", LIST, () => ({ ...person(), origin: "null" }), 403],
  ["a cross-site request with no Origin", LIST, () => ({ ...person(), "sec-fetch-site": "cross-site" }), 403],
  ["an unknown operation", "POST /api/constructor", person, 404],
  ["MCP on the dashboard's port", "POST /mcp", () => bearer(known.mcpToken), 404],
])("%s", async (_, route, headers, expected) => {
  const [method, path] = route.split(" ");
  const response = await request(known.url + path, { method, headers: headers() });
  expect(response.status).toBe(expected);
  expect(response.text.includes(known.id)).toBe(expected === 200);
  expect(response.headers["set-cookie"]).toBeUndefined();
});

test.each([
  ["no token", () => ({}), 401],
  ["the pairing token", person, 401],
  ["a wrong Host", () => ({ ...bearer(known.mcpToken), host: "evil.example" }), 403],
  ["another origin", () => ({ ...bearer(known.mcpToken), origin: "https://evil.example" }), 403],
])("MCP refuses %s", async (_, headers, expected) => {
  expect((await request(known.mcpUrl, { method: "POST", headers: headers(), body: "{}" })).status).toBe(expected);
});

test("the first page holds no data, under a strict CSP", async () => {
  const { text, headers } = await request(known.url);
  for (const secret of [known.pairingToken, known.id, known.main]) expect(text).not.toContain(secret);
  expect(headers["content-security-policy"]).toStartWith("default-src 'none'; script-src 'self'; style-src 'self'");
  expect(headers["content-security-policy"]).not.toContain("unsafe");
});

test.each([
  ["broken JSON", "{", 400, "not JSON"],
  ["a list", "[]", 400, "expected object"],
  ["an unknown field", '{"colour":1}', 400, "colour"],
  ["a wrong type", '{"limit":"5"}', 400, "limit"],
  ["deep nesting", `{"limit":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, 400, "invalid_input"],
  ["too much", `{"limit":"${"x".repeat(2 << 20)}"}`, 413, "1 MiB"],
  ["too much, of no stated length", ReadableStream.from([Buffer.alloc(2 ** 20 + 1, " ")]), 413, "1 MiB"],
  ["no stated length", ReadableStream.from([Buffer.from("{}")]), 200, "projects"],
  ["a BOM", "\uFEFF{}", 200, "projects"],
])("a body of %s", async (_, body, expected, mention) => {
  const response = await fetch(`${known.url}/api/list_projects`, {
    method: "POST",
    headers: person(),
    body,
    keepalive: false,
  });
  expect(response.status).toEqual(expected);
  expect(await response.text()).toEqual(expect.stringContaining(mention));
});

test("the OpenAPI document has every operation", async () => {
  const { paths } = JSON.parse((await request(`${known.url}/api/openapi.json`, { headers: person() })).text);
  expect(Object.keys(paths)).toEqual((await box.json(box.home, "api")).map(({ name }) => `/api/${name}`));
  expect(paths["/api/add_project"].post.requestBody.content["application/json"].schema.required).toEqual(["path"]);
});

test("event streams report changes, are limited in number, and free their place on closing", async () => {
  const hangUp = new AbortController();
  const open = (signal) => fetch(`${known.url}/api/events`, { headers: person(), signal });
  const streams = await Promise.all(Array.from({ length: MAX_STREAMS }, () => open(hangUp.signal)));
  expect((await open()).status).toBe(429);

  await box.api("set_server_capacity", { maxServers: 3 });
  const reader = streams[0].body.pipeThrough(new TextDecoderStream()).getReader();
  await until(async () => (await reader.read()).value.includes("settings"));
  hangUp.abort();
  const last = new AbortController();
  await until(async () => (await open(last.signal)).status === 200);
  last.abort();
});

test("waits are limited in number, and all are woken by one event", async () => {
  const { version } = (await box.api("get_project_status_compact")).body;
  const waits = Array.from({ length: MAX_WAITERS + 1 }, () =>
    box.api("wait_for_status_change", { projectId: known.id, version }),
  );
  expect((await Promise.race(waits)).body.error.code).toBe("too_many_waiters");
  await box.api("start_project");
  expect((await Promise.all(waits)).filter(({ body }) => body.changed)).toHaveLength(MAX_WAITERS);
});
