import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { encode } from "uqr";
import { allowedOrigins, networkOrigin } from "../../src/controller/options.ts";
import { accepts } from "../../src/system/ports.ts";
import { openBrowser } from "../support/browser.ts";
import { startCaddy } from "../support/caddy.ts";
import { ROOT } from "../support/programs.ts";
import { freePort, request, Sandbox, until } from "../support/sandbox.ts";

/** The guide's site block for a LAN, on this test's addresses. */
function siteFromGuide(address, upstream) {
  const [site] = readFileSync(join(ROOT, "docs/remote-access.md"), "utf8").match(/^desk\.local \{.*?^\}/ms);
  return `${site.replace("desk.local", address).replace("127.0.0.1:47831", new URL(upstream).host)}\n`;
}

test("behind Caddy a browser pairs and stays live, other origins are refused, and MCP is out of reach", async () => {
  await using box = new Sandbox();
  const [origin, misdirected] = [
    `https://desk.localhost:${await freePort()}`,
    `https://desk.localhost:${await freePort()}`,
  ];
  const { main, port } = await box.project();
  const started = box.spawn(box.home, [...box.command, "start", "--public-url", origin]);
  await until(() => started.output.stdout.includes(`${origin}/#token=`));
  const { url, mcpUrl, pairingToken, linkToken, mcpToken } = await box.controller();
  // A listener on every address would take this one too.
  for (const own of [url, mcpUrl]) expect(await accepts("127.0.0.2", Number(new URL(own).port))).toBe(false);
  expect(started.output.stderr).toBe("");

  const ca = await startCaddy(box, siteFromGuide(origin, url) + siteFromGuide(misdirected, mcpUrl));
  const post = async (target, token, headers = {}, body = "{}") =>
    (await request(target, { method: "POST", ca, body, headers: { authorization: `Bearer ${token}`, ...headers } }))
      .status;
  await until(async () => (await post(`${origin}/api/ping`, pairingToken, { origin })) === 200);
  await expect(request(origin)).rejects.toThrow(/certificate/);
  expect(await post(`${origin}/api/ping`, "wrong")).toBe(401);
  for (const foreign of ["https://other.localhost", origin.replace("https", "http"), misdirected]) {
    expect(await post(`${origin}/api/ping`, pairingToken, { origin: foreign })).toBe(403);
  }

  const accept = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  const listTools = (target) => post(target, mcpToken, accept, '{"jsonrpc":"2.0","id":1,"method":"tools/list"}');
  expect(await listTools(mcpUrl)).toBe(200);
  expect(await listTools(`${origin}/mcp`)).toBe(404);
  expect(await listTools(`${misdirected}/mcp`)).toBe(403);

  const { page, context, problems } = await openBrowser(box, { args: ["--ignore-certificate-errors"] });
  await page.goto((await box.json(box.home, "url")).url);
  await page.locator("#main").waitFor();
  expect(page.url()).toStartWith(origin);
  await page.goto(`${origin}/?view=project&project=${(await box.json(main, "project", "list"))[0].id}`);
  await page
    .getByRole("row")
    .filter({ hasText: "feature" })
    .getByRole("button", { name: "Start", exact: true })
    .click();
  await page.getByText("feature is now active").waitFor();
  await box.json(main, "lock", "--reason", "seen without a reload");
  await page.getByText("seen without a reload").first().waitFor();

  // This browser is on the controller's machine, so it needs no block for previews in the proxy.
  const board = page.url();
  await page.goto(board.replace("view=project", "view=worktree&worktree=feature"));
  const opened = context.waitForEvent("page");
  await page.getByRole("link", { name: `feature.localhost:${port}` }).click();
  await (await opened).waitForURL(`http://feature.localhost:${port}/`);
  await page.goto(`${board}&tab=compare`);
  await page.frameLocator("#left-frame").getByText("feature", { exact: true }).waitFor();
  expect(await box.json(main, "share", "--list")).toEqual([]);
  expect(problems.filter((problem) => !problem.includes("503"))).toEqual([]);

  const isElsewhere = async (headers) => {
    const { text } = await request(url, { headers: { host: new URL(origin).host, ...headers } });
    return text.includes("data-elsewhere");
  };
  expect(await isElsewhere({ "x-forwarded-for": "192.0.2.7, ::1" })).toBe(false);
  expect(await isElsewhere({ "x-forwarded-for": "127.0.0.1, 192.0.2.7" })).toBe(true);
  expect(await isElsewhere({})).toBe(true);

  expect((await box.json(box.home, "url", "--local")).url).toBe(`${url}/#token=${linkToken}`);
});

test("url --qr draws the link, dark on light, and says when no phone could open it", async () => {
  await using box = new Sandbox();
  const { stdout, stderr } = await box.wts(box.home, "url", "--qr");
  const lines = stdout.trimEnd().split("\n");
  const link = lines.pop();
  expect(link).toBe((await box.json(box.home, "url", "--qr")).url);
  const darkModules = lines.flatMap((line) => [" ▄", " ▀"].map((dark) => [...line].map((cell) => dark.includes(cell))));
  const { data } = encode(link, { border: 4 });
  expect(darkModules.slice(0, data.length)).toEqual(data);
  expect(stderr).toContain("--public-url");
});

test("an address that cannot work is refused before anything starts", async () => {
  await using box = new Sandbox();
  for (const url of ["http://desk.test", "https://desk.test/wts", "https://me:pw@desk.test", "desk.test", ""]) {
    expect((await box.failure(box.home, "start", "--public-url", url)).code).toBe("invalid_public_url");
  }
  expect((await box.failure(box.home, "start", "--host", "")).code).toBe("invalid_host");
});

test("--host off loopback warns of plain HTTP, and its link is one that the controller answers to", async () => {
  await using box = new Sandbox();
  // The system reads this spelling as 127.0.0.1 and our check does not, so the test opens no port to the network.
  const started = box.spawn(box.home, [...box.command, "start", "--host", "127.1"]);
  await until(() => started.output.stderr.includes("plain HTTP"));
  expect([undefined, ...allowedOrigins("0.0.0.0", 8800).slice(2)]).toContain(networkOrigin("0.0.0.0", 8800));
  expect(networkOrigin("127.0.0.1", 8800)).toBeUndefined();
});
