import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { listen } from "../../../src/system/ports.ts";
import { freePort, Sandbox, until } from "../../support/sandbox.ts";
import { addOrigin, head, writeSettings } from "./support.ts";

const SILENT = "the forge has not answered yet";

/** A stand-in for Gitea. `forge.pulls` is what it lists, once `forge.ready` has settled. */
async function repositoryOnForge(box) {
  const forge = { pulls: [], requests: 0 };
  const port = await freePort();
  const server = createServer(async (request, response) => {
    forge.requests++;
    await forge.ready;
    response.end(JSON.stringify(request.url.includes("/pulls?") ? forge.pulls : []));
  });
  await listen(server, port, "127.0.0.1");
  box.defer(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${port}`;
  const main = box.repository();
  const origin = addOrigin(box, main);
  box.git(main, "remote", "set-url", "origin", `${url}/me/app.git`);
  box.git(main, "config", `url.${origin}.insteadOf`, `${url}/me/app.git`);
  writeSettings(box, `[forge]\nrefresh = "1h"\n[forge.hosts."127.0.0.1"]\ntype = "gitea"\nurl = "${url}"\n`);

  const done = box.worktree(main, "done");
  box.git(main, "merge", "-q", "done");
  const task = box.worktree(main, "task");
  const mergeOnForge = () =>
    forge.pulls.push({
      ...{ number: 1, html_url: `${url}/me/app/pulls/1`, title: "Task", state: "closed", merged: true },
      updated_at: new Date().toISOString(),
      ...{ head: { label: "task", sha: head(box, task), repo_id: 1 }, base: { label: "main", sha: "", repo_id: 1 } },
    });
  return { forge, main, done, task, mergeOnForge };
}

test("prune asks the forge nothing while no task's last commit is pushed", async () => {
  await using box = new Sandbox();
  const { forge, main, task } = await repositoryOnForge(box);
  expect((await box.json(main, "wt", "prune", "--yes")).removed).toMatchObject([{ branch: "done" }]);
  box.git(task, "push", "-q", "origin", "task");
  box.commit(task, { "later.txt": "" });
  expect((await box.wts(main, "wt", "prune")).stdout).toBe("There is nothing to prune.\n");
  expect(forge.requests).toBe(0);
});

test("one prune removes what is merged here, also the folder that it runs in, and what the forge has just merged", async () => {
  await using box = new Sandbox();
  const { done, task, mergeOnForge } = await repositoryOnForge(box);
  box.git(task, "push", "-q", "origin", "task");
  mergeOnForge();
  expect((await box.json(done, "wt", "prune", "--yes")).removed).toMatchObject([
    { branch: "done" },
    { branch: "task" },
  ]);
});

test("the local part is done and printed before a silent forge is waited for, and that happens once", async () => {
  await using box = new Sandbox();
  const { forge, main, done, task, mergeOnForge } = await repositoryOnForge(box);
  const { promise, resolve: answer } = Promise.withResolvers();
  forge.ready = promise;
  box.git(task, "push", "-q", "origin", "task");
  mergeOnForge();
  const both = ["sh", "-c", '"$@" 2>&1', "sh", ...box.command, "wt", "prune", "--yes"];
  const { stdout } = await box.spawn(main, both).done;
  expect(stdout).toMatch(new RegExp(`wts wt restore done[^]*${SILENT}`));
  expect(existsSync(done)).toBe(false);

  const input = JSON.stringify({ forPruning: true, waitMs: 20_000 });
  const again = box.wts(main, "api", "refresh_pull_requests", "--json", input);
  // Had it waited, it would still be there to hear this answer.
  const late = setTimeout(answer, 15_000);
  expect((await again).stdout).toContain(SILENT);
  clearTimeout(late);
  answer();
  await until(async () => (await box.json(main, "wt", "prune", "--yes")).removed.length > 0);
  expect(existsSync(task)).toBe(false);
});
