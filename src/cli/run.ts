import { errorCode } from "../core/errors.ts";
import { whenOutputIsLost } from "./channels.ts";
import { INTERRUPTED_EXIT_CODE, wasInterrupted } from "./interrupt.ts";
import { useJson } from "./output.ts";

/** Prompts and scripts poll these. They have nothing to parse, and the parser would be a sixth of their time. */
const PLAIN_STATUS = ["server\0status", "server\0status\0--json"];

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
  if (!PLAIN_STATUS.includes(args.join("\0"))) return (await import("./parse.ts")).parseAndRun(args);
  const { showStatus } = await import("./commands/server/status.ts");
  await showStatus(undefined, {}).catch(async (thrown) => (await import("./parse.ts")).failUnparsed(args, thrown));
}
