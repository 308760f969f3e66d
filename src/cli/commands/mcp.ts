import { type Command, Option } from "commander";
import { Connection } from "../../client/connection.ts";
import type { Toolset } from "../../core/operation.ts";
import { selfCommand } from "../../system/runtime.ts";
import { command, group } from "../command.ts";
import { show } from "../output.ts";

export function addMcpCommands(program: Command): void {
  group(program, "mcp", "Serve MCP on stdio", "mcp --toolset admin")
    .addOption(new Option("--toolset <name>", "which tools to offer").choices(["default", "admin"]).default("default"))
    .action(async ({ toolset }: { toolset: Toolset }) => (await import("../../mcp/bridge.ts")).runBridge(toolset));

  const config = group(program, "config", "Print configuration for other programs", "config mcp");
  command(config, "mcp", "Print an MCP client's configuration", "config mcp").action(async () => {
    const { controller, mcpToken: token } = await Connection.open();
    const [executable, ...args] = selfCommand();
    const wrap = (entry: object): object => ({ mcpServers: { "worktree-switcher": entry } });
    const stdio = wrap({ command: executable, args: [...args, "mcp"] });
    const http = wrap({ type: "http", url: controller.mcpUrl, headers: { Authorization: `Bearer ${token}` } });
    await show(
      { url: controller.mcpUrl, token, stdio, http },
      () => `Over stdio:\n${JSON.stringify(stdio, null, 2)}\n\nOver HTTP:\n${JSON.stringify(http, null, 2)}`,
    );
  });
}
