import { z } from "zod";
import { defineOperation } from "../../core/operation.ts";
import { writeAtomically } from "../../system/files.ts";
import { mcpTokenFile, randomSecret } from "../../system/secrets.ts";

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
