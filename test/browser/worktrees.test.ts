import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { projectLink, worktreeLink } from "../../views/links.ts";
import { accessibilityViolations, openDashboard, scrollsSideways } from "../support/browser.ts";
import { mcpOverStdio } from "../support/mcp.ts";
import { findRow, follow, MARKUP, press } from "../support/pages.ts";
import { QUICK_CONFIG, Sandbox } from "../support/sandbox.ts";

async function choose(page, worktree, item) {
  await findRow(page, worktree).locator("summary").click();
  await press(findRow(page, worktree), item);
}

test("a task is started, reviewed, synced and merged, and the merge is undone", async () => {
  await using box = new Sandbox();
  const { main, id } = await box.project();
  const task = `${main}-login`;
  const { page, problems, questions } = await openDashboard(box, projectLink(id).slice(1));

  await page.getByLabel("New worktree").click();
  await page.getByLabel("Branch, or pr:123").fill("two words");
  await press(page, "Create");
  await page.getByText("it has a space").waitFor();
  await page.getByLabel("Branch, or pr:123").fill("login");
  await press(page, "Create");
  await page.getByText("No changes").waitFor();

  box.write(task, { "form.html": `${MARKUP}\n` });
  await page.locator("#worktree-tab").getByText(MARKUP).waitFor();
  expect(await page.locator("img").count()).toBe(0);
  expect(await accessibilityViolations(page)).toEqual([]);

  box.commit(main, { "news.txt": "new" });
  await follow(page, "Merge");
  await press(page.locator("#sync"), "Sync with main");
  await page.getByText("login has all of main").waitFor();
  expect(existsSync(join(task, "news.txt"))).toBe(true);
  await page.locator("#sync").getByText("has all that is known of main").waitFor();

  await page.getByLabel("How").selectOption("squash");
  await page.getByLabel("Message for the uncommitted work").fill("Add the form");
  await press(page.locator("#merge"), "Merge into main");
  await page.getByText("login is merged into main").waitFor();
  expect(box.git(main, "log", "-1", "--format=%s")).toBe("Add the form");
  expect(existsSync(task)).toBe(false);
  expect(questions).toEqual(["Merge login into main?"]);

  await press(page, "Undo");
  await page.getByText("The merge of login is undone").waitFor();
  expect(box.git(main, "log", "-1", "--format=%s")).toBe("Change files");
  await box.json(main, "wt", "merge", "login", "--keep");
  await findRow(page, "login").getByText("Merged").waitFor();
  await follow(page, "Clean-up");
  await press(page.locator("#prunable"), "Remove");
  await page.locator("#removed").getByText("login", { exact: true }).waitFor();
  expect(await page.locator("#removed").textContent()).toContain("Removed by you");
  expect(existsSync(task)).toBe(false);
  expect(await accessibilityViolations(page)).toEqual([]);
  await press(page.locator("#merges"), "Undo the merge");
  await page.getByText("There is no merge to undo").waitFor();
  expect([main, task].map((worktree) => existsSync(join(worktree, "form.html")))).toEqual([false, true]);
  expect(problems).toEqual([]);
});

test("the reader's own sync does not outdate their merge, even if an older page arrives after it", async () => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  box.commit(main, { "news.txt": "new" });
  const { page } = await openDashboard(box, worktreeLink(id, feature, "merge").slice(1));
  await page.locator("#sync").getByText("Sync with main").waitFor();
  const [fetched, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const holdBack = async (route) => {
    const response = await route.fetch();
    fetched.resolve();
    await released.promise;
    await route.fulfill({ response });
  };
  await page.route("**/ui/page?*", holdBack, { times: 1 });
  await page.evaluate(() => dispatchEvent(new StorageEvent("storage")));
  await fetched.promise;
  await press(page.locator("#sync"), "Sync with main");
  await page.getByText("feature has all of main").waitFor();
  released.resolve();
  await page.locator("#sync").getByText("has all that is known of main").waitFor();

  await press(page.locator("#merge"), "Merge into main");
  expect(await page.getByText(/feature (is merged into main|has changed since)/).textContent()).toContain("is merged");
});

test("the merge page says what is not tested, and merges only what was there when it asked", async () => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project(`${QUICK_CONFIG}[presets.unit]\ncommand = ["false"]\n`);
  await box.wts(feature, "test", "run", "unit");
  const { page } = await openDashboard(box, worktreeLink(id, feature, "merge").slice(1), { confirms: false });
  await page.getByText("No test is run").waitFor();
  await page.getByRole("link", { name: "Failed on this content: unit" }).waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);

  await press(page.locator("#merge"), "Merge into main");
  await page.locator("#question").getByText("Failed on this content: unit").waitFor();
  box.commit(feature, { "unseen.txt": "" });
  await page
    .getByRole("link", { name: "Failed on this content: unit", includeHidden: true })
    .waitFor({ state: "detached" });
  await page.locator("#confirmation [value=yes]").click();
  await page.getByText("has changed since it was seen").waitFor();
  expect(readFileSync(join(main, "name.txt"), "utf8")).toBe("main");
});

test("a request that changes the gate is approved only with a person's word", async () => {
  await using box = new Sandbox();
  const config = (command) =>
    `${QUICK_CONFIG}[worktrees]\nmerge_requires = ["unit"]\n[presets.unit]\ncommand = ["${command}"]\n`;
  const { main, feature, id } = await box.project(config("false"));
  box.commit(feature, { ".worktree-switcher.toml": config("true") });
  await (await mcpOverStdio(box, feature)).call("merge_worktree");
  const { page, problems } = await openDashboard(box, worktreeLink(id, feature, "merge").slice(1));
  await page.getByText("will not count as verified").waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);
  expect(await page.locator("#approval-form").evaluate((form) => form.checkValidity())).toBe(false);
  await page.getByLabel("I accept these changes").check();
  await press(page, "Approve and merge");
  await page.getByText("feature is merged into main").waitFor();
  expect(readFileSync(join(main, "name.txt"), "utf8")).toBe("feature");
  expect(problems).toEqual([]);
});

test("a conflict and an agent's merge wait on Home, and what is discarded can be restored", async () => {
  await using box = new Sandbox();
  const { main, feature, id } = await box.project();
  const rival = box.worktree(main, "rival");
  box.write(rival, { "draft.txt": "not committed" });
  const agent = await mcpOverStdio(box, feature);
  await agent.call("merge_worktree");
  const { page, problems, url } = await openDashboard(box);

  await follow(page, "See files");
  await page.getByText("name.txt").first().waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.goBack();
  await follow(page, "Review");
  await press(page, "Approve and merge");
  await page.getByText("feature is merged into main").waitFor();
  expect(readFileSync(join(main, "name.txt"), "utf8")).toBe("feature");

  await choose(page, "rival", "Remove without merging");
  await page.getByText("rival is removed").waitFor();
  await page.goto(url + projectLink(id, "cleanup"));
  await press(page.locator("#removed li").filter({ hasText: "rival" }), "Restore");
  await page.getByText("rival is restored").waitFor();
  expect(readFileSync(join(rival, "draft.txt"), "utf8")).toBe("not committed");
  expect(problems).toEqual([]);
});

test("on a phone, Clean-up's button goes below its heading instead of squeezing it", async () => {
  await using box = new Sandbox();
  const { main, id } = await box.project();
  box.worktree(main, "other", { "other.txt": "" });
  for (const branch of ["feature", "other"]) box.git(main, "merge", "-q", "--no-ff", "-m", "Merge", branch);
  const phone = { locale: "pl-PL", viewport: { width: 360, height: 700 } };
  const { page } = await openDashboard(box, `?view=project&project=${id}&tab=cleanup`, phone);
  await page.getByRole("button", { name: "Usuń 2 drzewa" }).waitFor();
  expect((await page.locator("#prunable h2").boundingBox()).height).toBeLessThan(30);
});

test("on a phone, the notice of an outdated request fits the screen", async () => {
  await using box = new Sandbox();
  const { feature, id } = await box.project();
  await box.json(feature, "wt", "merge", { env: { CLAUDECODE: "1" } });
  box.write(feature, { "late.txt": "" });
  const phone = { locale: "pl-PL", viewport: { width: 360, height: 700 } };
  const { page, url } = await openDashboard(box, "", phone);
  await page.goto(url + worktreeLink(id, feature, "merge"));
  await page.locator("#outdated-request").waitFor();
  expect(await scrollsSideways(page)).toBe(false);
});

test("a finished set-up's log is in the row's menu, with colours that span lines", async () => {
  await using box = new Sandbox();
  const print = String.raw`plain\n\033[32mfirst\n\nsecond\033[0m\nafter\n`;
  const { main, id } = await box.project(`${QUICK_CONFIG}[worktrees]\nsetup = [["printf", '${print}']]\n`);
  await box.json(main, "wt", "start", "ready");
  const { page } = await openDashboard(box, `?view=project&project=${id}`);
  await findRow(page, "ready").getByLabel("More actions").click();
  await follow(page, "Set-up log");
  await page.getByRole("log").waitFor();
  expect(await page.locator(".line .ansi-green").allTextContents()).toEqual(["first", "second"]);
  expect((await page.locator(".line").allTextContents()).join("|")).toContain("plain\n|first\n|\n|second\n|after\n");
});

test("a new worktree takes the main checkout's uncommitted work along", async () => {
  await using box = new Sandbox();
  const { main, id } = await box.project();
  box.write(main, { "begun.txt": "begun\n" });
  const { page } = await openDashboard(box, projectLink(id).slice(1));
  await page.getByLabel("New worktree").click();
  await page.getByLabel("Branch, or pr:123").fill("login");
  await page.getByLabel("Move the main checkout's uncommitted work there").check();
  await press(page, "Create");
  await page.locator("#worktree-tab").getByText("begun.txt").first().waitFor();
  expect(readFileSync(join(`${main}-login`, "begun.txt"), "utf8")).toBe("begun\n");
  expect(existsSync(join(main, "begun.txt"))).toBe(false);
});
