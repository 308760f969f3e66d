import { errorCode } from "../core/errors.ts";
import { whenOutputIsLost } from "./channels.ts";
import { INTERRUPTED_EXIT_CODE, wasInterrupted } from "./interrupt.ts";
import { useJson } from "./output.ts";
import { isPlainStatus } from "./plain-status.ts";

export async function runCli(args: string[]): Promise<void> {
  // A reader such as `head` may leave early.
  whenOutputIsLost((error) => {
    if (args[0] === "start") return;
    if (wasInterrupted()) process.exit(INTERRUPTED_EXIT_CODE);
    if (errorCode(error) !== "EPIPE") throw error;
    // Not at once: a command that has printed a failure has yet to set its exit code.
    setImmediate(() => process.exit());
  });
  // Until the arguments are parsed, this guess decides the form of a usage error.
  useJson(args.some((arg) => /^--json(=|$)/.test(arg)));
  if (!isPlainStatus(args)) return (await import("./parse.ts")).parseAndRun(args);
  // There is nothing to parse, and the parser would be a sixth of its time.
  const { showStatus } = await import("./commands/server/status.ts");
  await showStatus(undefined, {}).catch(async (thrown) => (await import("./parse.ts")).failUnparsed(args, thrown));
}
