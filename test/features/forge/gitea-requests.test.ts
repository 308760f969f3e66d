// A stand-in, since a real Gitea's clock cannot be moved. test/frameworks has the real one.
import { expect, test } from "bun:test";
import { createServer } from "node:http";
import { listen } from "../../../src/system/ports.ts";
import { freePort, Sandbox } from "../../support/sandbox.ts";
import { refresh, writeSettings } from "./support.ts";

const MINUTE = 60_000;

/** Tasks whose pull requests were last updated a day ago, and have passed their checks. */
async function openPullRequests(box, count) {
  const forge = { now: Date.parse("2030-01-02T00:00:00Z"), asked: [], checks: {} };
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const main = box.repository();
  const pulls = Array.from({ length: count }, (_, index) => {
    const label = `task-${index}`;
    box.git(main, "worktree", "add", "-q", "-b", label, `${main}-${label}`);
    return {
      ...{ number: index + 1, html_url: `${url}/me/app/pulls/${index + 1}`, title: label, state: "open" },
      ...{ merged: false, updated_at: "2030-01-01T00:00:00Z" },
      ...{ head: { label, sha: label, repo_id: 1 }, base: { label: "main", sha: "main", repo_id: 1 } },
    };
  });
  const server = createServer((request, response) => {
    const [, commit, kind] = request.url.match(/([^/]+)\/(\w+)\?/);
    forge.asked.push(kind);
    const status = { statuses: [{ context: "unit", status: forge.checks[commit] ?? "success" }] };
    response.writeHead(200, { date: new Date(forge.now).toUTCString() });
    response.end(JSON.stringify({ pulls, status, reviews: [] }[kind]));
  });
  await listen(server, port, "127.0.0.1");
  box.defer(() => server.close());
  box.git(main, "remote", "add", "origin", `${url}/me/app.git`);
  writeSettings(box, `[forge]\nrefresh = "1h"\n[forge.hosts."127.0.0.1"]\ntype = "gitea"\nurl = "${url}"\n`);

  const refreshAfter = async (minutes) => {
    Object.assign(forge, { now: forge.now + minutes * MINUTE, asked: [] });
    expect(await refresh(box, main)).toEqual({ answered: true });
    return forge.asked;
  };
  const listChecks = async () => (await box.json(main, "wt", "list")).flatMap((row) => row.pullRequest?.checks ?? []);
  return { forge, pulls, refreshAfter, listChecks };
}

test.each([2, 20])("with %d pull requests and no change, a refresh of Gitea costs only the list", async (count) => {
  await using box = new Sandbox();
  const { refreshAfter, listChecks } = await openPullRequests(box, count);
  for (let left = 2 * count; left > 0; left -= 8) expect(await refreshAfter(0)).toHaveLength(1 + Math.min(8, left));
  expect(await listChecks()).toEqual(Array(count).fill("passing"));
  for (let minute = 1; minute < 10; minute++) expect(await refreshAfter(1)).toEqual(["pulls"]);
  expect(await refreshAfter(1), "after ten minutes").toEqual(["pulls", "status"]);
});

test("checks that Gitea runs again, or begins late, are noticed although its list does not show them", async () => {
  await using box = new Sandbox();
  const { forge, pulls, refreshAfter, listChecks } = await openPullRequests(box, 2);
  await refreshAfter(0);
  forge.checks["task-1"] = "failure";
  await refreshAfter(10);
  expect(await listChecks()).toEqual(["passing", "failing"]);
  forge.checks["task-1"] = "success";
  expect(await refreshAfter(1)).toEqual(["pulls", "status"]);
  expect(await listChecks()).toEqual(["passing", "passing"]);

  pulls[0].updated_at = new Date(forge.now).toISOString();
  expect((await refreshAfter(1)).sort()).toEqual(["pulls", "reviews", "status"]);
  forge.checks["task-0"] = "failure";
  await refreshAfter(1);
  expect(await listChecks()).toEqual(["failing", "passing"]);
});
