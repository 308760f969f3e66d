import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { App } from "../core/app.ts";
import type { Caller } from "../core/caller.ts";
import { Dispatcher, mayCall } from "../core/dispatch.ts";
import type { Operation, Toolset } from "../core/operation.ts";
import { createMcpServer } from "./server.ts";
import { describeTool, isInToolset, toolFailure, toolResult, unknownTool } from "./tools.ts";

/** Answers one request with a server of its own. With no session to lose, a restart breaks no client. */
export async function answerMcp(app: App, request: Request, caller: Caller, toolset: Toolset): Promise<Response> {
  const dispatcher = app.use(Dispatcher);
  const tools = [...dispatcher.operations.values()].filter((operation) => isInToolset(operation, toolset));
  const isListed = async (tool: Operation): Promise<boolean> =>
    mayCall(caller, tool) && ((await tool.listedFor?.(caller, app)) ?? true);

  const server = createMcpServer({
    async list() {
      const listed = await Promise.all(tools.map(isListed));
      return tools.filter((_, index) => listed[index]).map(describeTool);
    },
    async call(name, input) {
      const tool = tools.find((candidate) => candidate.name === name);
      if (!tool) throw unknownTool(name);
      return dispatcher.dispatch(name, input, caller, { signal: request.signal }).then(
        ({ body }) => toolResult(body, tool),
        (error: unknown) => toolFailure(error, tool),
      );
    },
  });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request);
  } finally {
    await server.close();
  }
}
