import { type Command, Option } from "commander";
import type { Toolset } from "../../../core/operations/operation.ts";
import { MCP_CLIENT_NAMES } from "../../../integrations/mcp-clients.ts";
import { command, group } from "../../command.ts";
import { addCompletionCommands } from "../completion/index.ts";
import type { McpConfigOptions } from "./config.ts";

export function addMcpCommands(program: Command): void {
  group(program, "mcp", "Serve MCP on stdio", "mcp --toolset admin")
    .addOption(new Option("--toolset <name>", "which tools to offer").choices(["default", "admin"]).default("default"))
    .action(async ({ toolset }: { toolset: Toolset }) => (await import("../../../mcp/bridge.ts")).runBridge(toolset));

  const config = group(program, "config", "Print configuration for other programs", "config mcp");
  command(config, "mcp", "Print or install an MCP client's configuration", "config mcp --client claude --write")
    .addOption(new Option("--client <name>", "print it in this client's format").choices(MCP_CLIENT_NAMES))
    .option("--http", "connect over HTTP with the token, instead of stdio")
    .option("--write", "merge it into the client's settings, after a backup")
    .option("--file <file>", "with --write: merge into this file, such as a project's .mcp.json")
    .option("--rotate", "replace the token first")
    .action(async (options: McpConfigOptions) => (await import("./config.ts")).configureMcp(options));

  const skill = group(program, "skill", "The skill that teaches agents the workflow", "skill install");
  command(skill, "install", "Copy the skill into the clients' skill folders", "skill install")
    .option("--local", "into this worktree, to commit it, instead of your home")
    .action(async ({ local }: { local?: boolean }) => (await import("../setup/skill.ts")).installSkill(local ?? false));

  addCompletionCommands(program);
}
