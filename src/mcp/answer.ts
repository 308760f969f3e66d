import { randomUUID } from "node:crypto";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CancelledNotificationSchema, type RequestId } from "@modelcontextprotocol/sdk/types.js";
import type { App } from "../core/app.ts";
import type { Caller } from "../core/callers/caller.ts";
import { type Answer, Dispatcher, mayCall } from "../core/operations/dispatch.ts";
import type { Operation, Toolset } from "../core/operations/operation.ts";
import { MCP_PAGE_BYTES } from "../core/operations/paging.ts";
import { callerNotices } from "../core/slots.ts";
import type { Target } from "../features/projects/index.ts";
import { ClientsAtWork } from "../features/worktrees/index.ts";
import { chosenJobId } from "../http/job-id.ts";
import { PendingCalls } from "./pending-calls.ts";
import { createMcpServer } from "./server.ts";
import { SESSION_HEADER } from "./session.ts";
import { describeTool, isInToolset, remediesAsTools, toolFailure, toolResult, unknownTool } from "./tools.ts";
import { renameWorktreePath } from "./worktree-path.ts";

/** Keeps other clients from forcing away the worktree that a call has changed or opened. */
async function noteWork(app: App, caller: Caller, input: Target, { body }: Answer): Promise<void> {
  const worktreePath = input.worktreePath ?? body.path;
  if (typeof worktreePath !== "string") return;
  // The call has succeeded, whatever has become of its worktree since.
  await app
    .use(ClientsAtWork)
    .note(caller, { projectId: input.projectId, worktreePath })
    .catch(() => {});
}

/** Answers one request with a server of its own. With no session to lose, a restart breaks no client. */
export async function answerMcp(app: App, request: Request, caller: Caller, toolset: Toolset): Promise<Response> {
  const dispatcher = app.use(Dispatcher);
  const tools = [...dispatcher.operations.values()].filter((operation) => isInToolset(operation, toolset));
  const isListed = async (tool: Operation): Promise<boolean> =>
    mayCall(caller, tool) && ((await tool.listedFor?.(caller, app)) ?? true);

  const blocked = app.use(PendingCalls);
  const nameOf = (requestId?: RequestId): string => JSON.stringify([caller.id, caller.session, requestId]);

  const server = createMcpServer({
    async list() {
      const listed = await Promise.all(tools.map(isListed));
      return tools.filter((_, index) => listed[index]).map(describeTool);
    },
    async call(name, input, { requestId }) {
      const tool = tools.find((candidate) => candidate.name === name);
      if (!tool) throw unknownTool(name);
      const renamed = renameWorktreePath(tool, input);
      const dispatch = (jobId: string): Promise<Answer> =>
        dispatcher.dispatch(name, renamed, caller, {
          signal: request.signal,
          jobId,
          shorten: true,
          maxLogBytes: MCP_PAGE_BYTES,
          adaptRemedies: (remedies) => remediesAsTools(remedies, tools),
        });
      const result = await blocked.track(nameOf(requestId), dispatch, chosenJobId(request)).then(
        async (answer) => {
          if (tool.effect === "write") await noteWork(app, caller, renamed as Target, answer);
          return toolResult(answer.body, tool);
        },
        (error: unknown) => toolFailure(error, tool),
      );
      const takers = request.signal.aborted ? [] : app.contributions(callerNotices);
      const notices = (await Promise.all(takers.map((take) => take(caller, app)))).flatMap((text) => text ?? []);
      return { ...result, content: [...result.content, ...notices.map((text) => ({ type: "text" as const, text }))] };
    },
  });
  server.setNotificationHandler(CancelledNotificationSchema, ({ params }) =>
    blocked.cancel(nameOf(params.requestId), caller),
  );
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    const response = await transport.handleRequest(request);
    const wasInitialized = server.getClientVersion() !== undefined;
    if (wasInitialized) response.headers.set(SESSION_HEADER, randomUUID());
    return response;
  } finally {
    await server.close();
  }
}
