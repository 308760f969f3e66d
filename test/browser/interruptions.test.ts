import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { accessibilityViolations, openBrowser, openDashboard } from "../support/browser.ts";
import { findRow, press } from "../support/pages.ts";
import { findProgram } from "../support/programs.ts";
import { fetchText, freePort, isRunning, QUICK_CONFIG, Sandbox, until } from "../support/sandbox.ts";

test("a slow action leads on to its result only if the reader has stayed", async () => {
  await using box = new Sandbox();
  const setup = '[worktrees]\nsetup = [["sh", "-c", "while [ -e $HOME/wait ]; do sleep 0.1; done"]]\n';
  const { id } = await box.project(QUICK_CONFIG + setup);
  const { page } = await openDashboard(box, `?view=new-worktree&project=${id}`);
  const create = async (name, meanwhile) => {
    box.write(box.home, { wait: "" });
    await page.locator("[name=name]").fill(name);
    await press(page.locator("#new-worktree"), "Create");
    await page.locator(".toast.working").waitFor();
    await meanwhile?.();
    rmSync(join(box.home, "wait"));
    await page.locator(".toast.working").waitFor({ state: "detached" });
  };
  await create("stayed");
  await page.getByRole("heading", { name: "stayed", level: 1 }).waitFor();

  await page.goBack();
  const typed = page.locator("#main input:visible").first();
  await create("left", async () => {
    await page.getByRole("link", { name: "Add project" }).click();
    await page.getByRole("heading", { name: "Add project", level: 1 }).waitFor();
    await typed.fill("half typed");
    await page.evaluate(() => document.addEventListener("wts:done", () => Object.assign(globalThis, { isDone: true })));
  });
  await until(() => page.evaluate(() => globalThis.isDone));
  expect(new URL(page.url()).search).toBe("?view=add");
  expect(await typed.inputValue()).toBe("half typed");
});

test("a slow action's success closes the toast that it began in, and leaves what was typed meanwhile", async () => {
  await using box = new Sandbox();
  rmSync(join(box.bin, "git"));
  box.write(box.bin, {
    git: `#!/bin/sh\nwhile [ -e $HOME/wait ]; do sleep 0.1; done\nexec ${findProgram("git")} "$@"\n`,
  });
  const { id, main, feature } = await box.project();
  const { page, url } = await openDashboard(box, `?view=worktree&project=${id}&worktree=feature&tab=context`);
  const pressSlowly = async (name, meanwhile) => {
    box.write(box.home, { wait: "" });
    await press(page, name);
    await meanwhile();
    rmSync(join(box.home, "wait"));
  };
  const summary = page.getByLabel("Summary");
  await page.locator('a[href*="edit=1"]').click();
  await summary.fill("Sent");
  await pressSlowly("Save", async () => {
    await page.locator("form[data-busy]").waitFor();
    await summary.fill("Sent, and typed on");
  });
  await page.locator('a[href*="edit=1"][data-unsent]').click();
  await until(async () => (await summary.inputValue()) === "Sent, and typed on");

  await box.json(main, "wt", "remove", "feature", "--force");
  box.write(feature, { "other.txt": "" });
  await page.goto(`${url}/?view=project&project=${id}&tab=cleanup`);
  await press(page.locator("#main"), "Restore");
  await page.locator(".toast.bad").getByLabel("Folder").fill("again");
  await pressSlowly("Use this folder", () => page.locator(".toast.working").waitFor());
  await page.locator(".toast.bad").waitFor({ state: "detached" });
  expect(readFileSync(join(box.home, "again/name.txt"), "utf8")).toBe("feature");
});

test("Download and the palette say why they cannot work without a controller", async () => {
  await using box = new Sandbox();
  box.env.WORKTREE_SWITCHER_PORT = String(await freePort());
  const { main, id } = await box.project();
  await box.json(main, "up");
  const { page } = await openDashboard(box, `?view=worktree&project=${id}&worktree=main&tab=logs`);
  const downloads = [];
  page.on("download", (download) => downloads.push(download));
  const bothSay = async (text) => {
    for (const attempt of [() => press(page, "Download"), () => page.keyboard.press("Control+k")]) {
      await attempt();
      await page.locator("#toasts").getByText(text).waitFor();
      expect(await accessibilityViolations(page)).toEqual([]);
      await press(page, "Dismiss");
    }
  };

  await box.json(main, "stop");
  await bothSay("The controller did not answer");
  expect(downloads).toEqual([]);
});

test("a pasted link that does not pair is refused in words", async () => {
  await using box = new Sandbox();
  const { url, pairingToken } = await box.controller();
  const { page } = await openBrowser(box);
  await page.goto(url);
  const link = page.getByLabel("Or paste the link");
  for (const wrong of [url, `${url}/#token=old`]) {
    await link.fill(wrong);
    await press(page, "Pair");
    await until(async () => (await link.evaluate((input) => input.validationMessage)).includes("not valid"), 3_000);
  }
  await link.fill(`${url}/#token=${pairingToken}`);
  await press(page, "Pair");
  await page.locator("#main").waitFor();
});

test("Cancel on the progress toast ends the job, and is not offered past the point of no return", async () => {
  await using box = new Sandbox();
  const setup =
    '[worktrees]\nsetup = [["sh", "-c", "echo $$ > $HOME/pid; while :; do echo $((i+=1)); sleep 0.2; done"]]\n';
  const { main, id, url } = await box.project(QUICK_CONFIG + setup);
  await box.json(main, "up");
  const { page, problems } = await openDashboard(box, `?view=new-worktree&project=${id}`);
  await page.locator("[name=name]").fill("task");
  await press(page.locator("#new-worktree"), "Create");
  const toast = page.locator(".toast.working");
  const pid = await until(() => Number(readFileSync(join(box.home, "pid"), "utf8")));
  await toast.getByRole("button", { name: "Cancel" }).focus();
  const shown = await toast.textContent();
  await until(async () => (await toast.textContent()) !== shown);
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await page.locator("#toasts").getByText("Cancelled", { exact: true }).waitFor();
  expect(await toast.count()).toBe(0);
  expect(await isRunning(pid)).toBe(false);

  box.write(main, { hold: "" });
  await page.goto(new URL(`?view=project&project=${id}`, page.url()).href);
  await findRow(page, "main").getByLabel("More actions").click();
  await press(findRow(page, "main"), "Restart");
  await toast.getByText("Starting").waitFor();
  await toast.getByRole("button").waitFor({ state: "detached" });
  rmSync(join(main, "hold"));
  await toast.waitFor({ state: "detached" });
  expect(await fetchText(url)).toBe("main");
  expect(problems).toEqual([]);
});
