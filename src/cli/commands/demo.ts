import { type Command, Option } from "commander";
import { command } from "../command.ts";

export function addDemoCommand(program: Command): void {
  command(program, "demo", "Try everything on a throwaway repository", "demo")
    .option("--no-open", "print the dashboard's link without opening it")
    // The demo's servers, checks and agent are this program again, so it needs nothing installed but Git.
    .addOption(new Option("--play <part>").choices(["server", "links", "prices", "agent"]).hideHelp())
    .action(async ({ open, play }: { open: boolean; play?: "server" | "links" | "prices" | "agent" }) => {
      if (play) return (await import("../demo/parts.ts")).PARTS[play]();
      return (await import("../demo/run.ts")).runDemo(open);
    });
}
