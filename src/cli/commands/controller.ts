import { setTimeout as delay } from "node:timers/promises";
import { type Command, Option } from "commander";
import { Connection } from "../../client/connection.ts";
import type { StartOptions } from "../../controller/options.ts";
import { failed } from "../../core/errors.ts";
import { findController, pairingLink } from "../../system/controller-record.ts";
import { resolvePaths } from "../../system/paths.ts";
import { isAlive, signalIdentified } from "../../system/processes/identity.ts";
import { assertPerson } from "../call.ts";
import { command, integer } from "../command.ts";
import { paint, print, show } from "../output.ts";

const STOP_WAIT_MS = 60_000;

export function withStartOptions(target: Command): Command {
  return target
    .option("--host <address>", "where the dashboard listens (default: 127.0.0.1)")
    .option("--port <port>", "the dashboard's port; 0 takes any (default: 47831)", integer(0, 65535))
    .option("--mcp-port <port>", "MCP's port; 0 takes any (default: 47832)", integer(0, 65535))
    .option("--public-url <url>", "the HTTPS address of a proxy in front of the dashboard")
    .option("--data-dir <folder>", "where the database and the lasting secrets are")
    .option("--state-dir <folder>", "where logs go")
    .option("--browse-root <folder>", "the folder picker stays under this (default: your home)");
}

async function start({ background, ...options }: StartOptions & { background?: boolean }): Promise<void> {
  const { startController } = await import("../../controller/run.ts");
  const { isLoopback } = await import("../../controller/options.ts");
  const record = await startController(options, background ? "background" : "foreground");
  const { pid, mcpUrl, version } = record;
  const url = background ? record.url : pairingLink(record);
  await show({ pid, url, mcpUrl }, () =>
    [
      `${paint("bold", `Worktree Switcher ${version}`)} is running. Ctrl-C stops it and its servers.`,
      `  Dashboard  ${paint("cyan", url)}`,
      `  MCP        ${mcpUrl}`,
    ].join("\n"),
  );
  if (options.host && !isLoopback(options.host)) {
    const warning = `${options.host} is not loopback, and this is plain HTTP: anyone on that network can read the token.`;
    print(`${paint("yellow", "warning:")} ${warning} Prefer --public-url behind an HTTPS proxy.`, process.stderr);
  }
}

/** Ends the running controller, of any version, and waits for it. Returns its pid, or null if there was none. */
export async function stopController(): Promise<number | null> {
  const controller = await findController(resolvePaths());
  if (!controller) return null;
  signalIdentified(controller.pid, "SIGTERM");
  for (const deadline = performance.now() + STOP_WAIT_MS; await isAlive(controller); await delay(10)) {
    if (performance.now() < deadline) continue;
    const hint = `End it with \`kill -9 ${controller.pid}\`. The next start clears up after it.`;
    throw failed("controller_stuck", `The controller did not stop in ${STOP_WAIT_MS / 1000} s.`, hint);
  }
  return controller.pid;
}

async function currentLink(): Promise<string> {
  assertPerson("have the pairing link");
  return pairingLink((await Connection.open()).controller);
}

export function addControllerCommands(program: Command): void {
  withStartOptions(command(program, "start", "Run the controller in the foreground", "start --port 8800"))
    .addOption(new Option("--background").hideHelp())
    .action(start);

  command(program, "stop", "Stop the controller and its servers", "stop").action(async () => {
    assertPerson("stop the controller");
    const pid = await stopController();
    await show({ stopped: pid !== null, pid }, () =>
      pid ? "The controller has stopped." : "No controller is running.",
    );
  });

  command(program, "url", "Print the dashboard's pairing link", "url").action(async () => {
    const url = await currentLink();
    await show({ url }, () => url);
  });

  command(program, "open", "Open the dashboard in a browser", "open").action(async () => {
    const url = await currentLink();
    await (await import("../browser.ts")).openInBrowser(url);
    await show({ url }, () => url);
  });
}
