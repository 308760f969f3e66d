import { Connection } from "../../client/connection.ts";
import type { setUpIdentity } from "../../features/identity/index.ts";
import type { callKnowledge } from "../../features/knowledge/index.ts";

/** Gives the shop a discussion, a backlog and a memory, and returns the token that signs in to them. */
export async function writeKnowledge(connection: Connection): Promise<string> {
  const { projectId, token } = await connection.call<typeof setUpIdentity>("set_up_identity", {});
  const credential = token ?? "";
  const owner = await Connection.open({ credential });
  const write = async (operation: string, fields: object): Promise<string> => {
    const input = { projectId, idempotencyKey: crypto.randomUUID(), ...fields };
    return String((await owner.call<typeof callKnowledge>("knowledge", { operation, input })).id);
  };

  const threadId = await write("create_thread", {
    title: "Should guests be able to pay?",
    body: "Checkout asks for an account before it shows the total.",
  });
  await write("create_reply", { threadId, body: "Yes. Ask for an address, and offer the account **afterwards**." });
  await write("task_from_thread", { threadId, title: "One-page checkout for guests", priority: "high" });
  await write("create_task", {
    title: "Write the sale page",
    body: "The banner links to `sale.html`, which is missing.",
  });
  await write("create_memory", {
    title: "Prices are whole euros",
    body: "The pots' labels have room for two digits. The `lint` preset checks every page.",
    category: "decision",
    sources: [{ kind: "link", url: "https://example.com/labels" }],
  });
  return credential;
}
