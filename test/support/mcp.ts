import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

async function connect(box, transport, name) {
  const client = new Client({ name, version: "1.0.0" });
  await client.connect(transport);
  box.defer(() => client.close());
  const outcome = async (tool, input, mustFail) => {
    const result = await client.callTool({ name: tool, arguments: input });
    if (Boolean(result.isError) !== mustFail) throw new Error(`${tool}: ${result.content[0].text}`);
    return result.structuredContent;
  };
  return {
    client,
    transport,
    /** Calls a tool that must work. */
    call: (tool, input = {}) => outcome(tool, input, false),
    /** Calls a tool that must fail, and returns its error. */
    refusal: async (tool, input = {}) => (await outcome(tool, input, true)).error,
    toolNames: async () => (await client.listTools()).tools.map((tool) => tool.name),
  };
}

/** The SDK's client over streamable HTTP. */
export async function mcpOverHttp(box, { toolset, token } = {}) {
  const { mcpUrl, mcpToken } = await box.controller();
  const url = new URL(toolset ? `${mcpUrl}?toolset=${toolset}` : mcpUrl);
  const requestInit = { headers: { authorization: `Bearer ${token ?? mcpToken}` } };
  return connect(box, new StreamableHTTPClientTransport(url, { requestInit }), "http-client");
}

/** The SDK's client over stdio, with the bridge started in `cwd`. */
export function mcpOverStdio(box, cwd, { args = ["mcp"], env, name = "stdio-client" } = {}) {
  const [command, ...first] = box.command;
  return connect(
    box,
    new StdioClientTransport({ command, args: [...first, ...args], cwd, env: { ...box.env, ...env } }),
    name,
  );
}
