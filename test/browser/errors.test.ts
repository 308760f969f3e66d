import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { accessibilityViolations, openDashboard } from "../support/browser.ts";
import { findRow, press } from "../support/pages.ts";
import { fetchText, freePort, QUICK_CONFIG, Sandbox, until } from "../support/sandbox.ts";

const toast = (page, text) => page.locator(".toast", { hasText: text });

test("a server's failure shows its cause once and leads to the log, all of which is searched", async () => {
  await using box = new Sandbox();
  const { feature, id } = await box.project();
  const noisy =
    'console.log("the first line"); for (let i = 0; i < 3000; i++) console.log("step " + i); require("./config.js");';
  box.write(feature, { "server.js": noisy, "config.js": "module.exports = {;" });
  const { page, problems, url } = await openDashboard(box, `?view=worktree&project=${id}&worktree=feature`);
  await press(page.locator("#main"), "Start");
  await page.locator(".toast.bad").waitFor();
  await page.locator("#main .failure").waitFor();
  await until(async () => (await page.getByText("SyntaxError").filter({ visible: true }).count()) === 1);
  expect(await page.locator("#main .failure pre").textContent()).toContain("config.js:1");
  expect(await accessibilityViolations(page)).toEqual([]);

  await page.locator("#main").getByRole("link", { name: "Show the log" }).click();
  const log = page.getByRole("log");
  await log.getByText("step 2999").waitFor();
  expect(await log.textContent()).not.toContain("the first line");
  await page.getByLabel("Search the log").fill("FIRST line");
  await log.getByText("the first line").waitFor();
  await page.getByLabel("Search the log").fill("step");
  await page.getByText("The last 1000 of 3000 matches").waitFor();
  await page.getByLabel("Search the log").fill("never printed");
  await page.locator("#main").getByText("Nothing matches.").waitFor();
  await page.getByLabel("Search the log").fill("");
  await log.getByText("SyntaxError").waitFor();

  // An error's link may know only the worktree.
  await box.json(box.repository("second"), "project", "add", ".");
  await page.goto(`${url}/?${new URLSearchParams({ view: "worktree", worktree: feature, tab: "logs" })}`);
  await log.getByText("step 2999").waitFor();
  expect(problems).toEqual([]);
});

test("in Polish, a restore into a taken folder asks for another, and a port is changed", async () => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  await box.json(main, "wt", "remove", "feature", "--force");
  box.write(feature, { "other.txt": "" });
  const { page, url } = await openDashboard(box, `?view=project&project=${id}&tab=cleanup`, { locale: "pl-PL" });
  await press(page.locator("#main"), "Przywróć");
  const refusal = toast(page, "Ten folder jest zajęty");
  await refusal.getByText("Przenieś go albo wybierz inny.").waitFor();
  expect(await refusal.innerText()).toContain(`${feature} jest już w użyciu.`);
  expect(await refusal.innerText()).not.toContain("--dir");
  await refusal.getByLabel("Folder").fill("again");
  await press(refusal, "Użyj tego folderu");
  await page.locator(".toast.good").waitFor();
  await refusal.waitFor({ state: "detached" });
  expect(existsSync(join(box.home, "again/name.txt"))).toBe(true);

  await box.json(main, "up");
  await page.goto(`${url}/?view=project&project=${id}&tab=settings`);
  await page.getByLabel("Stały port", { exact: true }).fill(new URL(url).port);
  await press(page, "Zmień port");
  const port = await freePort();
  await toast(page, "Port jest zajęty").getByLabel("Port").fill(String(port));
  await press(page, "Użyj tego portu");
  await page.locator(".toast.good").waitFor();
  expect(await fetchText(`http://localhost:${port}`)).toBe("main");
});

test("in Polish, a refusal names the worktree and a conflict keeps its command, with no word for a terminal", async () => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  await box.json(main, "up");
  box.commit(main, { "name.txt": "changed on main" });
  const { page } = await openDashboard(box, `?view=worktree&project=${id}&worktree=feature&tab=merge`, {
    locale: "pl-PL",
  });
  await page.getByText("W terminalu drzewa feature uruchom git merge main, rozwiąż konflikty i zrób commit.").waitFor();

  await box.json(main, "lock");
  await press(page.locator("#main"), "Przełącz");
  const refusal = await toast(page, "Projekt jest zarezerwowany").locator(".failure").textContent();
  expect(refusal).toContain("blokuje użytkownik na main");
  for (const unwanted of [main, feature, "wts ", "MCP"]) expect(refusal).not.toContain(unwanted);
});

test("the page says what an action did, which may be less than it was asked", async () => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  box.worktree(main, "other");
  await box.json(main, "up");
  const { page, url } = await openDashboard(box, `?view=project&project=${id}`);

  box.write(feature, { hold: "" });
  await press(findRow(page, "feature"), "Switch");
  await page.locator(".toast.working").waitFor();
  await press(findRow(page, "other"), "Switch");
  await toast(page, "other is now active").waitFor();
  rmSync(join(feature, "hold"));
  await toast(page, "feature is running, but a later switch has the stable port").waitFor();

  await box.json(main, "limits", "--servers", "1");
  await page.goto(`${url}/?view=worktree&project=${id}&worktree=main`);
  await page.getByLabel("More actions for main").click();
  await press(page, "Start preview");
  await toast(page, "A limit was reached").waitFor();
  expect((await box.json(main, "server", "status")).servers.filter(({ failure }) => failure)).toEqual([]);
  await press(page, "Raise the limit");
  await until(async () => (await box.json(main, "limits")).maxServers === 2);

  for (const [name, said] of [
    ["feature", "feature was there already"],
    ["fresh", "fresh is created. Nothing was installed"],
  ]) {
    await page.goto(`${url}/?view=new-worktree&project=${id}`);
    await page.locator("[name=name]").fill(name);
    await page.keyboard.press("Enter");
    await toast(page, said).waitFor();
  }
});

test("a button that is pressed too late, or a second time, says that nothing happened", async () => {
  await using box = new Sandbox();
  const { main, id } = await box.project(`${QUICK_CONFIG}[presets.quick]\ncommand = ["node", "-e", "0"]\n`);
  const { url, pairingToken } = await box.controller();
  const send = async (operation, input) => {
    const body = new URLSearchParams({ _input: JSON.stringify(input), _done: "As asked" });
    const headers = { authorization: `Bearer ${pairingToken}` };
    return (await fetch(`${url}/ui/do/${operation}`, { method: "POST", headers, body })).text();
  };
  expect(await send("add_project", { path: main })).toContain("That folder was already the project app");
  expect(await send("unlock_project", { projectId: id })).toContain("It had already been released");
  const run = await box.json(main, "test", "run", "quick");
  expect(await send("cancel_test_run", { runId: run.id })).toContain("The run had already ended");

  const { token } = await box.json(main, "identity", "setup");
  await box.json(main, "auth", "mode", "open", { env: { WORKTREE_SWITCHER_OWNER_TOKEN: token } });
  await box.json(main, "context", "--save", "What this is for.");
  const note = { projectId: id, branch: "main" };
  expect(await send("promote_branch_context", note)).toContain("As asked");
  expect(await send("promote_branch_context", note)).toContain("This note was proposed before");
});
