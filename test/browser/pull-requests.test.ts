import { expect, test } from "bun:test";
import { inState, installAgents, script, startDetached } from "../features/agents/support.ts";
import { hostedForge } from "../features/forge/hosted-server.ts";
import { AS_AGENT, addOrigin, head } from "../features/forge/support.ts";
import { accessibilityViolations, openDashboard } from "../support/browser.ts";
import { Sandbox, until } from "../support/sandbox.ts";

test("a person approves the pull request that they read, sees its checks fail, and hands that to the agent", async () => {
  await using box = new Sandbox();
  const forge = hostedForge(box, "github");
  await forge.start();
  forge.configure('refresh = "1s"');
  forge.install();
  forge.signIn();
  installAgents(box, "claude");
  const { main, feature, id } = await box.project();
  const origin = addOrigin(box, main);
  forge.adopt(main, origin);
  const ask = (body) => box.json(feature, "wt", "pr", "--title", "<b>Feature</b>", "--body", body, AS_AGENT);
  await ask("First <!-- unseen? --> text");

  const { page, problems, url } = await openDashboard(box);
  await page.getByText("feature asks for a pull request into main").click();
  await page.getByText("First <!-- unseen? --> text").waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);
  await ask("Second text");
  await page.getByText("Second text").waitFor();
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("That push request was answered or replaced").waitFor();
  expect(forge.pulls).toEqual([]);

  await page.reload();
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("heading", { name: "#1 <b>Feature</b>" }).waitFor();
  expect(forge.pulls[0].body).toContain("Second text");
  box.commit(feature, { "more.txt": "" });
  await page.reload();
  await page.getByRole("button", { name: "Update the pull request" }).click();
  await until(() => forge.pulls[0].body.includes(head(box, feature).slice(0, 12)));
  expect(head(box, origin, "feature")).toBe(head(box, feature));

  const agent = await startDetached(box, main, "feature", script());
  await inState(box, "feature", "finished");
  await page.goto(`${url}/?view=project&project=${id}`);
  Object.assign(forge.pulls[0], { isFailing: true, wantsChanges: true });
  await page.getByRole("link", { name: "#1 open, checks fail, changes requested" }).waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.goto(url);
  await page.getByRole("button", { name: "Send feedback to the agent" }).click();
  await page.getByText("The agent gets the failing checks").waitFor();
  expect((await box.api("get_agent", { agent: agent.id })).body.startedAt).not.toBe(agent.startedAt);

  const other = box.worktree(main, "other");
  await page.goto(`${url}/?view=worktree&project=${id}&worktree=${other}&tab=pull-request`);
  await page.getByLabel("Title").fill("Typed here");
  await page.getByLabel("As a draft").check();
  await page.getByRole("button", { name: "Open a pull request" }).click();
  expect(await until(() => forge.pulls[1])).toMatchObject({ branch: "other", title: "Typed here", draft: true });
  expect(problems).toEqual([]);
});

test("a Polish page says in Polish why pull requests are missing", async () => {
  await using box = new Sandbox();
  const forge = hostedForge(box, "github");
  await forge.start();
  forge.configure('refresh = "1s"');
  const { main, feature, id } = await box.project();
  forge.adopt(main, addOrigin(box, main));
  const { page, url } = await openDashboard(box, `?view=project&project=${id}`, { locale: "pl" });
  await page.getByText("Pull request: W PATH nie ma gh.").waitFor();
  expect(await page.getByText("Install it").count()).toBe(0);
  forge.install();
  await page.getByText("gh auth login --hostname").waitFor();
  box.git(main, "remote", "set-url", "origin", `${main}.git`);
  await page.goto(`${url}/?view=worktree&project=${id}&worktree=${feature}&tab=pull-request`);
  await page.getByText("Zobacz docs/pull-requests.md.").waitFor();
});
