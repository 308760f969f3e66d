import { setImmediate } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { CallToolResult, Tool } from "@modelcontextprotocol/sdk/types.js";
import { CallHandle, Connection } from "../client/connection.ts";
import { failed } from "../core/errors.ts";
import { parseInput } from "../core/operations/dispatch.ts";
import type { Operation, Toolset } from "../core/operations/operation.ts";
import { JOB_HEADER } from "../core/operations/protocol.ts";
import { FEATURES } from "../features/index.ts";
import type { registerRepository } from "../features/servers/index.ts";
import { onAbort } from "../system/abort.ts";
import { currentDirectory } from "../system/files.ts";
import { randomSecret } from "../system/secrets.ts";
import { ClaimKeeper } from "./claim-keeper.ts";
import { ReadNoteVersions } from "./read-note-versions.ts";
import { createMcpServer, type ToolRequest, type ToolSource } from "./server.ts";
import { describeTool, isInToolset, toolResult, unknownTool } from "./tools.ts";

const SHUTDOWN_WAIT_MS = 1_500;

/** Serves MCP on stdio by forwarding to the controller. Starting it has no effect: some clients start it twice. */
class Bridge implements ToolSource {
  clientName?: string;
  /** Makes the controller treat this client as one owner, so that its calls need no handles. */
  private readonly clientId = randomSecret();
  private readonly claims = new ClaimKeeper(() => this.findConnection().then((found) => found ?? Promise.reject()));
  private readonly notes = new ReadNoteVersions();
  private readonly tools: Operation[];
  private readonly unanswered = new Set<Promise<unknown>>();
  private registered?: Promise<unknown>;

  constructor(private readonly toolset: Toolset) {
    this.tools = FEATURES.flatMap(({ operations }) => operations).filter((tool) => isInToolset(tool, toolset));
  }

  list(): Promise<Tool[]> {
    return this.track(this.listTools());
  }

  async call(name: string, input: unknown, { signal }: ToolRequest): Promise<CallToolResult> {
    const result = await this.track(this.callTool(name, this.notes.addBaseVersion(name, input), signal));
    this.notes.observe(name, result.structuredContent);
    return result;
  }

  /** Resolves when every request that has been read has its answer. */
  async idle(): Promise<void> {
    await setImmediate();
    await Promise.allSettled(this.unanswered);
    await setImmediate();
  }

  private track<T>(answer: Promise<T>): Promise<T> {
    this.unanswered.add(answer);
    return answer.finally(() => this.unanswered.delete(answer));
  }

  private async listTools(): Promise<Tool[]> {
    // Only the controller knows what a credential may see.
    if (!Connection.hasOwnCredential() && !(await this.findConnection().catch(() => undefined)))
      return this.tools.filter((tool) => !tool.listedFor).map(describeTool);
    return (await this.forward<{ tools: Tool[] }>(await this.openConnection(), "tools/list", {})).tools;
  }

  private async callTool(name: string, input: unknown, signal: AbortSignal): Promise<CallToolResult> {
    const tool = this.tools.find((candidate) => candidate.name === name);
    if (!tool) throw unknownTool(name);
    // Only the controller knows projects by name. A controller of another version counts as not running.
    const namesProject = Object.hasOwn(input as object, "projectId");
    if (tool.withoutController && !namesProject && !(await this.findConnection().catch(() => undefined))) {
      const body = await tool.withoutController(parseInput(name, tool.input, input), currentDirectory());
      return toolResult(tool.output.parse(body), tool);
    }
    const connection = await this.openConnection();
    // Outside a repository, or with a faulty config, the call itself says what is wrong.
    this.registered ??= connection.call<typeof registerRepository>("register_repository", {}).catch(() => {
      this.registered = undefined;
    });
    await this.registered;

    const lostClaims = await this.claims.clientIsActive(name);
    const result = await this.forwardCall(connection, { name, arguments: input }, signal);
    this.claims.observe(name, result.structuredContent);
    return lostClaims.length > 0
      ? toolResult({ lostClaims, ...result.structuredContent }, tool, result.isError)
      : result;
  }

  async leave(): Promise<void> {
    // A spawned agent's claims are its own, and last until it ends.
    if (!this.claims.mayHoldClaims || Connection.hasAgentToken()) return;
    await (await this.findConnection())?.call("release_own_claims", {});
  }

  private findConnection(): Promise<Connection | undefined> {
    return Connection.find({ clientId: this.clientId, clientName: this.clientName });
  }

  private openConnection(): Promise<Connection> {
    return Connection.open({ clientId: this.clientId, clientName: this.clientName });
  }

  /**
   * A cancelled call is still awaited: the cancel may come too late, and a claim that the call took must then be
   * renewed.
   */
  private async forwardCall(connection: Connection, params: object, signal: AbortSignal): Promise<CallToolResult> {
    signal.throwIfAborted();
    const handle = new CallHandle();
    // MCP has no answer to a cancel, so there is nobody to tell of its failure.
    const stopListening = onAbort(signal, () => void connection.cancel(handle).catch(() => {}));
    try {
      return await this.forward(connection, "tools/call", params, { [JOB_HEADER]: handle.id });
    } finally {
      handle.isOver = true;
      stopListening();
    }
  }

  private async forward<T>(
    connection: Connection,
    method: string,
    params: object,
    headers?: Record<string, string>,
  ): Promise<T> {
    const url = `${connection.controller.mcpUrl}?toolset=${this.toolset}`;
    const { body } = await connection.post(url, { jsonrpc: "2.0", id: 1, method, params }, headers);
    const { result, error } = body as { result?: T; error?: { message: string } };
    if (result) return result;
    throw failed("mcp_error", error?.message ?? "The controller gave no result.", "Check the call's arguments.");
  }
}

export async function runBridge(toolset: Toolset): Promise<void> {
  const bridge = new Bridge(toolset);
  const server = createMcpServer(bridge);
  server.oninitialized = () => {
    bridge.clientName = `${server.getClientVersion()?.name ?? "an MCP client"} (pid ${process.ppid})`;
  };
  const leave = (): void => {
    const exit = (): void => process.exit(0);
    setTimeout(exit, SHUTDOWN_WAIT_MS);
    bridge.leave().then(() => process.stdout.write("", exit), exit);
  };
  // A script may send its requests and close its end at once, so those under way are answered first.
  process.stdin.on("end", () => void bridge.idle().then(leave));
  process.stdout.on("error", leave);
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, leave);
  await server.connect(new StdioServerTransport());
}
