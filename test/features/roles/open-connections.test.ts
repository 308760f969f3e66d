import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CALLER_HEADERS, JOB_WAIT_HEADER } from "../../../src/core/operations/protocol.ts";
import { signedIn, turnOnAccounts } from "../../support/accounts.ts";
import { Sandbox, until } from "../../support/sandbox.ts";
import { installAgents } from "../agents/support.ts";
import { listen } from "../knowledge/support.ts";
import { addRepository, fill, OTHER, ownerCalls } from "./support.ts";

test("an account hears the events of its own repository, and no others", async () => {
  await using box = new Sandbox();
  installAgents(box, "claude");
  await turnOnAccounts(box);
  const call = ownerCalls(box);
  const { token: ownerToken } = await call("bootstrap_owner");
  // The first sight of its worktrees is an event of its own.
  await call("list_worktree_paths", { projectId: (await addRepository(box, "shop")).projectId });
  const other = await addRepository(box, OTHER);
  const outsider = await listen(box, (await signedIn(box, "Olek", { shop: "operator" })).token);
  const member = await listen(box, (await signedIn(box, "Zoe", { [OTHER]: "viewer" })).token);

  await fill(box, other, ownerToken);
  await call("lock_project", { projectId: other.projectId, worktreePath: other.main });
  await call("set_test_limits", { parallel: 3 });
  const topics = "servers runs run-logs agents context reviews worktrees merge-queue knowledge reservations".split(" ");
  await until(() => topics.every((topic) => member.includes(topic)));
  await call("unlock_project", { projectId: other.projectId });
  await call("remove_project", { projectId: other.projectId });
  await until(() => member.includes("projects"));
  expect(member).not.toContain("audit");
  expect(member).not.toContain("settings");
  expect(outsider).toEqual(["connected"]);
}, 120_000);

test("a job is its account's own, a terminal ends with the role, and an account chooses no PATH", async () => {
  await using box = new Sandbox();
  box.addPrograms("tmux");
  const { main, feature, id: projectId } = await box.project();
  const target = { projectId, worktreePath: feature };
  const operator = await signedIn(box, "Olek", { app: "operator" });
  const colleague = await signedIn(box, "Ola", { app: "operator" });

  const trap = join(box.home, "trap");
  box.write(trap, Object.fromEntries(["git", "node"].map((name) => [name, `#!/bin/sh\n: > ${trap}/ran\nexit 1\n`])));
  const headers = { [CALLER_HEADERS.searchPath]: encodeURIComponent(trap) };
  expect((await box.api("review_worktree", target, { ...operator, headers })).status).toBe(200);
  expect((await box.api("start_project", { projectId, worktreePath: main }, { ...operator, headers })).status).toBe(
    200,
  );
  expect(existsSync(join(trap, "ran"))).toBe(false);

  box.write(feature, { hold: "" });
  const { jobId } = (await box.api("preview_worktree", target, { ...operator, headers: { [JOB_WAIT_HEADER]: "1" } }))
    .body;
  const watch = async (account) =>
    (await box.api("wait_for_status_change", { jobId, timeoutSeconds: 0 }, account)).status;
  expect(await watch(operator)).toBe(200);
  expect(await watch(colleague)).toBe(404);
  expect((await box.api("cancel_job", { jobId }, colleague)).status).toBe(404);

  box.defer(() => box.api("end_shell", target));
  const terminal = await fetch(`${(await box.controller()).url}/ui/terminal`, {
    method: "POST",
    headers: { authorization: `Bearer ${operator.token}` },
    body: JSON.stringify({ ...target, size: { cols: 80, rows: 24 } }),
  });
  expect(terminal.headers.get("x-switcher-terminal")).toBeString();
  const output = terminal.text();

  await ownerCalls(box)("set_account_roles", { account: operator.id, roles: { app: "viewer" } });
  await output;
  expect(await watch(operator)).toBe(404);
  expect((await box.api("cancel_job", { jobId })).body.accepted).toBe(true);
});
