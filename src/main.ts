import { isPlainStatus } from "./cli/plain-status.ts";

/** Picks the mode. Each is imported only when wanted, which is what keeps the CLI quick to start. */
async function main(args: string[]): Promise<void> {
  // Nothing of ours runs when the executable is replaced, so whichever mode runs first does this. That may be a hook.
  if (args[0] !== "__complete" && !isPlainStatus(args))
    await (await import("./integrations/hooks/upgrade.ts")).upgradeInstalledHooks();
  if (args.length === 0 && !process.stdin.isTTY) return (await import("./mcp/bridge.ts")).runBridge("default");
  if (args.length === 0 && process.stdout.isTTY) return (await import("./cli/interactive.ts")).runInteractive();
  if (args[0] === "__complete")
    return (await import("./cli/commands/completion/answer.ts")).answerCompletion(args.slice(1));
  const [mode, subject = ""] = args;
  if (mode === "hook") return (await import("./features/agents/hooks/run.ts")).runHook(subject);
  if (mode === "guard-hook") return (await import("./cli/hooks/guard.ts")).runGuard(subject);
  if (mode === "worktree-hook") return (await import("./cli/hooks/claude-worktrees.ts")).runWorktreeHook();
  if (mode === "sqlite-task") return (await import("./system/sqlite/task.ts")).runSqliteTask(args.slice(1));
  if (mode === "env-filter")
    return (await import("./features/databases/git-filter/smudge.ts")).runSmudge(args.slice(1));
  if (mode === "supervise")
    process.exit(await (await import("./features/agents/supervisor/supervisor.ts")).supervise(subject));
  await (await import("./client/preconnect.ts")).preconnectToController();
  return (await import("./cli/run.ts")).runCli(args);
}

await main(process.argv.slice(2));
