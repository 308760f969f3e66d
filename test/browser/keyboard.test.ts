import { expect, test } from "bun:test";
import { openDashboard } from "../support/browser.ts";
import { findRow, focused } from "../support/pages.ts";
import { Sandbox, until } from "../support/sandbox.ts";

test("the focus stays on its action when a live update changes the menu around it", async () => {
  await using box = new Sandbox();
  const { main, id } = await box.project();
  const { page } = await openDashboard(box, `?view=project&project=${id}`);
  const row = findRow(page, "feature");
  const item = (name) => row.getByRole("button", { name, exact: true });
  await row.getByLabel("More actions").click();
  await item("Merge and remove").focus();
  await box.json(main, "server", "preview", "feature");
  await item("Restart").waitFor();
  expect(await focused(page)).toBe("Merge and remove");

  await item("Stop").focus();
  await box.api("stop_project", { projectId: id, worktreePath: "feature" });
  await item("Stop").waitFor({ state: "detached" });
  await until(async () => (await focused(page)) === "More actions for feature", 2_000);
  expect(await page.locator(".menu[open]").count()).toBe(1);
});

test("a question that a menu asked gives the focus back to the menu's button", async () => {
  await using box = new Sandbox();
  const { id } = await box.project();
  const { page } = await openDashboard(box, `?view=project&project=${id}`, { confirms: false });
  await findRow(page, "feature").getByLabel("More actions").press("Enter");
  await findRow(page, "feature").getByRole("button", { name: "Remove without merging" }).press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  await until(async () => (await focused(page)) === "More actions for feature", 2_000);
});

test("the palette prefers a name that was typed in full", async () => {
  await using box = new Sandbox();
  const { main } = await box.project();
  for (const branch of ["fix-login", "login"]) box.worktree(main, branch);
  const { page } = await openDashboard(box);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("switch login");
  await page.keyboard.press("Enter");
  expect(await page.locator(".toast.good").textContent()).toBe("login is now active");
});

test("the palette stops a server, and counts arrows that come before its entries", async () => {
  await using box = new Sandbox();
  const { main } = await box.project();
  await box.json(main, "up");
  const { page } = await openDashboard(box);
  const { promise: typed, resolve: release } = Promise.withResolvers();
  await page.route("**/ui/commands*", (route) => typed.then(() => route.continue()));
  await page.keyboard.press("Control+k");
  await page.keyboard.press("ArrowDown");
  release();
  await page.locator("#commands > :nth-child(2)[aria-selected=true]").waitFor();

  await page.keyboard.type("stop main");
  await page.keyboard.press("Enter");
  expect(await page.locator(".toast.good").textContent()).toBe("main is stopped");
});
