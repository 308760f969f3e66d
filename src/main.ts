/** Picks the mode. Each is imported only when wanted, which is what keeps the CLI quick to start. */
async function main(args: string[]): Promise<void> {
  if (args.length === 0 && !process.stdin.isTTY) return (await import("./mcp/bridge.ts")).runBridge("default");
  return (await import("./cli/run.ts")).runCli(args);
}

await main(process.argv.slice(2));

export {};
