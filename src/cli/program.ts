import { Command } from "commander";
import { VERSION } from "../system/version.ts";
import { STDERR, write } from "./channels.ts";

interface Part {
  /** The top-level commands that it adds. */
  names: string[];
  load(): Promise<(program: Command) => void>;
}

const NORMAL_DAY = `A normal day:
  wts up                  Serve this repository on its stable port
  wts wt start NAME       Start a task in a worktree of its own
  wts wt list             See how every task stands
  wts server switch NAME  Put a task on the stable port
  wts wt review NAME      Read all that it has changed
  wts wt merge NAME       Merge it, and remove its worktree
`;

/** Under the headings of `--help`, in its order. */
const SECTIONS: Record<string, Part[]> = {
  "Servers:": [
    { names: ["init"], load: async () => (await import("./commands/init.ts")).addInitCommand },
    { names: ["up", "down"], load: async () => (await import("./commands/server/up.ts")).addUpCommands },
    { names: ["server"], load: async () => (await import("./commands/server/index.ts")).addServerCommands },
    { names: ["share"], load: async () => (await import("./commands/share.ts")).addShareCommand },
    { names: ["ps", "process"], load: async () => (await import("./commands/server/process.ts")).addProcessCommands },
    { names: ["env", "exec"], load: async () => (await import("./commands/environment.ts")).addEnvironmentCommands },
    {
      names: ["lock", "unlock"],
      load: async () => (await import("./commands/server/reservation.ts")).addReservationCommands,
    },
    { names: ["project"], load: async () => (await import("./commands/project.ts")).addProjectCommands },
    { names: ["profile"], load: async () => (await import("./commands/server/profile.ts")).addProfileCommands },
    {
      names: ["https", "limits", "disk", "clear-cache"],
      load: async () => (await import("./commands/server/housekeeping.ts")).addHousekeepingCommands,
    },
  ],
  "Work:": [
    { names: ["wt"], load: async () => (await import("./commands/wt/index.ts")).addWorktreeCommands },
    { names: ["shell-init"], load: async () => (await import("./commands/setup/shell-init.ts")).addShellInitCommand },
    { names: ["db"], load: async () => (await import("./commands/db.ts")).addDatabaseCommands },
    { names: ["test"], load: async () => (await import("./commands/test/index.ts")).addTestCommands },
    {
      names: ["inbox", "agent", "claude", "hooks"],
      load: async () => (await import("./commands/agent/index.ts")).addAgentCommands,
    },
  ],
  "Memory:": [
    {
      names: ["status", "list", "context"],
      load: async () => (await import("./commands/context/index.ts")).addContextCommands,
    },
    {
      names: ["knowledge", "identity", "auth", "account"],
      load: async () => (await import("./commands/knowledge.ts")).addKnowledgeCommands,
    },
  ],
  "Set-up:": [
    {
      names: ["start", "stop", "url", "open"],
      load: async () => (await import("./commands/controller.ts")).addControllerCommands,
    },
    { names: ["device"], load: async () => (await import("./commands/device.ts")).addDeviceCommands },
    { names: ["demo"], load: async () => (await import("./commands/demo.ts")).addDemoCommand },
    {
      names: ["mcp", "config", "skill", "completion"],
      load: async () => (await import("./commands/mcp/index.ts")).addMcpCommands,
    },
    {
      names: ["service", "doctor", "backup"],
      load: async () => (await import("./commands/setup/index.ts")).addSetupCommands,
    },
    {
      names: ["cluster", "worker"],
      load: async () => (await import("./commands/cluster/index.ts")).addClusterCommands,
    },
    { names: ["api"], load: async () => (await import("./commands/api.ts")).addApiCommands },
  ],
};

/** The command tree. Given the name of a top-level command, it loads and holds only the part that has it. */
export async function createProgram(name = ""): Promise<Command> {
  const program = new Command("wts")
    .description("One stable port for many Git worktrees, a URL for each, and order among the agents that use them.")
    .version(VERSION)
    .enablePositionalOptions()
    .exitOverride()
    // `parseAndRun` prints usage errors, in the same form as any other.
    .configureOutput({ writeOut: write, writeErr: (text) => write(text, STDERR), outputError: () => {} })
    .addHelpText("before", NORMAL_DAY)
    .addHelpText("after", "\nExample:\n  wts up");

  const named = Object.values(SECTIONS)
    .flat()
    .find(({ names }) => names.includes(name));
  for (const [heading, parts] of Object.entries(SECTIONS)) {
    program.commandsGroup(heading);
    for (const part of parts) if (!named || part === named) (await part.load())(program);
  }
  return program;
}
