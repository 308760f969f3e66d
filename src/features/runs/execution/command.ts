import { unlessAborted } from "../../../system/abort.ts";
import type { Command, Exit } from "../../../system/processes/spawn.ts";
import { hideSecrets } from "../../../system/secrets.ts";
import { shellWord } from "../../../system/text.ts";
import type { WorktreeEnvironment } from "../../environment/index.ts";
import type { Execution } from "./execution.ts";

/** Runs a command to its exit, its timeout or the run's cancellation, and then ends all that it started. */
export async function runCommand(
  { host, log, signal }: Execution,
  command: Pick<Command, "argv" | "cwd" | "env">,
  { secrets, overlay }: WorktreeEnvironment,
  timeoutMs: number,
): Promise<Exit | "timed_out"> {
  signal.throwIfAborted();
  log.note(`$ ${hideSecrets(command.argv.map(shellWord).join(" "), secrets)}`);
  const logStart = log.cursor;
  const child = await host.spawn({
    ...command,
    overlay,
    ownsAllDaemons: true,
    capture: (stream) => log.capture(stream, secrets),
  });
  const timeUp = Promise.withResolvers<"timed_out">();
  const timer = setTimeout(timeUp.resolve, timeoutMs, "timed_out");
  const exit = await unlessAborted(Promise.race([child.exited, timeUp.promise]), signal).finally(async () => {
    clearTimeout(timer);
    await child.end();
    await child.drained();
  });
  const advice = exit !== "timed_out" && exit.code !== 0 && overlay?.explainFailure(log.since(logStart));
  if (advice) log.note(advice);
  return exit;
}
