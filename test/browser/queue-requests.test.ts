import { expect, test } from "bun:test";
import { projectLink } from "../../views/links.ts";
import { gatedRepository, verdicts } from "../features/merge-queue/support.ts";
import { addRemote } from "../features/worktrees/support.ts";
import { accessibilityViolations, openDashboard, scrollsSideways } from "../support/browser.ts";
import { mcpOverStdio } from "../support/mcp.ts";
import { press } from "../support/pages.ts";
import { appFiles, freePort, Sandbox } from "../support/sandbox.ts";

async function openRequests(box, names) {
  const repository = gatedRepository(box, appFiles());
  const { main, task } = repository;
  const { id } = await box.json(main, "project", "add", ".", "--port", String(await freePort()));
  const paths = names.map((name) => task(name));
  const agent = await mcpOverStdio(box, main);
  await agent.call("land_worktrees", { worktrees: names, commitMessage: "Finish" });
  return { ...repository, paths, ...(await openDashboard(box, projectLink(id, "queue").slice(1))) };
}

test("a request is marked as soon as its worktree changes, and the others are approved without it", async () => {
  await using box = new Sandbox();
  const { page, paths, settle, problems } = await openRequests(box, ["edited", "amended", "login", "banner"]);
  const mark = (name) => page.locator("li[id^=request-]", { hasText: name }).getByText("Changed since it was");
  const choice = page.getByLabel("edited", { exact: true });
  await choice.check();
  box.write(paths[0], { "more.txt": "" });
  await mark("edited").waitFor();
  expect(await choice.isDisabled()).toBe(true);
  expect(await choice.isChecked()).toBe(false);

  // Its files end as they were, but it has commits that nobody has seen.
  box.commit(paths[1], { "secret.txt": "" });
  box.git(paths[1], "revert", "--no-edit", "HEAD");
  await mark("amended").waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.setViewportSize({ width: 360, height: 700 });
  expect(await scrollsSideways(page)).toBe(false);

  await press(page, "Approve the 2 unchanged");
  await page.getByText("Added to the merge queue").waitFor();
  expect(verdicts(await settle())).toEqual({ login: "landed", banner: "landed" });
  expect(problems).toEqual([]);
});

test("the question names the push, and a refusal goes once the approval is tried again", async () => {
  await using box = new Sandbox();
  const { main, page, questions, settle } = await openRequests(box, ["login", "banner"]);
  const refusal = page.locator(".toast.bad");
  await page.getByLabel("Push the target too").check();
  await press(page, "Approve all 2");
  await refusal.getByText("no upstream").first().waitFor();
  expect(questions.at(-1)).toContain("will be pushed");

  addRemote(box, main);
  await page.getByLabel("login", { exact: true }).check();
  await press(page, "Approve the chosen");
  await page.getByText("Added to the merge queue").waitFor();
  expect(await refusal.count()).toBe(0);

  await page.getByLabel("Push the target too").uncheck();
  await press(page, "Approve all 1");
  await page.locator("#queue-requests").waitFor({ state: "detached" });
  expect(questions.at(-1)).toBe("Land banner through the merge queue?");
  expect(await settle()).toMatchObject({ login: { push: true }, banner: { push: false } });
});
