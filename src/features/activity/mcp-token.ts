import { z } from "zod";
import { defineOperation } from "../../core/operations/operation.ts";
import { writeAtomically } from "../../system/files.ts";
import { lastingSecret, mcpTokenFile, randomSecret } from "../../system/secrets.ts";

export const getMcpAccess = defineOperation({
  name: "get_mcp_access",
  summary: "Give the address and the shared token of MCP over HTTP.",
  input: z.strictObject({}),
  output: z.object({ url: z.string(), token: z.string() }),
  permission: "person",
  effect: "read",
  handler: (_, { app }) => ({ url: app.exposure?.mcpUrl ?? "", token: lastingSecret(mcpTokenFile(app.paths)) }),
});

export const rotateMcpToken = defineOperation({
  name: "rotate_mcp_token",
  summary: "Replace the shared MCP token. Clients over HTTP need the new one; those over stdio carry on.",
  input: z.strictObject({}),
  output: z.object({ rotated: z.literal(true) }),
  permission: "person",
  effect: "destructive",
  handler(_, { app }) {
    writeAtomically(mcpTokenFile(app.paths), `${randomSecret()}\n`);
    app.events.publish({ topic: "mcp-token" });
    return { rotated: true as const };
  },
});
