import { randomUUID } from "node:crypto";

export const EVERYTHING = ["knowledge:read", "knowledge:write", "knowledge:approve", "knowledge:export"];
export const LINK = { kind: "link", url: "https://example.com/why" };

export function requireSuccess({ status, body }) {
  if (status !== 200) throw new Error(`${status}: ${JSON.stringify(body)}`);
  return body;
}

/** Calls `POST /api/knowledge` with one token, in one project. A write gets a new key unless it brings its own. */
export function knowledgeClient(box, token, projectId) {
  const send = (operation, input = {}) => {
    const isWrite = /^(create|update|approve|archive|restore|supersede)_|^task_from/.test(operation);
    const defaults = {
      ...(operation !== "projects" && { projectId }),
      ...(isWrite && { idempotencyKey: randomUUID() }),
    };
    return box.api("knowledge", { operation, input: { ...defaults, ...input } }, { token });
  };
  const call = async (operation, input) => requireSuccess(await send(operation, input));
  return {
    token,
    projectId,
    send,
    call,
    refusal: async (operation, input) => (await send(operation, input)).body.error,
    memory: (input) =>
      call("create_memory", { title: "A memory", body: "Why.", category: "decision", sources: [LINK], ...input }),
    /** Calls an operation on a memory at the revision given. */
    change: (operation, { id, revision }, input) =>
      call(operation, { memoryId: id, expectedRevision: revision, ...input }),
  };
}

/** An owner with every grant on one project, and ways to add projects and agents. */
export async function setUpKnowledge(box) {
  const { token, projectId } = requireSuccess(await box.api("set_up_identity", { name: "Shop" }));
  const admin = async (operation, input) => requireSuccess(await box.api(operation, input, { token }));
  return {
    owner: knowledgeClient(box, token, projectId),
    projectId,
    admin,
    async project(name) {
      const { id } = await admin("create_knowledge_project", { name });
      await admin("grant_knowledge", { principalId: "owner", projectId: id, permissions: EVERYTHING });
      return knowledgeClient(box, token, id);
    },
    async agent(permissions, { name = "Reviewer", grantedOn = projectId, lifetimeSeconds } = {}) {
      const { principalId } = await admin("create_agent_principal", { name });
      if (permissions.length > 0) await admin("grant_knowledge", { principalId, projectId: grantedOn, permissions });
      const { token, tokenId } = await admin("issue_agent_token", { principalId, lifetimeSeconds });
      return { ...knowledgeClient(box, token, projectId), principalId, tokenId };
    },
  };
}

/** Opens the event stream. `topics` grows as events arrive. */
export async function listen(box, token, credential = "") {
  const { url } = await box.controller();
  const stop = new AbortController();
  const headers = { authorization: `Bearer ${token}`, "x-switcher-credential": credential };
  const response = await fetch(`${url}/api/events`, { headers, signal: stop.signal });
  const topics = [];
  const reading = (async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      for (const [, data] of text.matchAll(/^data: (.*)$/gm)) topics.push(...JSON.parse(data));
    }
  })().catch(() => {});
  box.defer(() => {
    stop.abort();
    return reading;
  });
  return topics;
}

/** The features in this process, on the sandbox's database, for what no operation reaches. */
export async function openInProcess(box) {
  const { openApp } = await import("../../../src/controller/open.ts");
  const { Dispatcher } = await import("../../../src/core/operations/dispatch.ts");
  const app = await openApp({ data: box.dataDir, state: box.stateDir, configFile: box.configFile });
  box.defer(() => app.db.$client.close());
  const call = async (caller, name, input = {}) => (await app.use(Dispatcher).dispatch(name, input, caller)).body;
  return { app, call };
}
