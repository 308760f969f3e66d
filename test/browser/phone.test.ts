import { expect, test } from "bun:test";
import { menusOffScreen, openDashboard, scrollsSideways } from "../support/browser.ts";
import { findRow, press } from "../support/pages.ts";
import { Sandbox, until } from "../support/sandbox.ts";

const PHONE = { width: 390, height: 700 };
const LANGUAGES = [
  { locale: "en-GB", lock: "Lock", switchTo: "Switch", banner: "The stable port stays on main" },
  { locale: "pl-PL", lock: "Zablokuj", switchTo: "Przełącz", banner: "Stały port zostaje przy drzewie main" },
];

/** Whether a finger on its middle would reach it, with no scrolling. */
const isReachable = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

test.each(LANGUAGES)("errors, menus and a lock fit a phone in $locale", async ({ locale, lock, switchTo, banner }) => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  await box.json(main, "up");
  for (const broken of [feature, box.worktree(main, "other")])
    box.write(broken, { "server.js": 'throw new Error("cannot go on. ".repeat(60));' });
  const { page, url } = await openDashboard(box, `?view=project&project=${id}`, { locale, viewport: PHONE });
  const errors = page.locator(".toast.bad");

  for (const [index, name] of ["feature", "other"].entries()) {
    await findRow(page, name).getByRole("button", { name: switchTo, exact: true }).press("Enter");
    await until(async () => (await errors.count()) === index + 1);
  }
  const newest = errors.last();
  expect((await newest.boundingBox()).y).toBeGreaterThan(PHONE.height * 0.64);
  expect(await errors.first().isVisible()).toBe(false);
  expect(await isReachable(newest.locator("button[data-dismiss]"))).toBe(true);
  expect(await isReachable(newest.locator(".remedies .button").first())).toBe(true);

  expect(await menusOffScreen(page)).toEqual([]);
  await page.getByLabel(lock, { exact: true }).click();
  // An update must leave the menu where it was put.
  box.worktree(main, "newcomer");
  await findRow(page, "newcomer").waitFor();
  expect(await isReachable(page.locator("#lock button"))).toBe(true);
  expect(await scrollsSideways(page)).toBe(false);

  await page.keyboard.press("Escape");
  expect(await page.locator(".menu[open]").count()).toBe(0);
  for (const left of [2, 1]) {
    expect(await errors.count()).toBe(left);
    await page.keyboard.press("Escape");
  }
  expect(await errors.count()).toBe(0);

  await page.getByLabel(lock, { exact: true }).click();
  await press(page.locator("#lock"), lock);
  await page.locator("#project-notices").getByText(banner).waitFor();
  await page.goto(`${url}/?view=worktree&project=${id}&worktree=feature`);
  await page.locator("#worktree-notices").getByText(banner).waitFor();
});
