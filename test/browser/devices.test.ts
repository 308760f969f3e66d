import { expect, test } from "bun:test";
import { createServer } from "node:http";
import { listen } from "../../src/system/ports.ts";
import { accessibilityViolations, openBrowser, openDashboard, scrollsSideways } from "../support/browser.ts";
import { findRow, MARKUP, press } from "../support/pages.ts";
import { freePort, Sandbox, until } from "../support/sandbox.ts";

const PHONE = {
  viewport: { width: 390, height: 740 },
  userAgent: "Mozilla/5.0 (Linux; Android 15) Chrome/140 Mobile Safari/537",
};

test("browsers stay paired over a restart, and removing one ends its pages and terminal and no other's", async () => {
  await using box = new Sandbox();
  box.env.WORKTREE_SWITCHER_PORT = String(await freePort());
  box.addPrograms("tmux");
  const { main, id } = await box.project();
  const desk = await openDashboard(box, "?view=settings&tab=devices");
  const phone = await openBrowser(box, PHONE);
  await phone.page.goto((await box.json(main, "url")).url);
  await phone.page.locator("#main").waitFor();
  await findRow(desk.page, "Chrome, Android").waitFor();

  await box.killController();
  const { url: link } = await box.json(main, "url");
  await phone.page.goto(`${desk.url}/?view=settings&tab=devices`);
  await phone.page.getByLabel("Name").fill(MARKUP);
  await press(phone.page, "Rename");
  await findRow(phone.page, MARKUP).getByText("This browser").waitFor();
  expect(await scrollsSideways(phone.page)).toBe(false);
  expect(await accessibilityViolations(phone.page)).toEqual([]);

  const shell = await phone.context.newPage();
  await shell.goto(link.replace("/#", `/?view=worktree&project=${id}&worktree=feature&tab=terminal#`));
  await shell.locator("#open-shell").click();
  await shell.locator("#terminal .xterm-rows").waitFor();
  expect((await box.json(main, "device", "list")).length).toBe(2);
  // A terminal that no page would close by itself.
  const token = await shell.evaluate(() => localStorage.getItem("token"));
  const terminal = await fetch(`${desk.url}/ui/terminal`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ projectId: id, worktreePath: "feature", size: { cols: 80, rows: 24 } }),
  });
  expect(terminal.headers.has("x-switcher-terminal")).toBe(true);

  await press(findRow(desk.page, MARKUP), "Remove");
  await terminal.text();
  for (const page of [phone.page, shell]) {
    await page.getByText("Pair this browser").waitFor();
    expect(await page.locator("#main, #terminal").count()).toBe(0);
  }
  await phone.page.goto(link);
  await phone.page.getByText("Pair this browser").waitFor();
  await findRow(desk.page, MARKUP).waitFor({ state: "detached" });
  expect((await box.json(main, "device", "list")).length).toBe(1);

  await phone.page.goto((await box.json(main, "url")).url);
  await shell.locator("#open-shell").waitFor();
  await box.json(main, "wt", "remove", "feature", "--force");
});

test("a dev server's page gets no credential, is refused by the dashboard, and cannot unpair it", async () => {
  await using box = new Sandbox();
  const { main, port } = await box.project();
  await box.json(main, "up");
  const { page, context, url } = await openDashboard(box);
  const { pairingToken } = await box.controller();
  const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
  expect(stored).toContain("wts_device_");
  expect(stored).not.toContain(pairingToken);

  // The same host name as the dashboard's, so a cookie would be shared.
  const app = await context.newPage();
  await app.goto(`http://127.0.0.1:${port}/`);
  expect(await app.evaluate(() => [localStorage.length, sessionStorage.length, document.cookie])).toEqual([0, 0, ""]);
  const answer = app.waitForResponse(`${url}/api/list_projects`);
  await app.evaluate((target) => void fetch(target, { method: "POST", mode: "no-cors" }), `${url}/api/list_projects`);
  expect((await answer).status()).toBe(403);

  await app.evaluate((target) => location.assign(target), `${url}/#token=junk`);
  await app.locator("#main").waitFor();
  await until(() => !app.url().includes("junk"));
  expect(await context.cookies()).toEqual([]);
});

/** Answers every path as a single-page app's dev server does. Its script reports what it finds in the storage. */
async function serveAppOn(box, port, status = 200) {
  const requests = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push({ url, authorization: headers.authorization });
    response.statusCode = status;
    const isScript = url.endsWith(".js");
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    const report = 'fetch("/ran?" + JSON.stringify(self.localStorage))';
    response.end(isScript ? report : '<!doctype html><h1>The shop</h1><script src="/shop.js"></script>');
  });
  await listen(server, port, "127.0.0.1");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  box.defer(close);
  return { requests, close, reports: () => requests.map(({ url }) => url).filter((url) => url.startsWith("/ran")) };
}

test("a server that takes the stopped controller's port gets no credential, and runs no page beside one", async () => {
  await using box = new Sandbox();
  const port = await freePort();
  box.env.WORKTREE_SWITCHER_PORT = String(port);
  const { page, context, url } = await openDashboard(box);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const takePort = async () => {
    await box.killController();
    for (const open of context.pages()) await open.locator("body.is-offline").waitFor();
    return serveAppOn(box, port);
  };
  const shop = await takePort();

  // The open page reconnects, is used, and loads a script late.
  await until(() => shop.requests.length > 0);
  await page.getByRole("link", { name: "Settings" }).click();
  await page.locator("body.is-offline:not(.is-loading)").waitFor();
  const loadLate = () =>
    import("/assets/terminal/xterm.js").then(
      () => "loaded",
      () => "refused",
    );
  expect(await page.evaluate(loadLate)).toBe("refused");
  expect(await page.getByText("The shop").count()).toBe(0);

  const tab = await context.newPage();
  const refusal = tab.getByText("The controller is not answering here");
  await tab.goto(`${url}/cart`);
  await refusal.waitFor();
  expect(await accessibilityViolations(tab)).toEqual([]);
  const update = () => navigator.serviceWorker.ready.then((worker) => worker.update()).catch(({ name }) => name);
  expect(await page.evaluate(update)).toBe("SecurityError");
  await tab.goto(url);
  await refusal.waitFor();
  expect(shop.requests.filter(({ authorization }) => authorization)).toEqual([]);
  expect(shop.reports()).toEqual([]);

  shop.close();
  await box.controller();
  await press(tab, "Try again");
  await page.locator("body:not(.is-offline)").getByText("Pair this browser").waitFor();
  await tab.goto((await box.json(box.home, "url")).url);
  for (const open of [page, tab]) await open.locator("#main").waitFor();

  const again = await takePort();
  await tab.reload();
  await press(tab, "Sign out and open it");
  await tab.getByText("The shop").waitFor();
  await until(() => again.reports().length > 0);
  expect(again.reports()).toEqual(["/ran?{}"]);
  expect(again.requests.filter(({ authorization }) => authorization)).toEqual([]);
});

const reloadWithShift = async (page) =>
  (await page.context().newCDPSession(page)).send("Page.reload", { ignoreCache: true });

test.each([
  ["the dashboard", {}, async () => {}],
  ["the dashboard where there is no worker", { serviceWorkers: "block" }, async () => {}],
  [
    "the worker's page",
    { locale: "pl-PL" },
    async (page) => {
      await page.reload();
      await page.getByText("Kontroler nie odpowiada pod tym adresem").waitFor();
    },
  ],
])("a forced reload of %s finds no credential for the server that took the port", async (_, options, leaveOpen) => {
  await using box = new Sandbox();
  const port = await freePort();
  box.env.WORKTREE_SWITCHER_PORT = String(port);
  const { page } = await openDashboard(box, "", options);
  if (!options.serviceWorkers) await page.waitForFunction(() => navigator.serviceWorker.controller);
  const isPaired = () => page.evaluate(() => "token" in localStorage);
  await box.killController();
  await page.locator("body.is-offline").waitFor();
  await leaveOpen(page);
  expect(await isPaired()).toBe(true);

  const shop = await serveAppOn(box, port);
  await until(async () => !(await isPaired()));
  await reloadWithShift(page);
  await until(() => shop.reports().length > 0);
  expect(shop.reports()).toEqual(["/ran?{}"]);
});

test("a proxy's failure in place of the stopped controller leaves the browser paired", async () => {
  await using box = new Sandbox();
  const port = await freePort();
  box.env.WORKTREE_SWITCHER_PORT = String(port);
  const { page } = await openDashboard(box);
  await box.killController();
  const proxy = await serveAppOn(box, port, 502);
  await until(() => proxy.requests.length > 2);
  proxy.close();
  await box.controller();
  await page.reload();
  await page.locator("#main").waitFor();
  expect(proxy.requests.filter(({ authorization }) => authorization)).toEqual([]);
});

test("in token mode the one token signs a browser in, until it is replaced", async () => {
  await using box = new Sandbox();
  const { url } = await box.controller();
  const { token } = await box.json(box.home, "auth", "mode", "token");
  const { page } = await openBrowser(box);
  await page.goto(`${url}/?view=knowledge`);
  await page.getByLabel("Or paste the link").fill(token);
  await press(page, "Pair");
  await page.getByText("Signed in as Owner").waitFor();
  await box.api("set_auth_mode", { mode: "token" }, { token });
  await page.getByText("Pair this browser").waitFor();
});
