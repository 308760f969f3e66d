import { expect, test } from "bun:test";
import { join } from "node:path";
import { PERSON } from "../../../src/core/callers/caller.ts";
import { admitAgent, dismissAgent } from "../../../src/features/identity/index.ts";
import { proposeBranchNote } from "../../../src/features/knowledge/index.ts";
import { mcpOverHttp, mcpOverStdio } from "../../support/mcp.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { openInProcess, setUpKnowledge } from "./support.ts";

test("the CLI and MCP offer the same operations", async () => {
  await using box = new Sandbox();
  const names = JSON.parse((await box.wts(box.home, "knowledge")).stdout).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["projects", "create_thread", "search", "check_context_export"]));
  expect(await box.processes()).toEqual([]);

  const { owner, agent, projectId } = await setUpKnowledge(box);
  const writer = await agent(["knowledge:read", "knowledge:write"]);
  const asOwner = { WORKTREE_SWITCHER_OWNER_TOKEN: owner.token };
  const asWriter = { ...asOwner, WORKTREE_SWITCHER_KNOWLEDGE_TOKEN: writer.token };
  const run = async (env, ...args) => {
    const { code, stdout } = await box.wts(box.home, "knowledge", ...args, { env });
    return { code, ...JSON.parse(stdout) };
  };
  const thread = { projectId: "Shop", title: "Żółw", body: "Text", idempotencyKey: "k" };
  box.write(box.home, { "input.json": `\ufeff${JSON.stringify(thread, null, 2).replaceAll("\n", "\r\n")}\r\n` });
  const created = await run(asWriter, "create_thread", "--input-file", "input.json");
  expect(created).toMatchObject({ code: 0, projectId, title: "Żółw", createdBy: { name: "Reviewer" } });
  for (const encoding of ["latin1", "utf16le"]) {
    const text = JSON.stringify({ ...thread, title: "Café", idempotencyKey: encoding });
    box.write(box.home, { "other.json": Buffer.from(text, encoding) });
    expect((await run(asWriter, "create_thread", "--input-file", "other.json")).error?.code).toBe("not_utf8");
  }
  expect(await run(asOwner, "threads", "--json", JSON.stringify({ projectId }))).toMatchObject({
    items: [{ id: created.id }],
  });
  expect(await run({}, "projects")).toMatchObject({ code: 1, error: { code: "credential_required" } });
  expect(await run(asOwner, "nothing")).toMatchObject({ code: 2, error: { code: "unknown_operation" } });

  const tools = ["get_identity", ...names.map((name) => `knowledge_${name}`)];
  const isKnowledge = (name) => /^(knowledge|get_identity)/.test(name);
  expect((await (await mcpOverHttp(box)).toolNames()).filter(isKnowledge)).toEqual([]);
  for (const client of [
    await mcpOverHttp(box, { token: writer.token }),
    await mcpOverStdio(box, box.home, { env: asWriter }),
  ]) {
    expect((await client.toolNames()).filter(isKnowledge)).toEqual(tools);
    expect((await client.call("get_identity")).principal.id).toBe(writer.principalId);
    expect(await client.call("knowledge_create_thread", thread)).toMatchObject({ id: created.id, replayed: true });
    expect((await client.refusal("knowledge_create_thread", { ...thread, body: "x".repeat(66_000) })).code).toBe(
      "request_too_large",
    );
  }
});

test("a spawned agent writes in its repository's project until it ends, and a note becomes a proposal", async () => {
  await using box = new Sandbox();
  const main = box.repository();
  const repository = join(main, ".git");
  const { app, call } = await openInProcess(box);
  const agent = { role: "agent", id: "agent:1", name: "fix-login", via: "mcp" };
  const spawned = { callerId: agent.id, name: agent.name, repository };
  await admitAgent(app, spawned);
  const note = { repository, branch: "fix/login", content: "界".repeat(50_000) };
  const failureCode = (promise) =>
    promise.then(
      () => "ok",
      ({ code }) => code,
    );
  expect(await failureCode(proposeBranchNote(app, agent, note))).toBe("knowledge_project_not_found");

  const { token, projectId } = await call({ ...PERSON, via: "api", directory: main }, "set_up_identity");
  const owner = { ...PERSON, via: "api", credential: token };
  await call(owner, "set_up_identity", { name: "Elsewhere" });
  const { principal, projects } = await call(agent, "get_identity");
  expect(projects).toMatchObject([{ id: projectId, permissions: ["knowledge:read", "knowledge:write"] }]);

  const proposed = await proposeBranchNote(app, agent, note);
  expect(proposed.created).toBe(true);
  expect(await proposeBranchNote(app, agent, note)).toEqual({ ...proposed, created: false });
  expect(await call(owner, "knowledge_memory", { projectId, memoryId: proposed.memoryId })).toMatchObject({
    body: note.content,
    approval: null,
    createdBy: { name: "fix-login" },
    sources: [{ kind: "thread", id: proposed.threadId, stale: false }],
  });
  expect(await failureCode(proposeBranchNote(app, { ...PERSON, via: "api" }, note))).toBe("credential_required");

  const { threadId } = await proposeBranchNote(app, agent, { ...note, content: '"'.repeat(100_000) });
  const task = await call(agent, "knowledge_task_from_thread", { projectId, threadId, idempotencyKey: "k" });
  expect(await failureCode(call(agent, "knowledge_task_context", { projectId, taskId: task.id }))).toBe(
    "context_too_large",
  );

  const read = () => failureCode(call(agent, "knowledge_tasks", { projectId }));
  await dismissAgent(app, agent.id);
  expect(await read()).toBe("credential_required");
  await admitAgent(app, spawned);
  expect(await read()).toBe("ok");
  await call(owner, "revoke_knowledge", { principalId: principal.id, projectId });
  await admitAgent(app, spawned);
  expect(await read()).toBe("knowledge_forbidden");
});
